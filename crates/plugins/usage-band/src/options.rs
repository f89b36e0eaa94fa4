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
    /// # Pause at
    /// Pause and ask when this percentage of any limit is used, such as 85.
    #[schemars(range(min = 1, max = 100))]
    pub pause_at: Option<u8>,
    /// # Session budget
    /// Pause and ask when a session has cost this many dollars at API prices.
    pub session_budget: Option<f64>,
    /// # Daily budget
    /// Pause and ask when all of today's sessions have cost this many dollars at API prices.
    pub daily_budget: Option<f64>,
    /// # Ask before a rebuild
    /// Ask before a prompt that would cache this many tokens again, such as 100k.
    pub ask_before_rebuild: Option<u32>,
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
            segments: vec![
                FiveHour, SevenDay, Spend, Budget, Codex, Context, Cache, Cost, Next, Clock,
            ],
            show: Show::Left,
            amber_at: 30,
            red_at: 10,
            toasts: true,
            pause_at: None,
            session_budget: None,
            daily_budget: None,
            ask_before_rebuild: None,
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
    Budget,
    Codex,
    Context,
    Cache,
    Cost,
    Next,
    Clock,
    Model,
    Branch,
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
