//! Brings the ledger up to date with the logs.

use std::sync::Mutex;
use std::{io, thread};

use anyhow::Result;
use base::Machine;
use transcript::requests::{Agent, Scan};

use super::job::Job;
use super::ledger::{Ledger, stamp_numbers};
use super::progress::Progress;

/// One transaction takes this much. It bounds memory, and the work that a kill can undo.
const BATCH_BYTES: u64 = 1 << 30;
const BATCH_LOGS: usize = 20_000;
const BYTES_PER_THREAD: u64 = 64 << 20;

/// Returns what could not be read, each with its cause.
pub fn update(ledger: &Ledger, machine: &Machine) -> Result<Vec<String>> {
    let folders = Agent::BOTH.map(|agent| (agent, agent.log_folders(machine)));
    let (stamps, mut jobs, mut unreadable) = (ledger.stamps()?, Vec::new(), Vec::new());
    for (agent, folder) in
        folders.iter().flat_map(|(agent, folders)| folders.iter().map(|folder| (*agent, folder)))
    {
        transcript::visit_logs(folder, &mut |found| {
            let Ok((log, begun)) = found.map_err(|error| unreadable.push(error.to_string())) else {
                return;
            };
            let known = stamps.get(&*log.path.to_string_lossy());
            if known != Some(&stamp_numbers(&log.stamp)) {
                let (is_known, unread) = (known.is_some(), log.stamp.len);
                jobs.push(Job {
                    agent,
                    folder,
                    log,
                    begun,
                    is_known,
                    scan: Scan::default(),
                    fault: None,
                    unread,
                });
            }
        });
    }
    drop(stamps);
    for job in jobs.iter_mut().filter(|job| job.is_known) {
        job.scan = ledger.resume(&job.log.path)?;
        job.unread = job.unread.saturating_sub(job.scan.bookmark.position);
    }
    // An original comes before the logs that copy from it. A Codex log's name has its start.
    jobs.sort_by_cached_key(|job| match job.agent {
        Agent::Claude => (Some(job.begun), None),
        Agent::Codex => (None, job.log.path.file_name().map(ToOwned::to_owned)),
    });

    let (progress, mut jobs) = (Progress::of(unread(&jobs)), jobs.into_iter());
    while jobs.len() > 0 {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(job) =
            (bytes < BATCH_BYTES && batch.len() < BATCH_LOGS).then(|| jobs.next()).flatten()
        {
            bytes += job.unread;
            batch.push(job);
        }
        read_all(&mut batch, &progress);
        ledger.record(&mut batch)?;
        let faults = batch
            .iter()
            .filter_map(|job| Some(format!("{}: {}", job.log.path.display(), job.fault.as_ref()?)));
        unreadable.extend(faults);
    }
    Ok(unreadable)
}

fn unread(jobs: &[Job]) -> u64 {
    jobs.iter().map(|job| job.unread).sum()
}

fn read_all(jobs: &mut [Job], progress: &Progress) {
    // One core is left for the person's own work.
    let spare_cores =
        || thread::available_parallelism().map_or(1, |cores| cores.get() - 1).clamp(1, 8);
    let threads = match (unread(jobs) / BYTES_PER_THREAD) as usize {
        0 | 1 => 1,
        wanted => wanted.min(spare_cores()),
    };
    let queue = Mutex::new(jobs.iter_mut());
    let work = || {
        let mut buffer = Vec::new();
        while let Some(job) = queue.lock().ok().and_then(|mut jobs| jobs.next()) {
            let outcome = job.scan.read(job.agent, job.folder, &job.log, &mut buffer);
            job.fault = outcome.err().filter(|error| error.kind() != io::ErrorKind::NotFound);
            progress.advance(job.unread);
        }
    };
    thread::scope(|scope| {
        (1..threads).for_each(|_| drop(scope.spawn(work)));
        work();
    });
}
