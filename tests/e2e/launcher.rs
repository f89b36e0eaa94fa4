//! The shell launcher, without Claude Code.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use harness::{Forge, Marketplace, Run, Sandbox, eventually, samples, workspace};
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

    /// What the hook tells the person.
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

    fn job_file(&self, name: &str) -> PathBuf {
        PathBuf::from(format!("{}.install/{name}", self.binary().display()))
    }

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
    let messages = thread::scope(|scope| {
        [(); 12].map(|()| scope.spawn(|| released.hook())).map(|hook| hook.join().unwrap())
    });
    assert_eq!(
        messages.iter().filter(|message| message.contains("is installing")).count(),
        1,
        "{messages:?}"
    );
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
    released.forge.tamper(|files| files.values_mut().for_each(|archive| archive.truncate(1_000)));
    assert!(released.fail_once().contains("does not have its pinned sha256"));
    assert_eq!([released.hook(), released.hook()], ["", ""]);
    assert!(!released.binary().exists());
    assert_eq!(released.forge.downloads(), 1);
}

#[test]
fn a_download_that_is_cut_off_leaves_nothing_behind() {
    for missing in ["wget", "curl"] {
        let released = Released::without(&[missing]);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        released.marketplace.pin(NAME, &format!("url {url}\n{} 0\n", workspace::host_target()));
        thread::spawn(move || {
            let connection = listener.accept().unwrap().0;
            BufReader::new(&connection).lines().find(|line| line.as_ref().unwrap().is_empty());
            (&connection)
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 900000\r\n\r\nThe first bytes")
                .unwrap();
        });
        let message = released.fail_once();
        assert!(message.contains("could not be downloaded"), "{message}");
        assert!(!released.binary().exists());
        let left = Vec::from_iter(
            fs::read_dir(released.job_file("")).unwrap().map(|entry| entry.unwrap().path()),
        );
        assert!(!left.iter().any(|path| path.to_string_lossy().contains("scratch-")), "{left:?}");

        released.forge.release(&released.sandbox, &released.marketplace, NAME);
        assert!(
            released
                .marketplace
                .command(&released.sandbox, NAME, &["doctor"])
                .run()
                .ok()
                .contains("Settings")
        );
    }
}

#[test]
fn a_failure_is_retried_when_its_time_comes() {
    let released = Released::without(&[]);
    released.forge.tamper(|files| files.clear());
    let message = released.fail_once();
    assert!(message.contains("could not be downloaded, and building it needs Rust"), "{message}");

    released.forge.release(&released.sandbox, &released.marketplace, NAME);
    let failure = fs::read_to_string(released.job_file("failed")).unwrap();
    fs::write(released.job_file("failed"), format!("0 {}", failure.split_once(' ').unwrap().1))
        .unwrap();
    released.hook();
    eventually("the binary arrives", || released.binary().exists());
}

#[test]
fn doctor_retries_at_once_and_other_commands_say_what_is_wrong() {
    let released = Released::without(&[]);
    released.forge.tamper(|files| files.clear());
    released.fail_once();
    let command =
        |arguments| released.marketplace.command(&released.sandbox, NAME, arguments).run();
    let refused = command(&["statusline"]);
    assert!(refused.code == Some(1) && refused.stderr.contains("doctor"), "{refused:?}");

    released.forge.release(&released.sandbox, &released.marketplace, NAME);
    assert!(command(&["doctor"]).ok().contains("Settings"));
}

#[test]
fn a_brief_doctor_does_not_wait_for_the_installation() {
    let released = Released::without(&[]);
    let ran = released.marketplace.command(&released.sandbox, NAME, &["doctor", "--brief"]).run();
    assert!(ran.stderr.contains("is installing"), "{ran:?}");
    eventually("the binary arrives", || released.binary().exists());
}

#[test]
fn a_lock_left_by_a_killed_worker_is_taken_over() {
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
    let version = || released.marketplace.command(&released.sandbox, NAME, &["--version"]).run();
    eventually("the binary runs", || version().code == Some(0));
    assert!(
        released
            .sandbox
            .home
            .join(".cache/keel/native")
            .join(released.binary().file_name().unwrap())
            .exists()
    );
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
    std::os::unix::fs::symlink(
        Marketplace::built(&sandbox, &[NAME]).plugin(NAME).join("bin").join(NAME),
        &link,
    )
    .unwrap();
    assert!(sandbox.command("/bin/sh").arg(link).arg("--version").run().ok().starts_with(NAME));
}

#[test]
fn an_empty_or_cut_short_binary_is_installed_afresh() {
    let released = Released::without(&[]);
    let command =
        |arguments| released.marketplace.command(&released.sandbox, NAME, arguments).run();
    command(&["doctor"]).ok();
    let whole = fs::read(released.binary()).unwrap();
    for length in [0, 3, 100, whole.len() / 10] {
        command(&["--version"]).ok();
        // Some shells compare the times of files only by the second.
        let binary = fs::File::create(released.binary()).unwrap();
        (&binary).write_all(&whole[..length]).unwrap();
        binary.set_modified(SystemTime::now() + Duration::from_secs(2)).unwrap();
        drop(binary);

        let ran = command(&["doctor", "--brief"]);
        assert!(ran.code != Some(0) && ran.stderr.contains("is installing"), "{length}: {ran:?}");
        eventually("the binary is whole again", || {
            released.binary().exists() && !released.job_file("").exists()
        });
        assert_eq!(fs::metadata(released.binary()).unwrap().len(), whole.len() as u64);
    }
}

#[test]
fn a_binary_that_has_run_is_not_checked_again() {
    let sandbox = Sandbox::new();
    let marketplace = Marketplace::built(&sandbox, &[NAME]);
    marketplace.command(&sandbox, NAME, &["--version"]).run().ok();
    // With no PATH, the launcher could start no other program.
    assert!(
        marketplace
            .command(&sandbox, NAME, &["--version"])
            .env("PATH", "/nowhere")
            .run()
            .ok()
            .starts_with(NAME)
    );
}
