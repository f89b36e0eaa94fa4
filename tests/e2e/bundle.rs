//! The plugins as one product.

use std::fs;

use harness::{Forge, Marketplace, Reply, Run, Sandbox, eventually, workspace};
use serde_json::{Value, json};

pub const CORE: [&str; 8] = [
    "usage-band",
    "smartzone",
    "repo-guard",
    "memory",
    "delegation",
    "crunch",
    "shell-undo",
    "blast-radius",
];

pub fn installed(sandbox: &Sandbox) -> Vec<String> {
    let plugins = sandbox.claude(&["plugin", "list", "--json"]).run().json();
    let ids = plugins.as_array().unwrap().iter().map(|plugin| plugin["id"].as_str().unwrap());
    ids.filter(|id| id.ends_with("@keel")).map(str::to_owned).collect()
}

/// Gives the bundle and its plugins another version, in each file that names it.
fn set_version(marketplace: &Marketplace, version: &str) {
    let files =
        [".claude-plugin/plugin.json", "scripts/launch.sh", "hooks/binary.ts", "release.lock"];
    for name in CORE.iter().chain(&["keel"]) {
        for file in files {
            let path = marketplace.plugin(name).join(file);
            if let Ok(text) = fs::read_to_string(&path) {
                fs::write(path, text.replace(workspace::VERSION, version)).unwrap();
            }
        }
    }
}

fn doctor(sandbox: &Sandbox) -> String {
    let report = sandbox.claude(&["-p", "/keel:doctor"]).run().ok();
    assert!(sandbox.api.requests().is_empty());
    report
}

#[test]
fn from_a_git_url_with_no_cargo_it_works_at_once_then_updates_and_uninstalls() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["cargo", "rustc", "node", "python3", "jq"]);
    sandbox.init_repository(&sandbox.project);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);
    let marketplace = Marketplace::cloned(&sandbox);
    let forge = Forge::serving(&marketplace);
    for name in CORE {
        forge.release(&sandbox, &marketplace, name);
    }
    sandbox.install("keel", forge.publish(&sandbox, &marketplace));
    assert_eq!(installed(&sandbox).len(), 1 + CORE.len());

    sandbox.api.on(
        "PUSH",
        [Reply::bash("git push").limits(23.0, 41.0), Reply::text("Refused.").context(120_000)],
    );
    let mut terminal = sandbox.terminal(140);
    terminal.say("PUSH");
    terminal.wait_for("Refused.");
    terminal.wait_for("77% left");
    assert!(sandbox.api.model_saw().contains("protected repository acme/app"));
    eventually("every binary is fetched", || forge.downloads() == CORE.len());
    terminal.say("/keel:doctor");
    terminal.wait_for("memory: ok; the model is reminded");
    terminal.say("Go on");
    eventually("smartzone warns", || sandbox.api.model_saw().contains("[smart-zone]"));
    assert!(!sandbox.api.model_saw().contains("memory: ok"));
    drop(terminal);

    set_version(&marketplace, "99.0.0");
    forge.publish(&sandbox, &marketplace);
    sandbox.claude(&["plugin", "marketplace", "update", "keel"]).run().ok();
    sandbox.claude(&["plugin", "update", "repo-guard@keel"]).run().ok();
    sandbox.claude(&["-p", "PUSH", "--allowedTools", "Bash"]).run().ok();
    assert!(sandbox.api.model_saw().contains("protected repository acme/app"));
    let updated = sandbox.home.join(".claude/plugins/cache/keel/repo-guard/99.0.0");
    assert!(updated.join(".native/repo-guard-99.0.0").exists());

    sandbox.claude(&["plugin", "uninstall", "keel"]).run().ok();
    assert_eq!(installed(&sandbox).len(), CORE.len());
    sandbox.claude(&["plugin", "prune", "--yes"]).run().ok();
    assert!(installed(&sandbox).is_empty());
    assert!(sandbox.home.join(".claude/keel/repo-guard/log.json").exists());
}

/// Returns the settings of hooks that name these commands, but do not run them.
fn hooks(commands: &[&str]) -> Value {
    let hook = |command| json!({"type": "command", "command": format!("true {command}")});
    let hooks: Vec<_> = commands.iter().map(hook).collect();
    json!([{"hooks": hooks}])
}

#[test]
fn the_doctor_finds_hooks_that_would_fire_twice_and_a_shadowed_command() {
    let mut sandbox = Sandbox::new();
    sandbox.install("keel", Marketplace::built(&sandbox, &CORE).path);
    let report = doctor(&sandbox);
    assert!(report.contains("crunch: not set up yet") && !report.contains("PROBLEM"), "{report}");
    assert!(report.contains("deletes transcripts after 30 days"));
    for name in CORE.into_iter().filter(|name| *name != "crunch") {
        assert!(report.contains(&format!("{name}: ok")), "{report}");
    }

    sandbox.stand_in("agentcall", "echo an older one");
    sandbox.stand_in("memory", "echo another program");
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["hooks"]["UserPromptSubmit"] = hooks(&[
            "python3 ~/smart_zone.py",
            "node \"/h/.claude/tools/memory-preflight.js\"",
            "/w/delegation/lint.sh",
        ]);
        settings["enabledPlugins"]["usage-band@claude-craft"] = true.into();
    });
    sandbox.edit_json("app/.claude/settings.json", |settings| {
        settings["hooks"]["PreToolUse"] = hooks(&["/opt/repo-guard hook"])
    });
    let report = doctor(&sandbox);
    for clash in [
        "smart_zone.py",
        "memory-preflight.js",
        "/opt/repo-guard hook",
        "usage-band@claude-craft",
        "bin/agentcall",
        "bin/memory",
    ] {
        assert!(report.contains(clash), "{clash} in {report}");
    }
    assert!(!report.contains("lint.sh"));
}

/// This allows three bytes a token, which is fewer than English and JSON have.
#[test]
fn the_standing_cost_is_under_1500_tokens() {
    let request_bytes = |sandbox: &Sandbox| {
        sandbox.claude(&["-p", "Hello"]).run().ok();
        sandbox.api.requests().pop().unwrap().to_string().len()
    };
    let sandbox = Sandbox::new();
    let without = request_bytes(&sandbox);
    sandbox.install("keel", Marketplace::built(&sandbox, &CORE).path);
    let added = request_bytes(&sandbox) - without;
    assert!((1..4_500).contains(&added), "{added} bytes");
}
