//! `usage-band report`.

mod arguments;
mod records;
mod table;
mod windows;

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
use self::windows::{Window, Windows};
use super::Prices;
use super::ledger::Ledger;
use super::logins::Logins;
use super::store::{self, Consulted};
use super::sums::{self, Names, Sum};
use super::titles::{self, Titles};
use crate::Context;

const MS_PER_SECOND: i64 = 1_000;
const MS_PER_DAY: i64 = 86_400_000;
const EPOCH: Date = date(1970, 1, 1);
const UNKNOWN_ACCOUNT: &str = "unknown";

/// What one row of a report stands for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The period, session, project, model or account, or a name for the window.
    group: String,
    agent: Agent,
    model: String,
}

/// A [`Key`] in numbers. There are many requests and few rows, so requests are added up by number
/// before anything is named.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Bucket<'a> {
    /// The local day since the epoch, the start of the window, or else the log's id.
    place: i64,
    /// This is `None` unless the report tells accounts apart.
    account: Option<&'a str>,
    agent: Agent,
    model: i64,
}

struct Report {
    by: Grouping,
    rows: BTreeMap<Key, Sum>,
    /// Each session's project and title, in a report by session.
    project_of: HashMap<String, String>,
    titles: Titles,
    /// Each group's window and account, in a report by window.
    windows: HashMap<String, (Window, Option<String>)>,
    damaged_lines: u32,
}

/// What a report is made from, beside the ledger.
struct Question<'a> {
    arguments: &'a Arguments,
    span_ms: Range<i64>,
    zone: &'a TimeZone,
    logins: Logins,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let zone = arguments.timezone.clone().unwrap_or_else(|| context.machine.time_zone());
    let needs_accounts = arguments.account.is_some()
        || matches!(arguments.by, Grouping::Account | Grouping::Windows);
    let question = Question {
        arguments,
        span_ms: arguments.span_ms(&context.machine.now.to_zoned(zone.clone()))?,
        zone: &zone,
        logins: if needs_accounts { Logins::read(context) } else { Logins::default() },
    };
    let prices = Prices::load(context)?;
    let needs_owners = needs_accounts
        || arguments.agent.is_some()
        || arguments.project.is_some()
        || matches!(arguments.by, Grouping::Session | Grouping::Project);
    let read_names = if needs_owners { Names::of } else { Names::of_agents };
    let Consulted { answer: report, mut notes } = store::consult(context, |ledger| {
        Report::gather(context, ledger, read_names(ledger, &prices)?, &question)
    })?;
    notes.extend(report.caveats());

    if arguments.json {
        report.print_json(context, &notes)
    } else if arguments.csv {
        report.print_csv(&notes)
    } else {
        report.print_table(context, &question, &notes)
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
        context: &Context,
        ledger: &Ledger,
        mut names: Names,
        question: &Question,
    ) -> Result<Self> {
        let by = question.arguments.by;
        let windows = match by {
            Grouping::Windows => Some(Windows::of(ledger, &names, &question.logins)?),
            _ => None,
        };
        keep_chosen_sources(&mut names, context, question.arguments);
        let mut report = Self {
            by,
            rows: BTreeMap::new(),
            project_of: HashMap::default(),
            titles: Titles::default(),
            windows: HashMap::default(),
            damaged_lines: damaged_lines(ledger, &names, question.span_ms.start)?,
        };
        for (bucket, sum) in buckets(ledger, &names, question, windows.as_ref())? {
            let group = report.name_group(bucket, &names, windows.as_ref());
            let model = names.models[&bucket.model].name.clone();
            report.rows.entry(Key { group, agent: bucket.agent, model }).or_default().add(&sum);
        }
        if by == Grouping::Session {
            report.titles = titles::read(ledger, &names, |id| report.project_of.contains_key(id))?;
        }
        Ok(report)
    }

    /// Returns the name of a bucket's group, and notes what else is known of that group.
    fn name_group<'a>(
        &mut self,
        bucket: Bucket<'a>,
        names: &Names,
        windows: Option<&Windows<'a>>,
    ) -> String {
        if let Some(windows) = windows {
            let window = windows.at((bucket.agent, bucket.account), bucket.place).clone();
            let group = format!("{:020} {:?} {:?}", bucket.place, bucket.agent, bucket.account);
            self.windows.insert(group.clone(), (window, bucket.account.map(str::to_owned)));
            return group;
        }
        match self.by {
            Grouping::Session => {
                let owner = &names.sources[&bucket.place].owner;
                let project = self.project_of.entry(owner.session.clone());
                project.or_insert_with(|| owner.project.clone());
                owner.session.clone()
            }
            Grouping::Project => names.sources[&bucket.place].owner.project.clone(),
            Grouping::Model => names.models[&bucket.model].name.clone(),
            Grouping::Account => bucket.account.unwrap_or(UNKNOWN_ACCOUNT).to_owned(),
            _ => self.by.period(EPOCH.saturating_add(bucket.place.days())),
        }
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

/// Adds up the chosen requests. The order is fixed, so that the rounding of costs is repeatable.
fn buckets<'a>(
    ledger: &Ledger,
    names: &Names,
    question: &'a Question,
    windows: Option<&Windows<'a>>,
) -> Result<Vec<(Bucket<'a>, Sum)>> {
    let by = question.arguments.by;
    let wanted_account = question.arguments.account.as_deref().map(str::to_lowercase);
    let mut buckets: HashMap<Bucket, Sum> = HashMap::default();
    ledger.each_in(&question.span_ms, |entry| {
        let Some((source, model)) = names.look_up(&entry) else { return };
        let at_ms = entry.usage.at_ms;
        let account = question.logins.account_of(&source.owner.session, at_ms);
        if let Some(wanted) = &wanted_account
            && !account.unwrap_or(UNKNOWN_ACCOUNT).to_lowercase().contains(wanted)
        {
            return;
        }
        let (place, account) = match windows {
            Some(windows) => {
                let holder = windows.holder(source, at_ms);
                (windows.at(holder, at_ms).span_ms.start, holder.1)
            }
            None if by == Grouping::Account => (0, account),
            None if by.is_period() => (local_day(at_ms, question.zone), None),
            None => (entry.log, None),
        };
        let bucket = Bucket { place, account, agent: source.agent, model: entry.model };
        buckets.entry(bucket).or_default().add(&Sum::of(&entry.usage, &model.price));
    })?;
    let mut buckets = Vec::from_iter(buckets);
    buckets.sort_unstable_by_key(|(bucket, _)| *bucket);
    Ok(buckets)
}

fn damaged_lines(ledger: &Ledger, names: &Names, since_ms: i64) -> Result<u32> {
    let mut lines = 0;
    for (id, log) in ledger.damaged_logs(since_ms)? {
        // A log that was moved is in the ledger under both its names.
        if names.source_of(id).is_some() && Path::new(&log.path).exists() {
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

pub fn time(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}
