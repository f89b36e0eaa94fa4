//! The priority of each part of the row. As the terminal narrows, the lowest goes first.

pub const PAUSED: u8 = 97;
pub const CLAUDE: u8 = 95;
pub const URGENT_BUDGET: u8 = 93;
/// "left" or "used" after the first figure says how to read them all.
pub const FIRST_WORD: u8 = 92;
pub const URGENT_RESET: u8 = 91;
pub const CONTEXT: u8 = 90;
pub const BILLED_COST: u8 = 88;
pub const PACE: u8 = 86;
pub const BUDGET: u8 = 85;
pub const URGENT_CODEX: u8 = 84;
pub const CONTEXT_TOKENS: u8 = 82;
pub const RESET: u8 = 80;
/// The words that say how far the context is past smartzone's threshold.
pub const OVERRUN_WORDS: u8 = 79;
pub const COLD_CACHE: u8 = 78;
pub const MODEL: u8 = 77;
pub const BRANCH: u8 = 76;
pub const OTHER_BUDGETS: u8 = 75;
pub const CODEX: u8 = 74;
pub const CACHE: u8 = 72;
pub const COST: u8 = 70;
pub const NEXT_EVENT: u8 = 68;
pub const CLOCK: u8 = 66;
/// The room that is left in a context which is already too long.
pub const OVERRUN_ROOM: u8 = 65;
pub const BAR: u8 = 64;
pub const CONTEXT_WORD: u8 = 62;
pub const CODEX_RESET: u8 = 60;
pub const CONTEXT_CEILING: u8 = 58;
pub const REBUILD_WORDS: u8 = 56;
pub const RESET_WORD: u8 = 54;
pub const CODEX_PACE: u8 = 52;
/// A Codex limit that has reset, or that covers one model only.
pub const MINOR_CODEX: u8 = 50;
pub const CODEX_BAR: u8 = 48;
pub const OTHER_WORDS: u8 = 46;
