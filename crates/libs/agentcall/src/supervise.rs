//! Runs a child to its end, or ends it and everything that it started.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

const POLL: Duration = Duration::from_millis(10);
const GRACE: Duration = Duration::from_secs(2);
/// Far above any answer, and far below a runaway trace.
const OUTPUT_LIMIT: u64 = 256 << 20;

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static JOBS: AtomicUsize = AtomicUsize::new(0);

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

/// The signal that has cancelled this process's jobs, if one has.
pub fn cancelling_signal() -> Option<u8> {
    match SIGNAL.load(Ordering::Relaxed) {
        0 => None,
        signal => Some(signal as u8),
    }
}

/// Uses files, not pipes: a server that the agent leaves running would hold a pipe open for ever.
pub fn run(command: &mut Command, input: &str, timeout: Duration) -> Result<Finished> {
    let (mut stdin, mut stdout, mut stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    // In the name, so that a job inside a job carries both marks.
    let mark =
        format!("AGENTCALL_JOB_{}_{}", std::process::id(), JOBS.fetch_add(1, Ordering::Relaxed));
    command.env(&mark, "1").stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;

    let start = Instant::now();
    let ending = loop {
        match (child.try_wait()?, cancelling_signal()) {
            (_, Some(signal)) => break Ending::Cancelled { signal },
            (Some(status), _) => break Ending::Exited(status),
            _ if start.elapsed() >= timeout => break Ending::TimedOut,
            _ => thread::sleep(POLL),
        }
    };
    if !matches!(ending, Ending::Exited(_)) {
        end_tree(&mut child, &format!("{mark}=1").into());
    }
    let read = |file: &mut std::fs::File| -> Result<String> {
        anyhow::ensure!(
            file.metadata()?.len() <= OUTPUT_LIMIT,
            "its output is over the limit of {} MiB",
            OUTPUT_LIMIT >> 20
        );
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Finished { ending, stdout: read(&mut stdout)?, stderr: read(&mut stderr)? })
}

/// Agents start commands in sessions of their own, so a process group would miss them. The tree is
/// every descendant, and every orphan that still has the job's mark in its environment.
fn end_tree(child: &mut Child, mark: &OsString) {
    let root = matches!(child.try_wait(), Ok(None)).then(|| Pid::from_u32(child.id()));
    let (mut system, mut tree, mut warned) =
        (System::new(), HashSet::<Pid>::from_iter(root), HashSet::new());
    let start = Instant::now();
    while start.elapsed() < 2 * GRACE {
        let details =
            ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        tree.retain(|pid| system.process(*pid).is_some());
        let joins = |process: &Process, tree: &HashSet<Pid>| {
            !tree.contains(&process.pid())
                && (process.environ().contains(mark)
                    || process.parent().is_some_and(|parent| tree.contains(&parent)))
        };
        while let Some(process) = system.processes().values().find(|process| joins(process, &tree))
        {
            tree.insert(process.pid());
        }
        let living = tree
            .iter()
            .filter_map(|pid| system.process(*pid))
            .filter(|process| process.status() != ProcessStatus::Zombie);
        let living: Vec<_> = living.collect();
        if living.is_empty() {
            break;
        }
        for process in living {
            if start.elapsed() > GRACE
                || warned.insert(process.pid()) && process.kill_with(Signal::Term).is_none()
            {
                process.kill();
            }
        }
        thread::sleep(5 * POLL);
    }
    let _ = child.kill().and_then(|()| child.wait());
}
