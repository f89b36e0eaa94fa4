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
pub use spec::{Kind, Spec, specs};

/// Each field needs a default, and a doc comment whose first line is `# Title`.
pub trait Options: Default + Serialize + DeserializeOwned + JsonSchema + Sync {
    /// `(option, variable)`: environment variables that override an option.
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
    #[serde(flatten)]
    pub own: O,
}

impl<O: Default> Default for Switchable<O> {
    fn default() -> Self {
        Self { enabled: true, own: O::default() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Variable(&'static str),
    Saved,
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

#[derive(Default)]
pub struct Resolved<O> {
    pub values: Switchable<O>,
    /// The options that are not at their default, and why.
    pub sources: Vec<(String, Source)>,
    /// A sentence for each value that was passed over.
    pub complaints: Vec<String>,
    /// A saved number or switch is invalid, and Claude Code loads no mod with such a value.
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
        let from_variable =
            spec.variable.and_then(|name| Some((Source::Variable(name), machine.variable(name)?)));
        let from_saved = saved.get(&spec.key).map(|text| (Source::Saved, text));
        let mut passed_over = Vec::new();
        for (source, text) in from_variable.into_iter().chain(from_saved) {
            let Some(value) = spec.kind.parse(text) else {
                passed_over.push((source, text));
                resolved.stops_mod |= source == Source::Saved && spec.kind.is_checked_by_host();
                continue;
            };
            values.insert(spec.key.clone(), value);
            resolved.sources.push((spec.key.clone(), source));
            break;
        }
        let used = values.get(&spec.key).unwrap_or(&spec.default);
        resolved.complaints.extend(
            passed_over.into_iter().map(|(source, text)| complaint(&spec, source, text, used)),
        );
    }
    match serde_json::from_value(Value::Object(values)) {
        Ok(values) => resolved.values = values,
        Err(error) => resolved
            .complaints
            .push(format!("The options could not be read ({error}). Using the defaults.")),
    }
    resolved
}

fn complaint(spec: &Spec, source: Source, text: &str, used: &Value) -> String {
    let name = match source {
        Source::Variable(name) => name.to_owned(),
        _ => format!("The option {}", spec.key),
    };
    let text = text::excerpt(text, 60);
    format!(
        "{name} is \"{text}\", but must be {}. Using {}.",
        spec.kind.expectation(),
        as_text(used)
    )
}

#[cfg(test)]
mod tests;
