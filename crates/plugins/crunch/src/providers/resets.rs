//! How long a provider wants to be left alone.

use jiff::{SignedDuration, Timestamp};
use ureq::http::HeaderMap;

const MIN_WAIT: SignedDuration = SignedDuration::from_millis(100);
const DAY: SignedDuration = SignedDuration::from_hours(24);
/// A larger number is a moment, counted from 1970, and not a length of time.
const MIN_EPOCH_SECONDS: f64 = 1e9;
const MIN_EPOCH_MILLISECONDS: f64 = 1e12;
/// The endings of the `x-ratelimit-…` headers, one for each limit that a vendor may have.
const LIMITS: [&str; 5] = ["", "-requests", "-requests-day", "-tokens", "-tokens-minute"];

/// Returns the time until midnight in UTC, when daily quotas are taken to reset.
pub fn until_midnight(now: Timestamp) -> SignedDuration {
    DAY - SignedDuration::from_secs(now.as_second() % DAY.as_secs())
}

/// Returns `None` when no header says when to try again.
pub fn from_headers(headers: &HeaderMap, now: Timestamp) -> Option<SignedDuration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let reset = |limit: &str| parse(header(&format!("x-ratelimit-reset{limit}"))?, now);
    let is_spent = |limit: &&str| header(&format!("x-ratelimit-remaining{limit}")) == Some("0");
    let wait = header("retry-after")
        .and_then(|text| parse(text, now))
        // Every limit that is spent has to reset before a request can succeed.
        .or_else(|| LIMITS.into_iter().filter(is_spent).filter_map(reset).max())
        // When no limit is known to be spent, the first reset is the first chance.
        .or_else(|| LIMITS.into_iter().filter_map(reset).min())?;
    Some(wait.clamp(MIN_WAIT, DAY))
}

/// Vendors give seconds, `2m59.56s`, an HTTP date, or a time in epoch seconds or milliseconds.
fn parse(text: &str, now: Timestamp) -> Option<SignedDuration> {
    if let Ok(number) = text.parse::<f64>() {
        let seconds = if number > MIN_EPOCH_MILLISECONDS {
            number / 1e3 - now.as_second() as f64
        } else if number > MIN_EPOCH_SECONDS {
            number - now.as_second() as f64
        } else {
            number
        };
        return SignedDuration::try_from_secs_f64(seconds).ok();
    }
    if let Ok(duration) = text.parse() {
        return Some(duration);
    }
    let date = jiff::fmt::rfc2822::parse(text).ok()?;
    Some(date.timestamp().duration_since(now))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the wait in seconds, at 2026-01-01T00:00:00Z.
    fn wait(headers: &[(&'static str, &str)]) -> Option<f64> {
        let mut map = HeaderMap::new();
        for &(name, value) in headers {
            map.insert(name, value.parse().unwrap());
        }
        let wait = from_headers(&map, Timestamp::from_second(1_767_225_600).unwrap())?;
        Some(wait.as_secs_f64())
    }

    #[test]
    fn a_wait_is_read_in_any_form() {
        for text in ["90", "1m30s", "1767225690", "1767225690000", "Thu, 01 Jan 2026 00:01:30 GMT"]
        {
            assert_eq!(wait(&[("retry-after", text)]), Some(90.0), "{text}");
        }
        assert_eq!(wait(&[("retry-after", "soon")]), None);
    }

    #[test]
    fn a_wait_is_kept_within_bounds() {
        assert_eq!(wait(&[("retry-after", "-5")]), Some(0.1));
        assert_eq!(wait(&[("retry-after", "999999")]), Some(86_400.0));
    }

    #[test]
    fn the_limit_that_is_spent_decides() {
        let mut headers =
            vec![("x-ratelimit-reset-tokens", "5"), ("x-ratelimit-reset-requests", "50")];
        assert_eq!(wait(&headers), Some(5.0));
        headers.push(("x-ratelimit-remaining-requests", "0"));
        assert_eq!(wait(&headers), Some(50.0));
        headers.push(("retry-after", "7"));
        assert_eq!(wait(&headers), Some(7.0));
    }
}
