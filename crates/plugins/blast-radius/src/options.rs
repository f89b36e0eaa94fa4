use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Ask about losses
    /// Ask before a command that would lose work, or that cannot be measured, even if a rule allows
    /// it.
    pub ask_on_loss: bool,
    /// # Ask about production
    /// Ask before a command that touches production, even if a rule allows it.
    pub ask_on_production: bool,
    /// # Production patterns
    /// Your own production commands, as label=regex entries separated by two semicolons.
    pub patterns: String,
    /// # Wrappers
    /// Your own programs that run the command in their arguments, as sudo does.
    pub wrappers: Vec<String>,
}

impl host::options::Options for Options {}
