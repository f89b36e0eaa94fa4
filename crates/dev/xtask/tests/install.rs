//! `cargo xtask install`, against the real Claude Code in a scratch home.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::PathBuf;

use harness::{Ran, Run, Sandbox, workspace};

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.provide_cargo();
    sandbox.prepend_to_path(workspace::claude().unwrap().parent().unwrap());
    sandbox.prepend_to_path(&sandbox.home.join(".local/bin"));
    sandbox
}

fn install(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    sandbox.command(env!("CARGO_BIN_EXE_xtask")).arg("install").args(arguments).run()
}

fn is_installed(sandbox: &Sandbox) -> [bool; 2] {
    let in_claude_code = sandbox.claude(&["plugin", "list"]).run().ok().contains("usage-band@keel");
    [in_claude_code, sandbox.home.join(".local/bin/usage-band").exists()]
}

/// The installer puts its binary in this checkout, where a developer's own may be installed.
/// That one is put back afterwards, so that an unoptimised build never takes its place.
struct KeptBinaries {
    native: PathBuf,
    aside: PathBuf,
}

impl KeptBinaries {
    fn set_aside() -> Self {
        let native = workspace::root().join("plugins/usage-band/.native");
        let aside = workspace::root().join("target/kept-native");
        // If a run was killed, what it set aside is still the developer's own.
        if native.exists() && !aside.exists() {
            fs::rename(&native, &aside).unwrap();
        }
        Self { native, aside }
    }
}

impl Drop for KeptBinaries {
    fn drop(&mut self) {
        if self.native.exists() {
            fs::remove_dir_all(&self.native).unwrap();
        }
        if self.aside.exists() {
            fs::rename(&self.aside, &self.native).unwrap();
        }
    }
}

#[test]
fn installs_twice_and_uninstalls() {
    let _kept = KeptBinaries::set_aside();
    let sandbox = sandbox();
    assert!(
        install(&sandbox, &["--dry-run"])
            .ok()
            .contains("Would run claude plugin install usage-band")
    );
    assert_eq!(is_installed(&sandbox), [false, false]);

    for _ in 0..2 {
        install(&sandbox, &["usage-band"]).ok();
    }
    assert_eq!(is_installed(&sandbox), [true, true]);
    assert!(sandbox.command("usage-band").arg("--version").run().ok().starts_with("usage-band "));

    install(&sandbox, &["--uninstall"]).ok();
    assert_eq!(is_installed(&sandbox), [false, false]);
    assert!(!sandbox.claude(&["plugin", "marketplace", "list"]).run().ok().contains("keel"));
}

#[test]
fn another_program_of_the_same_name_is_left_alone() {
    let sandbox = sandbox();
    let other = sandbox.write(".local/bin/usage-band", "mine");
    assert!(install(&sandbox, &["usage-band"]).stderr.contains("is another program"));
    install(&sandbox, &["--uninstall"]).ok();
    assert_eq!(fs::read_to_string(other).unwrap(), "mine");
}

#[test]
fn lists_the_plugins_and_refuses_what_it_does_not_know() {
    let sandbox = sandbox();
    assert!(install(&sandbox, &["--list"]).ok().starts_with("usage-band"));
    assert!(install(&sandbox, &["usage-bnad"]).stderr.contains("choose from usage-band"));
    assert_eq!(install(&sandbox, &["--dryrun"]).code, Some(2));
}
