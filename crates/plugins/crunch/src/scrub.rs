//! The built-in redactor, or the user's own.

use std::io::{Seek, Write};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use base::Machine;
use redact::Redactor;

const DEADLINE: Duration = Duration::from_secs(60);
const NODE_SCRIPT: &str = "const own = await import((await import('node:url')).pathToFileURL(process.argv[1]));\
    const { text } = await (own.scrub ?? own.default.scrub)((await import('node:fs')).readFileSync(0, 'utf8'));\
    process.stdout.write(text)";

pub struct Scrubber {
    pub built_in: Redactor,
    keys: Vec<String>,
    command: Option<Vec<String>>,
}

impl Scrubber {
    pub fn new(machine: &Machine, keys: &[String]) -> Self {
        let words = |start: &[&str], last: &str| {
            start.iter().chain([&last]).map(|word| (*word).to_owned()).collect()
        };
        let module = machine.path_variable("CRUNCH_SCRUB_MODULE").map(|file| {
            words(&["node", "--input-type=module", "-e", NODE_SCRIPT], &file.to_string_lossy())
        });
        let command = machine
            .variable("CRUNCH_SCRUB_COMMAND")
            .map(|line| words(&["sh", "-c"], line))
            .or(module);
        Self {
            built_in: Redactor::new(keys.iter().map(String::as_str)),
            keys: keys.to_vec(),
            command,
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.command.is_none()
    }

    /// The clean text, and the number of credentials removed if that is known.
    pub fn scrub(&self, text: &str) -> Result<(String, usize)> {
        let Some(words) = self.command.as_ref().filter(|_| !text.trim().is_empty()) else {
            return Ok(self.built_in.redact(text));
        };
        let mut input = tempfile::tempfile()?;
        input.write_all(text.as_bytes())?;
        input.rewind()?;
        let output = base::process::output_given(
            Command::new(&words[0]).args(&words[1..]),
            input.into(),
            DEADLINE,
        )?;
        // Its stderr may quote the text, so it is not shown.
        ensure!(output.status.success(), "your redactor failed ({})", output.status);
        let clean = String::from_utf8(output.stdout)?;
        ensure!(!clean.trim().is_empty(), "your redactor printed nothing");
        Ok((without_keys(&self.keys, clean), 0))
    }
}

/// For words that skip the built-in redactor.
pub fn without_keys(keys: &[String], words: String) -> String {
    keys.iter()
        .filter(|key| key.len() >= redact::MIN_KNOWN_KEY_BYTES)
        .fold(words, |words, key| words.replace(key, "[REDACTED:key]"))
}
