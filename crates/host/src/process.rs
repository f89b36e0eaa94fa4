//! Child processes.

use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use process_control::{ChildExt, Control, Output};

/// Runs a command with no input, and ends it at the deadline.
pub fn output_within(command: &mut Command, deadline: Duration) -> Result<Output> {
    output_given(command, Stdio::null(), deadline)
}

pub fn output_given(command: &mut Command, input: Stdio, deadline: Duration) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.with_context(|| format!("cannot start {program}"))?;
    let output = child.controlled_with_output().time_limit(deadline).terminate_for_timeout().wait()?;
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
    std::os::windows::process::CommandExt::creation_flags(&mut command, NO_WINDOW | BELOW_NORMAL_PRIORITY);
    let _child = command.spawn()?;
    #[cfg(unix)]
    let _ = rustix::process::setpriority_process(Some(rustix::process::Pid::from_child(&_child)), 10);
    Ok(())
}
