//! `cargo xtask install`, against the real Claude Code in a scratch home.

#![allow(clippy::unwrap_used)]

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

#[test]
fn installs_twice_and_uninstalls() {
    // Built first, so that the installer's own build has nothing to wait for.
    workspace::build(&["usage-band".to_owned()]).unwrap();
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
    assert_eq!(std::fs::read_to_string(other).unwrap(), "mine");
}

#[test]
fn lists_the_plugins_and_refuses_what_it_does_not_know() {
    let sandbox = sandbox();
    assert!(install(&sandbox, &["--list"]).ok().starts_with("usage-band"));
    assert!(install(&sandbox, &["usage-bnad"]).stderr.contains("choose from usage-band"));
    assert_eq!(install(&sandbox, &["--dryrun"]).code, Some(2));
}
