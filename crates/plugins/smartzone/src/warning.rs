//! The warning, once for each level.

use anyhow::Result;
use base::file::FileStamp;
use base::text;
use host::hook::{Event, Input, Reply};
use zone::{Level, Record, RecordFile, Scale};

use crate::size::{self, Size};
use crate::{Context, has_skills, threshold};

/// When the context is looked at.
#[derive(PartialEq, Eq)]
enum Moment {
    /// A prompt has come. It is `None` if nobody typed it.
    Prompt(Option<String>),
    MidTurn,
}

/// A hook has only the transcript to go by.
pub fn check_transcript(context: &Context, input: &Input) -> Result<Reply> {
    let file = RecordFile::of(&context.machine, &input.session_id);
    let known = file.read();
    let size = size::measure(&input.transcript_path, &known)?;
    let moment = match input.event {
        Event::UserPromptSubmit => Moment::Prompt(input.typed_prompt()),
        _ => Moment::MidTurn,
    };
    Ok(check(context, &file, &known, &size, &moment))
}

/// The mod is told the size, which the transcript may not have yet.
pub fn check_in_mid_turn(context: &Context, tokens: u64) -> Reply {
    let Some(session) = context.machine.session_id() else { return Reply::default() };
    let file = RecordFile::of(&context.machine, session);
    check(context, &file, &file.read(), &Size { tokens, checkpoint: None }, &Moment::MidTurn)
}

fn check(
    context: &Context,
    file: &RecordFile,
    known: &Record,
    size: &Size,
    moment: &Moment,
) -> Reply {
    let scale = threshold::scale(context, known.window);
    let level = scale.level(size.tokens);

    let has_other_scale = match known.scale(&context.machine) {
        Some(recorded) => recorded != scale,
        // Without the mod, nothing is written until the band has a level to show.
        None => level > Level::UNDER,
    };
    let has_news =
        level > known.warned_level || has_other_scale || size.checkpoint != known.checkpoint;
    let is_first = has_news && claim(context, file, scale, size, moment);
    if level == Level::UNDER || !(is_first || context.options.repeat) {
        return Reply::default();
    }

    let is_due = match moment {
        // Someone who is invoking one of the skills has taken the advice already.
        Moment::Prompt(Some(prompt)) => !prompt.starts_with("/smartzone:"),
        Moment::Prompt(None) | Moment::MidTurn => is_first,
    };
    if is_due { warning(context, scale, size.tokens) } else { Reply::default() }
}

/// Records what was found, and returns whether this hook is the one to announce the level. Several
/// hooks may be running at once.
fn claim(context: &Context, file: &RecordFile, scale: Scale, size: &Size, moment: &Moment) -> bool {
    let level = scale.level(size.tokens);
    let mut record = file.edit(&context.machine);
    record.adopt(scale, &context.machine);
    record.checkpoint = size.checkpoint;
    let is_first = level > record.warned_level;
    record.warned_level = record.warned_level.max(level);
    // If the level cannot be saved, every hook is the first. A warning on each prompt is bearable,
    // but one on each tool call is not.
    let is_remembered = context.tolerate(record.save()).is_some();
    is_first && (is_remembered || *moment != Moment::MidTurn)
}

/// Records the model's window for the hooks, and the scale that follows from it for the band.
pub fn note_window(context: &Context, window: u64) -> Result<()> {
    let Some(session) = context.machine.session_id() else { return Ok(()) };
    let mut record = RecordFile::of(&context.machine, session).edit(&context.machine);
    if window > 0 {
        record.window = Some(window);
    }
    let scale = threshold::scale(context, record.window);
    record.adopt(scale, &context.machine);
    record.save()
}

/// Forgets the warnings that were given, because the context has been compacted or cleared.
pub fn rearm(context: &Context, input: &Input) -> Result<()> {
    let mut void_before = 0;
    if input.cause == "compact"
        && let Some(transcript) = FileStamp::of(&input.transcript_path)
    {
        void_before = transcript.len;
    }
    let file = RecordFile::of(&context.machine, &input.session_id);
    let known = file.read();
    let is_armed = known.warned_level == Level::UNDER && known.checkpoint.is_none();
    if is_armed && known.void_before == void_before {
        return Ok(());
    }
    let mut record = file.edit(&context.machine);
    record.warned_level = Level::UNDER;
    record.checkpoint = None;
    record.void_before = void_before;
    record.save()
}

fn warning(context: &Context, scale: Scale, tokens: u64) -> Reply {
    let level = scale.level(tokens);
    let when = match level {
        Level::PAST => "At a break",
        Level::WELL_PAST => "Soon",
        _ => "Now",
    };
    let advice = if has_skills(context) { "/smartzone:session-handoff" } else { "save a handoff" };
    let size = text::tokens(tokens);
    let how_far = level.words();
    let threshold = text::tokens(scale.threshold);

    let mut reply = Reply::default();
    reply
        .for_person
        .push(format!("[smart-zone] Context {size}, {how_far} {threshold}. {when}: {advice}"));
    if context.options.tell_model {
        let divide =
            if has_skills(context) { " If much is left, /smartzone:divide first." } else { "" };
        reply.for_model = Some(format!(
            "[smart-zone] Context is about {size} tokens, {how_far} the {threshold} threshold, \
             and answers tend to worsen as it grows. {when}: {advice}, then /clear.{divide} Carry \
             on and leave no edit half done; suggest this to the user when you next stop."
        ));
    }
    reply
}
