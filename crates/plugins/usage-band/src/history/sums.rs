//! Requests added up, with the names and prices that they refer to.

use std::path::Path;

use anyhow::Result;
use base::text;
use foldhash::HashMap;
use serde::Serialize;
use transcript::requests::{Flags, Usage};

use super::ledger::{Ledger, Source};
use super::prices::{self, Price, Prices};

pub struct Model {
    pub name: String,
    pub price: Price,
}

pub struct Names {
    pub sources: HashMap<i64, Source>,
    pub models: HashMap<i64, Model>,
}

impl Names {
    pub fn of(ledger: &Ledger, prices: &Prices) -> Result<Self> {
        let models = ledger
            .models()?
            .into_iter()
            .map(|(id, name)| (id, Model { price: prices.of(&name), name }));
        let mut sources = ledger.sources()?;
        for Source { owner, .. } in sources.values_mut() {
            // Claude Code's worktrees belong to the project that they were made in.
            let worktrees = ["/.claude/worktrees/", r"\.claude\worktrees\"]
                .iter()
                .find_map(|part| owner.project.find(part));
            owner.project.truncate(worktrees.unwrap_or(usize::MAX));
        }
        // A subagent may start in another folder than its session did.
        let mut mains: Vec<_> =
            sources.iter().filter(|(_, source)| source.owner.subagent.is_empty()).collect();
        mains.sort_unstable_by_key(|(log, _)| std::cmp::Reverse(**log));
        let projects: HashMap<_, _> = mains
            .iter()
            .map(|(_, Source { owner, .. })| (owner.session.clone(), owner.project.clone()))
            .filter(|(_, project)| !project.is_empty())
            .collect();
        for Source { owner, .. } in
            sources.values_mut().filter(|source| !source.owner.subagent.is_empty())
        {
            projects
                .get(&owner.session)
                .into_iter()
                .for_each(|project| owner.project.clone_from(project));
        }
        Ok(Self { sources, models: models.collect() })
    }
}

#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Sum {
    pub requests: u64,
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
    #[serde(skip)]
    pub incomplete: u64,
    #[serde(skip)]
    pub unpriced: u64,
    /// Of the requests that have a price.
    #[serde(skip)]
    usd: f64,
    /// The cost, with typical prices standing in for unknown ones.
    #[serde(skip)]
    pub weight: f64,
    #[serde(skip)]
    pub last_ms: i64,
}

impl Sum {
    pub fn of(usage: &Usage, price: &Price) -> Self {
        let (tokens, usd) = (usage.tokens, price.usd(usage));
        Self {
            requests: 1,
            input: tokens.input.into(),
            output: tokens.output.into(),
            cache_read: tokens.cache_read.into(),
            cache_write_5m: tokens.cache_write_5m.into(),
            cache_write_1h: tokens.cache_write_1h.into(),
            incomplete: (!usage.flags.has(Flags::COMPLETE)).into(),
            unpriced: usd.is_none().into(),
            usd: usd.unwrap_or(0.0),
            weight: usd.unwrap_or_else(|| prices::TYPICAL.usd(&tokens)),
            last_ms: usage.at_ms,
        }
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

    /// Nothing unless every request has a price. Rounded, so that the order of adding does not show.
    pub fn cost_usd(&self) -> Option<f64> {
        (self.unpriced == 0).then(|| (self.usd * 1e8).round() / 1e8)
    }

    /// `$1,234.50`, with a `+` if some of it is unpriced.
    pub fn cost_text(&self) -> String {
        let cents = (self.usd * 100.0).round() as u64;
        let more = if self.unpriced > 0 { "+" } else { "" };
        match cents {
            _ if self.unpriced > 0 && self.unpriced == self.requests => "unpriced".to_owned(),
            0 if self.usd > 0.0 => format!("<$0.01{more}"),
            _ => format!("${}.{:02}{more}", text::thousands(cents / 100), cents % 100),
        }
    }

    pub fn incomplete_note(&self) -> Option<String> {
        let count = text::counted(self.incomplete, "request");
        (self.incomplete > 0).then(|| {
            format!("The final usage of {count} was never logged, so output is a lower bound.")
        })
    }
}

pub fn unpriced_note<'a>(models: impl Iterator<Item = (&'a str, &'a Sum)>) -> Option<String> {
    let names: std::collections::BTreeSet<_> =
        models.filter(|(_, sum)| sum.unpriced > 0).map(|(name, _)| name).collect();
    let names = Vec::from_iter(names).join(", ");
    (!names.is_empty())
        .then(|| format!("Unpriced requests of {names}: add prices with the prices_file option."))
}

pub fn project_label(project: &str, home: &Path) -> String {
    match Path::new(project).strip_prefix(home) {
        _ if project.is_empty() => "unknown".to_owned(),
        Ok(rest) => Path::new("~").join(rest).components().as_path().display().to_string(),
        Err(_) => project.to_owned(),
    }
}

/// Enough of the id to tell it from others, and the project's own name. Codex's ids start with the time.
pub fn session_label(session: &str, project: &str) -> String {
    let is_time_ordered = session.len() == 36 && session.as_bytes()[14] == b'7';
    let id: String = session.chars().take(if is_time_ordered { 13 } else { 8 }).collect();
    format!("{id} {}", project.rsplit(['/', '\\']).next().unwrap_or_default())
}
