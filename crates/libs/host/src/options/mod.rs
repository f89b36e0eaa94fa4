//! A plugin's options: one struct, resolved the same way for hooks, mods and commands.

mod saved;
mod spec;

use std::fmt;

use base::json::as_text;
use base::{Machine, text};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use saved::Saved;
pub use spec::{Kind, Spec, parse_amount, specs};

/// A complaint quotes this much of a bad value.
const MAX_QUOTED_COLUMNS: usize = 60;

/// A plugin's options. Each field needs a default, and a doc comment whose first line is `# Title`.
pub trait Options: Default + Serialize + DeserializeOwned + JsonSchema + Sync {
    /// The environment variables that override an option, each as `(option, variable)`.
    const VARIABLES: &'static [(&'static str, &'static str)] = &[];
}

/// A plugin's own options, and the one that every plugin has.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, bound = "O: Options")]
#[schemars(bound = "O: Options")]
pub struct Switchable<O> {
    /// # Enabled
    /// Turn this plugin off without uninstalling it.
    pub enabled: bool,
    /// The options that the plugin declares.
    #[serde(flatten)]
    pub own: O,
}

impl<O: Default> Default for Switchable<O> {
    fn default() -> Self {
        Self { enabled: true, own: O::default() }
    }
}

/// Where an option's value came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The environment variable with this name.
    Variable(&'static str),
    /// What Claude Code saved.
    Saved,
    /// The option's default.
    Default,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Variable(name) => name,
            Self::Saved => "plugin option",
            Self::Default => "default",
        })
    }
}

/// The options' values, and how they were arrived at.
#[derive(Default)]
pub struct Resolved<O> {
    /// The values to use.
    pub values: Switchable<O>,
    /// The options that are not at their default, and why.
    pub sources: Vec<(String, Source)>,
    /// A sentence for each value that was passed over.
    pub complaints: Vec<String>,
    /// Whether a saved number or switch is invalid. Claude Code loads no mod with such a value.
    pub stops_mod: bool,
}

/// Takes each option from its variable, else from what was saved, else from its default.
pub fn resolve<O: Options>(machine: &Machine, saved: &Saved) -> Resolved<O> {
    let mut resolved = Resolved::default();
    // Building the schema is wasted on the many hooks that have nothing to check.
    if saved.is_empty()
        && O::VARIABLES.iter().all(|(_, variable)| machine.variable(variable).is_none())
    {
        return resolved;
    }

    let mut values = Map::new();
    for spec in specs::<O>() {
        if let Some(value) = resolved.choose(&spec, machine, saved) {
            values.insert(spec.key, value);
        }
    }
    match serde_json::from_value(Value::Object(values)) {
        Ok(values) => resolved.values = values,
        Err(error) => resolved
            .complaints
            .push(format!("The options could not be read ({error}). Using the defaults.")),
    }
    resolved
}

impl<O> Resolved<O> {
    /// Returns the strongest valid value that one option is given, if there is any. Its source is
    /// noted, and so is a complaint about each stronger value.
    fn choose(&mut self, spec: &Spec, machine: &Machine, saved: &Saved) -> Option<Value> {
        let from_variable =
            spec.variable.and_then(|name| Some((Source::Variable(name), machine.variable(name)?)));
        let from_saved = saved.get(&spec.key).map(|text| (Source::Saved, text));
        let mut chosen = None;
        let mut passed_over = Vec::new();
        for candidate in [from_variable, from_saved] {
            let Some((source, text)) = candidate else { continue };
            chosen = spec.kind.parse(text);
            if chosen.is_some() {
                self.sources.push((spec.key.clone(), source));
                break;
            }
            passed_over.push((source, text));
        }
        let used = chosen.as_ref().unwrap_or(&spec.default);
        for (source, text) in passed_over {
            self.complaints.push(complaint(spec, source, text, used));
            if source == Source::Saved && spec.kind.is_checked_by_host() {
                self.stops_mod = true;
            }
        }
        chosen
    }
}

fn complaint(spec: &Spec, source: Source, text: &str, used: &Value) -> String {
    let name = match source {
        Source::Variable(name) => name.to_owned(),
        _ => format!("The option {}", spec.key),
    };
    let text = text::excerpt(text, MAX_QUOTED_COLUMNS);
    format!(
        "{name} is \"{text}\", but must be {}. Using {}.",
        spec.kind.expectation(),
        as_text(used)
    )
}

#[cfg(test)]
mod tests;
