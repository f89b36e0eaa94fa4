//! One run of `swappy use`, which nothing may cut short.
//!
//! swappy writes the token first and the identity second, and may wait minutes on a keychain dialog
//! in between. Ending it there can cost a saved login. So a hook only starts a supervisor that is
//! outside its process tree, group and session and shares none of its pipes. The supervisor runs
//! swappy and records the outcome.
//!
//! The switch lock is handed down as stdin. It is therefore held for as long as either the
//! supervisor or swappy lives, and no second switch can start.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use base::state::StateFile;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::history::{Urgency, announce};
use crate::policy::Logins;
use crate::records::{Ledger, Stamp};

const FILE: &str = "switch.json";
const STDERR_FILE: &str = "switch.stderr";
/// After this long the person is told that swappy is still at work.
const SLOW_AFTER: Duration = Duration::from_secs(8);
/// With the deadline of `swappy ls`, this stays under the 20 seconds of the hook and the mod.
const MAX_WAIT: Duration = Duration::from_secs(12);
const POLL_EVERY: Duration = Duration::from_millis(10);

/// A switch that was started, and whose outcome is not yet recorded.
#[derive(Clone, Serialize, Deserialize)]
pub struct Switch {
    pub swappy: PathBuf,
    pub from: String,
    pub to: String,
    /// Whether the use of the new login is unknown.
    pub is_gamble: bool,
    /// Whether the person has been told that it is taking long.
    pub is_slow: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Pending(Option<Switch>);

impl StateFile for Pending {
    const VERSION: u32 = 1;
}

pub fn pending(context: &Context) -> Option<Switch> {
    context.state.read::<Pending>(FILE).0
}

fn set_pending(context: &Context, switch: Option<Switch>) -> Result<()> {
    let mut pending = context.state.edit::<Pending>(FILE);
    pending.0 = switch;
    pending.save()
}

/// Starts the switch, and waits until the person has been told how it went or that it is slow.
pub fn start(context: &Context, switch: &Switch, lock: File) -> Result<()> {
    if let Err(error) = launch(context, switch, &lock) {
        return conclude(context, switch, Err(error));
    }
    drop(lock);
    let deadline = Instant::now() + MAX_WAIT;
    while pending(context).is_some_and(|switch| !switch.is_slow) && Instant::now() < deadline {
        thread::sleep(POLL_EVERY);
    }
    Ok(())
}

fn launch(context: &Context, switch: &Switch, lock: &File) -> Result<()> {
    set_pending(context, Some(switch.clone()))?;
    let mut command = own_command("detach")?;
    command.stdin(lock.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let status = command.status().context("cannot start the switch")?;
    ensure!(status.success(), "cannot start the switch");
    Ok(())
}

fn own_command(subcommand: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(subcommand).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}

/// Starts the supervisor and returns. That orphans it, so ending the hook's descendants misses it.
pub fn detach() -> Result<()> {
    own_command("supervise")?.spawn()?;
    Ok(())
}

/// Runs the pending switch to its end, however long that takes.
pub fn supervise(context: &Context) -> Result<()> {
    // Closing the terminal must not reach swappy either. This fails only for a group's leader,
    // which the child of `detach` is not.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let switch = pending(context).context("no switch is waiting")?;
    let outcome = run_swappy(context, &switch);
    context.tolerate(conclude(context, &switch, outcome));
    // A program that swappy left running would otherwise go on holding the lock.
    #[cfg(unix)]
    let _ = rustix::fs::flock(io::stdin(), rustix::fs::FlockOperation::Unlock);
    Ok(())
}

fn run_swappy(context: &Context, switch: &Switch) -> Result<()> {
    // If stderr were a pipe and this process were killed, swappy would die at its next write.
    let stderr = context.state.open(STDERR_FILE, File::options().create(true).truncate(true))?;
    let mut command = Command::new(&switch.swappy);
    command.args(["use", &switch.to]).stdout(Stdio::null()).stderr(stderr);
    let mut child =
        command.spawn().with_context(|| format!("cannot start {}", switch.swappy.display()))?;

    if !ends_within(&mut child, SLOW_AFTER)? {
        let Switch { from, to, .. } = switch;
        let text = format!(
            "swappy is still switching from {from} to {to}, and is left to finish. It may be \
             waiting on a keychain dialog."
        );
        context.tolerate(announce(context, &text, Urgency::Critical));
        context.tolerate(set_pending(context, Some(Switch { is_slow: true, ..switch.clone() })));
    }
    let status = child.wait()?;
    let stderr_path = context.state.path().join(STDERR_FILE);
    let outcome = check_exit(status, &stderr_path);
    let _ = fs::remove_file(stderr_path);
    outcome
}

fn ends_within(child: &mut Child, patience: Duration) -> io::Result<bool> {
    let deadline = Instant::now() + patience;
    while child.try_wait()?.is_none() {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        thread::sleep(POLL_EVERY);
    }
    Ok(true)
}

fn check_exit(status: ExitStatus, stderr_path: &Path) -> Result<()> {
    if status.success() {
        return Ok(());
    }
    if status.code().is_none() {
        bail!(
            "swappy was killed, perhaps halfway. Check the login with /status before you switch \
             again"
        );
    }
    // swappy's own reason comes last, after whatever the tools that it runs have printed.
    let stderr = fs::read(stderr_path).unwrap_or_default();
    match String::from_utf8_lossy(&stderr).trim().lines().last() {
        Some(reason) => bail!("{reason}"),
        None => bail!("swappy gave no reason ({status})"),
    }
}

/// Records the outcome of a switch whose supervisor died. The caller holds the lock, so swappy has
/// ended.
pub fn conclude_unseen(context: &Context, switch: &Switch, logins: &Logins) -> Result<()> {
    if logins.active == switch.to {
        return conclude(context, switch, Ok(()));
    }
    let cause = anyhow!("it was interrupted. Check the login with /status before you switch again");
    conclude(context, switch, Err(cause))
}

fn conclude(context: &Context, switch: &Switch, outcome: Result<()>) -> Result<()> {
    // The cooldown and the quiet time run from the end of the switch, which may come long after
    // this process started.
    let now = Timestamp::now().as_millisecond();

    let Switch { from, to, .. } = switch;
    let mut ledger = Ledger::read(&context.machine);
    let text = match &outcome {
        Ok(()) => {
            ledger.arrive(to, now);
            let doubt = if switch.is_gamble { ", whose use is unknown" } else { "" };
            format!("Switched from {from}, which is near its limit, to {to}{doubt}.")
        }
        Err(error) => {
            ledger.stamp = Stamp::failure(now);
            format!("Could not switch from {from} to {to}: {error:#}.")
        }
    };
    context.tolerate(ledger.save(&context.machine));
    let urgency = if outcome.is_ok() { Urgency::Normal } else { Urgency::Critical };
    context.tolerate(announce(context, &text, urgency));
    set_pending(context, None)
}
