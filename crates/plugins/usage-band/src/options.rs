use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Segments
    /// What the row shows, in order.
    pub segments: Vec<Segment>,
    /// # Percentages
    /// Show what is left, or what is used.
    pub show: Show,
    /// # Amber at
    /// A limit turns amber with this percentage left.
    #[schemars(range(max = 100))]
    pub amber_at: u8,
    /// # Red at
    /// A limit turns red with this percentage left.
    #[schemars(range(max = 100))]
    pub red_at: u8,
    /// # Toasts
    /// Show a toast when a limit turns amber, and when it turns red.
    pub toasts: bool,
    /// # ASCII only
    /// Draw bars and separators with ASCII characters.
    pub ascii: bool,
    /// # Clock
    /// A 12-hour or a 24-hour clock.
    pub clock: Clock,
    /// # Next event file
    /// A JSON file with next_date and next_text, shown in the row. The path may start with ~/.
    pub next_file: String,
    /// # History
    /// Keep a ledger of token counts, so that reports outlive the logs. It holds no prompt or
    /// reply.
    pub history: bool,
    /// # Prices file
    /// A TOML file with prices that add to or replace the built-in ones. The path may start
    /// with ~/.
    pub prices_file: String,
}

impl Default for Options {
    fn default() -> Self {
        use Segment::*;
        Self {
            segments: vec![FiveHour, SevenDay, Spend, Codex, Context, Cache, Cost, Next, Clock],
            show: Show::Left,
            amber_at: 30,
            red_at: 10,
            toasts: true,
            ascii: false,
            clock: self::Clock::TwelveHour,
            next_file: String::new(),
            history: true,
            prices_file: String::new(),
        }
    }
}

impl host::options::Options for Options {}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Segment {
    #[serde(rename = "5h")]
    FiveHour,
    #[serde(rename = "7d")]
    SevenDay,
    Spend,
    Codex,
    Context,
    Cache,
    Cost,
    Next,
    Clock,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Show {
    Left,
    Used,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Clock {
    #[serde(rename = "12h")]
    TwelveHour,
    #[serde(rename = "24h")]
    TwentyFourHour,
}

impl Clock {
    pub fn format(self, time: jiff::civil::Time) -> String {
        let pattern = match self {
            Self::TwelveHour => "%-I:%M%P",
            Self::TwentyFourHour => "%H:%M",
        };
        time.strftime(pattern).to_string()
    }
}
