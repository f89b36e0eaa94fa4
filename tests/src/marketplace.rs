//! A copy of this repository inside a sandbox, so that no test writes to the checkout.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::{Run, Sandbox, workspace};

pub struct Marketplace {
    pub path: PathBuf,
}

impl Marketplace {
    /// Copies what a fresh clone holds, which is no binary and no release, to a path with a space.
    pub fn cloned(sandbox: &Sandbox) -> Self {
        let path =
            tempfile::Builder::new().prefix("my keel").tempdir_in(&sandbox.root).unwrap().keep();
        let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        let files = Command::new("git").current_dir(workspace::root()).args(list).run().ok();
        for file in files.split('\0').filter(|file| workspace::root().join(file).is_file()) {
            fs::create_dir_all(path.join(file).parent().unwrap()).unwrap();
            fs::copy(workspace::root().join(file), path.join(file)).unwrap();
        }
        let marketplace = Self { path };
        for name in workspace::plugin_names() {
            marketplace.pin(&name, "");
        }
        marketplace
    }

    /// Makes a clone with these plugins' binaries in place.
    pub fn built(sandbox: &Sandbox, names: &[&str]) -> Self {
        let marketplace = Self::cloned(sandbox);
        for name in names {
            workspace::stage(&workspace::binary(name), &marketplace.plugin(name), name).unwrap();
        }
        marketplace
    }

    pub fn plugin(&self, name: &str) -> PathBuf {
        self.path.join("plugins").join(name)
    }

    /// Replaces all that follows the version in a plugin's `release.lock`.
    pub fn pin(&self, name: &str, pins: &str) {
        let lock = format!("version {}\n{pins}", workspace::VERSION);
        fs::write(self.plugin(name).join("release.lock"), lock).unwrap();
    }

    /// Returns a command that starts a plugin's hook as Claude Code does.
    pub fn hook(&self, sandbox: &Sandbox, name: &str) -> Command {
        self.hook_in(sandbox.command("/bin/sh"), name)
    }

    pub fn hook_in(&self, mut shell: Command, name: &str) -> Command {
        let json = fs::read(self.plugin(name).join("hooks/hooks.json")).unwrap();
        let hooks: Value = serde_json::from_slice(&json).unwrap();
        let line = hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
        shell.args(["-c", line]).env("CLAUDE_PLUGIN_ROOT", self.plugin(name));
        shell
    }

    /// Returns a command that starts the launcher which the Bash tool finds on its PATH.
    pub fn command(&self, sandbox: &Sandbox, name: &str, arguments: &[&str]) -> Command {
        let mut command = sandbox.command("/bin/sh");
        command.arg(self.plugin(name).join("bin").join(name)).args(arguments);
        command
    }
}
