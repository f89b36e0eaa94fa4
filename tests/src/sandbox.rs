//! A scratch home and project, and commands that can see nothing else.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Api, Marketplace, Run, Terminal, workspace};

const DUMMY_KEY: &str = "dummy-key";
const SYSTEM_PATH: &str = "/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin";

pub struct Sandbox {
    pub api: Api,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The folder in which commands start. Claude Code already trusts it.
    pub project: PathBuf,
    variables: BTreeMap<String, OsString>,
    _scratch: TempDir,
}

fn environment(api_url: &str) -> BTreeMap<String, OsString> {
    let variables = [
        ("PATH", SYSTEM_PATH),
        ("TERM", "xterm-256color"),
        ("COLORTERM", "truecolor"),
        ("LANG", "C.UTF-8"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("DISABLE_TELEMETRY", "1"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_OAUTH_TOKEN", DUMMY_KEY),
        ("ANTHROPIC_BASE_URL", api_url),
        // Whatever aims past loopback ends at our own server, which refuses it.
        ("HTTPS_PROXY", api_url),
        ("NO_PROXY", "127.0.0.1,localhost"),
        // A model server that really runs on this machine must not be found.
        ("CRUNCH_LOCAL_BASE", api_url),
    ];
    variables.map(|(name, value)| (name.to_owned(), value.into())).into()
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    /// Makes a sandbox that is signed in to a dummy subscription.
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("keel-").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let home = root.join("home");
        let project = home.join("app");
        for folder in [&project, &home.join(".claude"), &root.join("tmp")] {
            fs::create_dir_all(folder).unwrap();
        }
        let api = Api::start();
        let variables = environment(&api.url());
        let mut sandbox = Self { api, root, home, project, variables, _scratch: scratch };
        sandbox.set("HOME", sandbox.home.clone());
        sandbox.set("TMPDIR", sandbox.root.join("tmp"));
        sandbox.write(
            ".gitconfig",
            "[user]\nname = Keel tests\nemail = tests@example.com\n[init]\ndefaultBranch = main\n",
        );
        sandbox.edit_json(".claude.json", |state| {
            *state = json!({
                "hasCompletedOnboarding": true,
                "theme": "dark",
                "customApiKeyResponses": {"approved": [DUMMY_KEY], "rejected": []},
                "oauthAccount": {"accountUuid": "account-1", "emailAddress": "dev@example.com"},
            });
        });
        sandbox.trust(&sandbox.project);
        // Otherwise a session that a test ended abruptly changes the next one's layout.
        sandbox
            .edit_json(".claude/settings.json", |settings| settings["tui"] = "fullscreen".into());
        sandbox
    }

    /// Makes a sandbox with these plugins installed from a directory, and their binaries in place.
    pub fn with_plugins(names: &[&str]) -> Self {
        let sandbox = Self::new();
        let marketplace = Marketplace::built(&sandbox, names);
        for name in names {
            sandbox.install(name, &marketplace.path);
        }
        sandbox
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    pub fn use_api_key(&mut self) {
        self.variables.remove("CLAUDE_CODE_OAUTH_TOKEN");
        self.set("ANTHROPIC_API_KEY", DUMMY_KEY);
    }

    /// Signs in as `/login` does on Linux, with a dummy token in a file and not in a variable.
    pub fn use_saved_login(&mut self) {
        self.variables.remove("CLAUDE_CODE_OAUTH_TOKEN");
        let login = json!({
            "accessToken": DUMMY_KEY,
            "expiresAt": 4_102_444_800_000_u64,
            "scopes": ["user:inference", "user:profile"],
            "subscriptionType": "max",
        });
        self.write(".claude/.credentials.json", json!({"claudeAiOauth": login}).to_string());
    }

    pub fn trust(&self, folder: &Path) {
        self.edit_json(".claude.json", |state| {
            state["projects"][folder.to_str().unwrap()]["hasTrustDialogAccepted"] = true.into()
        });
    }

    pub fn prepend_to_path(&mut self, folder: &Path) {
        let mut folders = vec![folder.to_owned()];
        folders.extend(std::env::split_paths(&self.variables["PATH"]));
        self.set("PATH", std::env::join_paths(folders).unwrap());
    }

    /// Lends this machine's Rust toolchain and downloaded crates, with no network.
    ///
    /// Any build then skips the optimiser, and shares its libraries with the other tests'.
    pub fn provide_cargo(&mut self) {
        self.prepend_to_path(Path::new(env!("CARGO")).parent().unwrap());
        let cargo_home = match option_env!("CARGO_HOME") {
            Some(folder) => PathBuf::from(folder),
            None => std::env::home_dir().unwrap().join(".cargo"),
        };
        self.set("CARGO_HOME", cargo_home);
        self.set("CARGO_NET_OFFLINE", "true");
        self.set("CARGO_TARGET_DIR", workspace::root().join("target/from-source"));
        self.set("CARGO_PROFILE_FROM_SOURCE_OPT_LEVEL", "0");
        self.set("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        self.set("CARGO_PROFILE_RELEASE_LTO", "off");
    }

    /// Replaces PATH with a folder of links to everything on it but these programs.
    #[cfg(unix)]
    pub fn hide_programs(&mut self, hidden: &[&str]) {
        let links = tempfile::tempdir_in(&self.root).unwrap().keep();
        for folder in std::env::split_paths(&self.variables["PATH"]) {
            let Ok(programs) = fs::read_dir(folder) else { continue };
            for program in programs.flatten() {
                let name = program.file_name();
                if !hidden.iter().any(|hidden| name == *hidden) {
                    // This fails for a name that an earlier folder had, which is how PATH works.
                    let _ = std::os::unix::fs::symlink(program.path(), links.join(name));
                }
            }
        }
        self.set("PATH", links);
    }

    /// Writes a file, at a path relative to the home directory, and returns where.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Changes a JSON file under the home directory. A file that is missing starts as null.
    pub fn edit_json(&self, path: &str, change: impl FnOnce(&mut Value)) {
        let mut value = match fs::read(self.home.join(path)) {
            Ok(json) => serde_json::from_slice(&json).unwrap(),
            Err(_) => Value::Null,
        };
        change(&mut value);
        self.write(path, serde_json::to_string_pretty(&value).unwrap());
    }

    /// Returns a command whose environment is only the sandbox's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.project);
        command
    }

    /// Returns a command that starts one of our own binaries.
    pub fn keel(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = self.command(workspace::binary(name));
        command.args(arguments);
        command
    }

    /// Runs a plugin's hook, and returns its reply, or null if it is silent.
    #[track_caller]
    pub fn hook(&self, plugin: &str, event: &str, fields: Value) -> Value {
        let payload = crate::samples::hook(event, self, fields);
        let reply = self.keel(plugin, &["hook"]).feed(payload.to_string()).ok();
        if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply).unwrap() }
    }

    /// Makes a folder into a repository with one commit.
    pub fn init_repository(&self, folder: &Path) {
        self.write(folder.join("README.md"), "# App\n");
        self.commit_all(folder, "Start");
    }

    /// Commits everything in a folder, which need not be a repository yet.
    pub(crate) fn commit_all(&self, folder: &Path, message: &str) {
        self.git(folder, &["init"]);
        self.git(folder, &["add", "--all"]);
        self.git(folder, &["commit", "--message", message]);
    }

    #[track_caller]
    pub fn git(&self, folder: &Path, arguments: &[&str]) -> String {
        self.command("git").current_dir(folder).args(arguments).run().ok()
    }

    pub fn claude(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(workspace::claude().unwrap());
        command.args(arguments);
        command
    }

    pub fn terminal(&self, columns: u16) -> Terminal {
        Terminal::open(&self.claude(&["--permission-mode", "manual"]), columns)
    }

    #[track_caller]
    pub fn install(&self, plugin: &str, marketplace: impl AsRef<OsStr>) {
        self.claude(&["plugin", "install", plugin, "--marketplace"]).arg(marketplace).run().ok();
    }

    /// Saves options as a person would. Every value is text.
    #[track_caller]
    pub fn configure(&self, plugin: &str, values: &Value) {
        self.claude(&["plugin", "configure", &format!("{plugin}@keel"), "--values-stdin"])
            .feed(values.to_string())
            .ok();
    }

    /// Puts a shell script on PATH under a program's name.
    pub fn stand_in(&mut self, name: &str, script: &str) {
        let file = self.write(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        self.command("chmod").arg("+x").arg(&file).run().ok();
        self.prepend_to_path(file.parent().unwrap());
    }
}
