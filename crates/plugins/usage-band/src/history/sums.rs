//! Requests added up, with the names and prices that they refer to.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use base::text;
use foldhash::{HashMap, HashSet};
use serde::Serialize;
use transcript::requests::{Agent, Flags, Owner, Usage};

use super::ledger::{Entry, Ledger, Source};
use super::prices::{self, Price, Prices};

const WORKTREE_FOLDERS: [&str; 2] = ["/.claude/worktrees/", r"\.claude\worktrees\"];

pub struct Model {
    pub name: String,
    pub price: Price,
}

/// The logs and the models that the ledger's ids stand for.
pub struct Names {
    pub sources: HashMap<i64, Source>,
    /// What a log that is not among `sources` stands for, if anything.
    pub other_source: Option<Source>,
    pub models: HashMap<i64, Model>,
}

impl Names {
    pub fn of(ledger: &Ledger, prices: &Prices) -> Result<Self> {
        let mut sources = ledger.sources()?;
        for source in sources.values_mut() {
            strip_worktree(&mut source.owner.project);
        }
        move_subagents_to_their_sessions(&mut sources);
        spell_windows_paths_one_way(&mut sources);
        Ok(Self { sources, other_source: None, models: models(ledger, prices)? })
    }

    /// Tells only which agent wrote each log, which spares reading every log's owner.
    pub fn of_agents(ledger: &Ledger, prices: &Prices) -> Result<Self> {
        Ok(Self {
            sources: ledger.codex_sources()?,
            other_source: Some(Source { agent: Agent::Claude, owner: Owner::default() }),
            models: models(ledger, prices)?,
        })
    }

    pub fn source_of(&self, log: i64) -> Option<&Source> {
        self.sources.get(&log).or(self.other_source.as_ref())
    }

    /// Returns `None` when the entry's log or model is unknown, or has been filtered out.
    pub fn look_up(&self, entry: &Entry) -> Option<(&Source, &Model)> {
        Some((self.source_of(entry.log)?, self.models.get(&entry.model)?))
    }
}

fn models(ledger: &Ledger, prices: &Prices) -> Result<HashMap<i64, Model>> {
    let mut models = HashMap::default();
    for (id, name) in ledger.models()? {
        models.insert(id, Model { price: prices.of(&name), name });
    }
    Ok(models)
}

/// Claude Code's worktrees belong to the project that they were made in.
fn strip_worktree(project: &mut String) {
    if let Some(start) = WORKTREE_FOLDERS.iter().find_map(|folder| project.find(folder)) {
        project.truncate(start);
    }
}

/// A subagent may start in another folder than its session did, but counts towards the session's.
fn move_subagents_to_their_sessions(sources: &mut HashMap<i64, Source>) {
    let mut owners: Vec<_> =
        sources.iter_mut().map(|(log, source)| (*log, &mut source.owner)).collect();
    let has_subagents: HashSet<_> = owners
        .iter()
        .filter(|(_, owner)| !owner.subagent.is_empty())
        .map(|(_, owner)| owner.session.clone())
        .collect();
    owners.retain(|(_, owner)| has_subagents.contains(&owner.session));
    // The first main log to be stored names the project, or else the outermost subagent's folder.
    owners.sort_unstable_by_key(|(log, owner)| {
        let depth = if owner.subagent.is_empty() { 0 } else { owner.project.len() };
        (owner.project.is_empty(), depth, *log)
    });
    let mut project_of = HashMap::default();
    for (_, owner) in owners {
        let project =
            project_of.entry(owner.session.clone()).or_insert_with(|| owner.project.clone());
        if !owner.subagent.is_empty() {
            owner.project.clone_from(project);
        }
    }
}

pub fn is_on_a_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..])
}

/// Windows ignores the case of a path, and programs give its drive's letter in either.
fn spell_windows_paths_one_way(sources: &mut HashMap<i64, Source>) {
    let projects = sources.values_mut().map(|source| &mut source.owner.project);
    let mut projects: Vec<_> = projects.filter(|project| is_on_a_drive(project)).collect();
    // Capitals come first.
    projects.sort_unstable();
    let mut spellings = HashMap::default();
    for project in projects {
        project[..1].make_ascii_uppercase();
        let spelling = spellings.entry(project.to_lowercase()).or_insert_with(|| project.clone());
        project.clone_from(spelling);
    }
}

/// The totals of some requests. The fields that are serialised are a report's columns.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Sum {
    pub requests: u64,
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
    /// How many of the requests never had their final usage logged.
    #[serde(skip)]
    pub incomplete: u64,
    /// How many of the requests have no price.
    #[serde(skip)]
    pub unpriced: u64,
    /// The cost of the requests that have a price.
    #[serde(skip)]
    usd: f64,
    /// The cost, with typical prices standing in for unknown ones.
    #[serde(skip)]
    pub weight: f64,
    /// The time of the latest request.
    #[serde(skip)]
    pub last_ms: i64,
}

impl Sum {
    pub fn of(usage: &Usage, price: &Price) -> Self {
        let tokens = usage.tokens;
        let usd = price.usd(usage);
        Self {
            requests: 1,
            input: tokens.input.into(),
            output: tokens.output.into(),
            cache_read: tokens.cache_read.into(),
            cache_write_5m: tokens.cache_write_5m.into(),
            cache_write_1h: tokens.cache_write_1h.into(),
            incomplete: if usage.flags.has(Flags::COMPLETE) { 0 } else { 1 },
            unpriced: if usd.is_some() { 0 } else { 1 },
            usd: usd.unwrap_or(0.0),
            weight: usd.unwrap_or_else(|| prices::TYPICAL.usd(&tokens)),
            last_ms: usage.at_ms,
        }
    }

    pub fn total<'a>(sums: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        for sum in sums {
            total.add(sum);
        }
        total
    }

    pub fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.input += other.input;
        self.output += other.output;
        self.cache_read += other.cache_read;
        self.cache_write_5m += other.cache_write_5m;
        self.cache_write_1h += other.cache_write_1h;
        self.incomplete += other.incomplete;
        self.unpriced += other.unpriced;
        self.usd += other.usd;
        self.weight += other.weight;
        self.last_ms = self.last_ms.max(other.last_ms);
    }

    pub fn tokens(&self) -> u64 {
        self.input + self.output + self.cache_read + self.cache_write_5m + self.cache_write_1h
    }

    /// Returns `None` unless every request has a price.
    pub fn cost_usd(&self) -> Option<f64> {
        if self.unpriced > 0 {
            return None;
        }
        // The cost is rounded, so that the order of adding does not show.
        Some((self.usd * 1e8).round() / 1e8)
    }

    /// Returns the cost as `$1,234.50`, with a `+` if some of it is unpriced.
    pub fn cost_text(&self) -> String {
        if self.unpriced > 0 && self.unpriced == self.requests {
            return "unpriced".to_owned();
        }
        let cents = (self.usd * 100.0).round() as u64;
        let more = if self.unpriced > 0 { "+" } else { "" };
        if cents == 0 && self.usd > 0.0 {
            return format!("<$0.01{more}");
        }
        format!("${}.{:02}{more}", text::thousands(cents / 100), cents % 100)
    }
}

/// Returns notes on what a total leaves out. `models` are its parts, each with its model's name.
pub fn caveats<'a>(total: &Sum, models: impl Iterator<Item = (&'a str, &'a Sum)>) -> Vec<String> {
    let mut notes = Vec::new();
    let unpriced: BTreeSet<_> =
        models.filter(|(_, sum)| sum.unpriced > 0).map(|(name, _)| name).collect();
    let names = Vec::from_iter(unpriced).join(", ");
    if !names.is_empty() {
        notes
            .push(format!("Unpriced requests of {names}: add prices with the prices_file option."));
    }
    if total.incomplete > 0 {
        let requests = text::counted(total.incomplete, "request");
        notes.push(format!(
            "The final usage of {requests} was never logged, so output is a lower bound."
        ));
    }
    notes
}

pub fn project_label(project: &str, home: &Path) -> String {
    if project.is_empty() {
        return "unknown".to_owned();
    }
    let Ok(within_home) = Path::new(project).strip_prefix(home) else { return project.to_owned() };
    // Going through the components drops the separator that joining an empty path leaves.
    Path::new("~").join(within_home).components().as_path().display().to_string()
}

/// Returns enough of the session's id to tell it from others, and the project's own name.
pub fn session_label(session: &str, project: &str) -> String {
    const UUID_LENGTH: usize = 36;
    const UUID_VERSION_INDEX: usize = 14;
    const FIRST_GROUP: usize = 8;
    const FIRST_TWO_GROUPS: usize = 13;
    // Codex's ids are version 7 UUIDs, which start with the time, so more of them is needed.
    let is_time_ordered =
        session.len() == UUID_LENGTH && session.as_bytes()[UUID_VERSION_INDEX] == b'7';
    let length = if is_time_ordered { FIRST_TWO_GROUPS } else { FIRST_GROUP };
    let id: String = session.chars().take(length).collect();
    let name = project.rsplit(['/', '\\']).next().unwrap_or_default();
    format!("{id} {name}")
}
