//! Decides when to move to another saved login, and where. swappy does the moving.

mod handover;
mod history;
mod options;
mod policy;
mod records;
mod sign_in;
mod swappy;
mod switching;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use base::text;
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};
use limits::{ModUsage, Report};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::options::Options;
use crate::records::{Ledger, Observation, Window};
use crate::sign_in::{Mismatch, SignIn};
use crate::swappy::Swappy;
use crate::switching::until;

type Context = host::Context<Rotate>;

pub struct Rotate;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each profile's last reading, and what would happen now
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show past switches, failures and caps
    Log {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Start `supervise` as an orphan
    #[command(hide = true)]
    Detach,
    /// Run the switch that a hook has decided on
    #[command(hide = true)]
    Supervise,
}

/// The part of the mod's event that shows how its session is signed in.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SignInEvidence {
    has_own_token: Option<bool>,
    #[serde(deserialize_with = "base::json::or_default")]
    rate_limits: Vec<IgnoredAny>,
}

impl SignInEvidence {
    fn sign_in(&self) -> SignIn {
        match self.has_own_token {
            Some(true) => SignIn::Token,
            Some(false) if !self.rate_limits.is_empty() => SignIn::SavedLogin,
            _ => SignIn::Unknown,
        }
    }
}

impl Plugin for Rotate {
    const MANIFEST: Manifest = Manifest {
        name: "rotate",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["limits", "accounts", "swappy"],
        hooks: &[
            Registration::on(Event::SessionStart),
            Registration::on(Event::PostToolUse).in_background(),
            Registration::on(Event::Stop),
            Registration::matching(Event::StopFailure, "rate_limit"),
        ],
        has_mod: true,
        shortcuts: &[],
    };
    const IS_CORE: bool = false;
    const REPLACES: Replaces = Replaces::hooks(&[
        (Event::Stop, "swappy"),
        (Event::PostToolUse, "swappy"),
        (Event::Stop, "autorotate"),
        (Event::PostToolUse, "autorotate"),
    ]);
    type Options = Options;
    type Command = Command;

    fn what_is_active(context: &Context) -> String {
        format!(
            "it has swappy switch logins when a usage window is {}% used",
            context.options.threshold
        )
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        let seen = match input.event {
            Event::PostToolUse | Event::Stop => Observation::from_snapshot(&context.machine),
            Event::StopFailure => newest_observation(context),
            _ => None,
        };
        let mut for_person = Vec::from_iter(
            seen.map(|seen| switching::consider(context, &seen)).transpose()?.flatten(),
        );
        if input.event == Event::Stop {
            for_person.extend(history::take_untold(context));
        }
        Ok(hook::Reply { for_person, ..hook::Reply::default() })
    }

    /// The mod calls only when the limits have just moved.
    fn on_mod(context: &Context, request: &mods::Request) -> Result<mods::Reply> {
        let sign_in = serde_json::from_str::<SignInEvidence>(request.event)?.sign_in();
        context.tolerate(sign_in.record(context));
        if sign_in == SignIn::Token {
            // Its reading is not shared either, as other sessions would take it for the saved login's.
            let mut reply = mods::Reply::default();
            let notice = format!("rotate: No login will be switched: {}.", Mismatch::Token);
            if context.is_news(&notice) {
                reply.effects.push(mods::Effect::Log(notice));
            }
            return Ok(reply);
        }
        let usage: ModUsage = serde_json::from_str(request.event)?;
        let report = Report::from_mod(
            context.machine.session_id().unwrap_or_default().to_owned(),
            &usage,
            true,
        );
        let (standing, shared) = limits::share(&context.machine, &report);
        context.tolerate(shared);
        let preview = Observation::from_standing(standing)
            .map(|seen| switching::consider(context, &seen))
            .transpose()?
            .flatten();
        let effects = preview
            .into_iter()
            .chain(history::take_untold(context))
            .map(mods::Effect::Log)
            .collect();
        Ok(mods::Reply { effects, ..mods::Reply::default() })
    }

    fn checks(context: &Context) -> Vec<Check> {
        let logins = Swappy::find(context).and_then(|swappy| swappy.logins(context));
        let found = logins.map(|logins| {
            format!("{} is active, of {}", logins.active, logins.profiles.join(", "))
        });
        let install = "Install https://github.com/PiXeL16/swappy, and save each login with `swappy save NAME`.";
        let login = match sign_in::check(context) {
            Ok(()) => {
                Check::new("login", Ok("the saved one, which swappy switches".to_owned()), "")
            }
            Err(mismatch) => Check::new("login", Err(mismatch.into()), mismatch.fix()),
        };
        let mut checks = vec![Check::new("swappy", found, install), login];
        if let Some(switch) = switching::running(context) {
            let problem = anyhow!(
                "swappy is still switching to {}, and no other switch can start",
                switch.to
            );
            checks.push(Check::new(
                "switch",
                Err(problem),
                "Answer the keychain's dialog, if one is open.",
            ));
        }
        checks
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        let output = match command {
            Command::Status { json } => status(context, json)?,
            Command::Log { json } => log(context, json),
            Command::Detach => return handover::detach().map(|()| ExitCode::SUCCESS),
            Command::Supervise => return handover::supervise(context).map(|()| ExitCode::SUCCESS),
        };
        writeln!(io::stdout(), "{output}")?;
        Ok(ExitCode::SUCCESS)
    }
}

fn newest_observation(context: &Context) -> Option<Observation> {
    let machine = &context.machine;
    let shared = context
        .tolerate(limits::standing(machine, machine.session_id().unwrap_or_default()))
        .and_then(Observation::from_standing);
    shared.into_iter().chain(Observation::from_snapshot(machine)).max_by_key(|seen| seen.reading.ts)
}

fn status(context: &Context, as_json: bool) -> Result<String> {
    let (logins, ledger) =
        (Swappy::find(context)?.logins(context)?, Ledger::read(&context.machine));
    let decision = switching::preview(context, newest_observation(context).as_ref())?;
    if as_json {
        let profiles: Vec<_> = logins
            .profiles
            .iter()
            .map(|name| json!({"name": name, "reading": ledger.profiles.get(name)}))
            .collect();
        return Ok(json!({"active": logins.active, "profiles": profiles, "decision": decision})
            .to_string());
    }
    let now = context.machine.now.as_millisecond();
    let window = |window: Option<Window>| match window {
        Some(window) if window.resets_at * 1_000 > now => {
            format!(
                "{:.0}% (resets in {})",
                window.used_percentage,
                until(window.resets_at * 1_000, now)
            )
        }
        Some(_) => "reset".to_owned(),
        None => "unknown".to_owned(),
    };
    let line = |name: &String| {
        let known = ledger.profiles.get(name).map(|known| {
            format!(
                "5h {}, 7d {}, read {} ago",
                window(known.five_hour),
                window(known.seven_day),
                until(now, known.ts)
            )
        });
        format!(
            "{} {name:<16} {}\n",
            if *name == logins.active { '*' } else { ' ' },
            known.as_deref().unwrap_or("not measured")
        )
    };
    Ok(format!("{}Now it would {decision}.", logins.profiles.iter().map(line).collect::<String>()))
}

fn log(context: &Context, as_json: bool) -> String {
    let (entries, zone) = (history::read(context), context.machine.time_zone());
    let line = |entry: &history::Entry| {
        format!(
            "{}  {}",
            entry.at.to_zoned(zone.clone()).strftime("%F %R"),
            text::plain(&entry.text)
        )
    };
    match entries.len() {
        _ if as_json => json!(
            entries
                .iter()
                .map(|entry| json!({"at": entry.at, "text": entry.text}))
                .collect::<Vec<_>>()
        )
        .to_string(),
        0 => "Nothing has happened yet.".to_owned(),
        _ => entries.iter().map(line).collect::<Vec<_>>().join("\n"),
    }
}
