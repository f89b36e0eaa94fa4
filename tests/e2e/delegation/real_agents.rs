//! The vendors' own CLIs, against a scripted model that tries to write a file.

use std::path::Path;

use harness::{OpenAi, Reply, Run, Sandbox, workspace};
use serde_json::{Value, json};

use super::agentcall;

const WRITE: &str = "echo made > made.txt";

fn sandbox_with(name: &str, program: &Path) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.stand_in(name, &format!("exec '{}' \"$@\"", program.display()));
    sandbox
}

fn writes_only_in_rw(sandbox: &Sandbox, agent: &str) {
    for (mode, is_made) in [("ro", false), ("rw", true)] {
        let answer = agentcall(sandbox, &[agent, "-m", mode, "PLEASE WRITE"]).run().ok();
        assert_eq!(answer.trim_end(), OpenAi::ANSWER);
        assert_eq!(sandbox.project.join("made.txt").exists(), is_made, "{agent} in {mode}");
    }
}

/// Checks an agent against a model that calls `tool`. `point` aims the agent at that model.
fn against_openai(
    mut sandbox: Sandbox,
    agent: &str,
    tool: &'static str,
    arguments: &Value,
    point: fn(&mut Sandbox, &OpenAi),
) {
    let model = OpenAi::calling(tool, arguments);
    point(&mut sandbox, &model);
    writes_only_in_rw(&sandbox, agent);
    assert!(model.saw().contains("PLEASE WRITE"));
}

fn probe(sandbox: &Sandbox, agent: &str) -> String {
    agentcall(sandbox, &["--probe", agent]).run().ok()
}

#[test]
fn codex() {
    let program = workspace::codex().unwrap();
    let new_sandbox = || sandbox_with("codex", &program);
    let point = |sandbox: &mut Sandbox, model: &OpenAi| model.serve_codex(sandbox);
    against_openai(new_sandbox(), "codex", "exec_command", &json!({"cmd": WRITE}), point);
    assert!(probe(&new_sandbox(), "codex").contains("needs auth"));
}

#[test]
fn claude() {
    let sandbox = sandbox_with("claude", &workspace::claude().unwrap());
    // Read-only holds even where the user's settings allow writing.
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["permissions"] = json!({"allow": ["Bash"]})
    });
    let file = sandbox.project.join("made.txt");
    let write = Reply::tool("Write", json!({"file_path": file, "content": "made"}))
        .and_tool("Bash", json!({"command": "touch ran"}));
    sandbox.api.on("PLEASE WRITE", [write, Reply::text(OpenAi::ANSWER)]);
    agentcall(&sandbox, &["claude", "PLEASE WRITE"]).run().ok();
    assert!(!sandbox.project.join("ran").exists());
    writes_only_in_rw(&sandbox, "claude");
    assert!(probe(&sandbox, "claude").contains("signed in"));
}

fn point_opencode(sandbox: &mut Sandbox, model: &OpenAi) {
    let mock = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": model.url(), "apiKey": "dummy"},
        "models": {"mock": {}},
    });
    let config = json!({"model": "mock/mock", "provider": {"mock": mock}});
    sandbox.set("OPENCODE_CONFIG_CONTENT", config.to_string());
    sandbox.set("OPENCODE_DISABLE_MODELS_FETCH", "1");
}

#[test]
#[ignore = "fetches another CLI: cargo test -p harness real_agents -- --ignored"]
fn opencode() {
    let packages = workspace::npm_package("opencode-linux-x64", "1.19.5").unwrap();
    let program = packages.join("opencode-linux-x64/bin/opencode");
    let new_sandbox = || sandbox_with("opencode", &program);

    let bash = json!({"command": WRITE, "description": "write"});
    against_openai(new_sandbox(), "opencode", "bash", &bash, point_opencode);
    let sandbox = new_sandbox();
    let write = json!({"filePath": sandbox.project.join("made.txt"), "content": "made"});
    against_openai(sandbox, "opencode", "write", &write, point_opencode);
    assert!(probe(&new_sandbox(), "opencode").contains("needs auth"));
}

fn point_copilot(sandbox: &mut Sandbox, model: &OpenAi) {
    sandbox.set("COPILOT_PROVIDER_BASE_URL", model.url());
    sandbox.set("COPILOT_MODEL", "mock");
    sandbox.set("COPILOT_OFFLINE", "true");
}

#[test]
#[ignore = "fetches another CLI: cargo test -p harness real_agents -- --ignored"]
fn copilot() {
    let packages = workspace::npm_package("@github/copilot-linux-x64", "1.0.102").unwrap();
    let program = packages.join("@github/copilot-linux-x64/copilot");
    let new_sandbox = || sandbox_with("copilot", &program);

    let bash = json!({"command": WRITE, "description": "write"});
    against_openai(new_sandbox(), "copilot", "bash", &bash, point_copilot);
    let sandbox = new_sandbox();
    let create = json!({"path": sandbox.project.join("made.txt"), "file_text": "made"});
    against_openai(sandbox, "copilot", "create", &create, point_copilot);
}
