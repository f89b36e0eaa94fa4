//! From 0.1.0 to this version, by the steps in `docs/installing.md`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use harness::{Forge, Marketplace, Reply, Run, Sandbox, Terminal, first_release, workspace};
use serde_json::{Value, json};

use crate::bundle::{CORE, installed};
use crate::crunch::bulk::shouting;

const OLD_PLUGINS: [&str; 7] =
    ["usage-band", "smartzone", "repo-guard", "memory", "delegation", "crunch", "needs-you"];
const SESSION: &str = "11111111-1111-4111-8111-111111111111";
const NOTE: &str = "---
name: stripe
description: The Stripe webhook fails until its signing secret is rotated
---
Rotate it.
";
const SHOUT: [&str; 3] = ["Shout.", "--each", "rows.txt"];

fn old(sandbox: &Sandbox, name: &str, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(first_release::binary(name).unwrap());
    command.args(arguments);
    command
}

fn put_plugins(sandbox: &Sandbox, sources: &Path, marketplace: &Marketplace) {
    for folder in ["plugins", ".claude-plugin"] {
        fs::remove_dir_all(marketplace.path.join(folder)).unwrap();
        sandbox.command("cp").arg("-R").arg(sources.join(folder)).arg(&marketplace.path).run().ok();
    }
}

fn install_first_release(sandbox: &Sandbox, forge: &Forge, marketplace: &Marketplace) {
    put_plugins(sandbox, &first_release::sources().unwrap(), marketplace);
    let cache = sandbox.home.join(".cache/keel/native");
    fs::create_dir_all(&cache).unwrap();
    for name in OLD_PLUGINS {
        let cached = cache.join(format!("{name}-{}", first_release::VERSION));
        sandbox.command("cp").arg(first_release::binary(name).unwrap()).arg(cached).run().ok();
    }
    let url = forge.publish(sandbox, marketplace);
    sandbox.install("keel", &url);
    sandbox.install("needs-you", &url);
}

fn publish_this_version(sandbox: &Sandbox, forge: &Forge, marketplace: &Marketplace) {
    put_plugins(sandbox, &Marketplace::cloned(sandbox).path, marketplace);
    for name in CORE.iter().chain(&["needs-you"]) {
        forge.release(sandbox, marketplace, name);
    }
    forge.publish(sandbox, marketplace);
}

/// Gives each plugin something to keep.
fn work_with_first_release(sandbox: &Sandbox) {
    sandbox.configure("usage-band", &json!({"show": "used"}));
    sandbox.configure("smartzone", &json!({"threshold": "90k"}));
    sandbox.configure("delegation", &json!({"cap": "7"}));

    let ask = Reply::tool("mcp__needs-you__ask", json!({"text": "Postgres or SQLite?"}));
    sandbox.api.on("PIN", [ask.context(30_000), Reply::text("Over to you.").context(31_000)]);
    sandbox.claude(&["-p", "PIN", "--session-id", SESSION]).run().ok();

    old(sandbox, "repo-guard", &["add", "acme/app"]).run().ok();
    old(sandbox, "smartzone", &["handoff", "save"]).feed("# Retry work\n\nMarmalade.").ok();
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["autoMemoryDirectory"] = "~/notes".into()
    });
    sandbox.write("notes/stripe.md", NOTE);
    sandbox.write("notes/MEMORY.md", "- [Stripe](stripe.md)\n");
    old(sandbox, "memory", &["rename", "stripe", "webhook"]).run().ok();
    sandbox.write("app/rows.txt", "apple\npear\n");
    old(sandbox, "crunch", &SHOUT).run().ok();
}

/// Returns the path and the bytes of each file that 0.1.0 wrote and nothing may change.
fn irreplaceable_files(sandbox: &Sandbox) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for kept in ["protected-repos.json", "keel/smartzone/handoffs", "keel/memory/backups"] {
        let entries = walkdir::WalkDir::new(sandbox.home.join(".claude").join(kept));
        let before = files.len();
        for entry in entries.sort_by_file_name().into_iter().flatten() {
            if entry.file_type().is_file() {
                files.push((entry.path().to_owned(), fs::read(entry.path()).unwrap()));
            }
        }
        assert!(files.len() > before, "nothing is in {kept}");
    }
    files
}

fn saved_options(sandbox: &Sandbox) -> Value {
    let settings = fs::read(sandbox.home.join(".claude/settings.json")).unwrap();
    serde_json::from_slice::<Value>(&settings).unwrap()["pluginConfigs"].take()
}

#[test]
fn an_update_from_the_first_release_brings_the_new_plugins_and_keeps_everything() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["cargo", "rustc"]);
    sandbox.init_repository(&sandbox.project);
    sandbox.git(&sandbox.project, &["remote", "add", "origin", "https://github.com/acme/app"]);
    let provider = shouting().acting_as(&mut sandbox, "GROQ");
    let marketplace = Marketplace::cloned(&sandbox);
    let forge = Forge::serving(&marketplace);
    install_first_release(&sandbox, &forge, &marketplace);
    sandbox.configure("crunch", &json!({"cloud_in_protected": "true"}));
    work_with_first_release(&sandbox);
    let usage = old(&sandbox, "usage-band", &["report", "--json"]).run().json();
    let files = irreplaceable_files(&sandbox);
    let options = saved_options(&sandbox);
    let paid_requests = provider.bodies().len();

    publish_this_version(&sandbox, &forge, &marketplace);
    sandbox.claude(&["plugin", "marketplace", "update", "keel"]).run().ok();
    for plugin in installed(&sandbox) {
        let mut update = sandbox.claude(&["plugin", "update", &plugin]);
        // Few users set this, and with it Claude Code does not install a bundle's new members.
        update.env_remove("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC").run().ok();
    }

    let plugins = sandbox.claude(&["plugin", "list", "--json"]).run().json();
    for name in CORE.iter().chain(&["keel", "needs-you"]) {
        let id = format!("{name}@keel");
        let plugin = plugins.as_array().unwrap().iter().find(|plugin| plugin["id"] == id);
        let plugin = plugin.unwrap_or_else(|| panic!("{name} has not arrived: {plugins:#}"));
        assert_eq!(plugin["version"], workspace::VERSION, "{name}");
        assert_eq!(plugin["enabled"], true, "{name}");
    }

    // With its transcripts out of the way, only the ledger knows of the session.
    let transcripts = sandbox.home.join(".claude/projects");
    fs::rename(&transcripts, sandbox.home.join("away")).unwrap();
    let report = sandbox.keel("usage-band", &["report", "--json"]).run().json();
    assert_eq!(usage["rows"][0]["requests"], 2, "{usage}");
    assert_eq!(report["rows"], usage["rows"]);
    fs::rename(sandbox.home.join("away"), &transcripts).unwrap();

    assert_eq!(sandbox.keel("crunch", &SHOUT).run().ok(), "apple\tAPPLE\npear\tPEAR\n");
    assert_eq!(provider.bodies().len(), paid_requests);
    let handoffs = sandbox.keel("smartzone", &["handoff", "list", "--json"]).run().json();
    assert_eq!(handoffs[0]["title"], "Retry work");

    let done = Reply::text("Refused.").limits(23.0, 41.0);
    sandbox.api.on("PUSH", [Reply::bash("git push origin main"), done]);
    let resume = sandbox.claude(&["--resume", SESSION, "--permission-mode", "manual"]);
    let mut terminal = Terminal::open(&resume, 140);
    terminal.wait_for("1 item needs you");
    terminal.say("PUSH");
    terminal.wait_for("Refused.");
    terminal.wait_for("23% used");
    assert!(sandbox.api.model_saw().contains("protected repository acme/app"));
    terminal.say("/keel:doctor");
    terminal.wait_for("shell-undo: ok");
    assert!(!terminal.screen().contains("PROBLEM"), "{}", terminal.screen());

    assert_eq!(saved_options(&sandbox), options);
    let settings = sandbox.keel("delegation", &["doctor"]).run().stdout;
    let cap = settings.lines().find(|line| line.starts_with("  cap ")).unwrap();
    assert_eq!(cap.split_whitespace().nth(1), Some("7"));
    assert_eq!(irreplaceable_files(&sandbox), files);
}
