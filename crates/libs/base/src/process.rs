//! Child processes.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use process_control::{ChildExt, Control, Output};

/// A moment by which several pieces of work must all have ended.
#[derive(Debug, Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    /// The moment this long from now.
    pub fn after(time: Duration) -> Self {
        Self(Instant::now() + time)
    }

    /// A later moment.
    pub fn extended_by(self, time: Duration) -> Self {
        Self(self.0 + time)
    }

    /// The time that is left, or zero.
    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    /// Whether no time is left.
    pub fn has_passed(self) -> bool {
        self.left().is_zero()
    }
}

/// Runs a command with no input, and ends it at the deadline.
pub fn output_within(command: &mut Command, deadline: Duration) -> Result<Output> {
    output_given(command, Stdio::null(), deadline)
}

/// Runs a command with `input` as its stdin, and ends it at the deadline.
pub fn output_given(command: &mut Command, input: Stdio, deadline: Duration) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.with_context(|| format!("cannot start {program}"))?;
    let output =
        child.controlled_with_output().time_limit(deadline).terminate_for_timeout().wait()?;
    output.with_context(|| format!("{program} did not finish within {deadline:?}"))
}

/// The stdout of a command that must succeed.
pub fn stdout_within(command: &mut Command, deadline: Duration) -> Result<String> {
    let Output { status, stdout, stderr } = output_within(command, deadline)?;
    let complaint = String::from_utf8_lossy(&stderr);
    ensure!(
        status.success(),
        "{} failed: {}",
        command.get_program().display(),
        complaint.lines().next().unwrap_or("no reason given")
    );
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}

#[cfg(unix)]
const BACKGROUND_NICENESS: i32 = 10;
#[cfg(windows)]
const NO_WINDOW: u32 = 0x0800_0000;
#[cfg(windows)]
const BELOW_NORMAL_PRIORITY: u32 = 0x4000;

/// Starts this program again with `arguments`, at a low priority, and lets it outlive the caller.
pub fn continue_in_background(arguments: &[&str]) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    // Claude Code waits for a hook's pipes to close, and may end its process group.
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        NO_WINDOW | BELOW_NORMAL_PRIORITY,
    );
    let mut child = command.spawn()?;
    #[cfg(unix)]
    let _ = rustix::process::setpriority_process(
        Some(rustix::process::Pid::from_child(&child)),
        BACKGROUND_NICENESS,
    );
    // A caller that is held open for a whole session would otherwise collect dead children.
    std::thread::Builder::new().spawn(move || child.wait())?;
    Ok(())
}

/// Whether a process with this id exists.
#[cfg(unix)]
pub fn is_running(process: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(process).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Here that cannot be told, so any process is taken to run.
#[cfg(not(unix))]
pub fn is_running(_process: u32) -> bool {
    true
}
