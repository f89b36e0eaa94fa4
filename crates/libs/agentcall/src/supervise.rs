//! Runs a child to its end, or ends it and everything that it started.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

const POLL_CHILD_EVERY: Duration = Duration::from_millis(10);
const POLL_TREE_EVERY: Duration = Duration::from_millis(50);
/// How long a process has to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);
/// This is far above any answer, and far below a runaway trace.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

/// The number of the last signal that was caught, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static JOBS_STARTED: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug, Clone, Copy)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Cancelled { signal: u8 },
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

/// From here on, a signal cancels jobs instead of ending this process, so that they are cleaned up.
pub fn catch_signals() -> io::Result<()> {
    use signal_hook::consts as signals;
    for signal in [
        signals::SIGINT,
        signals::SIGTERM,
        #[cfg(unix)]
        signals::SIGHUP,
    ] {
        signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
    }
    Ok(())
}

/// Returns the signal that has cancelled this process's jobs, if one has.
pub fn cancelling_signal() -> Option<u8> {
    match SIGNAL.load(Ordering::Relaxed) {
        0 => None,
        signal => Some(signal as u8),
    }
}

/// Runs `command` with `input` on its stdin, until it exits, times out or is cancelled.
pub fn run(command: &mut Command, input: &str, timeout: Duration) -> Result<Finished> {
    // These are files because a server that the agent leaves running would hold a pipe open.
    let mut stdin = tempfile::tempfile()?;
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    // The job's identity is in the variable's name, so that a job inside a job has both marks.
    let serial = JOBS_STARTED.fetch_add(1, Ordering::Relaxed);
    let mark = format!("AGENTCALL_JOB_{}_{serial}", std::process::id());
    command.env(&mark, "1").stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;

    let ending = wait(&mut child, timeout)?;
    if !matches!(ending, Ending::Exited(_)) {
        end_tree(&mut child, format!("{mark}=1").into());
    }
    Ok(Finished { ending, stdout: read_output(stdout)?, stderr: read_output(stderr)? })
}

fn wait(child: &mut Child, timeout: Duration) -> io::Result<Ending> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        // Ctrl-C reaches the child too, so a signal counts even if the child has already exited.
        if let Some(signal) = cancelling_signal() {
            return Ok(Ending::Cancelled { signal });
        }
        if let Some(status) = status {
            return Ok(Ending::Exited(status));
        }
        if start.elapsed() >= timeout {
            return Ok(Ending::TimedOut);
        }
        thread::sleep(POLL_CHILD_EVERY);
    }
}

fn read_output(mut file: File) -> Result<String> {
    ensure!(
        file.metadata()?.len() <= MAX_OUTPUT_BYTES,
        "its output is over the limit of {} MiB",
        MAX_OUTPUT_BYTES >> 20
    );
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Asks each of a job's processes to end, and kills those that outlast the grace period.
fn end_tree(child: &mut Child, mark: OsString) {
    let mut tree = Tree { system: System::new(), members: HashSet::new(), mark };
    // Once the child has been reaped, its id may belong to another process.
    if let Ok(None) = child.try_wait() {
        tree.members.insert(Pid::from_u32(child.id()));
    }
    let mut asked = HashSet::new();
    let start = Instant::now();
    while start.elapsed() < 2 * GRACE {
        tree.refresh();
        let living = tree.living();
        if living.is_empty() {
            break;
        }
        for process in living {
            if start.elapsed() > GRACE {
                process.kill();
            } else if asked.insert(process.pid()) {
                ask_to_end(process);
            }
        }
        thread::sleep(POLL_TREE_EVERY);
    }
    if child.kill().is_ok() {
        let _ = child.wait();
    }
}

fn ask_to_end(process: &Process) {
    let is_supported = process.kill_with(Signal::Term).is_some();
    if !is_supported {
        process.kill();
    }
}

/// A job's processes: every descendant, and every orphan that still has the job's mark.
///
/// A process group would not do, because agents start commands in sessions of their own.
struct Tree {
    system: System,
    members: HashSet<Pid>,
    /// The `NAME=value` in the environment of the job's processes.
    mark: OsString,
}

impl Tree {
    fn refresh(&mut self) {
        let details =
            ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        self.members.retain(|pid| self.system.process(*pid).is_some());
        while let Some(process) = self.system.processes().values().find(|found| self.is_new(found))
        {
            self.members.insert(process.pid());
        }
    }

    /// Whether `process` belongs to the job, and is not yet a member.
    fn is_new(&self, process: &Process) -> bool {
        if self.members.contains(&process.pid()) {
            return false;
        }
        process.environ().contains(&self.mark)
            || process.parent().is_some_and(|parent| self.members.contains(&parent))
    }

    fn living(&self) -> Vec<&Process> {
        let processes = self.members.iter().filter_map(|pid| self.system.process(*pid));
        processes.filter(|process| process.status() != ProcessStatus::Zombie).collect()
    }
}
