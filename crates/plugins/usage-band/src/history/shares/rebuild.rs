//! Requests that paid again for what an earlier one had already cached.

use transcript::requests::{Flags, Tokens, Usage};

use crate::history::ledger::Entry;

/// Resending fewer tokens than this is the ordinary churn at the end of a conversation.
const MIN_RESENT_TOKENS: u32 = 2_000;
const FIVE_MINUTES_MS: i64 = 5 * 60_000;
const ONE_HOUR_MS: i64 = 60 * 60_000;

pub struct Rebuild {
    pub cause: &'static str,
    /// The part of the request that was sent again.
    pub usage: Usage,
}

impl Rebuild {
    /// Returns `None` unless `entry` sent again much of what `before` had cached.
    pub fn between(before: &Entry, entry: &Entry) -> Option<Self> {
        let earlier = &before.usage;
        let usage = &entry.usage;
        let is_same_conversation = before.log == entry.log
            && earlier.flags.has(Flags::SUBAGENT) == usage.flags.has(Flags::SUBAGENT);
        if !is_same_conversation {
            return None;
        }
        let not_read_back = earlier.context.saturating_sub(usage.tokens.cache_read);
        let resent = not_read_back.min(usage.tokens.uncached());
        let twentieth_of_context = earlier.context / 20;
        if resent < MIN_RESENT_TOKENS.max(twentieth_of_context) {
            return None;
        }
        let usage = Usage { tokens: resent_part(&usage.tokens, resent), web_searches: 0, ..*usage };
        Some(Self { cause: cause(before, entry), usage })
    }
}

fn cause(before: &Entry, entry: &Entry) -> &'static str {
    if before.model != entry.model {
        return "change of model";
    }
    let has_shrunk_by_a_tenth = entry.usage.context < before.usage.context / 10 * 9;
    if has_shrunk_by_a_tenth {
        return "compaction or rewind";
    }
    let lifetime_ms =
        if before.usage.tokens.cache_write_1h > 0 { ONE_HOUR_MS } else { FIVE_MINUTES_MS };
    if entry.usage.at_ms - before.usage.at_ms > lifetime_ms {
        return "expired in a pause";
    }
    "changed prompt or tools"
}

/// Splits `resent` among the kinds of uncached input, in the proportions of the whole request.
fn resent_part(tokens: &Tokens, resent: u32) -> Tokens {
    let uncached = u64::from(tokens.uncached());
    let part = |count: u32| (u64::from(count) * u64::from(resent) / uncached) as u32;
    Tokens {
        input: part(tokens.input),
        cache_write_5m: part(tokens.cache_write_5m),
        cache_write_1h: part(tokens.cache_write_1h),
        ..Tokens::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(minute: i64, model: i64, cache_read: u32, cache_write_1h: u32) -> Entry {
        let tokens = Tokens { cache_read, cache_write_1h, output: 100, ..Tokens::default() };
        let usage = Usage {
            at_ms: minute * 60_000,
            tokens,
            context: cache_read + cache_write_1h,
            ..Usage::default()
        };
        Entry { log: 1, model, usage }
    }

    #[test]
    fn a_rebuild_is_only_what_was_cached_before_and_names_its_cause() {
        let before = request(0, 1, 99_000, 1_000);
        let after = |entry| {
            let rebuild = Rebuild::between(&before, &entry)?;
            Some((rebuild.cause, rebuild.usage.tokens.uncached()))
        };
        assert_eq!(after(request(50, 1, 100_000, 40_000)), None);
        assert_eq!(after(Entry { log: 2, ..request(1, 1, 0, 100_000) }), None);
        assert_eq!(after(request(61, 1, 15_000, 90_000)), Some(("expired in a pause", 85_000)));
        assert_eq!(after(request(50, 1, 0, 101_000)), Some(("changed prompt or tools", 100_000)));
        assert_eq!(after(request(1, 2, 0, 101_000)), Some(("change of model", 100_000)));
        assert_eq!(after(request(1, 1, 15_000, 9_000)), Some(("compaction or rewind", 9_000)));
    }
}
