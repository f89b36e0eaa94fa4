//! Tolerant reading of JSON whose format is not ours.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::skim::{Raw, Skim};

/// For `deserialize_with`: a null or wrongly typed field is absent, and its siblings survive.
pub fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    let raw = <&RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_default())
}

/// For `deserialize_with`: a time as epoch seconds or as RFC 3339 text.
pub fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let raw = <&RawValue>::deserialize(deserializer)?.get();
    Ok(match raw.parse::<f64>() {
        Ok(seconds) => Timestamp::from_second(seconds as i64).ok(),
        Err(_) => serde_json::from_str(raw).ok(),
    })
}

/// For `deserialize_with`: a time as JavaScript's epoch milliseconds.
pub fn time_in_ms<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Timestamp>, D::Error> {
    let milliseconds: Option<f64> = or_default(deserializer)?;
    Ok(milliseconds.and_then(|ms| Timestamp::from_millisecond(ms as i64).ok()))
}

/// An object whose values are left undecoded until they are wanted, because one can be megabytes
/// long.
#[derive(Debug, Default)]
pub struct Fields<'a>(Vec<(String, &'a [u8])>);

impl<'a> Fields<'a> {
    /// Finds an object's keys. It fails unless `json` is exactly one whole object.
    pub fn parse(json: &'a [u8]) -> anyhow::Result<Self> {
        let mut skim = Skim::new(json);
        let mut fields = Vec::new();
        let keep_field = |key, skim: &mut Skim<'a>| {
            let value = skim.value()?;
            fields.push((Raw(key).decode(), value));
            Some(())
        };
        let is_whole = skim.peek() == Some(b'{') && skim.object(keep_field).is_some();
        anyhow::ensure!(is_whole && skim.peek().is_none(), "it is not one whole JSON object");
        Ok(Self(fields))
    }

    /// A value as it is written. If a key is repeated, the last one counts.
    pub fn raw(&self, name: &str) -> Option<&'a [u8]> {
        self.0.iter().rfind(|(key, _)| key == name).map(|(_, value)| *value)
    }

    /// Decodes a value. One that is missing or wrongly typed gives the default.
    pub fn get<T: Deserialize<'a> + Default>(&self, name: &str) -> T {
        self.raw(name).and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default()
    }

    /// The fields of a nested object. There are none if the value is missing or is no object.
    pub fn object(&self, name: &str) -> Self {
        self.raw(name).and_then(|json| Self::parse(json).ok()).unwrap_or_default()
    }

    /// Decodes a string, or returns `None` if the value is missing or is no string.
    pub fn text(&self, name: &str) -> Option<String> {
        self.string(name).map(|escaped| Raw(escaped).decode())
    }

    /// About this many bytes from each end of a string, without decoding what lies between.
    pub fn text_ends(&self, name: &str, bytes: usize) -> Option<String> {
        let escaped = self.string(name)?;
        // No escape holds a space, so a cut at one is safe.
        if escaped.len() > 2 * bytes
            && let Some(head_end) = (0..bytes).rfind(|&at| escaped[at] == b' ')
            && let Some(tail_start) =
                (escaped.len() - bytes..escaped.len()).find(|&at| escaped[at] == b' ')
        {
            let ends = [&escaped[..head_end], b"\\n", &escaped[tail_start..]].concat();
            return Some(Raw(&ends).decode());
        }
        Some(Raw(escaped).decode())
    }

    /// Decodes the whole object.
    pub fn to_value(&self) -> Value {
        let value = |key: &str| match self.text(key) {
            Some(text) => Value::String(text),
            None => self.get(key),
        };
        Value::Object(self.0.iter().map(|(key, _)| (key.clone(), value(key))).collect())
    }

    fn string(&self, name: &str) -> Option<&'a [u8]> {
        self.raw(name)?.strip_prefix(b"\"")?.strip_suffix(b"\"")
    }
}

/// A value as a person would type it.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
