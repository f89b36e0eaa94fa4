use std::fs;

use super::*;

/// Returns whether the command is understood, and what it names, as in `exact: Destroyed app/a`.
fn reach_of(command: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let home = resolve(scratch.path());
    for file in ["app/a", "app/src/b", "docs/c"] {
        fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
        fs::write(home.join(file), "").unwrap();
    }
    let variables = [("HOME", home.to_str().unwrap())];
    let machine = Machine::new(&home, jiff::Timestamp::UNIX_EPOCH, &variables);
    let cwd = home.join("app");
    let reach = Reach::of(&command.into(), &cwd, &Project::of(&machine, &cwd, &cwd), &machine);
    let mut words = if reach.is_exact { "exact:" } else { "open:" }.to_owned();
    for Named { path, effect } in reach.named.iter().filter(|named| named.path != cwd) {
        words += &format!(" {effect:?} {}", path.strip_prefix(&home).unwrap().display());
    }
    words
}

#[test]
fn commands_that_only_read_name_nothing() {
    for command in [
        "ls -la && cat a | sort | uniq -c > /dev/null 2>&1",
        "git status; git log -3 -- src; git branch -a; git stash list",
        "sed -n '1,20p' a; sed -e 's/one/two/g' a",
        "awk '{print $1}' a",
        "find . -name '*.rs' -exec grep -l x {} + | xargs wc -l",
        "cd ~/docs && timeout 5 env A=1 rg x",
        "shell-undo undo --yes",
    ] {
        assert_eq!(reach_of(command), "exact:", "{command}");
    }
}

#[test]
fn a_reader_that_can_write_is_not_taken_for_one() {
    for command in [
        "sort -uo a a",
        "uniq a src/b",
        "sed 'w src/b' a",
        "sed 's/a/b/gw src/b' a",
        "sed -n '1e rm x' a",
        "awk '{print > \"x\"}' a",
        "find . -exec rm {} +",
        "git diff --output=a",
        "git branch -D x",
        "./cat a",
        "source missing.sh",
        "eval \"$UNSET$(date)\"",
        "echo x > $(date)",
        "xargs rm < /dev/tty",
        "if then",
        "sleep 9; [ -e later ] && rm a",
        "sleep 9; cd later && rm a",
    ] {
        assert!(reach_of(command).starts_with("open:"), "{command}");
    }
}

#[test]
fn file_tools_name_what_they_change_and_no_more() {
    for (command, expected) in [
        ("rm -rf src ~/docs/*", "exact: Destroyed app/src Destroyed docs/c"),
        ("cp a ~/docs", "exact: Destroyed docs/a"),
        ("cp -r src/. -t ~", "exact: Destroyed b"),
        ("mv a ~/new", "exact: Changed app/a Destroyed new"),
        ("mkdir -p ~/docs ~/new", "exact: Changed new"),
        ("sed -i 's/x/y/' a; echo >> ~/docs/c", "exact: Destroyed app/a Changed docs/c"),
        ("rsync -a --delete src/ ~/docs", "open: Destroyed docs"),
        ("rsync -an --delete src/ ~/docs", "open:"),
        ("dd if=a of=../docs/c", "open: Destroyed docs/c"),
        ("rm ~/docs/$(date)", "open: Mentioned docs"),
        ("tool --out=../docs/new /usr/lib", "open: Mentioned docs/new"),
        ("python3 -c 'import os; os.remove(\"../docs/c\")'", "open: Mentioned docs/c"),
        ("ssh -i ~/docs/c host rm -rf /srv", "open:"),
    ] {
        assert_eq!(reach_of(command), expected, "{command}");
    }
}
