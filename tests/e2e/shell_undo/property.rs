//! Random trees and random commands.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::held::Held;
use super::*;

/// The names are few, so that commands meet the files of other commands.
const NAMES: &[&str] = &["a", "b", "a.bak", "'c d'", "$'\\xe9'", ".e", "A"];
/// `P` and `Q` are paths. A command that fails is as good a test as any.
const BUILDERS: &[&str] = &[
    "mkdir -p P",
    "mkdir -p P; echo $RANDOM > P/a",
    "mkdir -p P; echo same > P/b",
    "echo $RANDOM > P",
    "ln -s Q P",
    "ln P Q",
    "chmod 750 P",
    "head -c 1100000 /dev/zero > P",
];
const DESTROYERS: &[&str] = &[
    "rm -rf P",
    "rm -r P/*",
    "rmdir -p P",
    "mv P Q",
    "mv P/* Q",
    "cp -r P Q",
    "cp -a P/. Q",
    "cp -b P Q",
    "ln -sfn P Q",
    "echo more >> P",
    "(cd P && : > a)",
    "truncate -s 1 P",
    "sed -i.bak s/a/b/ P",
    "chmod -R o+w P",
    "find P -type f -delete",
    "for f in P/*; do mv \"$f\" Q; done",
    "perl -e 'rename $ARGV[0], $ARGV[1]' P Q",
    "tar cf - P | tar xf - -C Q",
];

fn path() -> impl Strategy<Value = String> {
    let names = prop::collection::vec(select(NAMES), 1..3);
    names.prop_map(|names| names.join("/"))
}

fn script(
    templates: Vec<&'static str>,
    length: std::ops::Range<usize>,
) -> impl Strategy<Value = String> {
    let fill = |(template, one, other): (&str, String, String)| {
        template.replace('P', &one).replace('Q', &other)
    };
    let step = (select(templates), path(), path()).prop_map(fill);
    prop::collection::vec(step, length).prop_map(|steps| steps.join("; "))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(17), max_shrink_iters: 200, ..Default::default()
    })]

    #[test]
    fn undo_gives_the_identical_tree_and_so_do_redo_and_undo(
        tree in script(BUILDERS.to_vec(), 15..30),
        commands in prop::collection::vec(
            script([BUILDERS, DESTROYERS, DESTROYERS].concat(), 1..5),
            1..5,
        ),
        is_watched: bool,
    ) {
        let sandbox = Sandbox::new();
        sandbox.command("bash").args(["-c", &format!("RANDOM=1; {tree}")]).run();
        let mut held = if is_watched { Some(Held::start(&sandbox, "a")) } else { None };
        let mut pictures = vec![picture(&sandbox.project)];
        for command in &commands {
            match &mut held {
                Some(held) => held.run(command),
                None => drop(cli(&sandbox, &["run", command])),
            }
            pictures.push(picture(&sandbox.project));
        }
        pictures.dedup();
        prop_assert_eq!(listed(&sandbox).len(), pictures.len() - 1);

        let assert_step = |arguments: &[&str], expected: &Picture| {
            cli(&sandbox, arguments).ok();
            assert_eq!(&picture(&sandbox.project), expected, "after {arguments:?}");
        };
        for _ in 0..2 {
            for earlier in pictures.iter().rev().skip(1) {
                assert_step(&["undo", "--yes"], earlier);
            }
            for later in &pictures[1..] {
                assert_step(&["redo"], later);
            }
        }
    }
}
