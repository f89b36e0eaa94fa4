//! The built-in redactor, or the user's own.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use base::Machine;
use redact::Redactor;

const DEADLINE: Duration = Duration::from_secs(60);
/// Pipes stdin through the `scrub` function of the module that its argument names.
const NODE_SCRIPT: &str = "const own = await import(\
    (await import('node:url')).pathToFileURL(process.argv[1]));\
    const { text } = await (own.scrub ?? own.default.scrub)(\
    (await import('node:fs')).readFileSync(0, 'utf8'));\
    process.stdout.write(text)";

/// A redactor that the user has chosen in place of the built-in one.
enum OwnRedactor {
    ShellCommand(String),
    NodeModule(PathBuf),
}

impl OwnRedactor {
    fn of(machine: &Machine) -> Option<Self> {
        if let Some(line) = machine.variable("CRUNCH_SCRUB_COMMAND") {
            return Some(Self::ShellCommand(line.to_owned()));
        }
        machine.path_variable("CRUNCH_SCRUB_MODULE").map(Self::NodeModule)
    }

    fn command(&self) -> Command {
        match self {
            Self::ShellCommand(line) => {
                let mut shell = Command::new("sh");
                shell.args(["-c", line]);
                shell
            }
            Self::NodeModule(file) => {
                let mut node = Command::new("node");
                node.args(["--input-type=module", "-e", NODE_SCRIPT]).arg(file);
                node
            }
        }
    }

    fn run(&self, text: &str) -> Result<String> {
        let mut input = tempfile::tempfile()?;
        input.write_all(text.as_bytes())?;
        input.rewind()?;
        let output = base::process::output_given(&mut self.command(), input.into(), DEADLINE)?;
        // Its stderr may quote the text, so it is not shown.
        ensure!(output.status.success(), "your redactor failed ({})", output.status);
        let clean = String::from_utf8(output.stdout)?;
        ensure!(!clean.trim().is_empty(), "your redactor printed nothing");
        Ok(clean)
    }
}

pub struct Scrubber {
    built_in: Redactor,
    own: Option<OwnRedactor>,
    keys: Vec<String>,
}

impl Scrubber {
    pub fn new(machine: &Machine, keys: &[String]) -> Self {
        Self {
            built_in: Redactor::new(keys.iter().map(String::as_str)),
            own: OwnRedactor::of(machine),
            keys: keys.to_vec(),
        }
    }

    /// Returns the built-in redactor, if it is the one in use.
    pub fn built_in(&self) -> Option<&Redactor> {
        if self.own.is_none() { Some(&self.built_in) } else { None }
    }

    /// Returns the clean text, and the number of credentials that are known to have been removed.
    pub fn scrub(&self, text: &str) -> Result<(String, usize)> {
        match &self.own {
            Some(own) if !text.trim().is_empty() => {
                Ok((without_keys(&self.keys, own.run(text)?), 0))
            }
            _ => Ok(self.built_in.redact(text)),
        }
    }
}

/// Removes the user's own keys from text that does not pass through the built-in redactor.
pub fn without_keys(keys: &[String], mut text: String) -> String {
    for key in keys {
        if key.len() >= redact::MIN_KNOWN_KEY_BYTES {
            text = text.replace(key, "[REDACTED:key]");
        }
    }
    text
}
