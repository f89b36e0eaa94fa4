//! The binary as the mod holds it, where a watcher says what has changed.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use host::mods::PROTOCOL_VERSION;
use serde_json::json;

use super::*;

/// One session's binary.
pub struct Held<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    session: &'static str,
    calls: usize,
    pub followed: Vec<String>,
    memory: Value,
    pub options: Value,
}

impl<'a> Held<'a> {
    pub fn start(sandbox: &'a Sandbox, session: &'static str) -> Self {
        let mut command = sandbox.keel("shell-undo", &["mod", "--held"]);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut held = Self {
            sandbox,
            child,
            session,
            calls: 0,
            followed: Vec::new(),
            memory: Value::Null,
            options: json!({}),
        };
        held.send(json!("refresh"));
        held
    }

    pub fn send(&mut self, action: Value) -> Value {
        let project = &self.sandbox.project;
        let event = json!({"root": project, "cwd": project, "action": action});
        let request = json!({
            "version": PROTOCOL_VERSION,
            "options": self.options,
            "memory": self.memory,
            "event": event,
        });
        writeln!(self.child.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut line = String::new();
        BufReader::new(self.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let mut response: Value = serde_json::from_str(&line).unwrap();
        assert!(response["fault"].is_null(), "{response}");
        self.memory = response["answer"]["memory"].take();
        response["answer"]["reply"].take()
    }

    pub fn announce(&mut self, command: &str, is_in_background: bool, may_ask: bool) -> Value {
        self.calls += 1;
        let call = format!("{}-{}", self.session, self.calls);
        self.followed.push(call.clone());
        let origin =
            json!({"session": self.session, "turn": self.session, "agent": "", "call": call});
        let call = json!({
            "command": command,
            "origin": origin,
            "is_in_background": is_in_background,
            "may_ask": may_ask,
            "followed": self.followed,
        });
        self.send(json!({"before": call}))
    }

    /// Returns the command's ticket. The caller plays the command's part.
    pub fn begin(&mut self, command: &str) -> Value {
        self.announce(command, false, false)["result"].take()
    }

    pub fn end(&mut self, ticket: &Value) -> Value {
        self.send(json!({"after": ticket}))
    }

    pub fn run(&mut self, command: &str) {
        let ticket = self.begin(command);
        self.sandbox.command("bash").args(["-c", command]).run();
        if !ticket.is_null() {
            assert_eq!(self.end(&ticket)["effects"], json!([]));
        }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().unwrap();
    }
}

#[test]
fn a_command_that_only_reads_gets_no_snapshot() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    fs::remove_dir_all(sandbox.home.join(".claude/keel/shell-undo/projects")).unwrap();
    assert_eq!(held.begin("git status && grep -rn total src | sort | head -3"), Value::Null);
    assert!(!sandbox.home.join(".claude/keel/shell-undo/projects").exists());
}

#[test]
fn what_happens_behind_the_watchers_back_is_still_seen() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    for between in [
        "echo typed >> notes/plan.md",
        "mv notes old; mkdir -p notes/deep; echo new > notes/deep/a; mv old notes/deep/old",
        "cd ~; mv app moved; cp -a moved app; echo replaced > app/notes/deep/a",
        "rm -rf ~/.claude/keel/shell-undo/projects",
        // This is more events than the kernel queues.
        "cd empty; for n in $(seq 9000); do : > a; : > b; done; echo last > ../notes/last",
        "ln notes/last src/alias",
        "ln notes/last ~/outside; echo through-the-link >> ~/outside",
    ] {
        sh(&sandbox, between);
        let before = picture(&sandbox.project);
        held.run("perl -e 'system q(r) . q(m -r notes)'");
        assert!(!exists(&sandbox, "notes"));
        undo(&sandbox);
        assert_eq!(picture(&sandbox.project), before, "{between}");
        sh(&sandbox, "if [ -e src/alias ]; then ln -f src/alias notes/last; fi");
        held.send(json!("review"));
    }
}

#[test]
fn an_event_that_is_sent_twice_counts_once() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    let ticket = held.begin("rm .env");
    held.calls -= 1;
    assert_eq!(held.begin("rm .env"), ticket);
    sh(&sandbox, "rm .env");
    held.end(&ticket);
    held.end(&ticket);
    assert_eq!(listed(&sandbox).len(), 1);
    undo(&sandbox);
    assert!(exists(&sandbox, ".env"));
}
