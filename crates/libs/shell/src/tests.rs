use std::fs;

use base::Machine;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;

/// Notes each run of the made-up program `mark`, as `dir: arguments`.
struct Marks {
    root: String,
    seen: Vec<String>,
}

impl Observer for Marks {
    fn on_call(&mut self, call: &Call) -> Answer {
        if call.program() != "mark" && call.program() != "git" {
            return Answer::Unknown;
        }
        let dir = call.dir().map_or("?".into(), with_slashes);
        let doubt = if call.is_guess() { "maybe " } else { "" };
        let line = format!("{doubt}{dir}: {}", display(call.arguments()));
        let line = line.replace(&self.root, "~").trim_end().to_owned();
        if !self.seen.contains(&line) {
            self.seen.push(line);
        }
        Answer::Harmless
    }

    fn on_unreadable(&mut self, _: &str, why: &str) {
        self.seen.push(format!("unreadable: {why}"));
    }
}

fn with_slashes(path: &std::path::Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

struct Tree(TempDir);

impl Tree {
    fn with(files: &[(&str, &str)]) -> Self {
        let tree = tempfile::tempdir().unwrap();
        for (path, text) in [("a/file", ""), ("b/c/file", "")].iter().chain(files) {
            fs::create_dir_all(tree.path().join(path).parent().unwrap()).unwrap();
            fs::write(tree.path().join(path), text).unwrap();
        }
        Self(tree)
    }

    fn marks(&self, command: &str) -> String {
        let root = std::path::PathBuf::from(with_slashes(&base::path::resolve(self.0.path())));
        let machine = Machine::new(
            &root,
            jiff::Timestamp::UNIX_EPOCH,
            &[("HOME", root.to_str().unwrap()), ("PATH", "/bin")],
        );
        let mut marks = Marks { root: root.to_str().unwrap().to_owned(), seen: Vec::new() };
        let deadline = base::process::Deadline::after(std::time::Duration::from_secs(600));
        let start =
            Start { machine: &machine, dir: &root, wrappers: &["retry".to_owned()], deadline };
        if let Err(limit) = trace(&command.into(), &start, &mut marks) {
            marks.seen.push(format!("cut short: {limit:?}"));
        }
        marks.seen.join(" | ")
    }

    /// Each line is `command => marks`, with `⏎` for a line break.
    #[track_caller]
    fn check(&self, table: &str) {
        for (command, expected) in table.lines().filter_map(|line| line.trim().split_once(" =>")) {
            assert_eq!(self.marks(&command.replace('⏎', "\n")), expected.trim(), "for: {command}");
        }
    }
}

#[test]
fn the_directory_is_followed() {
    Tree::with(&[]).check(
        r#"
        cd a && mark => ~/a:
        (cd a); cd a | cat; cd a & mark => ~:
        cd nowhere; mark 1; cd nowhere && mark 2 => ~: 1
        cd b/c; cd ..; mark; cd -; mark; cd; mark => ~/b: | ~/b/c: | ~:
        pushd a; pushd ../b; popd; mark; popd; mark => ~/a: | ~:
        flaky && cd a; mark => ~/a: | ~:
        cd "$(lookup)" || exit; mark => ?:
        mkdir -p new/deep && cd new && mark => ~/new:
        for d in */; do (cd "$d" && mark); done => ~/a: | ~/b:
        for d in a b; do cd $d && mark && cd ..; done => ~/a: | ~/b:
        go() { cd "$1"; }; go b; go c; mark => ~/b/c:
        "#,
    );
}

#[test]
fn words_expand_as_in_bash() {
    Tree::with(&[("list", "one\ntwo\n")]).check(
        r#"
        x="1 2"; mark $x "$x" '$x' \$x "" $'a\x41' => ~: 1 2 '1 2' '$x' '$x' '' aA
        mark "${unset:-d}" $unset ${unset:+no} pre$(other)post => ~: d … pre…post
        p=a/b.tar.gz; mark ${p#*/} ${p%.*} ${p%%.*} ${p/tar/zip} => ~: b.tar.gz a/b.tar a/b a/b.zip.gz
        r=(x "y z"); r+=(w); mark "${r[@]}" ${r[2]} => ~: x 'y z' w w
        mark {a,b}{1..2} {} "{c,d}" ~/x => ~: a1 a2 b1 b2 {} {c,d} ~/x
        mark $(cat list) `echo hi` "$(basename /x/y.git .git)" $(<list) => ~: one two hi y one two
        f() { local x=in; mark $x $#; }; x=out; f "$@"; mark $x => ~: in 0 | ~: out
        x=1 true; y=2; export z=3; sh -c 'mark $x $y $z $1' _ 4 => ~: … … 3 4
        while read -r n; do mark $n; done < list => ~: one | ~: two
        other | while read n; do mark $n; done => ~: …
        "#,
    );
}

#[test]
fn only_what_would_run_is_seen() {
    Tree::with(&[]).check(
        r#"
        echo mark; echo "a; mark" 'b `mark`' # mark =>
        cat <<'E'⏎$(mark)⏎E⏎cat <<-E⏎	$(mark 1)⏎	E⏎mark 2 => ~: 1 | ~: 2
        echo "$(cat <<'E'⏎it's (a "test⏎E⏎)" && mark => ~:
        unused() { mark; }; false && mark; exit; mark =>
        case go in stop) mark 1;; g*|x) mark 2;; *) mark 3;; esac => ~: 2
        case $(other) in a) mark 1;; *) mark 2;; esac => ~: 1 | ~: 2
        if [ -d a ]; then mark 1; elif other; then mark 2; else mark 3; fi => ~: 1
        for x in 1 2 3; do [[ $x == 2 || $x -gt 2 ]] && continue; mark $x; done => ~: 1
        [[ $(mark 1) =~ ^(a|b)$ ]]; (( $(mark 2) )); diff <(mark 3) x; : ${y:-$(mark 4)} => ~: 1 | ~: 2 | ~: 3 | ~: 4
        mark 1⏎mark "2 => ~: 1 | unreadable: a quote is not closed
        "#,
    );
}

#[test]
fn wrappers_and_shells_are_looked_through() {
    Tree::with(&[]).check(
        r#"
        sudo -u me env -C a X=1 nice -n 5 timeout -s KILL 9 command mark 1 => ~/a: 1
        eval "cd a;" mark; trap 'mark 2' EXIT => ~/a: | ~/a: 2
        echo 'mark 1' | bash; bash -s 2 <<< 'mark $1'; bash -n -c 'mark 3' => ~: 1 | ~: 2
        printf '%s\n' a b | xargs -I{} env -C {} mark; other | xargs mark => ~/a: | ~/b: | ~: …
        find . -execdir mark {} \; ; ssh host 'cd /tmp && mark 2' => ?: … | ?: 2
        retry --times 3 mark 1; unheard-of -x git push => ~: 1 | maybe ~: push
        python3 -c "import subprocess; subprocess.run(['git', 'push', name])" => ~: push …
        node -e "console.log('git push')" =>
        cat > s.sh <<'E'⏎mark "$@"⏎E⏎chmod +x s.sh; ./s.sh 1 => ~: 1
        "#,
    );
}

#[test]
fn scripts_packages_and_makefiles_are_followed() {
    let script = "#!/bin/bash\r\n\
        cd \"$(dirname \"${BASH_SOURCE[0]}\")\"\n\
        while [ $# -gt 0 ]; do case $1 in --dry) dry=1;; esac; shift; done\n\
        [ \"${dry:-}\" ] || mark\n";
    let package = r#"{
        "workspaces": ["b/*"],
        "scripts": {"prego": "mark pre", "go": "mark", "postversion": "npm run go"}
    }"#;
    let makefile = "WHO ?= me\n\
        define greet\n@mark $(1) $@\nendef\n\
        all: one\n\
        one:\n\t@mark $(WHO)\nifdef MORE\n\tmark more\nendif\n\
        two: ; $(MAKE) -C a\n\
        x-%:\n\tcd b && \\\n\tmark $*\n\t$(call greet,hi)\n";
    let inner = r#"{"name": "c", "scripts": {"go": "mark inner"}}"#;
    Tree::with(&[
        ("a/run", script),
        ("package.json", package),
        ("b/c/package.json", inner),
        ("Makefile", makefile),
        ("a/Makefile", "go:\n\tmark\n"),
        ("loop", "./loop"),
    ])
    .check(
        r#"
        a/run --other; PATH=$PATH:~/a run => ~/a:
        bash a/run --dry =>
        cd a && npm run go -- -x => ~: pre | ~: -x
        npm version patch --silent => ~: pre | ~:
        pnpm --filter c go; yarn workspace c run go => ~/b/c: inner
        make; make -j 4 one WHO=you MORE=1 => ~: me | ~: you | ~: more
        make two x-7; make -n one => ~/a: | ~/b: 7 | ~: hi x-7
        ./loop; mark => ~:
        ls a/r* | xargs -n1 bash => ~/a:
        for script in $(ls a/r*); do bash $script; done => ~/a:
        "#,
    );
}

#[test]
fn a_long_flag_may_be_abbreviated_where_the_program_allows_it() {
    Tree::with(&[("a/Makefile", "go:\n\tmark"), ("list", "1 2")]).check(
        r#"
        env --ch a mark; x=1 env --un x sh -c 'mark ${x:-unset}' => ~/a: | ~: unset
        sudo --us me nice --adj 5 timeout --sig KILL 9 mark => ~:
        xargs --arg list --max-a 1 mark; echo 3 | xargs --repl mark {}{} => ~: 1 | ~: 2 | ~: 33
        make --dir a => ~/a:
        make -C a --dry =>
        echo 'mark 1' > s; echo 'mark 2' | tee --app s; sh s => ~: 1 | ~: 2
        uv run --dir mark 1 => ~: 1
        "#,
    );
}

#[test]
fn a_generated_configure_is_a_program_and_a_written_one_is_a_script() {
    let generated =
        format!("#! /bin/sh\n# Generated by GNU Autoconf 2.72.\n{}", "true\n".repeat(TEXT_LIMIT));
    Tree::with(&[("a/configure", &generated), ("b/configure", "mark")]).check(
        "a/configure; sh a/configure =>
        b/configure => ~:",
    );
}

#[test]
fn a_chain_of_elifs_is_not_nesting() {
    let clauses = "elif [ $x = 2 ]; then mark wrong; ".repeat(500);
    let command = format!("x=1; if false; then :; {clauses} elif [ $x = 1 ]; then mark last; fi");
    assert_eq!(Tree::with(&[]).marks(&command), "~: last");
}

#[test]
fn a_limit_is_reported() {
    let tree = Tree::with(&[("huge.sh", &"true\n".repeat(TEXT_LIMIT))]);
    for (command, limit) in [
        (format!("{}mark{}", "$(".repeat(100_000), ")".repeat(100_000)), Limit::Nesting),
        ("(".repeat(500_000), Limit::Nesting),
        ("x".repeat(TEXT_LIMIT + 1), Limit::TextSize),
        ("env ".repeat(30) + "mark", Limit::Calls),
        ("x=ab; for n in {1..30}; do x=$x$x; done; $x".to_owned(), Limit::SkippedCode),
        ("for n in {1..100000}; do ./step$n; done".to_owned(), Limit::SkippedCode),
        ("printf 'mark %s\\n' {1..300} | xargs -L1 env".to_owned(), Limit::SkippedCode),
        ("sh huge.sh".to_owned(), Limit::SkippedCode),
        (". ./huge.sh".to_owned(), Limit::SkippedCode),
        ("cat huge.sh | sh".to_owned(), Limit::SkippedCode),
    ] {
        assert_eq!(tree.marks(&command), format!("cut short: {limit:?}"), "{command:.60}");
    }
    assert_eq!(tree.marks(&format!("{}mark{}", "( ".repeat(60), " )".repeat(60))), "~:");
}

#[test]
fn a_long_loop_is_followed_once_with_its_variable_unknown() {
    let list: String = (1..=30_000).map(|number| format!("{number}\n")).collect();
    Tree::with(&[("list", &list)]).check(
        r#"
        for n in {1..4000}; do mark $n; done; mark end => ~: 1 | ~: … | ~: end
        for n in {1..4000}; do f=$n.md; other ${f%.md}; done; cd a; mark $f => ~/a: …
        for a in {1..4000}; do for b in {1..4000}; do other $a $b; done; done; mark => ~:
        while read n; do other $n; [ $n = 29999 ] && mark; done < list; mark end => ~: | ~: end
        for n in {1..4000}; do mkdir d$n; done; cd d4000 && mark => ~/d4000:
        "#,
    );
}

#[test]
fn a_long_loop_whose_passes_run_different_commands_is_followed_in_full() {
    Tree::with(&[("4000.sh", "mark last"), ("3000/Makefile", "go:\n\tmark")]).check(
        r#"
        for n in {1..4000}; do sh $n.sh; done => ~: last
        for n in {1..4000}; do make -C $n; done => ~/3000:
        "#,
    );
}

#[test]
fn recursion_ends_without_hiding_anything() {
    Tree::with(&[]).check(
        r#"
        f() { f; f; f; }; f; mark => ~:
        f() { if [ "$1" = xxxxxxxx ]; then mark; else f "x$1"; fi; }; f => ~:
        set -- a b c mark; while other; do $1; shift; done => ~:
        "#,
    );
}

#[test]
fn merged_states_keep_each_command_that_they_would_run() {
    let branches: String = (0..12).map(|number| format!("other && v{number}=1; ")).collect();
    let command = format!("other && run='mark 1' || run='mark 2'; {branches} again=$run; $again");
    assert_eq!(Tree::with(&[]).marks(&command), "~: 1 | ~: 2");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 3_000,
        ..Default::default()
    })]

    #[test]
    fn no_text_panics(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
        thread_local!(static TREE: Tree = Tree::with(&[]));
        TREE.with(|tree| tree.marks(&pieces.concat()));
    }
}

const PIECES: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    ";",
    "&&",
    "|",
    "&",
    "(",
    ")",
    "((",
    "))",
    "{ ",
    " }",
    "{",
    "}",
    "$",
    "$(",
    "${",
    "`",
    "'",
    "\"",
    "\\",
    "$'",
    "<",
    ">",
    "<<",
    "<<-",
    "E",
    "\nE\n",
    "é",
    "😀",
    "\0",
    "#",
    "%",
    "=",
    "x",
    "x=",
    "x[",
    "]",
    "*",
    "~",
    ",",
    "..",
    "1",
    "-",
    "--",
    "@",
    "/",
    ":-",
    "if ",
    "then ",
    "fi",
    "for x in ",
    "do ",
    "done",
    "while ",
    "case ",
    " in ",
    ";;",
    "esac",
    "[[ ",
    " ]]",
    "f()",
    "f ",
    "cd ",
    "eval ",
    "sh -c ",
    "xargs ",
    "env ",
    "printf ",
    "read ",
    "shift ",
    "make -f - ",
    "python -c ",
    "run(",
    "mark ",
];

#[test]
fn git_bash_drives_are_translated() {
    let paths = ["/c/Users/dev/my app", "/d", "/tmp/x", "/"].map(crate::files::windows_path);
    assert_eq!(
        paths.each_ref().map(Option::as_deref),
        [Some("C:/Users/dev/my app"), Some("D:/"), None, None]
    );
}

#[test]
fn an_escape_is_a_byte() {
    assert_eq!(crate::unescape(r"caf\xc3\xa9 caf\303\251 caf\u00e9"), "café café café");
    assert_eq!(crate::unescape(r"caf\xe9"), format!("caf{}", crate::UNKNOWN));
}

#[test]
fn keels_launchers_are_not_followed_but_what_shell_undo_runs_is() {
    let launcher = "#!/bin/sh\nkeel_root=$0\nmark launcher";
    let files = [
        ("keel/bin/memory", launcher),
        ("keel/bin/shell-undo", launcher),
        ("keel/bin/deploy", launcher),
        ("own/bin/rotate", "#!/bin/sh\nmark own"),
    ];
    Tree::with(&files).check(
        r#"
        keel/bin/memory check; mark after => ~: after
        sh keel/bin/memory check =>
        keel/bin/memory search git push =>
        keel/bin/deploy => ~: launcher
        own/bin/rotate => ~: own
        printf '#!/bin/sh\nkeel_root=1\nmark new' > keel/bin/memory; keel/bin/memory => ~: new
        keel/bin/shell-undo run 'cd a && mark 1'; mark 2 => ~/a: 1 | ~: 2
        bash keel/bin/shell-undo run 'mark 1' => ~: 1
        shell-undo run -- 'mark 1' => ~: 1
        .native/shell-undo-1.2.3 run 'mark 1' => ~: 1
        shell-undo run --help 'mark 1' =>
        keel/bin/shell-undo show 'mark 1' =>
        "#,
    );
}
