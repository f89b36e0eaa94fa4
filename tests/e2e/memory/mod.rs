mod changes;
mod commands;
mod eval;
mod recall;
mod session;

use std::path::PathBuf;

use harness::{Ran, Run, Sandbox};
use serde_json::{Value, json};

const DEPLOYS: &str = "---\nname: deploy-slots\ndescription: Deploy through the staging slot and swap, never straight to production\ncues: ship, release, rollout\nmetadata:\n  type: feedback\n---\nThe swap keeps the old build warm.\n";
const WEBHOOKS: &str = "---\nname: Webhook signatures\ndescription: rule: verify each webhook signature before parsing\ntype: reference\n---\nSee [[deploy-slots]].\n";

/// A sandbox whose project has a store with two notes.
struct Notes {
    sandbox: Sandbox,
    dir: PathBuf,
}

impl Notes {
    fn empty(sandbox: Sandbox) -> Self {
        let name =
            sandbox.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Self { dir: sandbox.home.join(".claude/projects").join(name).join("memory"), sandbox }
    }

    fn in_sandbox(sandbox: Sandbox) -> Self {
        let notes = Self::empty(sandbox);
        notes.write("feedback_deploy_slots.md", DEPLOYS);
        notes.write("api/webhooks.md", WEBHOOKS);
        notes.write(
            "MEMORY.md",
            "- [Deploys](feedback_deploy_slots.md) — use the slot\n- [Webhooks](api/webhooks.md)\n",
        );
        notes
    }

    fn new() -> Self {
        Self::in_sandbox(Sandbox::new())
    }

    fn write(&self, id: &str, text: impl AsRef<[u8]>) -> PathBuf {
        self.sandbox.write(self.dir.join(id), text)
    }

    fn read(&self, id: &str) -> String {
        std::fs::read_to_string(self.dir.join(id)).unwrap()
    }

    fn tidy(&self, text: &str) -> String {
        text.replace(self.dir.to_str().unwrap(), "STORE")
            .replace(self.sandbox.home.to_str().unwrap(), "~")
    }

    /// What the model is told.
    fn hook(&self, event: &str, fields: Value) -> String {
        self.tidy(
            self.sandbox.hook("memory", event, fields)["hookSpecificOutput"]["additionalContext"]
                .as_str()
                .unwrap_or_default(),
        )
    }

    /// In a session of its own.
    fn recall(&self, prompt: &str) -> String {
        self.hook(
            "UserPromptSubmit",
            json!({"prompt": prompt, "session_id": format!("{:?}", std::time::Instant::now())}),
        )
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        let ran = self.sandbox.keel("memory", arguments).run();
        Ran { code: ran.code, stdout: self.tidy(&ran.stdout), stderr: self.tidy(&ran.stderr) }
    }
}
