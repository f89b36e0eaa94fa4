//! delegation in the real Claude Code.

use harness::{Reply, Run, Sandbox, Terminal, eventually};
use serde_json::{Value, json};

/// Returns a reply that starts `count` subagents at once.
fn agents(model: &str, count: usize) -> Reply {
    let call = |index: usize| {
        json!({
            "description": format!("job {index}"),
            "prompt": "SUBTASK",
            "model": model,
            "run_in_background": false,
        })
    };
    let mut reply = Reply::tool("Agent", call(0));
    for index in 1..count {
        reply = reply.and_tool("Agent", call(index));
    }
    reply
}

fn converse(sandbox: &Sandbox, first: Reply) -> String {
    sandbox.api.on("SUBTASK", [Reply::text("SUBRESULT")]);
    sandbox.api.on("GO", [first, Reply::text("Done.")]);
    sandbox.claude(&["-p", "GO", "--allowedTools", "Workflow"]).run().ok();
    sandbox.api.model_saw()
}

fn subagent_models(sandbox: &Sandbox) -> Vec<String> {
    let is_subagent = |request: &Value| request["messages"][0].to_string().contains("SUBTASK");
    let requests = sandbox.api.requests().into_iter().filter(is_subagent);
    requests.map(|request| request["model"].to_string()).collect()
}

fn status(sandbox: &Sandbox) -> Value {
    sandbox.keel("delegation", &["status", "--json"]).run().json()
}

#[test]
fn the_fifth_cheap_agent_and_the_third_premium_one_are_refused() {
    for (model, calls, reason) in
        [("haiku", 5, "4 subagents started"), ("opus", 3, "2 premium subagents started")]
    {
        let sandbox = Sandbox::with_plugins(&["delegation"]);
        sandbox.configure("delegation", &json!({"over_premium_cap": "refuse"}));
        let saw = converse(&sandbox, agents(model, calls));
        assert_eq!(saw.matches(reason).count(), 1, "{saw}");
        assert_eq!(subagent_models(&sandbox).len(), calls - 1);
        assert_eq!(status(&sandbox)["all"]["used"], calls - 1);
    }
}

#[test]
fn an_over_cap_premium_agent_can_move_to_a_cheaper_model() {
    let sandbox = Sandbox::with_plugins(&["delegation"]);
    sandbox.configure("delegation", &json!({"over_premium_cap": "haiku"}));
    assert!(converse(&sandbox, agents("opus", 3)).contains("moved this subagent to haiku"));
    let models = subagent_models(&sandbox);
    let count = |family| models.iter().filter(|model| model.contains(family)).count();
    assert_eq!(count("opus"), 2);
    assert_eq!(count("haiku"), 1);
}

#[test]
fn a_call_that_never_starts_an_agent_costs_no_slot() {
    let sandbox = Sandbox::with_plugins(&["delegation"]);
    let call = json!({"description": "job", "prompt": "SUBTASK", "subagent_type": "nobody"});
    assert!(converse(&sandbox, Reply::tool("Agent", call)).contains("not found"));
    assert_eq!(status(&sandbox)["all"]["used"], 0);

    let sandbox = Sandbox::with_plugins(&["delegation"]);
    let hook = json!({"type": "command", "command": "echo NOT TODAY >&2; exit 2"});
    let refuse = json!([{"matcher": "Agent", "hooks": [hook]}]);
    sandbox.edit_json(".claude/settings.json", |settings| settings["hooks"]["PreToolUse"] = refuse);
    assert!(converse(&sandbox, agents("haiku", 1)).contains("NOT TODAY"));
    assert_eq!(status(&sandbox)["all"]["used"], 0);
}

#[test]
fn a_workflow_has_its_own_cap() {
    let mut sandbox = Sandbox::with_plugins(&["delegation"]);
    sandbox.set("CLAUDE_WORKFLOW_POLICY", "allow");
    sandbox.configure("delegation", &json!({"workflow_cap": "2"}));
    let script = "export const meta = { name: 'fan', description: 'fan out' }\n\
                  return await parallel([1, 2, 3].map(n => () => agent('SUBTASK ' + n)))";
    converse(&sandbox, Reply::tool("Workflow", json!({"script": script})));
    assert_eq!(subagent_models(&sandbox).len(), 2, "{}", sandbox.api.model_saw());
    let status = status(&sandbox);
    assert_eq!(status["workflow"]["used"], 2);
    assert_eq!(status["all"]["used"], 0);
}

#[test]
fn the_person_lifts_and_restores_the_caps() {
    let sandbox = Sandbox::with_plugins(&["delegation"]);
    sandbox.api.on("SUBTASK", [Reply::text("SUBRESULT")]);
    sandbox.api.on("GO", [agents("opus", 3), Reply::text("All three ran.")]);
    let mut terminal = sandbox.terminal(120);
    terminal.wait_for("at most 4 subagents");
    terminal.say("/subagent-caps lift 5");
    terminal.wait_for("The caps are lifted for 5 min");
    terminal.say("GO");
    terminal.wait_for("All three ran.");
    terminal.say("/subagent-caps restore");
    terminal.wait_for("premium: 3 of 2, next slot in");
}

#[test]
fn the_nudge_reaches_the_model() {
    let mut sandbox = Sandbox::with_plugins(&["delegation"]);
    sandbox.stand_in("codex", "echo done");
    let write = |name: &str| {
        let file = sandbox.project.join(name);
        Reply::tool("Write", json!({"file_path": file, "content": "use log;\n"}))
    };
    sandbox.api.on(
        "GO",
        [write("a.rs"), write("b.rs"), write("c.rs"), Reply::bash("sleep 2"), Reply::text("Done.")],
    );
    sandbox.claude(&["-p", "GO", "--allowedTools", "Write,Bash"]).run().ok();
    let saw = sandbox.api.model_saw();
    let command = saw.lines().find(|line| line.contains("/bin/agentcall' codex")).expect(&saw);
    assert_eq!(sandbox.command("sh").args(["-c", command]).run().ok(), "done\n");
}

fn planner(kind: &str, job: &str) -> Value {
    json!({
        "description": job,
        "prompt": "SUBTASK",
        "subagent_type": kind,
        "run_in_background": false,
    })
}

#[test]
fn plan_mode_on_opus_starts_all_four_agents_and_says_one_line() {
    let sandbox = Sandbox::with_plugins(&["delegation"]);
    let explore = Reply::tool("Agent", planner("Explore", "Find the routes"))
        .and_tool("Agent", planner("Explore", "Find the models"))
        .and_tool("Agent", planner("Explore", "Find the tests"));
    let plan = Reply::tool("Agent", planner("Plan", "Design it"));
    sandbox.api.on("SUBTASK", [Reply::text("SUBRESULT")]);
    sandbox.api.on("GO", [explore, plan, Reply::text("Here is the plan.")]);
    // Another project's session has just used all of its own slots.
    for _ in 0..4 {
        let call = json!({"session_id": "other", "tool_name": "Agent", "tool_input": {}});
        sandbox.hook("delegation", "PreToolUse", call);
    }
    // The scripted API has no classifier, so auto mode would ask about every agent.
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["useAutoModeDuringPlan"] = false.into();
    });
    let claude = sandbox.claude(&["--permission-mode", "plan", "--model", "opus"]);
    let mut terminal = Terminal::open(&claude, 80);
    terminal.say("GO");
    terminal.wait_for("Here is the plan.");
    eventually("all four have started", || subagent_models(&sandbox).len() == 4);
    let screen = terminal.screen();
    assert_eq!(screen.matches("/subagent-caps lift").count(), 1, "{screen}");
    assert!(!screen.contains("Not run") && !screen.contains("refused"), "{screen}");
    let models = subagent_models(&sandbox);
    let count = |family| models.iter().filter(|model| model.contains(family)).count();
    assert_eq!([count("opus"), count("sonnet")], [2, 2]);
}

#[test]
fn the_person_sees_once_why_parallel_calls_were_refused() {
    let sandbox = Sandbox::with_plugins(&["delegation"]);
    sandbox.api.on("SUBTASK", [Reply::text("SUBRESULT")]);
    sandbox.api.on("GO", [agents("haiku", 6), Reply::text("Four ran.")]);
    let mut terminal = sandbox.terminal(80);
    terminal.say("GO");
    terminal.wait_for("Four ran.");
    let words = terminal.words();
    let line = "refused a subagent: the cap is 4 subagents in 10 min. To allow more: \
                /subagent-caps lift";
    assert_eq!(words.matches(line).count(), 1, "{words}");
}
