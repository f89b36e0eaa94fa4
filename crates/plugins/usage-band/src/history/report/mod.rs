//! `usage-band report`.

mod output;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use base::text;
use foldhash::HashMap;
use host::view::{Row, Tone, View};
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::json;
use transcript::requests::Agent;

use super::ledger::Ledger;
use super::sums::{self, Names, Sum};
use super::{Prices, store, table};
use crate::Context;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Grouping {
    Daily,
    Weekly,
    Monthly,
    Session,
    Project,
    Model,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// What a row stands for
    #[arg(default_value = "daily", ignore_case = true)]
    by: Grouping,
    /// The first day, as 2027-01-31 or 20270131
    #[arg(long, value_name = "DAY", value_parser = parse_day)]
    since: Option<Date>,
    /// The last day, which is included
    #[arg(long, value_name = "DAY", value_parser = parse_day)]
    until: Option<Date>,
    /// Only this folder and those in it, or the projects of this name
    #[arg(long, value_name = "PATH|NAME")]
    project: Option<PathBuf>,
    /// Only this agent
    #[arg(long, value_parser = agent_parser(), ignore_case = true)]
    agent: Option<Agent>,
    /// Where days begin, such as UTC or Europe/Paris [default: local]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone, allow_hyphen_values = true)]
    timezone: Option<TimeZone>,
    /// Print JSON, with a row for each agent and model
    #[arg(long)]
    json: bool,
    /// Print the same rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

pub fn agent_parser() -> impl clap::builder::TypedValueParser<Value = Agent> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(Agent::BOTH.map(Agent::name))
        .map(|name| if name.eq_ignore_ascii_case("codex") { Agent::Codex } else { Agent::Claude })
}

fn parse_zone(name: &str) -> Result<TimeZone, &'static str> {
    // POSIX would take UTC+2 for two hours west.
    let zone = match name {
        "local" => Ok(TimeZone::system()),
        _ if name.starts_with(['+', '-']) => {
            jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name)
        }
        _ => TimeZone::get(name),
    };
    zone.map_err(|_| "give a name such as Europe/Paris, or an offset such as +02:00")
}

fn parse_day(text: &str) -> Result<Date, &'static str> {
    text.parse().ok().filter(|_| !text.contains(':')).ok_or("give a day, such as 2027-01-31")
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The period, session, project or model.
    group: String,
    agent: Agent,
    model: String,
}

#[derive(Default)]
struct Report {
    rows: BTreeMap<Key, Sum>,
    /// Each session's.
    projects: HashMap<String, String>,
    damaged_lines: u32,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let zone = arguments.timezone.clone().unwrap_or_else(|| context.machine.time_zone());
    let (span, prices) = (arguments.span_ms(&zone)?, Prices::load(context)?);
    let project = arguments.project.as_ref().map(|project| context.machine.expand_home(project));
    let (report, mut notes) = store::consult(context, |ledger| {
        let mut names = Names::of(ledger, &prices)?;
        let is_chosen = project.as_deref().map(project_filter);
        names.sources.retain(|_, source| {
            arguments.agent.is_none_or(|agent| agent == source.agent)
                && is_chosen
                    .as_ref()
                    .is_none_or(|is_chosen| is_chosen(source.owner.project.as_ref()))
        });
        Report::gather(ledger, &names, arguments.by, &span, &zone)
    })?;

    let mut total = Sum::default();
    report.rows.values().for_each(|sum| total.add(sum));
    notes.extend(sums::unpriced_note(
        report.rows.iter().map(|(key, sum)| (key.model.as_str(), sum)),
    ));
    notes.extend(total.incomplete_note());
    if report.damaged_lines > 0 {
        notes.push(format!(
            "Passed over {}.",
            text::counted(report.damaged_lines.into(), "damaged line")
        ));
    }
    let own = if context.options.prices_file.is_empty() { "" } else { " and your own" };
    let basis = format!(
        "Cost is the API-price equivalent, at prices of {}{own}. A subscription is not billed this.",
        Prices::DATE
    );

    if arguments.json {
        let rows: Vec<_> =
            report.rows.iter().map(|(key, sum)| report.record(arguments.by, key, sum)).collect();
        let document = json!({"rows": rows, "incomplete_requests": total.incomplete, "cost_basis": basis, "notes": notes});
        return Ok(writeln!(io::stdout(), "{document:#}")?);
    }
    if arguments.csv {
        notes.iter().for_each(|note| eprintln!("usage-band: {}", text::plain(note)));
        return report.write_csv(arguments.by);
    }
    let columns = table::terminal_columns(&context.machine);
    let mut rows = vec![Row::prose([(Tone::Text, "No usage was found.")])];
    if !report.rows.is_empty() {
        rows = report.table(context, arguments.by, &zone, &total, columns);
        notes.insert(0, basis);
    }
    rows.extend(notes.into_iter().map(|note| Row::prose([(Tone::Inactive, note)])));
    Ok(write!(anstream::stdout(), "{}", View { rows }.draw(columns, true))?)
}

impl Arguments {
    fn span_ms(&self, zone: &TimeZone) -> Result<Range<i64>> {
        let start =
            |day: Date| day.to_zoned(zone.clone()).map(|time| time.timestamp().as_millisecond());
        let since = self.since.map(start).transpose()?.unwrap_or(i64::MIN);
        // The calendar's last day has no tomorrow.
        let until =
            self.until.and_then(|day| day.tomorrow().and_then(start).ok()).unwrap_or(i64::MAX);
        ensure!(since < until, "--since is after --until");
        Ok(since..until)
    }
}

fn project_filter(wanted: &Path) -> impl Fn(&Path) -> bool {
    let folders =
        [wanted.to_owned(), base::path::resolve(&std::path::absolute(wanted).unwrap_or_default())];
    let name = PathBuf::from(wanted.to_string_lossy().to_lowercase());
    move |project| {
        folders.iter().any(|folder| folder.has_root() && project.starts_with(folder))
            || Path::new(&project.to_string_lossy().to_lowercase()).ends_with(&name)
    }
}

impl Grouping {
    fn is_period(self) -> bool {
        matches!(self, Self::Daily | Self::Weekly | Self::Monthly)
    }

    fn field(self) -> &'static str {
        match self {
            Self::Daily => "day",
            Self::Weekly => "week",
            Self::Monthly => "month",
            Self::Session => "session",
            Self::Project => "project",
            Self::Model => "model",
        }
    }

    /// A week goes by its Monday.
    fn period(self, day: Date) -> String {
        match self {
            Self::Weekly => {
                day.saturating_sub(day.weekday().to_monday_zero_offset().days()).to_string()
            }
            Self::Monthly => day.strftime("%Y-%m").to_string(),
            _ => day.to_string(),
        }
    }
}

fn time(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}

impl Report {
    fn gather(
        ledger: &Ledger,
        names: &Names,
        by: Grouping,
        span: &Range<i64>,
        zone: &TimeZone,
    ) -> Result<Self> {
        // Numbers first: there are many requests, and few rows to name.
        let mut sums: HashMap<_, Sum> = HashMap::default();
        ledger.each_in(span, |entry| {
            let Some((source, model)) =
                names.sources.get(&entry.log).zip(names.models.get(&entry.model))
            else {
                return;
            };
            let local_ms = || {
                entry.usage.at_ms
                    + 1_000 * i64::from(zone.to_offset(time(entry.usage.at_ms)).seconds())
            };
            let day_or_log =
                if by.is_period() { local_ms().div_euclid(86_400_000) } else { entry.log };
            sums.entry((day_or_log, source.agent, entry.model))
                .or_default()
                .add(&Sum::of(&entry.usage, &model.price));
        })?;

        // A log that was moved is in the ledger under both its names.
        let damaged = ledger.damaged_logs(span.start)?.into_iter();
        let damaged = damaged
            .filter(|(log, (path, _))| names.sources.contains_key(log) && Path::new(path).exists());
        let mut report =
            Self { damaged_lines: damaged.map(|(_, (_, lines))| lines).sum(), ..Self::default() };
        let mut sums = Vec::from_iter(sums);
        sums.sort_unstable_by_key(|(key, _)| *key);
        for ((day_or_log, agent, model), sum) in sums {
            let (model, owner) =
                (names.models[&model].name.clone(), || &names.sources[&day_or_log].owner);
            let group = match by {
                Grouping::Session => {
                    report
                        .projects
                        .entry(owner().session.clone())
                        .or_insert_with(|| owner().project.clone());
                    owner().session.clone()
                }
                Grouping::Project => owner().project.clone(),
                Grouping::Model => model.clone(),
                _ => by.period(date(1970, 1, 1).saturating_add(day_or_log.days())),
            };
            report.rows.entry(Key { group, agent, model }).or_default().add(&sum);
        }
        Ok(report)
    }
}
