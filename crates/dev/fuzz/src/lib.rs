//! Feeds arbitrary bytes to the parsers that Keel wrote itself. Any panic is a finding.
//!
//! An input's first letter chooses the parser. The inputs in `cases/` seed the fuzzer, and run as a test.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use base::Machine;
use base::file::FileStamp;
use host::options::Saved;
use host::{Context, Plugin};
use serde_json::{Value, json};
use transcript::Log;
use transcript::requests::{Agent, Scan};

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
    pub fn feed(&self, input: &[u8]) {
        let Some((parser, bytes)) = input.split_first() else { return };
        let text = String::from_utf8_lossy(bytes);
        let command = || json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": text}});
        match parser {
            b'g' => self.hook::<repo_guard::RepoGuard>(command()),
            b'b' => self.hook::<blast_radius::BlastRadius>(command()),
            b'r' => drop(self.redactor.redact(&text)),
            b'j' => {
                let Ok(input) = host::hook::Input::parse(bytes) else { return };
                let expected = serde_json::from_slice::<Value>(bytes)
                    .ok()
                    .map(|payload| payload["tool_input"]["command"].clone());
                assert!(expected.is_none_or(
                    |expected| input.argument("command").as_deref() == expected.as_str()
                ));
                drop(input.typed_prompt());
            }
            b'n' => {
                let file_path = self.write("notes/note.md", bytes);
                self.write("notes/MEMORY.md", bytes);
                self.hook::<memory::Memory>(
                    json!({"hook_event_name": "UserPromptSubmit", "prompt": text}),
                );
                self.hook::<memory::Memory>(json!({"hook_event_name": "SessionStart"}));
                let fields = base::frontmatter::Frontmatter::parse(&text).fields;
                assert!(
                    file_path.exists()
                        && fields.iter().all(|field| text.get(field.span.clone()).is_some())
                );
            }
            b't' => {
                let path = self.write("log.jsonl", bytes);
                let log = Log { stamp: FileStamp::of(&path).unwrap(), path };
                for agent in Agent::BOTH {
                    Scan::default().read(agent, Path::new("/"), &log, &mut Vec::new()).unwrap();
                }
                drop((
                    transcript::live_context(&log.path, 0),
                    transcript::codex::latest_limits(&log, 0),
                ));
            }
            _ => {}
        }
    }

    fn write(&self, path: &str, bytes: &[u8]) -> PathBuf {
        let path = self.machine.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    }

    fn hook<P: Plugin>(&self, mut payload: Value) {
        payload["cwd"] = json!(self.machine.home.join("app"));
        let context = Context::<P>::new(self.machine.clone(), Ok(Saved::default()));
        drop(P::on_hook(
            &context,
            &host::hook::Input::parse(payload.to_string().as_bytes()).unwrap(),
        ));
    }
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
        cases.iter().for_each(|case| world.feed(&std::fs::read(case.path()).unwrap()));
    }
}
