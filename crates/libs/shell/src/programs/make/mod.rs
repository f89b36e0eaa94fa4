//! The recipes that make would run, taking every target to be out of date.

mod build;
mod expand;
mod makefile;

use self::build::recipe_lines;
use self::makefile::Makefile;
use crate::{Answer, Call, Directory, Nested, is_known, is_skipped};

/// How deeply includes, and prerequisites, may be nested.
const MAX_DEPTH: usize = 200;
const USUAL_FILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

mod flag {
    crate::flags! {
        style: Gnu;
        DIRECTORY = with_value("-C --directory");
        FILE = with_value("-f --file --makefile");
        OTHERS = with_value("-I -o -W");
        RUN_NOTHING =
            switch("-n --dry-run --just-print --recon -q --question -v --version -h --help");
    }
}

pub fn model(call: &Call) -> Option<Answer> {
    let flags = flag::SYNTAX.parse(call.arguments());
    if flags.has(flag::RUN_NOTHING) {
        return Some(Answer::Harmless);
    }
    let Directory::Known(dir) = call.enter(flags.values(flag::DIRECTORY)) else {
        return super::in_unknown_directory(call);
    };
    let Operands { mut goals, overrides } = Operands::sort(&flags.operands);
    let mut makefile = Makefile::new(call, &dir, &overrides)?;
    let file = flags.value(flag::FILE);
    if file.is_some_and(is_skipped) {
        return Some(Answer::runs_skipped_code());
    }

    // A recursive build comes back to each makefile for every target. Once all of its targets have
    // been followed, a guess can show nothing new.
    let has_unknown_goal = !goals.iter().all(|goal| is_known(goal));
    let identity = dir.join(file.unwrap_or_default());
    let exhausted = &call.files.exhausted_makefiles;
    if (has_unknown_goal || call.is_guess()) && exhausted.borrow().contains(&identity) {
        return Some(Answer::Unknown);
    }

    if !makefile.include_main_file(file) {
        return None;
    }
    if has_unknown_goal {
        exhausted.borrow_mut().insert(identity);
        goals = makefile.targets().collect();
    } else if goals.is_empty()
        && let Some(goal) = makefile.default_goal()
    {
        goals.push(goal);
    }

    let variables: Vec<_> = makefile
        .overrides
        .iter()
        .map(|(name, value)| (name.clone(), Some(value.clone())))
        .collect();
    let nested = |line| Nested {
        variables: variables.clone(),
        is_guess: has_unknown_goal,
        ..Nested::text(line).in_dir(Directory::Known(dir.clone()))
    };
    Some(Answer::Runs(recipe_lines(&makefile, &goals).into_iter().map(nested).collect()))
}

/// The operands of make, sorted by what they mean.
#[derive(Default)]
struct Operands<'a> {
    goals: Vec<&'a str>,
    /// The name and value of each `NAME=value`.
    overrides: Vec<(&'a str, &'a str)>,
}

impl<'a> Operands<'a> {
    fn sort(operands: &[&'a str]) -> Self {
        let mut sorted = Self::default();
        for operand in operands {
            match operand.split_once('=') {
                Some(assignment) => sorted.overrides.push(assignment),
                // The number after -j is no goal.
                None if operand.parse::<u32>().is_ok() => {}
                None => sorted.goals.push(operand),
            }
        }
        sorted
    }
}
