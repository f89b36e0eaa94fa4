//! What the bundle adds inside the real Claude Code. Two sessions take turns, one with it and one
//! without.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use harness::{Marketplace, Reply, Sandbox};
use serde_json::json;

use super::{NO_TARGET, log_text, median_ms, target_cell};

const WARM_UP_TURNS: usize = 3;
const TURNS: usize = 25;
const CALLS_PER_TURN: usize = 4;
const LONG_OUTPUT_BYTES: usize = 29_000;
pub const SHORT_CALLS: [Call; 4] = [Call::Read, Call::Bash, Call::WritingBash, Call::Write];

/// What the model does in a timed turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Read,
    Bash,
    WritingBash,
    Write,
    LongRead,
    LongBash,
    LongBashWithSecret,
}

impl Call {
    fn label(self) -> &'static str {
        match self {
            Self::Read => "Each Read call",
            Self::Bash => "Each Bash call",
            Self::WritingBash => "Each writing Bash call",
            Self::Write => "Each Write call",
            Self::LongRead => "Each Read of 29 kB",
            Self::LongBash => "Each Bash call that prints 29 kB",
            Self::LongBashWithSecret => "The same, with a new secret in it",
        }
    }

    /// Returns the share of Claude Code's own time that `plugin` may add, or [`NO_TARGET`].
    fn target(self, plugin: &str) -> f64 {
        match self {
            Self::Read | Self::Bash | Self::Write if plugin == host::MARKETPLACE => 0.5,
            Self::LongRead | Self::LongBash | Self::LongBashWithSecret => 0.25,
            _ => NO_TARGET,
        }
    }
}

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
    compare(host::MARKETPLACE, "the bundle", &SHORT_CALLS)
}

/// Prints what installing `plugin` adds to each kind of call.
pub fn compare(plugin: &str, label: &str, calls: &[Call]) -> Result<()> {
    println!("\n| In Claude Code | Without, ms | With {label}, ms | Added, ms | Ratio | Target |");
    println!("|---|--:|--:|--:|--:|--:|");
    let prompt = time_turns(plugin, None)?;
    print_row("A prompt and its reply", &prompt, NO_TARGET);
    for &call in calls {
        let turn = time_turns(plugin, Some(call))?;
        let each = Medians {
            without_plugin: (turn.without_plugin - prompt.without_plugin) / CALLS_PER_TURN as f64,
            with_plugin: (turn.with_plugin - prompt.with_plugin) / CALLS_PER_TURN as f64,
        };
        print_row(call.label(), &each, call.target(plugin));
    }
    Ok(())
}

fn print_row(name: &str, medians: &Medians, target: f64) {
    let Medians { without_plugin: without, with_plugin: with } = medians;
    let added = with - without;
    let ratio = added / without;
    let target = target_cell(ratio, target);
    println!("| {name} | {without:.1} | {with:.1} | {added:.1} | {ratio:.2} | {target} |");
}

/// Times turns in which the model makes `call`, or only replies.
fn time_turns(plugin: &str, call: Option<Call>) -> Result<Medians> {
    let mut plain = Session::start(protected_project())?;
    let mut bundled = Session::start(with_plugin(protected_project(), plugin))?;
    let mut plain_times = Vec::new();
    let mut bundled_times = Vec::new();
    for turn in 0..WARM_UP_TURNS + TURNS {
        plain_times.push(plain.turn(turn, call)?);
        bundled_times.push(bundled.turn(turn, call)?);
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
    let mut names = vec![plugin];
    if plugin == host::MARKETPLACE {
        names =
            plugins.iter().filter(|plugin| plugin.is_core).map(|plugin| plugin.name()).collect();
    }
    sandbox.install(plugin, Marketplace::built(&sandbox, &names).path);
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

    fn reply(&self, call: Call, name: &str) -> Reply {
        let file = self.sandbox.project.join(name);
        let mut text = match call {
            Call::LongRead | Call::LongBash | Call::LongBashWithSecret => {
                log_text(LONG_OUTPUT_BYTES)
            }
            _ => "text".to_owned(),
        };
        if call == Call::LongBashWithSecret {
            text += &format!("DB_PASSWORD=Winter-{name}\n");
        }
        match call {
            Call::Read | Call::LongRead => {
                Reply::tool("Read", json!({"file_path": self.sandbox.write(file, text)}))
            }
            Call::Bash => Reply::bash("true"),
            Call::WritingBash => Reply::bash(&format!("echo text > {name}")),
            Call::Write => Reply::tool("Write", json!({"file_path": file, "content": text})),
            Call::LongBash | Call::LongBashWithSecret => {
                self.sandbox.write(file, text);
                Reply::bash(&format!("cat {name}"))
            }
        }
    }

    fn turn(&mut self, turn: usize, call: Option<Call>) -> Result<Duration> {
        let cue = format!("Turn {turn}.");
        let mut replies = Vec::new();
        if let Some(call) = call {
            for number in 0..CALLS_PER_TURN {
                replies.push(self.reply(call, &format!("{turn}-{number}.txt")));
            }
        }
        self.sandbox.api.on(&cue, replies);
        // A long conversation would slow Claude Code down, and so flatter the plugin.
        if call.is_some_and(|call| !SHORT_CALLS.contains(&call)) {
            self.say("/clear")?;
            self.say("Warm up.")?;
        }
        // The other session's background work must be over.
        std::thread::sleep(Duration::from_millis(250));
        self.say(&cue)
    }

    /// Returns how long it took for the turn to end.
    fn say(&mut self, prompt: &str) -> Result<Duration> {
        let start = Instant::now();
        let message = json!({"type": "user", "message": {"role": "user", "content": prompt}});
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
