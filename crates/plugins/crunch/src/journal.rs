//! Answers already paid for, so that the same command resumes where it stopped.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use base::state::StateDir;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// One line for each answer: a hash of its input, a tab, and JSON. Only offsets are held in memory.
pub struct Journal {
    file: BufReader<File>,
    offsets: HashMap<u64, u64>,
}

pub fn hash(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

impl Journal {
    pub fn open(state: &StateDir, job: &str, is_fresh: bool) -> Result<Self> {
        let folder = state.child("journals");
        folder.sweep(jiff::Timestamp::now());
        let file = folder.open(
            &format!("v1-{:016x}", hash(job)),
            File::options().create(true).read(true).append(true),
        );
        let mut file = BufReader::new(
            file.with_context(|| format!("cannot keep progress in {}", folder.path().display()))?,
        );
        let (mut offsets, mut offset, mut line) = (HashMap::new(), 0, Vec::new());
        while !is_fresh && file.read_until(b'\n', &mut line)? > 0 {
            let key = line
                .get(..16)
                .and_then(|digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
            offsets.extend(key.map(|key| (key, offset + 17)));
            offset += line.len() as u64;
            line.clear();
        }
        Ok(Self { file, offsets })
    }

    /// A line that a kill cut short has no closing bracket, and so is no answer.
    pub fn get(&mut self, key: u64) -> Option<Value> {
        let (offset, mut line) = (*self.offsets.get(&key)?, String::new());
        self.file
            .seek(SeekFrom::Start(offset))
            .and_then(|_| self.file.read_line(&mut line))
            .ok()?;
        serde_json::from_str::<[Value; 1]>(&line).ok().map(|[answer]| answer)
    }

    pub fn add<'a>(&mut self, answers: impl IntoIterator<Item = (u64, &'a Value)>) -> Result<()> {
        let mut file = self.file.get_ref();
        file.lock()?;
        let (end, mut lines) = (file.metadata()?.len(), String::new());
        for (key, answer) in answers {
            lines += &format!("\n{key:016x}\t");
            self.offsets.insert(key, end + lines.len() as u64);
            lines += &format!("[{answer}]");
        }
        file.write_all(lines.as_bytes()).and(file.unlock()).context("cannot save progress")
    }
}
