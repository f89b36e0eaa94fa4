//! What an options struct says about each option, read from its JSON schema.

use base::json::as_text;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::{Options, Switchable};

#[derive(Debug)]
pub struct Spec {
    pub key: String,
    pub title: String,
    pub description: String,
    pub kind: Kind,
    pub default: Value,
    pub variable: Option<&'static str>,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Switch,
    Whole {
        min: u64,
        max: u64,
    },
    Choice(Vec<String>),
    Text,
    List(Box<Kind>),
    /// May be left empty.
    Optional(Box<Kind>),
}

pub fn specs<O: Options>() -> Vec<Spec> {
    let mut generator = SchemaSettings::default()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let mut schema = generator.subschema_for::<Switchable<O>>();
    let Some(Value::Object(properties)) = schema.remove("properties") else { return Vec::new() };
    let spec = |(key, mut property): (String, Value)| Spec {
        title: as_text(&property["title"]),
        description: as_text(&property["description"]).replace('\n', " "),
        kind: Kind::of(&property),
        default: property["default"].take(),
        variable: O::VARIABLES
            .iter()
            .find(|(option, _)| *option == key)
            .map(|(_, variable)| *variable),
        key,
    };
    properties.into_iter().map(spec).collect()
}

impl Kind {
    fn of(schema: &Value) -> Self {
        let choices = choices(schema);
        match schema["type"].as_str() {
            _ if !choices.is_empty() => Self::Choice(choices),
            Some("boolean") => Self::Switch,
            Some("integer") => Self::Whole {
                min: schema["minimum"].as_u64().unwrap_or(0),
                max: schema["maximum"].as_u64().unwrap_or(u32::MAX.into()),
            },
            Some("array") => Self::List(Box::new(Self::of(&schema["items"]))),
            None if schema["type"][1] == "null" => {
                let mut required = schema.clone();
                required["type"] = schema["type"][0].clone();
                Self::Optional(Box::new(Self::of(&required)))
            }
            _ => Self::Text,
        }
    }

    pub fn parse(&self, text: &str) -> Option<Value> {
        let text = text.trim();
        match self {
            Self::Switch => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Some(true.into()),
                "false" | "no" | "off" | "0" => Some(false.into()),
                _ => None,
            },
            Self::Whole { min, max } => {
                whole_number(text).filter(|number| (min..=max).contains(&number)).map(Value::from)
            }
            Self::Choice(choices) => choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(text))
                .cloned()
                .map(Value::from),
            Self::Text => Some(text.into()),
            Self::Optional(_) if text.is_empty() => Some(Value::Null),
            Self::Optional(kind) => kind.parse(text),
            Self::List(item) => {
                // Only free text can hold a space or a semicolon of its own.
                let separators: &[char] =
                    if **item == Self::Text { &[','] } else { &[',', ';', ' '] };
                text.split(separators)
                    .filter(|part| !part.trim().is_empty())
                    .map(|part| item.parse(part))
                    .collect()
            }
        }
    }

    /// Whether Claude Code is told the type. Large numbers go as text, so that `90k` can be typed.
    pub fn is_checked_by_host(&self) -> bool {
        matches!(self, Self::Switch | Self::Whole { max: ..100_000, .. })
    }

    /// Completes "must be ...".
    pub fn expectation(&self) -> String {
        match self {
            Self::Switch => "true or false".to_owned(),
            Self::Whole { min, max } => format!("a whole number from {min} to {max}"),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Text => "text".to_owned(),
            Self::Optional(kind) => format!("empty or {}", kind.expectation()),
            Self::List(item) => format!("a list, each {}", item.expectation()),
        }
    }
}

/// An enum is a plain list, unless its variants have doc comments.
fn choices(schema: &Value) -> Vec<String> {
    let listed =
        schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")).map(as_text);
    listed.chain(schema["oneOf"].as_array().into_iter().flatten().flat_map(choices)).collect()
}

/// Reads `90000`, `90_000`, `90,000`, `9e4` and `90k` alike.
fn whole_number(text: &str) -> Option<u64> {
    // "1,5k" is 1,500 in much of the world, so a comma may only set off thousands.
    if text
        .split(',')
        .skip(1)
        .any(|group| group.len() != 3 || !group.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return None;
    }
    let digits =
        text.replace(['_', ','], "").to_ascii_lowercase().replace('k', "e3").replace('m', "e6");
    let number: f64 = digits.parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}
