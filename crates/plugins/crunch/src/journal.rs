//! Answers already paid for, so that the same command resumes where it stopped.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use base::state::StateDir;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// A file with one line for each answer: a hash of its input, a tab, who gave it, a tab, and JSON
/// in brackets. A line may lack who gave it, and the tab after that.
pub struct Journal {
    file: BufReader<File>,
    /// Where each key's JSON starts. The answers themselves stay on disk.
    offsets: HashMap<u64, u64>,
}

/// Returns the key that the answer for `text` is kept under.
pub fn hash(text: &str) -> u64 {
    let mut start = [0; 8];
    start.copy_from_slice(&Sha256::digest(text)[..8]);
    u64::from_be_bytes(start)
}

impl Journal {
    /// Opens the journal of the job that `job` describes, without reading it.
    pub fn open(state: &StateDir, job: &str) -> Result<Self> {
        let folder = state.child("journals");
        folder.sweep(jiff::Timestamp::now());
        let name = format!("v1-{:016x}", hash(job));
        let file = folder
            .open(&name, File::options().create(true).read(true).append(true))
            .with_context(|| format!("cannot keep progress in {}", folder.path().display()))?;
        Ok(Self { file: BufReader::new(file), offsets: HashMap::new() })
    }

    /// Finds the answers that earlier runs saved, but for those by a model that `is_in_use` denies.
    ///
    /// It must come straight after `open`.
    pub fn resume(&mut self, is_in_use: impl Fn(&str) -> bool) -> Result<()> {
        let mut offset = 0;
        let mut line = Vec::new();
        while self.file.read_until(b'\n', &mut line)? > 0 {
            if let Some(head) = Head::of(&line)
                && head.by.is_none_or(&is_in_use)
            {
                self.offsets.insert(head.key, offset + head.bytes as u64);
            }
            offset += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    pub fn get(&mut self, key: u64) -> Option<Value> {
        let offset = *self.offsets.get(&key)?;
        self.file.seek(SeekFrom::Start(offset)).ok()?;
        let mut line = String::new();
        self.file.read_line(&mut line).ok()?;
        // A line that a kill cut short has no closing bracket, and so is no answer.
        let [answer]: [Value; 1] = serde_json::from_str(&line).ok()?;
        Some(answer)
    }

    pub fn add<'a>(
        &mut self,
        by: &str,
        answers: impl IntoIterator<Item = (u64, &'a Value)>,
    ) -> Result<()> {
        let mut file = self.file.get_ref();
        file.lock()?;
        let end = file.metadata()?.len();
        let mut lines = String::new();
        for (key, answer) in answers {
            // The line break comes first, in case the last line was cut short.
            lines += &format!("\n{key:016x}\t{by}\t");
            self.offsets.insert(key, end + lines.len() as u64);
            lines += &format!("[{answer}]");
        }
        let written = file.write_all(lines.as_bytes());
        let unlocked = file.unlock();
        written.and(unlocked).context("cannot save progress")
    }
}

/// What stands before the JSON in a line.
struct Head<'a> {
    key: u64,
    by: Option<&'a str>,
    bytes: usize,
}

impl<'a> Head<'a> {
    fn of(line: &'a [u8]) -> Option<Self> {
        // JSON that is written on one line has no tab.
        let (head, _) = str::from_utf8(line).ok()?.rsplit_once('\t')?;
        let mut parts = head.splitn(2, '\t');
        let key = u64::from_str_radix(parts.next()?, 16).ok()?;
        Some(Self { key, by: parts.next(), bytes: head.len() + "\t".len() })
    }
}

#[cfg(test)]
mod tests {
    use base::Machine;
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_stay_those_that_saved_journals_use() {
        assert_eq!(hash("abc"), 0xba78_16bf_8f01_cfea);
    }

    #[test]
    fn a_later_run_gets_every_whole_answer_by_a_model_that_is_still_in_use() {
        let home = tempfile::tempdir().unwrap();
        let state = StateDir::shared(&Machine::new(home.path(), jiff::Timestamp::now(), &[]));
        let mut first = Journal::open(&state, "job").unwrap();
        first.add("small", [(1, &json!("one"))]).unwrap();
        write!(first.file.get_ref(), "\n{:016x}\t[12", 2).unwrap();
        first.add("small", [(3, &json!({"n": 3}))]).unwrap();
        first.add("retired", [(3, &json!("other")), (4, &json!("four"))]).unwrap();
        write!(first.file.get_ref(), "\n{:016x}\t[\"by anyone\"]", 5).unwrap();

        let mut second = Journal::open(&state, "job").unwrap();
        assert_eq!(second.get(1), None);
        second.resume(|by| by == "small").unwrap();
        assert_eq!(second.get(1), Some(json!("one")));
        assert_eq!(second.get(2), None);
        assert_eq!(second.get(3), Some(json!({"n": 3})));
        assert_eq!(second.get(4), None);
        assert_eq!(second.get(5), Some(json!("by anyone")));
    }
}
