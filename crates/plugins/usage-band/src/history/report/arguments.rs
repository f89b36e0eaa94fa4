//! The command line of `usage-band report`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::civil::Date;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{ToSpan, Zoned};
use transcript::requests::Agent;

use crate::history::sums::is_on_a_drive;

#[derive(clap::Args)]
pub struct Arguments {
    /// What a row stands for
    #[arg(default_value = "daily", ignore_case = true)]
    pub(super) by: Grouping,
    /// The first day, as 2027-01-31, today or yesterday, or how far back to go, as 7d, 2w or 12h
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<When>,
    /// The last day, which is included
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    until: Option<When>,
    /// Only this folder and those in it, or the projects of this name
    #[arg(long, value_name = "PATH|NAME")]
    pub(super) project: Option<PathBuf>,
    /// Only this agent
    #[arg(long, value_parser = agent_parser(), ignore_case = true)]
    pub(super) agent: Option<Agent>,
    /// Only the accounts whose names have this in them
    #[arg(long, value_name = "NAME")]
    pub(super) account: Option<String>,
    /// Show each model below its row of the table
    #[arg(long)]
    pub(super) breakdown: bool,
    /// Where days begin, such as UTC or Europe/Paris [default: local]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone, allow_hyphen_values = true)]
    pub(super) timezone: Option<TimeZone>,
    /// Print JSON, with a row for each agent and model
    #[arg(long)]
    pub(super) json: bool,
    /// Print the same rows as CSV
    #[arg(long, conflicts_with = "json")]
    pub(super) csv: bool,
}

pub fn agent_parser() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::BOTH.map(Agent::name))
        .map(|name| if name.eq_ignore_ascii_case("codex") { Agent::Codex } else { Agent::Claude })
}

fn parse_zone(name: &str) -> Result<TimeZone, &'static str> {
    let zone = if name == "local" {
        Ok(TimeZone::system())
    } else if name.starts_with(['+', '-']) {
        // Only a bare offset goes to this parser, which would follow POSIX in taking UTC+2 for
        // two hours west.
        DateTimeParser::new().parse_time_zone(name)
    } else {
        TimeZone::get(name)
    };
    zone.map_err(|_| "give a name such as Europe/Paris, or an offset such as +02:00")
}

#[derive(Clone, Copy)]
enum When {
    Day(Date),
    DaysAgo(i32),
    HoursAgo(i32),
}

fn parse_when(text: &str) -> Result<When, &'static str> {
    let text = text.trim().to_lowercase();
    let count = |unit: char| {
        let count: u16 = text.strip_suffix(unit)?.parse().ok()?;
        (count > 0).then_some(i32::from(count))
    };
    if let Some(hours) = count('h') {
        return Ok(When::HoursAgo(hours));
    }
    // Today is the last of the days, so that a report by day has that many rows.
    if let Some(days) = count('d').or(count('w').map(|weeks| 7 * weeks)) {
        return Ok(When::DaysAgo(days - 1));
    }
    match (text.as_str(), text.parse()) {
        ("today", _) => Ok(When::DaysAgo(0)),
        ("yesterday", _) => Ok(When::DaysAgo(1)),
        // The parser would accept a time of day, and silently drop it.
        (_, Ok(day)) if !text.contains(':') => Ok(When::Day(day)),
        _ => Err("give a day, such as 2027-01-31, or a span, such as 7d"),
    }
}

impl When {
    /// Returns the span of the day, or the one moment that is some hours ago.
    fn span_ms(self, now: &Zoned) -> Result<Range<i64>> {
        let day = match self {
            Self::Day(day) => day,
            Self::DaysAgo(days) => now.date().checked_sub(days.days())?,
            Self::HoursAgo(hours) => {
                let at_ms = now.timestamp().checked_sub(hours.hours())?.as_millisecond();
                return Ok(at_ms..at_ms);
            }
        };
        let start = |day: Date| {
            day.to_zoned(now.time_zone().clone()).map(|time| time.timestamp().as_millisecond())
        };
        // The calendar's last day has no tomorrow.
        Ok(start(day).unwrap_or(i64::MAX)..day.tomorrow().and_then(start).unwrap_or(i64::MAX))
    }
}

impl Arguments {
    /// Returns the span from the start of `--since` to the end of `--until`.
    pub fn span_ms(&self, now: &Zoned) -> Result<Range<i64>> {
        let since = match self.since {
            Some(when) => when.span_ms(now)?.start,
            None => i64::MIN,
        };
        let until = match self.until {
            Some(when) => when.span_ms(now)?.end,
            None => i64::MAX,
        };
        ensure!(since < until, "--since is after --until");
        Ok(since..until)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Grouping {
    Daily,
    Weekly,
    Monthly,
    #[value(alias = "blocks")]
    Windows,
    Session,
    Project,
    Model,
    Account,
}

impl Grouping {
    pub fn is_period(self) -> bool {
        matches!(self, Self::Daily | Self::Weekly | Self::Monthly)
    }

    /// Returns the name of the first field of a JSON or CSV record.
    pub fn field(self) -> &'static str {
        match self {
            Self::Daily => "day",
            Self::Weekly => "week",
            Self::Monthly => "month",
            Self::Session => "session",
            Self::Project => "project",
            Self::Model => "model",
            Self::Windows => "window",
            Self::Account => "account",
        }
    }

    /// Names the period that a day is in. A week goes by its Monday.
    pub fn period(self, day: Date) -> String {
        match self {
            Self::Weekly => {
                day.saturating_sub(day.weekday().to_monday_zero_offset().days()).to_string()
            }
            Self::Monthly => day.strftime("%Y-%m").to_string(),
            _ => day.to_string(),
        }
    }
}

/// Decides which projects `--project` chooses.
pub struct ProjectFilter {
    /// The argument as it was typed, and as a resolved absolute path.
    folders: [PathBuf; 2],
    lowercase_name: PathBuf,
}

impl ProjectFilter {
    pub fn new(wanted: &Path) -> Self {
        let absolute = std::path::absolute(wanted).unwrap_or_default();
        Self {
            folders: [wanted.to_owned(), base::path::resolve(&absolute)],
            lowercase_name: lowercase(wanted),
        }
    }

    pub fn matches(&self, project: &Path) -> bool {
        self.folders.iter().any(|folder| folder.has_root() && project.starts_with(folder))
            || lowercase(project).ends_with(&self.lowercase_name)
            || (is_on_a_drive(&project.to_string_lossy())
                && lowercase(project).starts_with(&self.lowercase_name))
    }
}

/// A log from Windows may be read on another system, where a backslash separates nothing.
fn lowercase(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().replace('\\', "/").into()
}
