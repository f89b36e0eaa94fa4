//! Tolerant reading of JSON whose format is not ours.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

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
pub fn time_in_ms<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let milliseconds: Option<f64> = or_default(deserializer)?;
    Ok(milliseconds.and_then(|ms| Timestamp::from_millisecond(ms as i64).ok()))
}

/// A JSON string. JavaScript may have cut it in the middle of an emoji, which `String` refuses.
pub fn text(raw: &RawValue) -> Option<String> {
    decode(raw.get())
}

/// About this many bytes from each end of a JSON string, without decoding what lies between.
pub fn text_ends(raw: &RawValue, bytes: usize) -> Option<String> {
    let json = raw.get();
    // No escape holds a space, so a cut at one is safe.
    let head = || json.as_bytes()[..bytes].iter().rposition(|&byte| byte == b' ');
    let tail = || json.bytes().skip(json.len() - bytes).position(|byte| byte == b' ').map(|at| json.len() - bytes + at);
    match (json.len() > 2 * bytes).then(|| head().zip(tail())).flatten() {
        Some((head, tail)) => decode(&format!("{}\\n{}", &json[..head], &json[tail..])),
        None => decode(json),
    }
}

fn decode(json: &str) -> Option<String> {
    let bytes: serde_bytes::ByteBuf = json.starts_with('"').then(|| serde_json::from_str(json).ok())??;
    Some(
        String::from_utf8(bytes.into_vec())
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    )
}
