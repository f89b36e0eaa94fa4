//! agentcall's copy and prompt file: who can read them, what they hold, and when they go.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use harness::{Run, Sandbox, eventually};

use super::agentcall;

/// Adds an agent that reads in a copy, takes its prompt in a file, and works until it is released.
fn with_slow_agent() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.write("app/.env", "private");
    sandbox.write(
        ".config/agentcall/agents.d/slow.toml",
        "program = 'slow'\nprompt = ['{prompt_file}']",
    );
    let script = r#"
        name=$(cat "$1"); touch ~/"$name"
        until [ -e ~/release ] || [ ! -e ~/"$name" ]; do sleep 0.05; done
        cat .env "$1""#;
    sandbox.stand_in("slow", script);
    sandbox
}

fn start(sandbox: &Sandbox, name: &str) -> Child {
    let mut command = agentcall(sandbox, &["slow", name]);
    let child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the agent starts", || sandbox.home.join(name).exists());
    child
}

fn temporary(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.root.join("tmp")).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn temporary_data_is_private_and_goes_with_a_signal() {
    for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129)] {
        let sandbox = with_slow_agent();
        let mut child = start(&sandbox, "job");
        let modes: Vec<_> = temporary(&sandbox)
            .iter()
            .map(|path| path.metadata().unwrap().permissions().mode() & 0o777)
            .collect();
        assert_eq!(modes, [0o700, 0o700]);
        sandbox.command("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).run().ok();
        assert_eq!(child.wait().unwrap().code(), Some(code));
        assert!(temporary(&sandbox).is_empty());
    }
}

#[test]
fn the_next_run_removes_a_killed_runs_data_and_nothing_else() {
    let sandbox = with_slow_agent();
    let tmp = sandbox.root.join("tmp");
    let notes = sandbox.write(tmp.join("agentcall-notes/kept"), "mine");
    let behind_link = sandbox.write("elsewhere/kept", "mine");
    symlink(sandbox.home.join("elsewhere"), tmp.join("agentcall-link")).unwrap();
    let living = start(&sandbox, "living");
    let kept = temporary(&sandbox);

    let mut killed = start(&sandbox, "killed");
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_eq!(temporary(&sandbox).len(), kept.len() + 2);
    agentcall(&sandbox, &["--list"]).run().ok();
    assert_eq!(temporary(&sandbox), kept);

    sandbox.write("release", "");
    assert_eq!(living.wait_with_output().unwrap().stdout, b"privateliving\n");
    assert!(notes.exists() && behind_link.exists());
    assert_eq!(temporary(&sandbox).len(), 2);
}

#[test]
fn no_link_brings_an_outside_file_into_the_copy_or_leads_out_of_it() {
    for is_repository in [true, false] {
        let mut sandbox = Sandbox::new();
        let names = "file folder/key chain dangling moved/key up/outside/key inner";
        let script = format!(
            "for name in {names}; do cat $name; echo changed >$name; done 2>/dev/null; true"
        );
        sandbox.stand_in("vibe", &script);
        let key = sandbox.write("outside/key", "outside\n");
        let own = sandbox.write("app/own", "inside\n");
        if is_repository {
            sandbox.init_repository(&sandbox.project);
            sandbox.write("app/moved/key", "tracked\n");
            sandbox.git(&sandbox.project, &["add", "moved"]);
            fs::remove_dir_all(sandbox.project.join("moved")).unwrap();
        }
        let links = [
            ("file", "../outside/key"),
            ("folder", "../outside"),
            ("chain", "file"),
            ("dangling", "../outside/new"),
            ("moved", "../outside"),
            ("up", ".."),
            ("inner", "../app/own"),
        ];
        for (name, target) in links {
            symlink(target, sandbox.project.join(name)).unwrap();
        }
        assert_eq!(agentcall(&sandbox, &["vibe", "task"]).run().ok(), "inside\n");
        assert_eq!(fs::read_to_string(key).unwrap(), "outside\n");
        assert_eq!(fs::read_to_string(own).unwrap(), "inside\n");
        assert!(!sandbox.home.join("outside/new").exists());
    }
}
