//! `<plugin> doctor`: the settings, live checks and recent faults.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::faults::{self, Fault};
use crate::options::{Source, as_text};
use crate::view::Tone;
use crate::{Context, Plugin, VERSION, text};

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub detail: String,
    /// How to put it right. Only a problem has one.
    pub fix: Option<String>,
}

impl Check {
    /// `outcome` says what was found, or names the problem that `fix` solves.
    pub fn new(name: &'static str, outcome: Result<String>, fix: &str) -> Self {
        match outcome {
            Ok(detail) => Self { name, detail, fix: None },
            Err(error) => Self { name, detail: format!("{error:#}"), fix: Some(fix.to_owned()) },
        }
    }
}

#[derive(Serialize)]
struct Setting {
    name: String,
    value: Value,
    source: String,
}

#[derive(Serialize)]
struct Report {
    plugin: &'static str,
    version: &'static str,
    healthy: bool,
    settings: Vec<Setting>,
    checks: Vec<Check>,
    faults: Vec<Fault>,
}

pub(crate) fn run<P: Plugin>(context: &Context<P>, as_json: bool) -> Result<ExitCode> {
    let mut checks = common_checks(context);
    checks.extend(P::checks(context));
    let report = Report {
        plugin: P::MANIFEST.name,
        version: VERSION,
        healthy: checks.iter().all(|check| check.fix.is_none()),
        settings: settings(context)?,
        checks,
        faults: faults::recent(&context.state, context.machine.now),
    };
    if as_json {
        writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        report.print(&mut anstream::stdout(), context.machine.now)?;
    }
    Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn settings<P: Plugin>(context: &Context<P>) -> Result<Vec<Setting>> {
    let own: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(&context.options)?)?;
    let setting = |(name, value): (String, Value)| {
        let source =
            context.sources.iter().find(|(key, _)| *key == name).map_or(Source::Default, |(_, source)| *source);
        Setting { name, value, source: source.to_string() }
    };
    Ok([("enabled".to_owned(), context.enabled.into())].into_iter().chain(own).map(setting).collect())
}

fn common_checks<P: Plugin>(context: &Context<P>) -> Vec<Check> {
    let directory = context.state.path();
    let writable = context.state.create().and_then(|()| tempfile::tempfile_in(directory)?.write_all(b"test"));
    let state = writable
        .map(|()| directory.display().to_string())
        .with_context(|| format!("cannot write to {}", directory.display()));

    let fix = format!("Correct it where it is set; /plugin configure {} edits the options.", P::MANIFEST.name);
    let bad_settings = context.complaints.iter().map(|complaint| Check {
        name: "setting",
        detail: complaint.clone(),
        fix: Some(fix.clone()),
    });
    bad_settings.chain([Check::new("state", state, "Make that directory writable, or free some disk space.")]).collect()
}

impl Report {
    fn print(&self, out: &mut impl Write, now: Timestamp) -> io::Result<()> {
        let dim = Tone::Inactive.style();
        writeln!(out, "{} {}\n\nSettings", self.plugin, self.version)?;
        let width = self.settings.iter().map(|setting| setting.name.len()).max().unwrap_or(0);
        for Setting { name, value, source } in &self.settings {
            let value = text::plain(&as_text(value));
            let value = if value.is_empty() { "none" } else { &value };
            writeln!(out, "  {name:width$}  {value} {dim}({source}){dim:#}")?;
        }

        writeln!(out, "\nChecks")?;
        for Check { name, detail, fix } in &self.checks {
            let (style, verdict) =
                if fix.is_some() { (Tone::Error.style(), "PROBLEM") } else { (Tone::Success.style(), "ok") };
            writeln!(out, "  {style}{verdict:7}{style:#}  {name}: {}", text::plain(detail))?;
            if let Some(fix) = fix {
                writeln!(out, "           {fix}")?;
            }
        }

        if !self.faults.is_empty() {
            writeln!(out, "\nRecent faults")?;
        }
        for Fault { at, message } in &self.faults {
            writeln!(out, "  {dim}{} ago{dim:#}  {}", text::duration(now.duration_since(*at)), text::plain(message))?;
        }
        Ok(())
    }
}
