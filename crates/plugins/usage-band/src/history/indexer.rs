//! Brings the ledger up to date with the logs.

use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;

use anyhow::Result;
use base::Machine;
use transcript::requests::Agent;

use super::job::{Job, Reading};
use super::ledger::{Ledger, Recording, Stamps};
use super::progress::Progress;

/// A batch is one transaction. Its size bounds memory, and the work that a kill can undo.
const MAX_BATCH_BYTES: u64 = 1 << 30;
const MAX_BATCH_LOGS: usize = 25_000;
/// What is read from this many logs is stored before more are read, which saves memory.
const LOGS_AT_ONCE: usize = 4_000;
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
    let jobs = oldest_first(changed_logs(ledger, &roots, &mut unreadable)?);
    let progress = Progress::of(jobs.iter().map(Job::unread).sum());
    let mut waiting = jobs.as_slice();
    while !waiting.is_empty() {
        let (batch, rest) = waiting.split_at(batch_length(waiting));
        record(ledger, batch, &progress, &mut unreadable)?;
        waiting = rest;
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
    let stamps = Stamps::of(ledger)?;
    let mut jobs = Vec::new();
    for root in roots {
        transcript::visit_logs(&root.folder, &mut |found| match found {
            Ok(found) if stamps.contains(found.path, &found.stamp) => {}
            Ok(found) => jobs.push(Job::new(root.agent, &root.folder, &found)),
            Err(error) => unreadable.push(error.to_string()),
        });
    }
    if !stamps.is_empty() {
        for job in &mut jobs {
            job.resumed = ledger.resume(&job.log.path)?.map(Box::new);
        }
    }
    Ok(jobs)
}

/// An original must come before the logs that copy from it.
fn oldest_first(jobs: Vec<Job>) -> Vec<Job> {
    let mut sorted: Vec<_> = jobs.iter().collect();
    // A Codex log's name holds the time at which it was begun.
    sorted.sort_by_cached_key(|job| match job.agent {
        Agent::Claude => (Some(job.begun), None),
        Agent::Codex => (None, job.log.path.file_name()),
    });
    // The copies' paths lie in memory in the order of their use, so they are fetched sooner.
    sorted.into_iter().cloned().collect()
}

fn batch_length(waiting: &[Job]) -> usize {
    let mut length = 0;
    let mut bytes = 0;
    while length < waiting.len().min(MAX_BATCH_LOGS) && bytes < MAX_BATCH_BYTES {
        bytes += waiting[length].unread();
        length += 1;
    }
    length
}

fn record(
    ledger: &Ledger,
    batch: &[Job],
    progress: &Progress,
    unreadable: &mut Vec<String>,
) -> Result<()> {
    let threads = threads_for(batch.iter().map(Job::unread).sum());
    let mut buffer = Vec::new();
    let mut recording = Recording::start(ledger)?;
    for jobs in batch.chunks(LOGS_AT_ONCE) {
        let mut readings: Vec<_> = jobs.iter().map(Reading::of).collect();
        read_all(&mut readings, threads, &mut buffer, progress);
        for reading in &readings {
            if let Some(fault) = &reading.fault {
                unreadable.push(format!("{}: {fault}", reading.job.log.path.display()));
            }
        }
        recording.add(readings)?;
    }
    recording.commit()
}

fn read_all(readings: &mut [Reading], threads: usize, buffer: &mut Vec<u8>, progress: &Progress) {
    let queue = Mutex::new(readings.iter_mut());
    let next_reading = || queue.lock().ok()?.next();
    let work = |buffer: &mut Vec<u8>| {
        while let Some(reading) = next_reading() {
            reading.read(buffer);
            progress.advance(reading.job.unread());
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|| work(&mut Vec::new()));
        }
        work(buffer);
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
