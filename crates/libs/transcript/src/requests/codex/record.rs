//! The fields of one line of a Codex log.

use base::skim::{Raw, Skim};
use base::state::stable_hash;
use serde::{Deserialize, Serialize};

use crate::requests::Tokens;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// All the input, including the cached and the written tokens.
    pub input: u64,
    cached: u64,
    written: u64,
    output: u64,
}

#[derive(Default)]
pub struct Record<'a> {
    pub kind: Raw<'a>,
    pub event: Raw<'a>,
    pub timestamp: Raw<'a>,
    pub model: Raw<'a>,
    pub tier: Option<Raw<'a>>,
    pub response_id: Raw<'a>,
    pub last: Counts,
    pub total: Counts,
    pub has_total: bool,
}

impl<'a> Record<'a> {
    /// Hashes the counts, which are all that identifies a request in an older log.
    pub fn figures(&self) -> u64 {
        let Self { total, last, .. } = self;
        let numbers =
            [total.input, total.cached, total.output, last.input, last.cached, last.output];
        stable_hash(numbers.map(u64::to_le_bytes).as_flattened())
    }

    /// Returns what has been used since the running total was `earlier`.
    ///
    /// The total is right even where a count is missing, or gives the last usage again. But a
    /// log's first total may have been inherited, and a later one may have started afresh.
    pub fn used_since(&self, earlier: Counts) -> Counts {
        let is_new_run = earlier == Counts::default() || self.total == self.last;
        match self.total.since(earlier) {
            Some(rise) if !is_new_run || self.last == Counts::default() => rise,
            _ => self.last,
        }
    }

    /// Returns `None`, which stops the skim, once the line is known to be of no interest.
    fn continue_if_relevant(&self) -> Option<()> {
        if self.is_irrelevant() { None } else { Some(()) }
    }

    pub fn is_irrelevant(&self) -> bool {
        match self.kind.0 {
            b"" | b"session_meta" | b"turn_context" | b"token_usage_record" => false,
            b"event_msg" => {
                !matches!(self.event.0, b"" | b"token_count" | b"thread_settings_applied")
            }
            _ => true,
        }
    }

    pub fn field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"type" => self.kind = value.text()?,
            b"timestamp" => self.timestamp = value.text()?,
            b"payload" => value.object(|key, value| self.payload_field(key, value))?,
            _ => value.skip()?,
        }
        self.continue_if_relevant()
    }

    fn payload_field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"type" => self.event = value.text()?,
            b"model" => self.model = value.text()?,
            b"service_tier" => self.tier = Some(value.text()?),
            b"thread_settings" => value.object(|key, value| self.setting(key, value))?,
            b"response_id" => self.response_id = value.text()?,
            b"usage" => self.last = Counts::read(value)?,
            b"info" => value.object(|key, value| self.info_field(key, value))?,
            _ => value.skip()?,
        }
        self.continue_if_relevant()
    }

    fn setting(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"model" | b"service_tier" => self.payload_field(key, value),
            _ => value.skip(),
        }
    }

    fn info_field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"last_token_usage" => self.last = Counts::read(value)?,
            b"total_token_usage" => {
                self.total = Counts::read(value)?;
                self.has_total = true;
            }
            _ => value.skip()?,
        }
        Some(())
    }
}

impl Counts {
    fn read(object: &mut Skim) -> Option<Self> {
        let mut counts = Self::default();
        object.object(|key, value| {
            let count = match key {
                b"input_tokens" => &mut counts.input,
                b"cached_input_tokens" => &mut counts.cached,
                b"cache_write_input_tokens" => &mut counts.written,
                b"output_tokens" => &mut counts.output,
                _ => return value.skip(),
            };
            *count = value.total()?;
            Some(())
        })?;
        Some(counts)
    }

    /// Returns `None` if any count has fallen.
    pub fn since(self, earlier: Self) -> Option<Self> {
        Some(Self {
            input: self.input.checked_sub(earlier.input)?,
            cached: self.cached.checked_sub(earlier.cached)?,
            written: self.written.checked_sub(earlier.written)?,
            output: self.output.checked_sub(earlier.output)?,
        })
    }

    pub fn tokens(&self) -> Tokens {
        let cache_read = narrow(self.cached);
        let cache_write_5m = narrow(self.written);
        Tokens {
            input: narrow(self.input).saturating_sub(cache_read).saturating_sub(cache_write_5m),
            output: narrow(self.output),
            cache_read,
            cache_write_5m,
            cache_write_1h: 0,
        }
    }
}

/// A count that is absurdly large for one request is taken as 0.
pub fn narrow(count: u64) -> u32 {
    count.try_into().unwrap_or(0)
}
