//! smartzone's level, so that the row is never green under its warning.

use host::options::{Kind, Saved};
use zone::{Level, RecordFile};

use crate::Context;
use crate::session::Session;

/// A context that has passed smartzone's threshold.
#[derive(Debug, Clone, Copy)]
pub struct Overrun {
    pub level: Level,
    pub threshold: u64,
}

/// Returns `None` under the threshold, and in a session where smartzone is not at work.
pub fn overrun(context: &Context, session: &Session) -> Option<Overrun> {
    let fill = session.context?;
    let record = RecordFile::of(&context.machine, session.present_id.as_deref()?).read();
    let scale = record.scale(&context.machine)?;
    let tokens = fill.tokens.unwrap_or(0);
    let mut level = scale.level(tokens);
    if tokens == 0 || fill.is_estimate {
        // The model may report no usage, and then smartzone goes by an estimate of its own.
        level = level.max(record.warned_level);
    }
    if level == Level::UNDER || was_turned_off(context) {
        return None;
    }
    Some(Overrun { level, threshold: scale.threshold })
}

/// smartzone cannot withdraw its record when it is turned off in mid-session.
fn was_turned_off(context: &Context) -> bool {
    let Ok(saved) = Saved::from_settings(&context.machine, "smartzone") else { return false };
    let Some(enabled) = saved.get("enabled") else { return false };
    Kind::Switch.parse(enabled) == Some(false.into())
}
