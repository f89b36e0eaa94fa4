//! The plugins as one product.

use harness::{Forge, Marketplace, Reply, Run, Sandbox, eventually, workspace};
use serde_json::json;

const CORE: [&str; 6] = ["usage-band", "smartzone", "repo-guard", "memory", "delegation", "crunch"];

fn installed(sandbox: &Sandbox) -> Vec<String> {
    let plugins = sandbox.claude(&["plugin", "list", "--json"]).run().json();
    let ids =
        plugins.as_array().unwrap().iter().map(|plugin| plugin["id"].as_str().unwrap().to_owned());
    ids.filter(|id| id.ends_with("@keel")).collect()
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
    eventually("the doctor reports", || sandbox.api.model_saw().contains("memory: ok"));
    assert!(sandbox.api.model_saw().contains("[smart-zone]"));
    drop(terminal);

    for name in CORE.iter().chain(&["keel"]) {
        for file in
            [".claude-plugin/plugin.json", "scripts/launch.sh", "hooks/keel.tsx", "release.lock"]
        {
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
    assert!(
        sandbox
            .home
            .join(".claude/plugins/cache/keel/repo-guard/99.0.0/.native/repo-guard-99.0.0")
            .exists()
    );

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

#[test]
fn in_a_working_session_each_thing_is_said_once() {
    let names = workspace::plugin_names();
    let mut sandbox = Sandbox::with_plugins(&Vec::from_iter(names.iter().map(String::as_str)));
    sandbox.stand_in("vercel", "echo Deployed");
    sandbox.stand_in("codex", "true");
    let file = |name: &str| {
        sandbox.write(format!("app/src/{name}.js"), "const user = await fetchUser(id)\n")
    };
    let files = ["cart", "order", "login", "admin"].map(file);
    sandbox.init_repository(&sandbox.project);
    sandbox.init_repository(&sandbox.home.join("pay"));
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/pay"}]"#);
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["autoMemoryDirectory"] = "~/notes".into()
    });
    sandbox.write("notes/stripe.md", "---\nname: stripe\ndescription: The Stripe webhook fails until its signing secret is rotated\n---\nRotate it.\n");
    sandbox.write("notes/MEMORY.md", "- [Stripe](stripe.md)\n");

    let edit = |file| json!({"file_path": file, "old_string": "await fetchUser(id)", "new_string": "await loadUser(id, session)"});
    let sweep = files.iter().flat_map(|file| {
        [Reply::tool("Read", json!({"file_path": file})), Reply::tool("Edit", edit(file))]
    });
    let agent = json!({"description": "Look", "prompt": "Look around", "subagent_type": "Explore", "model": "opus"});
    let crowd = (0..2).fold(Reply::tool("Agent", agent.clone()), |reply, _| {
        reply.and_tool("Agent", agent.clone())
    });
    let turns = [
        (
            "Why does the Stripe webhook fail on its signing secret?",
            vec![Reply::bash("git status")],
            30_000,
            20.0,
        ),
        (
            "Rotate that Stripe webhook signing secret",
            vec![Reply::tool("mcp__needs-you__ask", json!({"text": "Which account?"}))],
            40_000,
            30.0,
        ),
        ("Rename the call everywhere", sweep.collect(), 80_000, 72.0),
        ("Search widely", vec![crowd], 85_000, 74.0),
        (
            "Ship it",
            vec![
                Reply::bash("git commit -qam Rename && git -C ../pay push"),
                Reply::bash("vercel --prod"),
            ],
            90_000,
            92.0,
        ),
        ("Go on", vec![Reply::bash("ls")], 92_000, 96.0),
        ("And again", vec![Reply::bash("ls")], 93_000, 97.0),
    ];
    let mut terminal = harness::Terminal::open(
        &sandbox.claude(&["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]),
        130,
    );
    for (number, (prompt, calls, context, used)) in turns.into_iter().enumerate() {
        let end = format!("End of turn {number}.");
        sandbox.api.on(
            prompt,
            calls
                .into_iter()
                .chain([Reply::text(&end)])
                .map(|reply| reply.context(context).limits(used, 41.0)),
        );
        terminal.say(prompt);
        terminal.wait_for(&end);
    }
    let seen = sandbox.api.model_saw();
    for said in [
        "[memory]",
        "[smart-zone]",
        "alike edits",
        "premium subagents",
        "protected repository acme/app",
    ] {
        assert_eq!(seen.lines().filter(|line| line.contains(said)).count(), 1, "{said}");
    }
    assert!(!seen.contains("/plugin configure"));
}
