//! From `claude plugin install` to the band, by each road that a binary can take.

use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use harness::{Forge, Marketplace, Reply, Run, Sandbox, Terminal, eventually, samples, workspace};
use serde_json::json;

use crate::bundle::CORE;

const BUILD_TIME: Duration = Duration::from_secs(900);
const CRUNCH_TOOL: &str = "mcp__plugin_crunch_crunch__crunch";

#[track_caller]
fn assert_band_shows_limits(sandbox: &Sandbox, terminal: &mut Terminal) {
    sandbox.api.on("HELLO", [Reply::text("Hi.").limits(23.5, 41.0)]);
    terminal.say("HELLO");
    assert!(terminal.wait_for("76% left").contains("59%"));
}

/// The builds share a folder. They take turns, so that each has its own clone to compile.
static BUILD_TURN: Mutex<()> = Mutex::new(());

fn sandbox_with_cargo() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.provide_cargo();
    sandbox
}

#[test]
fn from_a_directory_built_from_source() {
    let _turn = BUILD_TURN.lock();
    let sandbox = sandbox_with_cargo();
    let marketplace = Marketplace::cloned(&sandbox);
    Forge::serving(&marketplace).publish(&sandbox, &marketplace);
    let mut install = sandbox.claude(&["plugin", "install", "usage-band", "--marketplace", "./"]);
    install.current_dir(&marketplace.path).run().ok();

    let mut terminal = sandbox.terminal(120);
    terminal.wait_for("usage-band is installing (building from source");
    terminal.wait_for_within("ctx ~", BUILD_TIME);
    assert_band_shows_limits(&sandbox, &mut terminal);
    assert_eq!(sandbox.git(&marketplace.path, &["status", "--short"]), "");
}

#[test]
fn from_a_git_url_built_from_source_across_a_restart() {
    let _turn = BUILD_TURN.lock();
    let sandbox = sandbox_with_cargo();
    let marketplace = Marketplace::cloned(&sandbox);
    let forge = Forge::serving(&marketplace);
    sandbox.install("usage-band", forge.publish(&sandbox, &marketplace));

    sandbox.terminal(120).wait_for("crates so far");
    let mut terminal = sandbox.terminal(120);
    terminal.wait_for_within("ctx ~", BUILD_TIME);
    assert_band_shows_limits(&sandbox, &mut terminal);
}

#[test]
fn from_a_git_url_downloaded_with_no_cargo() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["cargo", "rustc", "node", "python3", "jq"]);
    let marketplace = Marketplace::cloned(&sandbox);
    let forge = Forge::serving(&marketplace);
    forge.release(&sandbox, &marketplace, "usage-band");
    sandbox.install("usage-band", forge.publish(&sandbox, &marketplace));

    assert_band_shows_limits(&sandbox, &mut sandbox.terminal(120));
    assert_eq!(forge.downloads(), 1);
}

#[test]
fn an_mcp_tool_appears_in_the_session_that_waited_for_its_binary() {
    let mut sandbox = Sandbox::new();
    let hold = sandbox.write("hold", "");
    let curl = sandbox.command("sh").feed("command -v curl").ok();
    sandbox.stand_in(
        "curl",
        &format!("while [ -e ~/hold ]; do sleep 0.1; done; exec {} \"$@\"", curl.trim()),
    );
    let marketplace = Marketplace::cloned(&sandbox);
    let forge = Forge::serving(&marketplace);
    forge.release(&sandbox, &marketplace, "crunch");
    sandbox.install("crunch", forge.publish(&sandbox, &marketplace));

    let mut terminal = sandbox.terminal(120);
    let mut turn = 0;
    let mut has_tool = || {
        turn += 1;
        sandbox.api.on(&format!("Turn {turn}."), [Reply::text(&format!("Reply {turn}."))]);
        terminal.say(&format!("Turn {turn}."));
        terminal.wait_for(&format!("Reply {turn}."));
        let requests = sandbox.api.requests();
        requests.iter().any(|request| request.to_string().contains(CRUNCH_TOOL))
    };
    assert!(!has_tool());
    std::fs::remove_file(hold).unwrap();
    eventually("the model has the tool", has_tool);
    assert_eq!(forge.downloads(), 1);
}

#[test]
fn with_no_release_and_no_cargo_the_person_is_told_at_once() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["cargo"]);
    sandbox.install("keel", Marketplace::cloned(&sandbox).path);
    let terminal = sandbox.terminal(160);
    terminal.wait_for("Keel is not running: no release is pinned, and building it needs Rust");
    terminal.wait_for("usage-band is not running");
    let screen = terminal.screen();
    assert!(
        screen.matches("not running").count() == 2 && !screen.contains("installing"),
        "{screen}"
    );
}

/// A stand-in for cargo, which records what it is asked for and makes binaries that only answer.
const RECORDING_CARGO: &str = r#"
    while [ -e ~/hold ]; do sleep 0.1; done
    names=$(echo "$@" | grep -o -e '--bin [a-z-]*' | cut -c 7-)
    echo $names >> ~/builds
    for folder; do :; done
    mkdir -p "$folder" "$CARGO_HOME/registry"
    for name in $names; do
        [ "$name" != memory ] || continue
        printf '#!/bin/sh\necho built\n' > "$folder/$name"
        echo "{\"executable\":\"$folder/$name\"}"
    done"#;

#[test]
fn the_bundle_is_built_in_one_go_with_its_guards_first_and_leaves_only_binaries() {
    let mut sandbox = Sandbox::new();
    sandbox.stand_in("cargo", RECORDING_CARGO);
    let marketplace = Marketplace::cloned(&sandbox);
    let hold = sandbox.write("hold", "");
    let start = samples::hook("SessionStart", &sandbox, json!({})).to_string();
    let said = std::thread::scope(|scope| {
        let hooks = CORE.map(|name| {
            let mut hook = match name {
                // It has no hook, so its mod starts its installation.
                "crunch" => marketplace.command(&sandbox, name, &["mod"]),
                _ => marketplace.hook(&sandbox, name),
            };
            let start = &start;
            scope.spawn(move || hook.feed(start).stdout)
        });
        hooks.map(|hook| hook.join().unwrap()).concat()
    });
    assert_eq!(said.matches("is installing").count(), 1, "{said}");
    let work = sandbox.home.join(format!(".cache/keel/build-{}", workspace::VERSION));
    eventually("all have joined", || {
        fs::read_dir(work.join("wanted")).is_ok_and(|all| all.count() == CORE.len())
    });
    fs::remove_file(hold).unwrap();
    eventually("the build is cleared away", || !work.exists());

    let builds = fs::read_to_string(sandbox.home.join("builds")).unwrap();
    let order: Vec<_> = builds.split_whitespace().collect();
    assert_eq!((order.len(), order.last()), (CORE.len(), Some(&"crunch")), "{builds}");
    let place = |name| order.iter().position(|built| *built == name);
    assert!(place("repo-guard").max(place("shell-undo")) < place("usage-band"), "{builds}");
    assert!(!sandbox.home.join(".cargo").exists());
    let version = |name| marketplace.command(&sandbox, name, &["--version"]).run();
    eventually("the last is in place", || version("crunch").stdout == "built\n");
    eventually("the failure is told", || version("memory").stderr.contains("the build failed"));
}
