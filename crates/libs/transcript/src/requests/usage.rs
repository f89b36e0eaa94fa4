//! What one request used.

/// A request's tokens. Each token is in exactly one field.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Tokens {
    /// Input that was neither read from the cache nor written to it.
    pub input: u32,
    /// Output, including reasoning.
    pub output: u32,
    /// Input that was read from the cache.
    pub cache_read: u32,
    /// Input that was cached for five minutes.
    pub cache_write_5m: u32,
    /// Input that was cached for an hour.
    pub cache_write_1h: u32,
}

impl Tokens {
    /// Returns the input that did not come from the cache.
    pub fn uncached(&self) -> u32 {
        self.input.saturating_add(self.cache_write_5m).saturating_add(self.cache_write_1h)
    }

    /// Returns all the input, cached or not.
    pub(super) fn input_side(&self) -> u32 {
        self.uncached().saturating_add(self.cache_read)
    }
}

/// What is known of a request beside its tokens. The bits are stored, so they must never change.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Flags(pub u8);

impl Flags {
    /// The request's final usage was logged.
    pub const COMPLETE: u8 = 1;
    /// A subagent made the request.
    pub const SUBAGENT: u8 = 2;
    /// The request is an advisor model's pass within another model's reply.
    pub const ADVISOR: u8 = 4;
    /// The request ran in fast mode.
    pub const FAST: u8 = 8;
    /// Inference was kept within the United States.
    pub const US_ONLY: u8 = 16;
    /// The request ran in the tier that Codex has above fast mode.
    pub const ULTRAFAST: u8 = 32;

    /// Returns whether `flag` is set.
    pub fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }

    /// Sets `flag` if `is_set`. It never clears one.
    pub(super) fn with(self, flag: u8, is_set: bool) -> Self {
        Self(if is_set { self.0 | flag } else { self.0 })
    }

    pub(super) fn without(self, flag: u8) -> Self {
        Self(self.0 & !flag)
    }
}

/// Everything that bears on a request's cost, apart from its model.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    /// When the request was logged, in epoch milliseconds.
    pub at_ms: i64,
    /// The tokens of all its passes.
    pub tokens: Tokens,
    /// The size of the conversation. This can be less than the input, because a reply in several
    /// passes reads the conversation more than once.
    pub context: u32,
    /// How many web searches the server ran for it.
    pub web_searches: u32,
    /// What else is known of it.
    pub flags: Flags,
}

impl Usage {
    /// Ranks the copies of one request, of which only the highest counts. It prefers the main
    /// conversation's copy, then the one with the most output, then a complete one, then the
    /// earliest.
    pub fn rank(&self) -> impl Ord + use<> {
        (
            !self.flags.has(Flags::SUBAGENT),
            self.tokens.output,
            self.flags.has(Flags::COMPLETE),
            -self.at_ms,
        )
    }
}
