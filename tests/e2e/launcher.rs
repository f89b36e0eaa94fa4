//! The shell launcher, without Claude Code.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use harness::{Forge, Marketplace, Ran, Run, Sandbox, eventually, samples, workspace};
use serde_json::{Value, json};

const NAME: &str = "usage-band";

/// A marketplace with a pinned release, on a machine with no cargo.
struct Released {
    sandbox: Sandbox,
    marketplace: Marketplace,
    forge: Forge,
}

impl Released {
    fn without(programs: &[&str]) -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.hide_programs(&[programs, &["cargo"]].concat());
        let marketplace = Marketplace::cloned(&sandbox);
        let forge = Forge::serving(&marketplace);
        forge.release(&sandbox, &marketplace, NAME);
        Self { sandbox, marketplace, forge }
    }

    fn command(&self, arguments: &[&str]) -> Ran {
        self.marketplace.command(&self.sandbox, NAME, arguments).run()
    }

    /// Serves and pins a sound release again.
    fn repair(&self) {
        self.forge.release(&self.sandbox, &self.marketplace, NAME);
    }

    /// Runs the hook, and returns what it tells the person.
    fn hook(&self) -> String {
        let payload = samples::hook("SessionStart", &self.sandbox, json!({"source": "startup"}));
        let reply = self.marketplace.hook(&self.sandbox, NAME).feed(payload.to_string()).ok();
        if reply.is_empty() {
            return reply;
        }
        serde_json::from_str::<Value>(&reply).unwrap()["systemMessage"].as_str().unwrap().to_owned()
    }

    fn binary(&self) -> PathBuf {
        self.marketplace.plugin(NAME).join(format!(".native/{NAME}-{}", workspace::VERSION))
    }

    /// Returns a path in the folder of the background installation.
    fn job_file(&self, name: &str) -> PathBuf {
        PathBuf::from(format!("{}.install/{name}", self.binary().display()))
    }

    /// Lets an installation fail, and returns what the next hook says about it.
    fn fail_once(&self) -> String {
        self.hook();
        eventually("the installation fails", || {
            self.job_file("failed").exists() && !self.job_file("lock").exists()
        });
        self.hook()
    }
}

#[test]
fn twelve_launchers_at_once_download_once_and_speak_once() {
    let released = Released::without(&[]);
    let messages: Vec<_> = thread::scope(|scope| {
        let hooks: Vec<_> = (0..12).map(|_| scope.spawn(|| released.hook())).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    let notices = messages.iter().filter(|message| message.contains("is installing"));
    assert_eq!(notices.count(), 1, "{messages:?}");
    eventually("the binary arrives", || released.binary().exists());
    assert_eq!(released.forge.downloads(), 1);
}

#[test]
fn wget_stands_in_for_curl() {
    let released = Released::without(&["curl"]);
    released.hook();
    eventually("the binary arrives", || released.binary().exists());
}

#[test]
fn a_wrong_checksum_installs_nothing_is_told_once_and_backs_off() {
    let released = Released::without(&[]);
    released.forge.tamper(|files| {
        for archive in files.values_mut() {
            archive.truncate(1_000);
        }
    });
    assert!(released.fail_once().contains("does not have its pinned sha256"));
    assert_eq!([released.hook(), released.hook()], ["", ""]);
    assert!(!released.binary().exists());
    assert_eq!(released.forge.downloads(), 1);
}

/// Answers one request with only the start of the body that it promises. Returns its URL.
fn serve_cut_off_download() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut connection, _) = listener.accept().unwrap();
        for header in BufReader::new(&connection).lines() {
            if header.unwrap().is_empty() {
                break;
            }
        }
        let response = b"HTTP/1.1 200 OK\r\nContent-Length: 900000\r\n\r\nThe first bytes";
        connection.write_all(response).unwrap();
    });
    url
}

#[test]
fn a_download_that_is_cut_off_leaves_nothing_behind() {
    for missing in ["wget", "curl"] {
        let released = Released::without(&[missing]);
        let url = serve_cut_off_download();
        released.marketplace.pin(NAME, &format!("url {url}\n{} 0\n", workspace::host_target()));
        let message = released.fail_once();
        assert!(message.contains("could not be downloaded"), "{message}");
        assert!(!released.binary().exists());
        for entry in fs::read_dir(released.job_file("")).unwrap() {
            let left = entry.unwrap().path();
            assert!(!left.to_string_lossy().contains("scratch-"), "{left:?}");
        }

        released.repair();
        assert!(released.command(&["doctor"]).ok().contains("Settings"));
    }
}

#[test]
fn a_failure_is_retried_when_its_time_comes() {
    let released = Released::without(&[]);
    released.forge.tamper(|files| files.clear());
    let message = released.fail_once();
    assert!(message.contains("could not be downloaded, and building it needs Rust"), "{message}");

    released.repair();
    // The record of the failure starts with the time of the next try.
    let failure = fs::read_to_string(released.job_file("failed")).unwrap();
    let (_, rest) = failure.split_once(' ').unwrap();
    fs::write(released.job_file("failed"), format!("0 {rest}")).unwrap();
    released.hook();
    eventually("the binary arrives", || released.binary().exists());
}

#[test]
fn doctor_retries_at_once_and_other_commands_say_what_is_wrong() {
    let released = Released::without(&[]);
    released.forge.tamper(|files| files.clear());
    released.fail_once();
    let refused = released.command(&["statusline"]);
    assert!(refused.code == Some(1) && refused.stderr.contains("doctor"), "{refused:?}");

    released.repair();
    assert!(released.command(&["doctor"]).ok().contains("Settings"));
}

#[test]
fn a_brief_doctor_does_not_wait_for_the_installation() {
    let released = Released::without(&[]);
    let ran = released.command(&["doctor", "--brief"]);
    assert!(ran.stderr.contains("is installing"), "{ran:?}");
    eventually("the binary arrives", || released.binary().exists());
}

#[test]
fn a_lock_left_by_a_killed_worker_is_taken_over() {
    // No process on Linux has an id this high.
    for owner in ["", "4194304\n"] {
        let released = Released::without(&[]);
        released.sandbox.write(released.job_file("lock"), owner);
        released.hook();
        eventually("the binary arrives", || released.binary().exists());
    }
}

#[test]
fn an_unwritable_plugin_falls_back_to_the_users_cache() {
    let released = Released::without(&[]);
    // A file in the folder's place stops root too.
    fs::write(released.marketplace.plugin(NAME).join(".native"), "").unwrap();
    released.hook();
    eventually("the binary runs", || released.command(&["--version"]).code == Some(0));
    let cache = released.sandbox.home.join(".cache/keel/native");
    assert!(cache.join(released.binary().file_name().unwrap()).exists());
}

#[test]
fn with_nowhere_to_write_the_person_is_told() {
    let released = Released::without(&[]);
    fs::write(released.marketplace.plugin(NAME).join(".native"), "").unwrap();
    released.sandbox.write(".cache", "");
    assert!(released.hook().contains("it can write to neither"));
}

#[test]
fn sources_of_another_version_are_not_built() {
    let released = Released::without(&[]);
    released.forge.tamper(|files| files.clear());
    fs::remove_file(released.marketplace.path.join("Cargo.lock")).unwrap();
    assert!(released.fail_once().contains("update the plugin"));
}

#[test]
fn a_disabled_plugin_starts_nothing() {
    let released = Released::without(&[]);
    let mut hook = released.marketplace.hook(&released.sandbox, NAME);
    assert_eq!(hook.env("CLAUDE_PLUGIN_OPTION_ENABLED", "false").run().ok(), "");
    assert!(!released.marketplace.plugin(NAME).join(".native").exists());
}

#[test]
fn a_missing_script_never_exits_2() {
    for script in ["hook.sh", "launch.sh", "missing.sh"] {
        let released = Released::without(&[]);
        fs::remove_file(released.marketplace.plugin(NAME).join("scripts").join(script)).unwrap();
        for shell in ["sh", "bash"] {
            let code =
                released.marketplace.hook_in(released.sandbox.command(shell), NAME).run().code;
            assert!(matches!(code, Some(0 | 1)), "{shell} without {script}: {code:?}");
        }
    }
}

#[test]
fn a_command_works_through_a_symlink() {
    let sandbox = Sandbox::new();
    let link = sandbox.home.join("link");
    let launcher = Marketplace::built(&sandbox, &[NAME]).plugin(NAME).join("bin").join(NAME);
    std::os::unix::fs::symlink(launcher, &link).unwrap();
    assert!(sandbox.command("/bin/sh").arg(link).arg("--version").run().ok().starts_with(NAME));
}

/// Empties a binary in place, although it is read-only.
fn overwrite(binary: &Path) -> fs::File {
    fs::set_permissions(binary, fs::Permissions::from_mode(0o755)).unwrap();
    fs::File::create(binary).unwrap()
}

#[test]
fn an_empty_or_cut_short_binary_is_installed_afresh() {
    let released = Released::without(&[]);
    released.command(&["doctor"]).ok();
    let whole = fs::read(released.binary()).unwrap();
    for length in [0, 3, 100, whole.len() / 10] {
        released.command(&["--version"]).ok();
        let mut binary = overwrite(&released.binary());
        binary.write_all(&whole[..length]).unwrap();
        // Some shells compare the times of files only by the second.
        binary.set_modified(SystemTime::now() + Duration::from_secs(2)).unwrap();
        drop(binary);

        let ran = released.command(&["--version"]);
        assert!(ran.code != Some(0) && ran.stderr.contains("is installing"), "{length}: {ran:?}");
        eventually("the binary is whole again", || {
            released.binary().exists() && !released.job_file("").exists()
        });
        assert_eq!(fs::metadata(released.binary()).unwrap().len(), whole.len() as u64);
    }
}

const GUARD: &str = "repo-guard";

/// A guard whose binary has been seen to run, on a machine that cannot install another.
struct Guarded {
    sandbox: Sandbox,
    marketplace: Marketplace,
    binary: PathBuf,
    modified: SystemTime,
}

impl Guarded {
    fn new() -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.hide_programs(&["cargo"]);
        let marketplace = Marketplace::built(&sandbox, &[GUARD]);
        // Without the sources, an installation fails at once.
        fs::remove_file(marketplace.path.join("Cargo.lock")).unwrap();
        marketplace.command(&sandbox, GUARD, &["--version"]).run().ok();
        let binary =
            marketplace.plugin(GUARD).join(format!(".native/{GUARD}-{}", workspace::VERSION));
        let modified = fs::metadata(&binary).unwrap().modified().unwrap();
        Self { sandbox, marketplace, binary, modified }
    }

    fn damage_in_place(&self, bytes: &[u8]) {
        let mut file = overwrite(&self.binary);
        file.write_all(bytes).unwrap();
        file.set_modified(self.modified).unwrap();
    }

    fn assert_asks(&self, shell: &str) {
        let payload = r#"{"hook_event_name":"PreToolUse",
            "tool_name":"Bash","tool_input":{"command":"git push"}}"#;
        let mut hook = self.marketplace.hook_in(self.sandbox.command(shell), GUARD);
        let reply = hook.env("CLAUDE_PLUGIN_OPTION_PROTECT", "acme/app").feed(payload);
        assert!(reply.stdout.contains(r#""permissionDecision":"ask""#), "{shell}: {reply:?}");
    }
}

#[test]
fn a_guard_asks_when_a_damaged_copy_with_the_same_time_replaces_its_binary() {
    let whole = fs::read(workspace::binary(GUARD)).unwrap();
    for shell in ["sh", "bash"] {
        for bytes in [b"\n", &whole[..whole.len() / 10]] {
            let guarded = Guarded::new();
            fs::remove_file(&guarded.binary).unwrap();
            fs::write(&guarded.binary, "").unwrap();
            guarded.damage_in_place(bytes);
            guarded.assert_asks(shell);
        }
    }
}

#[test]
fn a_binary_that_has_run_is_read_only() {
    let guarded = Guarded::new();
    assert!(fs::metadata(&guarded.binary).unwrap().permissions().readonly());
}

#[test]
fn the_doctor_and_a_mod_without_a_response_find_damage_that_the_stamps_hide() {
    for (entry, recheck) in [("doctor", ""), ("mod", "1")] {
        let guarded = Guarded::new();
        guarded.damage_in_place(b"\n");
        let mut command = guarded.marketplace.command(&guarded.sandbox, GUARD, &[entry]);
        assert_ne!(command.env("KEEL_RECHECK", recheck).run().code, Some(0), "{entry}");
        guarded.assert_asks("sh");
    }
}

#[test]
fn without_hard_links_a_binary_is_still_checked_only_once() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["ln"]);
    let marketplace = Marketplace::built(&sandbox, &[NAME]);
    let version = || marketplace.command(&sandbox, NAME, &["--version"]);
    version().run().ok();
    assert!(version().env("PATH", "/nowhere").run().ok().starts_with(NAME));
}

#[test]
fn a_binary_that_has_run_is_not_checked_again() {
    let sandbox = Sandbox::new();
    let marketplace = Marketplace::built(&sandbox, &[NAME]);
    marketplace.command(&sandbox, NAME, &["--version"]).run().ok();
    // With no PATH, the launcher could start no other program.
    let mut version = marketplace.command(&sandbox, NAME, &["--version"]);
    assert!(version.env("PATH", "/nowhere").run().ok().starts_with(NAME));
}
