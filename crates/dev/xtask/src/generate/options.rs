//! A plugin's options as Claude Code's `userConfig`, and as its README's table.

use anyhow::{Context, Result};
use base::json::as_text;
use host::options::{Kind, Spec};
use serde_json::{Value, json};

const TABLE_START: &str = "<!-- options: written by `cargo xtask generate` -->\n";
const TABLE_HEADER: &str = "| Option | Default | Meaning |\n|---|---|---|\n";
const TABLE_END: &str = "<!-- /options -->";

pub fn user_config(specs: &[Spec]) -> Value {
    specs.iter().map(|spec| (spec.key.clone(), field(spec))).collect()
}

fn field(spec: &Spec) -> Value {
    let mut field = json!({
        "type": "string",
        "title": spec.title,
        "description": description(spec),
        "default": spec.default,
    });
    match &spec.kind {
        Kind::Switch => field["type"] = "boolean".into(),
        Kind::Whole { .. } if !spec.kind.is_checked_by_host() => {
            field["default"] = as_text(&spec.default).into()
        }
        Kind::Whole { min, max } => {
            field["type"] = "number".into();
            field["min"] = json!(min);
            field["max"] = json!(max);
        }
        Kind::Choice(choices) => field["options"] = json!(choices),
        Kind::List(_) => {
            field["multiple"] = true.into();
            field["default"] = match &spec.default {
                Value::Array(items) => items.iter().map(as_text).collect(),
                _ => json!([]),
            };
        }
        Kind::Amount | Kind::Optional(_) => field["default"] = as_text(&spec.default).into(),
        Kind::Text => {}
    }
    field
}

/// A list has no picker, so its choices go in its description.
fn description(spec: &Spec) -> String {
    let Kind::List(item) = &spec.kind else { return spec.description.clone() };
    match item.as_ref() {
        Kind::Choice(choices) => {
            format!("{} Any of {}, separated by commas.", spec.description, choices.join(", "))
        }
        _ => format!("{} Separate them with commas.", spec.description),
    }
}

/// Returns the README with the text between its two markers replaced by a table of the options.
pub fn with_table(readme: &str, specs: &[Spec]) -> Result<String> {
    let no_markers = || format!("the README needs {TABLE_START:?} and {TABLE_END:?}");
    let (before, rest) = readme.split_once(TABLE_START).with_context(no_markers)?;
    let (_old_table, after) = rest.split_once(TABLE_END).with_context(no_markers)?;
    let rows: String = specs.iter().map(row).collect();
    Ok(format!("{before}{TABLE_START}{TABLE_HEADER}{rows}{TABLE_END}{after}"))
}

fn row(spec: &Spec) -> String {
    let default = as_text(&spec.default);
    let default = if default.is_empty() { "none".to_owned() } else { format!("`{default}`") };
    let values = match &spec.kind {
        Kind::Whole { min, max } => format!(" From {min} to {max}."),
        Kind::Choice(choices) => format!(" `{}`.", choices.join("` or `")),
        _ => String::new(),
    };
    let variable = spec.variable.map(|name| format!(" `{name}` overrides it.")).unwrap_or_default();
    let meaning = description(spec).replace('|', "\\|");
    format!("| `{}` | {default} | {meaning}{values}{variable} |\n", spec.key)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Claude Code's validator accepts a default of the wrong type, or out of range.
    #[test]
    fn every_option_is_described_and_has_a_valid_default() {
        for spec in crate::catalogue::all().iter().flat_map(|plugin| &plugin.options) {
            assert!(!spec.title.is_empty() && spec.description.ends_with('.'), "{spec:?}");
            assert_eq!(
                spec.kind.parse(&as_text(&spec.default)).as_ref(),
                Some(&spec.default),
                "{spec:?}"
            );
        }
    }
}
