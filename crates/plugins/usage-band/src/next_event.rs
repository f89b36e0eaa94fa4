//! The optional next event, from a file that the person's own script keeps.

use anyhow::{Context as _, Result, ensure};
use base::file;
use base::json::as_text;
use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, Zoned};
use serde_json::{Map, Value};

use crate::Context;
use crate::options::Clock;

const FILE_LIMIT: u64 = 1 << 20;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct NextEvent {
    pub date: String,
    pub text: String,
}

/// Nothing when no file is named, or the file says that nothing is planned.
pub fn read(context: &Context) -> Result<Option<NextEvent>> {
    if context.options.next_file.is_empty() {
        return Ok(None);
    }
    let path = context.machine.expand_home(context.options.next_file.as_ref());
    let event =
        file::read_text(&path, FILE_LIMIT).map_err(Into::into).and_then(|json| parse(&json));
    event.with_context(|| format!("cannot read the next event in {}", path.display()))
}

fn parse(json: &str) -> Result<Option<NextEvent>> {
    let fields: Map<String, Value> = serde_json::from_str(json)?;
    let field = |name: &str| {
        fields.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    let (date, text) = (field("next_date"), field("next_text"));
    ensure!(fields.is_empty() || date.or(text).is_some(), "it has neither next_date nor next_text");
    let [date, text] =
        [date, text].map(|value| value.map(as_text).unwrap_or_default().trim().to_owned());
    Ok((!date.is_empty() || !text.is_empty()).then_some(NextEvent { date, text }))
}

impl NextEvent {
    /// `today 3:00pm`, `tomorrow`, `Fri`, `Mar 4`; nothing once its day has passed. Only ISO dates
    /// are read: `01/02` could be either month, so it is shown as typed.
    pub fn when(&self, now: &Zoned, clock: Clock) -> Option<String> {
        let with_offset =
            self.date.parse::<Timestamp>().map(|time| now.time_zone().to_datetime(time));
        let Ok(time) = with_offset.or_else(|_| self.date.parse::<DateTime>()) else {
            return Some(self.date.clone());
        };
        let day = day_name(time.date(), now.date())?;
        Some(if self.date.contains(':') {
            format!("{day} {}", clock.format(time.time()))
        } else {
            day
        })
    }
}

fn day_name(day: Date, today: Date) -> Option<String> {
    Some(match day.duration_since(today).as_hours() / 24 {
        ..0 => return None,
        0 => "today".to_owned(),
        1 => "tomorrow".to_owned(),
        2..7 => day.strftime("%a").to_string(),
        7..300 => day.strftime("%b %-d").to_string(),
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
