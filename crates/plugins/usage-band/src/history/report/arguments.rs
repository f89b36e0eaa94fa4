//! The command line of `usage-band report`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use transcript::requests::Agent;

#[derive(clap::Args)]
pub struct Arguments {
    /// What a row stands for
    #[arg(default_value = "daily", ignore_case = true)]
    pub(super) by: Grouping,
    /// The first day, as 2027-01-31 or 20270131
    #[arg(long, value_name = "DAY", value_parser = parse_day)]
    since: Option<Date>,
    /// The last day, which is included
    #[arg(long, value_name = "DAY", value_parser = parse_day)]
    until: Option<Date>,
    /// Only this folder and those in it, or the projects of this name
    #[arg(long, value_name = "PATH|NAME")]
    pub(super) project: Option<PathBuf>,
    /// Only this agent
    #[arg(long, value_parser = agent_parser(), ignore_case = true)]
    pub(super) agent: Option<Agent>,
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

fn parse_day(text: &str) -> Result<Date, &'static str> {
    // The parser would accept a time of day, and silently drop it.
    match text.parse() {
        Ok(day) if !text.contains(':') => Ok(day),
        _ => Err("give a day, such as 2027-01-31"),
    }
}

impl Arguments {
    /// Returns the span from the start of `--since` to the end of `--until`.
    pub fn span_ms(&self, zone: &TimeZone) -> Result<Range<i64>> {
        let start =
            |day: Date| day.to_zoned(zone.clone()).map(|time| time.timestamp().as_millisecond());
        let since = match self.since {
            Some(day) => start(day)?,
            None => i64::MIN,
        };
        let until = match self.until {
            // The calendar's last day has no tomorrow.
            Some(day) => day.tomorrow().and_then(start).unwrap_or(i64::MAX),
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
    Session,
    Project,
    Model,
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
    }
}

fn lowercase(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}
