//! Brings the ledger up to date with the logs.

use std::path::PathBuf;
use std::sync::Mutex;
use std::{io, thread};

use anyhow::Result;
use base::Machine;
use transcript::requests::{Agent, Scan};

use super::job::Job;
use super::ledger::{Ledger, StoredStamp};
use super::progress::Progress;

/// A batch is one transaction. Its size bounds memory, and the work that a kill can undo.
const MAX_BATCH_BYTES: u64 = 1 << 30;
const MAX_BATCH_LOGS: usize = 25_000;
const BYTES_PER_THREAD: u64 = 64 << 20;
const MAX_THREADS: usize = 8;

/// A folder that may hold an agent's logs.
struct Root {
    agent: Agent,
    folder: PathBuf,
}

/// Reads what is new into the ledger. Returns the logs that could not be read, each with its cause.
pub fn update(ledger: &Ledger, machine: &Machine) -> Result<Vec<String>> {
    let roots = roots(machine);
    let mut unreadable = Vec::new();
    let mut jobs = changed_logs(ledger, &roots, &mut unreadable)?;
    for job in jobs.iter_mut().filter(|job| job.is_known) {
        job.scan = ledger.resume(&job.log.path)?;
        job.unread = job.unread.saturating_sub(job.scan.bookmark.position);
    }
    let progress = Progress::of(jobs.iter().map(|job| job.unread).sum());
    let mut oldest_first: Vec<_> = jobs.iter_mut().collect();
    // An original must come before the logs that copy from it. A Codex log's name holds the time
    // at which it was begun.
    oldest_first.sort_by_cached_key(|job| match job.agent {
        Agent::Claude => (Some(job.begun), None),
        Agent::Codex => (None, job.log.path.file_name().map(ToOwned::to_owned)),
    });

    let mut waiting = oldest_first.into_iter();
    while waiting.len() > 0 {
        let mut batch = next_batch(&mut waiting);
        read_all(&mut batch, &progress);
        ledger.record(&mut batch)?;
        for job in batch {
            if let Some(fault) = &job.fault {
                unreadable.push(format!("{}: {fault}", job.log.path.display()));
            }
            job.scan = Scan::default();
        }
    }
    Ok(unreadable)
}

fn roots(machine: &Machine) -> Vec<Root> {
    let mut roots = Vec::new();
    for agent in Agent::BOTH {
        for folder in agent.log_folders(machine) {
            roots.push(Root { agent, folder });
        }
    }
    roots
}

/// Returns a job for each log whose size or time is not what the ledger remembers.
fn changed_logs<'a>(
    ledger: &Ledger,
    roots: &'a [Root],
    unreadable: &mut Vec<String>,
) -> Result<Vec<Job<'a>>> {
    let stamps = ledger.stamps()?;
    let mut jobs = Vec::new();
    for root in roots {
        transcript::visit_logs(&root.folder, &mut |found| match found {
            Ok(found) => {
                let known = stamps.of(&found.log.path);
                if known != Some(&StoredStamp::of(&found.log.stamp)) {
                    jobs.push(Job {
                        agent: root.agent,
                        folder: &root.folder,
                        unread: found.log.stamp.len,
                        begun: found.begun(),
                        log: found.log,
                        position: jobs.len(),
                        is_known: known.is_some(),
                        scan: Scan::default(),
                        fault: None,
                    });
                }
            }
            Err(error) => unreadable.push(error.to_string()),
        });
    }
    Ok(jobs)
}

fn next_batch<'a, 'b>(jobs: &mut impl Iterator<Item = &'a mut Job<'b>>) -> Vec<&'a mut Job<'b>> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    for job in jobs {
        bytes += job.unread;
        batch.push(job);
        if bytes >= MAX_BATCH_BYTES || batch.len() >= MAX_BATCH_LOGS {
            break;
        }
    }
    batch
}

fn read_all(jobs: &mut [&mut Job], progress: &Progress) {
    let threads = threads_for(jobs.iter().map(|job| job.unread).sum());
    // Logs that lie together are opened more quickly one after another.
    let mut as_found: Vec<_> = jobs.iter_mut().collect();
    as_found.sort_by_cached_key(|job| job.position);
    let queue = Mutex::new(as_found.into_iter());
    let next_job = || queue.lock().ok()?.next();
    let work = || {
        let mut buffer = Vec::new();
        while let Some(job) = next_job() {
            // A log that was removed after it was listed is not a fault.
            if let Err(error) = job.scan.read(job.agent, job.folder, &job.log, &mut buffer)
                && error.kind() != io::ErrorKind::NotFound
            {
                job.fault = Some(error);
            }
            progress.advance(job.unread);
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
}

fn threads_for(bytes: u64) -> usize {
    let wanted = (bytes / BYTES_PER_THREAD) as usize;
    if wanted <= 1 {
        return 1;
    }
    // One core is left for the person's own work.
    let spare_cores = thread::available_parallelism().map_or(1, |cores| cores.get() - 1);
    wanted.min(spare_cores).clamp(1, MAX_THREADS)
}
