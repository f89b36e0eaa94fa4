//! Decides when to move to another saved login, and where. swappy does the moving.

mod handover;
mod history;
mod options;
mod policy;
mod records;
mod reports;
mod sign_in;
mod swappy;
mod switching;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};
use limits::{ModUsage, Report};
use serde::Deserialize;
use ts_rs::TS;

use crate::options::Options;
use crate::records::Observation;
use crate::reports::Format;
use crate::sign_in::{Mismatch, SignIn};
use crate::swappy::Swappy;

type Context = host::Context<Rotate>;

pub struct Rotate;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each profile's last reading, and what would happen now
    Status(Format),
    /// Show past switches, failures and caps
    Log(Format),
    /// Start `supervise` as an orphan
    #[command(hide = true)]
    Detach,
    /// Run the switch that a hook has decided on
    #[command(hide = true)]
    Supervise,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModEvent {
    /// A response has just changed the session's limits.
    LimitsMoved {
        #[ts(type = "Pick<import('claude-code').SessionUsage, 'rateLimits' | 'promptCache'>")]
        usage: ModUsage,
        /// The session signs in with a token from its environment, and not with the saved login.
        has_own_token: bool,
    },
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
    type ModEvent = ModEvent;
    type ModMemory = ();

    fn what_is_active(context: &Context) -> String {
        format!(
            "it has swappy switch logins when a usage window is {}% used",
            context.options.threshold
        )
    }

    fn is_set_up(context: &Context) -> bool {
        Swappy::find(context).is_ok()
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        let seen = match input.event {
            Event::PostToolUse | Event::Stop => Observation::from_snapshot(&context.machine),
            Event::StopFailure => newest_observation(context),
            _ => None,
        };
        let mut reply = hook::Reply::default();
        if let Some(seen) = seen {
            reply.for_person.extend(switching::consider(context, &seen)?);
        }
        if input.event == Event::Stop {
            reply.for_person.extend(history::take_untold(context));
        }
        Ok(reply)
    }

    fn on_mod(context: &Context, event: &ModEvent, (): &mut ()) -> Result<mods::Reply> {
        let ModEvent::LimitsMoved { usage, has_own_token } = event;
        let lines = if *has_own_token {
            decline_token_session(context)
        } else {
            on_new_limits(context, usage)?
        };
        let effects = lines.into_iter().map(mods::Effect::Log).collect();
        Ok(mods::Reply { effects, ..mods::Reply::default() })
    }

    fn checks(context: &Context) -> Vec<Check> {
        let fix = "Install https://github.com/PiXeL16/swappy, and save each login with \
            `swappy save NAME`.";
        let swappy = Swappy::find(context);
        // Someone who has named another program has set rotate up, and wrongly.
        if swappy.is_err() && context.options.swappy == Options::default().swappy {
            return vec![Check::not_set_up("swappy", fix)];
        }
        let logins = swappy.and_then(|swappy| swappy.logins(context));
        let found = logins.map(|logins| {
            format!("{} is active, of {}", logins.active, logins.profiles.join(", "))
        });
        let mut checks = vec![Check::new("swappy", found, fix)];
        checks.push(match sign_in::check(context) {
            Ok(()) => Check::new("login", Ok("the saved one, which swappy switches".into()), ""),
            Err(mismatch) => Check::new("login", Err(mismatch.into()), mismatch.fix()),
        });
        if let Some(switch) = switching::running(context) {
            let to = switch.to;
            let problem =
                anyhow!("swappy is still switching to {to}, and no other switch can start");
            let fix = "Answer the keychain's dialog, if one is open.";
            checks.push(Check::new("switch", Err(problem), fix));
        }
        checks
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        let output = match command {
            Command::Status(format) => reports::status(context, &format)?,
            Command::Log(format) => reports::log(context, &format),
            Command::Detach => return handover::detach().map(|()| ExitCode::SUCCESS),
            Command::Supervise => return handover::supervise(context).map(|()| ExitCode::SUCCESS),
        };
        writeln!(io::stdout(), "{output}")?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Its reading is not shared either, as other sessions would take it for the saved login's.
fn decline_token_session(context: &Context) -> Vec<String> {
    context.tolerate(SignIn::Token.record(context));
    let notice = format!("rotate: No login will be switched: {}.", Mismatch::Token);
    if context.is_news(&notice) { vec![notice] } else { Vec::new() }
}

/// Shares the reading, switches if it is time to, and returns the lines to tell the person.
fn on_new_limits(context: &Context, usage: &ModUsage) -> Result<Vec<String>> {
    let session = context.machine.session_id().unwrap_or_default().to_owned();
    let report = Report::from_mod(session, usage, true);
    // Only a subscription has usage windows.
    let sign_in = if report.windows.is_empty() { SignIn::Unknown } else { SignIn::SavedLogin };
    context.tolerate(sign_in.record(context));

    let (standing, shared) = limits::share(&context.machine, &report);
    context.tolerate(shared);
    let mut lines = Vec::new();
    if let Some(seen) = Observation::from_standing(standing) {
        lines.extend(switching::consider(context, &seen)?);
    }
    lines.extend(history::take_untold(context));
    Ok(lines)
}

/// The later of the reading that sessions share and the one in the person's own snapshot.
fn newest_observation(context: &Context) -> Option<Observation> {
    let machine = &context.machine;
    let standing = limits::standing(machine, machine.session_id().unwrap_or_default());
    let shared = context.tolerate(standing).and_then(Observation::from_standing);
    let candidates = [shared, Observation::from_snapshot(machine)];
    candidates.into_iter().flatten().max_by_key(|seen| seen.reading.ts)
}
