//! A binary that stays open, which is how some mods use theirs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use harness::Sandbox;

use super::Bench;

pub struct Held(Child);

impl Held {
    pub fn start(bench: &Bench, sandbox: &Sandbox) -> Result<Self> {
        let mut command = bench.real.command(sandbox, bench.plugin, &["mod", "--held"]);
        Ok(Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?))
    }

    /// Returns how long the round trip took, and the response.
    pub fn ask(&mut self, request: &str) -> Result<(Duration, String)> {
        let line = format!("{request}\n");
        let mut response = String::new();
        let start = Instant::now();
        self.0.stdin.as_mut().context("no stdin")?.write_all(line.as_bytes())?;
        BufReader::new(self.0.stdout.as_mut().context("no stdout")?).read_line(&mut response)?;
        Ok((start.elapsed(), response))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        let _ = self.0.wait();
    }
}
