//! Child processes.

use std::io;
use std::process::{Command, Stdio};

/// Starts this program again with `arguments`, and lets it outlive the caller.
pub fn continue_in_background(arguments: &[&str]) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    // Claude Code waits for a hook's pipes to close, and may end its process group.
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop)
}
