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

/// Level 0 is under the threshold, and each step past the threshold is one level more.
const MAX_LEVEL: u8 = 3;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct SessionState {
    /// The highest level that has been announced.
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
    let options = &context.options;
    let file = file_name_for(&input.session_id);
    let known: SessionState = sessions(context).read(&file);
    let may_repeat = options.repeat && input.event == Event::UserPromptSubmit;
    if known.warned_level == MAX_LEVEL && !may_repeat {
        return Ok(Reply::default());
    }

    let tokens = context_tokens(input, known.void_before)?;
    let level = level(tokens, options);
    let is_new_level = level > known.warned_level;
    if level == 0 || (!is_new_level && !may_repeat) {
        return Ok(Reply::default());
    }

    let prompt = input.typed_prompt();
    let is_first = is_new_level && claim(context, &file, level, input);
    let is_repeat = may_repeat && prompt.is_some();
    // Someone who is invoking one of the skills has taken the advice already.
    let is_leaving = prompt.is_some_and(|prompt| prompt.starts_with("/smartzone:"));
    if is_leaving || !(is_first || is_repeat) {
        return Ok(Reply::default());
    }
    Ok(warning(context, tokens, level))
}

fn context_tokens(input: &Input, void_before: u64) -> Result<u64> {
    let path = &input.transcript_path;
    match transcript::live_context(path, void_before) {
        Ok(Some(found)) => Ok(found.tokens),
        Ok(None) => Ok(0),
        // A session has no transcript until its first prompt is written.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(0),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Records the level, and returns whether this hook is the one to announce it. Several hooks may
/// be running at once.
fn claim(context: &Context, file: &str, level: u8, input: &Input) -> bool {
    sessions(context).sweep(context.machine.now);
    let mut state = sessions(context).edit::<SessionState>(file);
    let is_first = level > state.warned_level;
    state.warned_level = state.warned_level.max(level);
    // If the level cannot be saved, every hook is the first. A warning on each prompt is bearable,
    // but one on each tool call is not.
    let is_remembered = context.tolerate(state.save()).is_some();
    is_first && (is_remembered || input.event == Event::UserPromptSubmit)
}

/// Forgets the warnings that were given, because the context has been compacted or cleared.
pub fn rearm(context: &Context, input: &Input) -> Result<()> {
    let mut rearmed = SessionState::default();
    if input.cause == "compact"
        && let Some(transcript) = FileStamp::of(&input.transcript_path)
    {
        rearmed.void_before = transcript.len;
    }
    let file = file_name_for(&input.session_id);
    if sessions(context).read::<SessionState>(&file) == rearmed {
        return Ok(());
    }
    let mut state = sessions(context).edit(&file);
    *state = rearmed;
    state.save()
}

fn level(tokens: u64, options: &Options) -> u8 {
    let Some(excess) = tokens.checked_sub(options.threshold.into()) else { return 0 };
    let level = 1 + excess / u64::from(options.step);
    level.min(MAX_LEVEL.into()) as u8
}

/// A hook that was wired by hand runs in a project, but has no plugin to bring the skills.
fn has_skills(context: &Context) -> bool {
    let is_set = |name| context.machine.variable(name).is_some();
    is_set("CLAUDE_PLUGIN_ROOT") || !is_set("CLAUDE_PROJECT_DIR")
}

fn warning(context: &Context, tokens: u64, level: u8) -> Reply {
    let (how_far, when) = match level {
        1 => ("past", "At the next natural break"),
        2 => ("well past", "Wrap up soon"),
        _ => ("far past", "Time for a fresh session"),
    };
    let advice = if has_skills(context) {
        "/smartzone:session-handoff, then /clear. If much is left, /smartzone:divide first."
    } else {
        "save a handoff note, then /clear."
    };
    let size = text::tokens(tokens);
    let threshold = text::tokens(context.options.threshold.into());
    let line = format!(
        "[smart-zone] Context is about {size} tokens, {how_far} the {threshold} threshold. \
         Answers tend to worsen from about 100-120k; /context is the precise check. \
         {when}: {advice}"
    );

    let mut reply = Reply::default();
    if context.options.tell_model {
        reply.for_model = Some(format!(
            "{line} Carry on and leave no edit half done; suggest this to the user when you next \
             stop."
        ));
    }
    reply.for_person.push(line);
    reply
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
