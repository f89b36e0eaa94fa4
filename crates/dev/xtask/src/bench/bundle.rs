//! What the bundle adds inside the real Claude Code. Two sessions take turns, one with it and one without.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use harness::{Marketplace, Reply, Sandbox};
use serde_json::json;

use super::median_ms;

const TURNS: usize = 25;
const CALLS: usize = 4;

struct Session {
    sandbox: Sandbox,
    claude: Child,
}

pub fn run() -> Result<()> {
    println!(
        "\n| In Claude Code | Without, ms | With the bundle, ms | Added, ms |\n|---|--:|--:|--:|"
    );
    let mut prompt = [0.0; 2];
    for tool in [None, Some("Read"), Some("Bash"), Some("Write")] {
        let mut sessions = [Session::start(false)?, Session::start(true)?];
        let mut times = [Vec::new(), Vec::new()];
        for turn in 0..TURNS + 3 {
            for (session, times) in sessions.iter_mut().zip(&mut times) {
                times.push(session.turn(turn, tool)?);
            }
        }
        let mut medians = times.map(|mut times| median_ms(&mut times[3..]));
        match tool {
            None => prompt = medians,
            Some(_) => medians = [0, 1].map(|side| (medians[side] - prompt[side]) / CALLS as f64),
        }
        let name =
            tool.map_or("A prompt and its reply".to_owned(), |tool| format!("Each {tool} call"));
        println!(
            "| {name} | {:.1} | {:.1} | {:.1} |",
            medians[0],
            medians[1],
            medians[1] - medians[0]
        );
    }
    Ok(())
}

impl Session {
    fn start(has_bundle: bool) -> Result<Self> {
        let sandbox = Sandbox::new();
        sandbox.init_repository(&sandbox.project);
        sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);
        if has_bundle {
            let core: Vec<_> = crate::catalogue::all()
                .iter()
                .filter(|plugin| plugin.is_core)
                .map(|plugin| plugin.name())
                .collect();
            sandbox.install(host::MARKETPLACE, Marketplace::built(&sandbox, &core).path);
        }
        let streams = [
            "-p",
            "--verbose",
            "--input-format=stream-json",
            "--output-format=stream-json",
            "--allowedTools=Bash,Write",
        ];
        let claude =
            sandbox.claude(&streams).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { sandbox, claude })
    }

    fn turn(&mut self, turn: usize, tool: Option<&str>) -> Result<Duration> {
        let cue = format!("Turn {turn}.");
        let call = |tool: &str, call: usize| {
            let file = format!("app/{turn}-{call}.txt");
            Reply::tool(
                tool,
                match tool {
                    "Read" => json!({"file_path": self.sandbox.write(file, "text")}),
                    "Bash" => json!({"command": "true"}),
                    _ => json!({"file_path": self.sandbox.home.join(file), "content": "text"}),
                },
            )
        };
        self.sandbox.api.on(
            &cue,
            tool.into_iter().flat_map(|tool| (0..CALLS).map(move |index| call(tool, index))),
        );
        // The other session's background work must be over.
        std::thread::sleep(Duration::from_millis(250));

        let start = Instant::now();
        let message = json!({"type": "user", "message": {"role": "user", "content": cue}});
        writeln!(self.claude.stdin.as_mut().context("no stdin")?, "{message}")?;
        for line in BufReader::new(self.claude.stdout.as_mut().context("no stdout")?).lines() {
            if line?.contains(r#""type":"result""#) {
                return Ok(start.elapsed());
            }
        }
        bail!("Claude Code ended early")
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.claude.kill().and_then(|()| self.claude.wait());
    }
}
