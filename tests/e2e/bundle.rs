//! The plugins as one product.

use harness::{Forge, Marketplace, Reply, Run, Sandbox, eventually, workspace};
use serde_json::json;

const CORE: [&str; 6] = ["usage-band", "smartzone", "repo-guard", "memory", "delegation", "crunch"];

fn installed(sandbox: &Sandbox) -> Vec<String> {
    let plugins = sandbox.claude(&["plugin", "list", "--json"]).run().json();
    plugins.as_array().unwrap().iter().map(|plugin| plugin["id"].as_str().unwrap().to_owned()).collect()
}

fn doctor(sandbox: &Sandbox) -> String {
    sandbox.claude(&["-p", "/keel:doctor"]).run().ok();
    sandbox.api.model_saw()
}

#[test]
fn from_a_git_url_with_no_cargo_it_works_at_once_then_updates_and_uninstalls() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["cargo", "rustc", "node", "python3", "jq"]);
    sandbox.init_repository(&sandbox.project);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);
    let marketplace = Marketplace::cloned(&sandbox);
    let forge = Forge::serving(&marketplace);
    CORE.iter().for_each(|name| forge.release(&sandbox, &marketplace, name));
    sandbox.install("keel", forge.publish(&sandbox, &marketplace));
    assert_eq!(installed(&sandbox).len(), 1 + CORE.len());

    sandbox.api.on("PUSH", [Reply::bash("git push").limits(23.0, 41.0), Reply::text("Refused.").context(120_000)]);
    let mut terminal = sandbox.terminal(140);
    terminal.say("PUSH");
    terminal.wait_for("Refused.");
    terminal.wait_for("77% left");
    assert!(sandbox.api.model_saw().contains("protected repository acme/app"));
    eventually("every binary is fetched", || forge.downloads() == CORE.len());
    terminal.say("/keel:doctor");
    eventually("the doctor reports", || sandbox.api.model_saw().contains("memory: ok"));
    assert!(sandbox.api.model_saw().contains("[smart-zone]"));
    drop(terminal);

    for name in CORE.iter().chain(&["keel"]) {
        for file in [".claude-plugin/plugin.json", "scripts/launch.sh", "hooks/keel.tsx", "release.lock"] {
            let path = marketplace.plugin(name).join(file);
            let _ = std::fs::read_to_string(&path)
                .map(|text| sandbox.write(&path, text.replace(workspace::VERSION, "99.0.0")));
        }
    }
    forge.publish(&sandbox, &marketplace);
    sandbox.claude(&["plugin", "marketplace", "update", "keel"]).run().ok();
    sandbox.claude(&["plugin", "update", "repo-guard@keel"]).run().ok();
    sandbox.claude(&["-p", "PUSH", "--allowedTools", "Bash"]).run().ok();
    assert!(sandbox.api.model_saw().contains("protected repository acme/app"));
    assert!(sandbox.home.join(".claude/plugins/cache/keel/repo-guard/99.0.0/.native/repo-guard-99.0.0").exists());

    sandbox.claude(&["plugin", "uninstall", "keel", "--prune", "--yes"]).run().ok();
    assert!(installed(&sandbox).is_empty());
    assert!(sandbox.home.join(".claude/keel/repo-guard/log.json").exists());
}

#[test]
fn the_doctor_finds_hooks_that_would_fire_twice_and_a_shadowed_command() {
    let mut sandbox = Sandbox::new();
    sandbox.install("keel", Marketplace::built(&sandbox, &CORE).path);
    let report = doctor(&sandbox);
    assert!(CORE[..5].iter().all(|name| report.contains(&format!("{name}: ok"))), "{report}");

    sandbox.stand_in("agentcall", "echo an older one");
    sandbox.stand_in("memory", "echo another program");
    let hooks = |commands: &[&str]| json!([{"hooks": Vec::from_iter(commands.iter().map(|command| json!({"type": "command", "command": format!("true {command}")})))}]);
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

/// At three bytes a token, which is fewer than English and JSON have.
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
