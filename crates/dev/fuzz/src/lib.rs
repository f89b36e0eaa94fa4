//! Feeds arbitrary bytes to the parsers that Keel wrote itself. Any panic is a finding.
//!
//! An input's first letter chooses the parser. The inputs in `cases/` seed the fuzzer, and run as a
//! test.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use base::Machine;
use base::file::FileStamp;
use host::options::Saved;
use host::{Context, Plugin};
use pr_tracker::{Address, Pull};
use secret_guard::SecretGuard;
use serde_json::{Value, json};
use transcript::Log;
use transcript::requests::{Agent, Scan};

/// A scratch home with a protected clone and a store of notes, in which every input is run.
pub struct World {
    machine: Machine,
    redactor: redact::Redactor,
    _scratch: tempfile::TempDir,
}

impl Default for World {
    fn default() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let machine =
            Machine::new(&base::path::resolve(scratch.path()), jiff::Timestamp::now(), &[]);
        let world = Self { machine, redactor: redact::Redactor::new([]), _scratch: scratch };
        world.write("app/.git/HEAD", b"ref: refs/heads/main");
        world.write(".claude/protected-repos.json", br#"["acme/app"]"#);
        world.write(".claude/settings.json", br#"{"autoMemoryDirectory": "~/notes"}"#);
        world
    }
}

impl World {
    /// Gives the input, less its first byte, to the parser which that byte chooses.
    pub fn feed(&self, input: &[u8]) {
        let Some((parser, bytes)) = input.split_first() else { return };
        let text = String::from_utf8_lossy(bytes);
        match parser {
            b'g' => self.hook::<repo_guard::RepoGuard>(bash_call(&text)),
            b'b' => self.hook::<blast_radius::BlastRadius>(bash_call(&text)),
            b'r' => {
                let _ = self.redactor.redact(&text);
            }
            b's' => self.hide_and_restore(&text),
            b'u' => self.read_reach(&text),
            b'p' => read_pull_request(&text),
            b'j' => compare_with_serde_json(bytes),
            b'n' => self.read_note(bytes, &text),
            b't' => self.read_transcript(bytes),
            _ => {}
        }
    }

    /// The text is a `.env` file, a tool's result, and a command and a file with a placeholder.
    fn hide_and_restore(&self, text: &str) {
        let root = self.machine.home.join("app");
        self.write("app/.env", text.as_bytes());
        let options = json!({"hide_emails": true, "hide_ip_addresses": true});
        let saved = Saved::from_json(options.as_object().unwrap());
        let context = Context::<SecretGuard>::new(self.machine.clone(), Ok(saved));
        let send = |action: Value| {
            let event = serde_json::from_value(json!({"root": root, "action": action})).unwrap();
            SecretGuard::on_mod(&context, &event, &mut Default::default()).unwrap()
        };
        let hidden = send(json!({"hide": {"texts": [["", text]], "origin": "prompt"}}));
        let hidden: Value = serde_json::from_str(&hidden.result.unwrap()).unwrap();
        let text = hidden["changes"]["0"].as_str().unwrap_or(text);
        let input = json!({"command": text, "file_path": "run.sh", "content": text});
        for tool in ["Bash", "Write"] {
            send(json!({"restore": {"tool": tool, "cwd": root, "input": input}}));
        }
    }

    /// No snapshot is taken, since that would copy whatever file the text happens to name.
    fn read_reach(&self, command: &str) {
        let root = self.machine.home.join("app");
        let project = shell_undo::Project::of(&self.machine, &root, &root);
        shell_undo::Reach::of(&command.into(), &root, &project, &self.machine);
    }

    fn read_note(&self, bytes: &[u8], text: &str) {
        let note = self.write("notes/note.md", bytes);
        self.write("notes/MEMORY.md", bytes);
        self.hook::<memory::Memory>(json!({"hook_event_name": "UserPromptSubmit", "prompt": text}));
        self.hook::<memory::Memory>(json!({"hook_event_name": "SessionStart"}));
        assert!(note.exists());
        for field in base::frontmatter::Frontmatter::parse(text).fields {
            assert!(text.get(field.span).is_some());
        }
    }

    fn read_transcript(&self, bytes: &[u8]) {
        let path = self.write("log.jsonl", bytes);
        let log = Log { stamp: FileStamp::of(&path).unwrap(), path };
        for agent in Agent::BOTH {
            Scan::default().read(agent, Path::new("/"), &log, &mut Vec::new()).unwrap();
        }
        let _ = transcript::live_context(&log.path, 0);
        let _ = transcript::codex::latest_limits(&log, 0);
    }

    fn write(&self, path: &str, bytes: &[u8]) -> PathBuf {
        let path = self.machine.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    fn hook<P: Plugin>(&self, mut payload: Value) {
        payload["cwd"] = json!(self.machine.home.join("app"));
        let context = Context::<P>::new(self.machine.clone(), Ok(Saved::default()));
        let json = payload.to_string();
        let input = host::hook::Input::parse(json.as_bytes()).unwrap();
        let _ = P::on_hook(&context, &input);
    }
}

fn bash_call(command: &str) -> Value {
    json!({
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": command},
    })
}

/// The text is a command's output, and gh's description of a pull request.
fn read_pull_request(text: &str) {
    for address in Address::all_in(text) {
        assert_eq!(Address::parse(&address.url()), Some(address));
    }
    if let Ok(pull) = Pull::from_json(text.as_bytes()) {
        pull.verdict();
    }
}

/// Checks that the skimmer and serde_json find the same command in a payload that both accept.
fn compare_with_serde_json(bytes: &[u8]) {
    let Ok(input) = host::hook::Input::parse(bytes) else { return };
    if let Ok(payload) = serde_json::from_slice::<Value>(bytes) {
        assert_eq!(input.argument("command").as_deref(), payload["tool_input"]["command"].as_str());
    }
    let _ = input.typed_prompt();
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_seed_or_finding_panics() {
        let world = super::World::default();
        let cases: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases"))
            .unwrap()
            .flatten()
            .collect();
        assert!(cases.len() >= 6);
        for case in cases {
            world.feed(&std::fs::read(case.path()).unwrap());
        }
    }
}
