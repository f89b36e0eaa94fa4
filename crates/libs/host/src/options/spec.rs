//! What an options struct says about each option, read from its JSON schema.

use base::json::as_text;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::{Options, Switchable};

/// An option that can reach this number is given to Claude Code as text.
const LARGE_NUMBER: u64 = 100_000;

/// The description of one option.
#[derive(Debug)]
pub struct Spec {
    /// The name of its field, under which it is saved.
    pub key: String,
    /// The first line of its doc comment.
    pub title: String,
    /// The rest of its doc comment, as one line.
    pub description: String,
    /// Which values it takes.
    pub kind: Kind,
    /// Its value when none is given.
    pub default: Value,
    /// The environment variable that overrides it, if one does.
    pub variable: Option<&'static str>,
}

/// The type of an option.
#[derive(Debug, PartialEq)]
pub enum Kind {
    /// True or false.
    Switch,
    /// A whole number within a range.
    Whole {
        /// The smallest number that is allowed.
        min: u64,
        /// The largest number that is allowed.
        max: u64,
    },
    /// An amount of money, above zero.
    Amount,
    /// One of these words.
    Choice(Vec<String>),
    /// Any text.
    Text,
    /// Any number of values of another kind.
    List(Box<Kind>),
    /// A value of another kind, which may be left empty.
    Optional(Box<Kind>),
}

/// Describes each of a plugin's options, and `enabled` too.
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
        if !choices.is_empty() {
            return Self::Choice(choices);
        }
        match schema["type"].as_str() {
            Some("boolean") => Self::Switch,
            Some("integer") => Self::Whole {
                min: schema["minimum"].as_u64().unwrap_or(0),
                max: schema["maximum"].as_u64().unwrap_or(u32::MAX.into()),
            },
            Some("number") => Self::Amount,
            Some("array") => Self::List(Box::new(Self::of(&schema["items"]))),
            // The type of an `Option` is a list, such as `["integer", "null"]`.
            None if schema["type"][1] == "null" => {
                let mut required = schema.clone();
                required["type"] = schema["type"][0].clone();
                Self::Optional(Box::new(Self::of(&required)))
            }
            _ => Self::Text,
        }
    }

    /// Reads a value as a person would type it. Returns `None` if it is not of this kind.
    pub fn parse(&self, text: &str) -> Option<Value> {
        let text = text.trim();
        match self {
            Self::Switch => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Some(true.into()),
                "false" | "no" | "off" | "0" => Some(false.into()),
                _ => None,
            },
            Self::Whole { min, max } => {
                let number = whole_number(text.trim_end_matches(['%', ' ']))?;
                (min..=max).contains(&&number).then(|| number.into())
            }
            Self::Amount => parse_amount(text).map(Value::from),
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
        matches!(self, Self::Switch | Self::Whole { max: ..LARGE_NUMBER, .. })
    }

    /// The words that complete "must be ..." in a complaint.
    pub fn expectation(&self) -> String {
        match self {
            Self::Switch => "true or false".to_owned(),
            Self::Whole { min, max } => format!("a whole number from {min} to {max}"),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Amount => "an amount above 0, such as 2.50".to_owned(),
            Self::Text => "text".to_owned(),
            Self::Optional(kind) => format!("empty or {}", kind.expectation()),
            Self::List(item) => format!("a list, each {}", item.expectation()),
        }
    }
}

/// The names of an enum's variants. Its schema lists them under `enum`, but puts those that have
/// doc comments under `oneOf`, each as a `const`.
fn choices(schema: &Value) -> Vec<String> {
    let mut names = Vec::new();
    if let Some(listed) = schema["enum"].as_array() {
        names.extend(listed.iter().map(as_text));
    }
    if let Some(name) = schema.get("const") {
        names.push(as_text(name));
    }
    if let Some(variants) = schema["oneOf"].as_array() {
        names.extend(variants.iter().flat_map(choices));
    }
    names
}

/// Reads `2.50`, `$2.50`, `2,50` and `1,000`. Returns `None` unless the amount is above zero.
pub fn parse_amount(text: &str) -> Option<f64> {
    let text = text.trim_matches(['$', ' ']);
    let amount = match whole_number(text) {
        Some(whole) => whole as f64,
        None => text.replace(',', ".").parse().ok()?,
    };
    (amount > 0.0 && amount.is_finite()).then_some(amount)
}

/// Reads `90000`, `90_000`, `90,000`, `9e4` and `90k` alike.
fn whole_number(text: &str) -> Option<u64> {
    // "1,5k" is 1,500 in much of the world, so a comma may only set off thousands.
    let is_three_digits =
        |group: &str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    if !text.split(',').skip(1).all(is_three_digits) {
        return None;
    }
    let digits =
        text.replace(['_', ','], "").to_ascii_lowercase().replace('k', "e3").replace('m', "e6");
    let number: f64 = digits.parse().ok()?;
    if number >= 0.0 && number.fract() == 0.0 { Some(number as u64) } else { None }
}
