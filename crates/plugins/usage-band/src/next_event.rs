//! The optional next event, from a file that the person's own script keeps.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use base::file;
use base::json::as_text;
use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, Zoned};
use serde_json::{Map, Value};

use crate::Context;
use crate::options::Clock;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// From this many days ahead, a date is shown with its year.
const FAR_OFF_DAYS: i64 = 300;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct NextEvent {
    pub date: String,
    pub text: String,
}

/// Returns `None` when no file is named, or the file says that nothing is planned.
pub fn read(context: &Context) -> Result<Option<NextEvent>> {
    if context.options.next_file.is_empty() {
        return Ok(None);
    }
    let path = context.machine.expand_home(context.options.next_file.as_ref());
    read_file(&path).with_context(|| format!("cannot read the next event in {}", path.display()))
}

fn read_file(path: &Path) -> Result<Option<NextEvent>> {
    parse(&file::read_text(path, MAX_FILE_BYTES)?)
}

fn parse(json: &str) -> Result<Option<NextEvent>> {
    let fields: Map<String, Value> = serde_json::from_str(json)?;
    let field = |name: &str| {
        fields.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    let date = field("next_date");
    let text = field("next_text");
    ensure!(
        fields.is_empty() || date.is_some() || text.is_some(),
        "it has neither next_date nor next_text"
    );
    let event = NextEvent { date: trimmed(date), text: trimmed(text) };
    if event.date.is_empty() && event.text.is_empty() {
        return Ok(None);
    }
    Ok(Some(event))
}

fn trimmed(value: Option<&Value>) -> String {
    value.map(as_text).unwrap_or_default().trim().to_owned()
}

impl NextEvent {
    /// Returns `today 3:00pm`, `tomorrow`, `Fri` or `Mar 4`, or `None` once the day has passed.
    /// Only ISO dates are read: `01/02` could be either month, so it is shown as typed.
    pub fn when(&self, now: &Zoned, clock: Clock) -> Option<String> {
        let Some(time) = self.local_time(now) else { return Some(self.date.clone()) };
        let day = day_name(time.date(), now.date())?;
        let has_time_of_day = self.date.contains(':');
        if has_time_of_day {
            return Some(format!("{day} {}", clock.format(time.time())));
        }
        Some(day)
    }

    /// A date with no offset is taken to be local already.
    fn local_time(&self, now: &Zoned) -> Option<DateTime> {
        match self.date.parse::<Timestamp>() {
            Ok(time) => Some(now.time_zone().to_datetime(time)),
            Err(_) => self.date.parse().ok(),
        }
    }
}

fn day_name(day: Date, today: Date) -> Option<String> {
    Some(match day.duration_since(today).as_hours() / 24 {
        ..0 => return None,
        0 => "today".to_owned(),
        1 => "tomorrow".to_owned(),
        2..7 => day.strftime("%a").to_string(),
        7..FAR_OFF_DAYS => day.strftime("%b %-d").to_string(),
        _ => day.strftime("%b %-d %Y").to_string(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_named_from_today_in_the_local_zone() {
        let now: Zoned = "2027-01-02T23:00[-05:00]".parse().unwrap();
        for (date, expected) in [
            ("2027-01-01", None),
            ("2027-01-02", Some("today")),
            ("2027-01-03T04:30:00Z", Some("today 23:30")),
            ("2027-01-03 09:00", Some("tomorrow 09:00")),
            ("2027-01-08", Some("Fri")),
            ("2027-01-09", Some("Jan 9")),
            ("2028-01-09", Some("Jan 9 2028")),
            ("01/02/2027", Some("01/02/2027")),
        ] {
            let event = NextEvent { date: date.into(), ..NextEvent::default() };
            assert_eq!(event.when(&now, Clock::TwentyFourHour).as_deref(), expected, "{date}");
        }
    }

    #[test]
    fn an_empty_plan_is_fine_but_the_wrong_file_is_not() {
        assert_eq!(parse(r#"{"next_date": null, "next_text": " "}"#).unwrap(), None);
        assert_eq!(parse(r#"{"NEXT_TEXT": "Demo"}"#).unwrap().unwrap().text, "Demo");
        assert!(parse(r#"{"title": "Demo"}"#).unwrap_err().to_string().contains("next_date"));
    }
}
