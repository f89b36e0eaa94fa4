//! What the bundle adds inside the real Claude Code. Two sessions take turns, one with it and one
//! without.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use harness::{Marketplace, Reply, Sandbox};
use serde_json::json;

use super::median_ms;

const WARM_UP_TURNS: usize = 3;
const TURNS: usize = 25;
const CALLS_PER_TURN: usize = 4;
const WRITING_BASH: &str = "writing Bash";

/// Median times, in milliseconds.
struct Medians {
    without_plugin: f64,
    with_plugin: f64,
}

struct Session {
    sandbox: Sandbox,
    claude: Child,
}

pub fn run() -> Result<()> {
    compare(host::MARKETPLACE, "the bundle")
}

/// Prints what installing `plugin` adds to each kind of call.
pub fn compare(plugin: &str, label: &str) -> Result<()> {
    println!("\n| In Claude Code | Without, ms | With {label}, ms | Added, ms |");
    println!("|---|--:|--:|--:|");
    let prompt = time_turns(plugin, None)?;
    print_row("A prompt and its reply", &prompt);
    for tool in ["Read", "Bash", WRITING_BASH, "Write"] {
        let turn = time_turns(plugin, Some(tool))?;
        let call = Medians {
            without_plugin: (turn.without_plugin - prompt.without_plugin) / CALLS_PER_TURN as f64,
            with_plugin: (turn.with_plugin - prompt.with_plugin) / CALLS_PER_TURN as f64,
        };
        print_row(&format!("Each {tool} call"), &call);
    }
    Ok(())
}

fn print_row(name: &str, Medians { without_plugin, with_plugin }: &Medians) {
    let added = with_plugin - without_plugin;
    println!("| {name} | {without_plugin:.1} | {with_plugin:.1} | {added:.1} |");
}

/// Times turns in which the model calls `tool`, or only replies.
fn time_turns(plugin: &str, tool: Option<&str>) -> Result<Medians> {
    let mut plain = Session::start(protected_project())?;
    let mut bundled = Session::start(with_plugin(protected_project(), plugin))?;
    let mut plain_times = Vec::new();
    let mut bundled_times = Vec::new();
    for turn in 0..WARM_UP_TURNS + TURNS {
        plain_times.push(plain.turn(turn, tool)?);
        bundled_times.push(bundled.turn(turn, tool)?);
    }
    Ok(Medians {
        without_plugin: median_ms(&mut plain_times[WARM_UP_TURNS..]),
        with_plugin: median_ms(&mut bundled_times[WARM_UP_TURNS..]),
    })
}

fn protected_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);
    sandbox
}

fn with_plugin(sandbox: Sandbox, plugin: &str) -> Sandbox {
    let plugins = crate::catalogue::all();
    let core: Vec<_> =
        plugins.iter().filter(|plugin| plugin.is_core).map(|plugin| plugin.name()).collect();
    sandbox.install(plugin, Marketplace::built(&sandbox, &core).path);
    sandbox
}

impl Session {
    fn start(sandbox: Sandbox) -> Result<Self> {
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

    fn call(&self, tool: &str, file: &str) -> Reply {
        let input = match tool {
            "Read" => json!({"file_path": self.sandbox.write(file, "text")}),
            "Bash" => json!({"command": "true"}),
            WRITING_BASH => return Reply::bash(&format!("echo text > ../{file}")),
            _ => json!({"file_path": self.sandbox.home.join(file), "content": "text"}),
        };
        Reply::tool(tool, input)
    }

    fn turn(&mut self, turn: usize, tool: Option<&str>) -> Result<Duration> {
        let cue = format!("Turn {turn}.");
        let mut calls = Vec::new();
        if let Some(tool) = tool {
            for call in 0..CALLS_PER_TURN {
                calls.push(self.call(tool, &format!("app/{turn}-{call}.txt")));
            }
        }
        self.sandbox.api.on(&cue, calls);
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
        if self.claude.kill().is_ok() {
            let _ = self.claude.wait();
        }
    }
}
