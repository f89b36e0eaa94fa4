//! What the command line shows.

use super::*;

#[test]
fn list_show_undo_and_redo() {
    let sandbox = shop();
    run(&sandbox, "rm -r uploads; sed -i s/0.2/0.25/ src/price.js");
    run(&sandbox, "echo \x1b[31m > notes/$'odd\\e[2J'; git checkout -qb next");
    let mut screen = String::new();
    for line in [
        "list",
        "show 1 --diff --file src",
        "undo 1",
        "undo 1 --yes",
        "list -n 5",
        "redo",
        "redo",
        "show 7",
        "undo --file docs",
    ] {
        let ran = cli(&sandbox, &line.split(' ').collect::<Vec<_>>());
        screen +=
            &format!("$ shell-undo {line}\n{}{}[{}]\n", ran.stdout, ran.stderr, ran.code.unwrap());
    }
    screen += &cli(&sandbox, &["show"]).ok();
    insta::assert_snapshot!(screen.replace(sandbox.home.to_str().unwrap(), "~"), @r"
    $ shell-undo list
    2  echo [31m > notes/$'odd\e[2J'; git checkout -qb...  1 file created, 2 git refs · <1m ago
    1  rm -r uploads; sed -i s/0.2/0.25/ src/price.js      2 files deleted, 1 changed · <1m ago
    [0]
    $ shell-undo show 1 --diff --file src
    rm -r uploads; sed -i s/0.2/0.25/ src/price.js
    2 files deleted, 1 changed · <1m ago

    changed src/price.js
    @@ -1 +1 @@
    -export const vat = 0.2
    +export const vat = 0.25
    [0]
    $ shell-undo undo 1
    Undoing `rm -r uploads; sed -i s/0.2/0.25/ src/price.js` will:
      restore src/price.js
      bring back uploads/ (2 files)
    shell-undo: nothing was changed: add --yes to go ahead
    [1]
    $ shell-undo undo 1 --yes
    Undid `rm -r uploads; sed -i s/0.2/0.25/ src/price.js`:
      restored src/price.js
      brought back uploads/ (2 files)
    [0]
    $ shell-undo list -n 5
    2  echo [31m > notes/$'odd\e[2J'; git checkout -qb...  1 file created, 2 git refs · <1m ago
    1  rm -r uploads; sed -i s/0.2/0.25/ src/price.js      2 files deleted, 1 changed · <1m ago · undone
    [0]
    $ shell-undo redo
    Redid `rm -r uploads; sed -i s/0.2/0.25/ src/price.js`:
      restored src/price.js
      removed uploads/ (2 files)
    [0]
    $ shell-undo redo
    shell-undo: there is nothing to redo
    [1]
    $ shell-undo show 7
    shell-undo: this project has no command 7
    [1]
    $ shell-undo undo --file docs
    shell-undo: that command did not change ~/app/docs
    [1]
    echo [31m > notes/$'odd\e[2J'; git checkout -qb next
    1 file created, 2 git refs · <1m ago

    created notes/odd[2J
    changed HEAD (was branch main)
    created branch next
    ");
}

#[test]
fn run_passes_on_input_output_and_status() {
    let sandbox = shop();
    let ran = sandbox.keel("shell-undo", &["run", "tee copy; echo oops >&2; exit 7"]).feed("typed");
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(7), "typed", "oops\n"));
    assert_eq!(cli(&sandbox, &["run", "rm copy; kill -TERM $$"]).code, Some(143));
    undo(&sandbox);
    assert_eq!(read(&sandbox, "copy"), "typed");
}

#[test]
fn one_file_of_a_command_can_be_undone_alone() {
    let sandbox = shop();
    sh(&sandbox, "chmod 700 uploads");
    let before = picture(&sandbox.project);
    run(&sandbox, "rm -r uploads .env");
    cli(&sandbox, &["undo", "--yes", "--file", "uploads/2027/photo.jpg"]).ok();
    assert!(exists(&sandbox, "uploads/2027/photo.jpg") && !exists(&sandbox, "uploads/receipt.pdf"));
    undo(&sandbox);
    assert_eq!(picture(&sandbox.project), before);
    assert_eq!(cli(&sandbox, &["undo", "--yes"]).code, Some(1));
}
