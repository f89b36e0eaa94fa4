//! `usage-band report`.

mod arguments;
mod output;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use base::text;
use foldhash::HashMap;
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use transcript::requests::Agent;

pub use self::arguments::{Arguments, agent_parser};
use self::arguments::{Grouping, ProjectFilter};
use super::Prices;
use super::ledger::Ledger;
use super::store::{self, Consulted};
use super::sums::{self, Names, Sum};
use crate::Context;

const MS_PER_SECOND: i64 = 1_000;
const MS_PER_DAY: i64 = 86_400_000;
const EPOCH: Date = date(1970, 1, 1);

/// What one row of a report stands for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The period, session, project or model.
    group: String,
    agent: Agent,
    model: String,
}

/// A [`Key`] in numbers. There are many requests and few rows, so requests are added up by number
/// before anything is named.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Bucket {
    /// The local day since the epoch in a report by period, and the log's id in any other.
    day_or_log: i64,
    agent: Agent,
    model: i64,
}

struct Report {
    by: Grouping,
    rows: BTreeMap<Key, Sum>,
    /// Each session's project, in a report by session.
    project_of: HashMap<String, String>,
    damaged_lines: u32,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let zone = arguments.timezone.clone().unwrap_or_else(|| context.machine.time_zone());
    let span = arguments.span_ms(&zone)?;
    let prices = Prices::load(context)?;
    let Consulted { answer: report, mut notes } = store::consult(context, |ledger| {
        let mut names = Names::of(ledger, &prices)?;
        keep_chosen_sources(&mut names, context, arguments);
        Report::gather(ledger, &names, arguments.by, &span, &zone)
    })?;
    notes.extend(report.caveats());

    if arguments.json {
        report.print_json(context, &notes)
    } else if arguments.csv {
        report.print_csv(&notes)
    } else {
        report.print_table(context, &zone, &notes)
    }
}

fn keep_chosen_sources(names: &mut Names, context: &Context, arguments: &Arguments) {
    if let Some(agent) = arguments.agent {
        names.sources.retain(|_, source| source.agent == agent);
    }
    if let Some(project) = &arguments.project {
        let filter = ProjectFilter::new(&context.machine.expand_home(project));
        names.sources.retain(|_, source| filter.matches(source.owner.project.as_ref()));
    }
}

impl Report {
    fn gather(
        ledger: &Ledger,
        names: &Names,
        by: Grouping,
        span: &Range<i64>,
        zone: &TimeZone,
    ) -> Result<Self> {
        let mut buckets: HashMap<Bucket, Sum> = HashMap::default();
        ledger.each_in(span, |entry| {
            let Some((source, model)) = names.look_up(&entry) else { return };
            let day_or_log =
                if by.is_period() { local_day(entry.usage.at_ms, zone) } else { entry.log };
            let bucket = Bucket { day_or_log, agent: source.agent, model: entry.model };
            buckets.entry(bucket).or_default().add(&Sum::of(&entry.usage, &model.price));
        })?;

        let mut report = Self {
            by,
            rows: BTreeMap::new(),
            project_of: HashMap::default(),
            damaged_lines: damaged_lines(ledger, names, span.start)?,
        };
        // A fixed order makes the rounding of costs, and each session's project, repeatable.
        let mut buckets = Vec::from_iter(buckets);
        buckets.sort_unstable_by_key(|(bucket, _)| *bucket);
        for (bucket, sum) in buckets {
            report.add(bucket, &sum, names);
        }
        Ok(report)
    }

    fn add(&mut self, bucket: Bucket, sum: &Sum, names: &Names) {
        let model = names.models[&bucket.model].name.clone();
        let group = match self.by {
            Grouping::Daily | Grouping::Weekly | Grouping::Monthly => {
                self.by.period(EPOCH.saturating_add(bucket.day_or_log.days()))
            }
            Grouping::Session => {
                let owner = &names.sources[&bucket.day_or_log].owner;
                let project = self.project_of.entry(owner.session.clone());
                project.or_insert_with(|| owner.project.clone());
                owner.session.clone()
            }
            Grouping::Project => names.sources[&bucket.day_or_log].owner.project.clone(),
            Grouping::Model => model.clone(),
        };
        self.rows.entry(Key { group, agent: bucket.agent, model }).or_default().add(sum);
    }

    fn total(&self) -> Sum {
        Sum::total(self.rows.values())
    }

    /// Returns notes on what the report leaves out.
    fn caveats(&self) -> Vec<String> {
        let models = self.rows.iter().map(|(key, sum)| (key.model.as_str(), sum));
        let mut notes = sums::caveats(&self.total(), models);
        if self.damaged_lines > 0 {
            let lines = text::counted(self.damaged_lines.into(), "damaged line");
            notes.push(format!("Passed over {lines}."));
        }
        notes
    }
}

fn damaged_lines(ledger: &Ledger, names: &Names, since_ms: i64) -> Result<u32> {
    let mut lines = 0;
    for (id, log) in ledger.damaged_logs(since_ms)? {
        // A log that was moved is in the ledger under both its names.
        if names.sources.contains_key(&id) && Path::new(&log.path).exists() {
            lines += log.lines;
        }
    }
    Ok(lines)
}

/// Returns the day in `zone` that a time falls on, counted from the epoch.
fn local_day(at_ms: i64, zone: &TimeZone) -> i64 {
    let offset_ms = MS_PER_SECOND * i64::from(zone.to_offset(time(at_ms)).seconds());
    (at_ms + offset_ms).div_euclid(MS_PER_DAY)
}

fn time(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}
