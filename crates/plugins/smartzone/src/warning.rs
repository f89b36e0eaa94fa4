//! The warning, once for each of three levels.

use std::io::ErrorKind;

use anyhow::{Context as _, Result};
use base::file::FileStamp;
use base::state::{StateDir, StateFile, file_name_for};
use base::text;
use host::hook::{Event, Input, Reply};
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::options::Options;

const HIGHEST_LEVEL: u8 = 3;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct SessionState {
    warned_level: u8,
    /// The transcript's length at the last compaction. Claude Code writes the boundary a little
    /// later, and until then the old usage would still be found.
    void_before: u64,
}

impl StateFile for SessionState {
    const VERSION: u32 = 1;
}

fn sessions(context: &Context) -> StateDir {
    context.state.child("sessions")
}

pub fn check(context: &Context, input: &Input) -> Result<Reply> {
    let (options, file) = (&context.options, file_name_for(&input.session_id));
    let known: SessionState = sessions(context).read(&file);
    let may_repeat = options.repeat && input.event == Event::UserPromptSubmit;
    if known.warned_level == HIGHEST_LEVEL && !may_repeat {
        return Ok(Reply::default());
    }

    let tokens = match transcript::live_context(&input.transcript_path, known.void_before) {
        // A session has no transcript until its first prompt is written.
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => {
            found.with_context(|| format!("cannot read {}", input.transcript_path.display()))?
        }
    };
    let tokens = tokens.map_or(0, |found| found.tokens);
    let level = level(tokens, options);
    if level == 0 || level <= known.warned_level && !may_repeat {
        return Ok(Reply::default());
    }

    let prompt = input.typed_prompt();
    // Someone who is invoking one of the skills has taken the advice already.
    let is_leaving = prompt.as_ref().is_some_and(|prompt| prompt.starts_with("/smartzone:"));
    let is_due = level > known.warned_level && claim(context, &file, level, input)
        || may_repeat && prompt.is_some();
    // A hook that was wired by hand runs in a project, but has no plugin to bring the skills.
    let is_set = |name| context.machine.variable(name).is_some();
    let has_skills = is_set("CLAUDE_PLUGIN_ROOT") || !is_set("CLAUDE_PROJECT_DIR");
    Ok(if is_due && !is_leaving {
        warning(tokens, level, has_skills, options)
    } else {
        Reply::default()
    })
}

/// Records the level, and says whether this hook is the one to announce it.
fn claim(context: &Context, file: &str, level: u8, input: &Input) -> bool {
    sessions(context).sweep(context.machine.now);
    let mut state = sessions(context).edit::<SessionState>(file);
    let is_first = level > state.warned_level;
    state.warned_level = state.warned_level.max(level);
    // With nowhere to remember it, a warning on each prompt is bearable; one on each tool call is not.
    let is_remembered = context.tolerate(state.save()).is_some();
    is_first && (is_remembered || input.event == Event::UserPromptSubmit)
}

pub fn rearm(context: &Context, input: &Input) -> Result<()> {
    let file = file_name_for(&input.session_id);
    let void_before = FileStamp::of(&input.transcript_path)
        .filter(|_| input.cause == "compact")
        .map_or(0, |stamp| stamp.len);
    let rearmed = SessionState { warned_level: 0, void_before };
    if sessions(context).read::<SessionState>(&file) == rearmed {
        return Ok(());
    }
    let mut state = sessions(context).edit(&file);
    *state = rearmed;
    state.save()
}

fn level(tokens: u64, options: &Options) -> u8 {
    let excess = tokens.checked_sub(options.threshold.into());
    excess
        .map_or(0, |excess| (1 + excess / u64::from(options.step)).min(HIGHEST_LEVEL.into()) as u8)
}

fn warning(tokens: u64, level: u8, has_skills: bool, options: &Options) -> Reply {
    let (how_far, when) = match level {
        1 => ("past", "At the next natural break"),
        2 => ("well past", "Wrap up soon"),
        _ => ("far past", "Time for a fresh session"),
    };
    let advice = if has_skills {
        "/smartzone:session-handoff, then /clear. If much is left, /smartzone:divide first."
    } else {
        "save a handoff note, then /clear."
    };
    let (size, threshold) = (text::tokens(tokens), text::tokens(options.threshold.into()));
    let line = format!(
        "[smart-zone] Context is about {size} tokens, {how_far} the {threshold} threshold. Answers tend to worsen from \
         about 100-120k; /context is the precise check. {when}: {advice}"
    );
    let for_model = format!(
        "{line} Carry on and leave no edit half done; suggest this to the user when you next stop."
    );
    Reply {
        for_model: options.tell_model.then_some(for_model),
        for_person: vec![line],
        ..Reply::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_three_levels() {
        let levels = [74_999, 75_000, 99_999, 100_000, 125_000, u64::MAX]
            .map(|tokens| level(tokens, &Options::default()));
        assert_eq!(levels, [0, 1, 1, 2, 3, 3]);
    }
}
