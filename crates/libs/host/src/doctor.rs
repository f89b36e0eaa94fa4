//! `<plugin> doctor`: the settings, live checks and recent faults.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use base::json::as_text;
use base::state::StateDir;
use base::text;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::faults::{self, Fault};
use crate::options::Source;
use crate::view::Tone;
use crate::{Context, Plugin, VERSION, clashes};

const NOT_SET_UP: &str = "not set up yet";

/// The result of one of `doctor`'s live checks.
#[derive(Debug, Serialize)]
pub struct Check {
    /// What was checked, in a word or two.
    pub name: &'static str,
    /// What was found, or what the problem is.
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

    /// The plugin has nothing to work with yet, which is no problem.
    pub fn not_set_up(name: &'static str, advice: &str) -> Self {
        Self { name, detail: format!("{NOT_SET_UP}. {advice}"), fix: None }
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { name, detail, fix } = self;
        let (style, verdict) = if fix.is_some() {
            (Tone::Error.style(), "PROBLEM")
        } else {
            (Tone::Success.style(), "ok")
        };
        writeln!(out, "  {style}{verdict:7}{style:#}  {name}: {}", text::plain(detail))?;
        if let Some(fix) = fix {
            writeln!(out, "           {fix}")?;
        }
        Ok(())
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
    /// What it does with these settings, or `None` if it is off or not set up.
    activity: Option<String>,
    #[serde(skip)]
    is_enabled: bool,
    settings: Vec<Setting>,
    checks: Vec<Check>,
    faults: Vec<Fault>,
}

pub(crate) fn run<P: Plugin>(
    context: &Context<P>,
    as_json: bool,
    is_brief: bool,
) -> Result<ExitCode> {
    let mut checks = common_checks(context);
    checks.extend(P::checks(context));
    let is_active =
        context.enabled && !checks.iter().any(|check| check.detail.starts_with(NOT_SET_UP));
    let report = Report {
        plugin: P::MANIFEST.name,
        version: VERSION,
        healthy: checks.iter().all(|check| check.fix.is_none()),
        activity: if is_active { Some(P::what_is_active(context)) } else { None },
        is_enabled: context.enabled,
        settings: settings(context)?,
        checks,
        faults: faults::recent(&context.state, context.machine.now),
    };
    if as_json {
        writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    } else if is_brief {
        report.print_briefly(&mut anstream::stdout(), context.machine.now)?;
    } else {
        report.print(&mut anstream::stdout(), context.machine.now)?;
    }
    Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn settings<P: Plugin>(context: &Context<P>) -> Result<Vec<Setting>> {
    let own: serde_json::Map<_, _> =
        serde_json::from_value(serde_json::to_value(&context.options)?)?;
    let setting = |name: String, value: Value| {
        let source = match context.sources.iter().find(|(key, _)| *key == name) {
            Some((_, source)) => *source,
            None => Source::Default,
        };
        Setting { name, value, source: source.to_string() }
    };
    let mut settings = vec![setting("enabled".to_owned(), context.enabled.into())];
    for (name, value) in own {
        settings.push(setting(name, value));
    }
    Ok(settings)
}

/// Tries to write in the state directory, and returns its path.
fn writable_path(state: &StateDir) -> Result<String> {
    let directory = state.path();
    let failure = || format!("cannot write to {}", directory.display());
    state.create().with_context(failure)?;
    let mut file = tempfile::tempfile_in(directory).with_context(failure)?;
    file.write_all(b"test").with_context(failure)?;
    Ok(directory.display().to_string())
}

fn common_checks<P: Plugin>(context: &Context<P>) -> Vec<Check> {
    let fix = format!(
        "Correct it where it is set; /plugin configure {} edits the options.",
        P::MANIFEST.name
    );
    let bad_settings = context.complaints.iter().map(|complaint| Check {
        name: "setting",
        detail: complaint.clone(),
        fix: Some(fix.clone()),
    });
    let here = std::env::current_dir().unwrap_or_default();
    let checks = [
        Check::new(
            "state",
            writable_path(&context.state),
            "Make that directory writable, or free some disk space.",
        ),
        Check::new(
            "doubles",
            clashes::check_no_duplicate_work::<P>(&context.machine, &here),
            "Remove that hook from settings.json, or uninstall that plugin.",
        ),
        Check::new(
            "PATH",
            clashes::check_commands_on_path::<P>(&context.machine, &here),
            "Remove or rename it, or call ours by its full path, as the skills do.",
        ),
    ];
    bad_settings.chain(checks).collect()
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
        for check in &self.checks {
            check.print(out)?;
        }

        if !self.faults.is_empty() {
            writeln!(out, "\nRecent faults")?;
        }
        self.print_faults(out, now)
    }

    fn print_briefly(&self, out: &mut impl Write, now: Timestamp) -> io::Result<()> {
        let faults = if self.faults.is_empty() { "" } else { ", with recent faults" };
        let plugin = self.plugin;
        match &self.activity {
            _ if !self.healthy => writeln!(out, "{plugin}: needs attention{faults}")?,
            Some(activity) => writeln!(out, "{plugin}: ok{faults}; {}", text::plain(activity))?,
            None if self.is_enabled => {
                writeln!(out, "{plugin}: {NOT_SET_UP}{faults}; `{plugin} doctor` says how")?;
            }
            None => writeln!(out, "{plugin}: turned off{faults}")?,
        }
        for check in &self.checks {
            if check.fix.is_some() {
                check.print(out)?;
            }
        }
        self.print_faults(out, now)
    }

    fn print_faults(&self, out: &mut impl Write, now: Timestamp) -> io::Result<()> {
        let dim = Tone::Inactive.style();
        for Fault { at, message } in &self.faults {
            let age = text::duration(now.duration_since(*at));
            writeln!(out, "  {dim}{age} ago{dim:#}  {}", text::plain(message))?;
        }
        Ok(())
    }
}
