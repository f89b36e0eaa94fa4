use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Cap
    /// The most subagents that may start in the window. 0 allows none.
    #[schemars(range(max = 10_000))]
    pub cap: u32,
    /// # Premium cap
    /// The most of those that may run on a premium model.
    #[schemars(range(max = 10_000))]
    pub premium_cap: u32,
    /// # Window
    /// The length of the rolling window, in minutes.
    #[schemars(range(min = 1, max = 1_440))]
    pub window_minutes: u32,
    /// # Scope
    /// Whether each session has its own caps, or all share them. With auto, they share them only
    /// while a usage window is nearly spent.
    pub scope: Sharing,
    /// # Premium models
    /// The model families or ids that count as premium.
    pub premium_models: Vec<String>,
    /// # Over the premium cap
    /// Move such a subagent to this model, or refuse it.
    pub over_premium_cap: Overflow,
    /// # Workflows
    /// What happens when the model starts a workflow.
    pub workflows: Policy,
    /// # Workflow cap
    /// The most agents that workflows may start in the window. Empty means no cap.
    #[schemars(range(max = 10_000))]
    pub workflow_cap: Option<u32>,
    /// # Nearly spent
    /// A usage window is nearly spent once it is this many percent used.
    #[schemars(range(max = 100))]
    pub usage_percent: u32,
    /// # Ask when nearly spent
    /// Ask you before each premium subagent, instead of only saying so.
    pub usage_asks: bool,
    /// # Executors
    /// Your own words for who can take the work instead, quoted in refusals.
    pub executors: String,
    /// # Nudge after
    /// Suggest a handoff after this many files get alike edits. 0 never does.
    #[schemars(range(max = 50))]
    pub nudge_files: u32,
    /// # Nudge window
    /// The minutes within which those edits fall.
    #[schemars(range(min = 1, max = 1_440))]
    pub nudge_window_minutes: u32,
    /// # Nudge cooldown
    /// The minutes of quiet after a suggestion.
    #[schemars(range(max = 1_440))]
    pub nudge_cooldown_minutes: u32,
    /// # Nudge skips
    /// Folders whose edits never count, separated as in PATH.
    pub nudge_skip: String,
    /// # Nudge executor
    /// The agent to suggest. If it is not installed, another is.
    pub nudge_agent: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sharing {
    Auto,
    Session,
    Machine,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Overflow {
    Sonnet,
    Haiku,
    Refuse,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    Ask,
    Deny,
    Allow,
}

impl Overflow {
    /// Returns the model to move a subagent to, or `None` if it is to be refused.
    pub fn model(self) -> Option<&'static str> {
        match self {
            Self::Refuse => None,
            Self::Sonnet => Some("sonnet"),
            Self::Haiku => Some("haiku"),
        }
    }
}

pub fn minutes(count: u32) -> SignedDuration {
    SignedDuration::from_mins(count.into())
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cap: 4,
            premium_cap: 2,
            window_minutes: 10,
            scope: Sharing::Auto,
            premium_models: vec!["opus".into(), "fable".into()],
            over_premium_cap: Overflow::Sonnet,
            workflows: Policy::Ask,
            workflow_cap: None,
            usage_percent: 90,
            usage_asks: false,
            executors: String::new(),
            nudge_files: 3,
            nudge_window_minutes: 5,
            nudge_cooldown_minutes: 8,
            nudge_skip: String::new(),
            nudge_agent: "codex".into(),
        }
    }
}

impl host::options::Options for Options {
    const VARIABLES: &'static [(&'static str, &'static str)] = &[
        ("cap", "CLAUDE_DELEGATION_CAP"),
        ("premium_cap", "CLAUDE_DELEGATION_PREMIUM_CAP"),
        ("window_minutes", "CLAUDE_DELEGATION_WINDOW_MIN"),
        ("scope", "CLAUDE_DELEGATION_SCOPE"),
        ("premium_models", "CLAUDE_PREMIUM_MODELS"),
        ("workflows", "CLAUDE_WORKFLOW_POLICY"),
        ("workflow_cap", "CLAUDE_WORKFLOW_CAP"),
        ("usage_percent", "CLAUDE_DELEGATION_USAGE_PERCENT"),
        ("executors", "CLAUDE_EXECUTORS"),
        ("nudge_files", "CLAUDE_NUDGE_FILES"),
        ("nudge_window_minutes", "CLAUDE_NUDGE_WINDOW_MIN"),
        ("nudge_cooldown_minutes", "CLAUDE_NUDGE_COOLDOWN_MIN"),
        ("nudge_skip", "CLAUDE_NUDGE_SKIP"),
        ("nudge_agent", "CLAUDE_NUDGE_CMD"),
    ];
}
