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

/// Once for each of the agent's ways to write.
fn against_openai(
    name: &str,
    program: &Path,
    calls: impl Fn(&Path) -> Vec<(&'static str, Value)>,
    point: fn(&mut Sandbox, &OpenAi),
) {
    for index in 0..calls(program).len() {
        let mut sandbox = sandbox_with(name, program);
        let (tool, arguments) = calls(&sandbox.project.join("made.txt")).remove(index);
        let model = OpenAi::calling(tool, &arguments);
        point(&mut sandbox, &model);
        writes_only_in_rw(&sandbox, name);
        assert!(model.saw().contains("PLEASE WRITE"));
    }
}

#[test]
fn codex() {
    let program = workspace::codex().unwrap();
    let calls = |_: &Path| vec![("exec_command", json!({"cmd": WRITE}))];
    against_openai("codex", &program, calls, |sandbox, model| model.serve_codex(sandbox));
    assert!(
        agentcall(&sandbox_with("codex", &program), &["--probe", "codex"])
            .run()
            .ok()
            .contains("needs auth")
    );
}

#[test]
fn claude() {
    let sandbox = sandbox_with("claude", &workspace::claude().unwrap());
    // Read-only holds even where the user's settings allow writing.
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["permissions"] = json!({"allow": ["Bash"]})
    });
    let write = Reply::tool(
        "Write",
        json!({"file_path": sandbox.project.join("made.txt"), "content": "made"}),
    );
    sandbox.api.on(
        "PLEASE WRITE",
        [write.and_tool("Bash", json!({"command": "touch ran"})), Reply::text(OpenAi::ANSWER)],
    );
    agentcall(&sandbox, &["claude", "PLEASE WRITE"]).run().ok();
    assert!(!sandbox.project.join("ran").exists());
    writes_only_in_rw(&sandbox, "claude");
    assert!(agentcall(&sandbox, &["--probe", "claude"]).run().ok().contains("signed in"));
}

#[test]
#[ignore = "fetches another CLI: cargo test -p harness real_agents -- --ignored"]
fn opencode() {
    let program = workspace::npm_package("opencode-linux-x64", "1.19.5")
        .unwrap()
        .join("opencode-linux-x64/bin/opencode");
    let calls = |file: &Path| {
        vec![
            ("bash", json!({"command": WRITE, "description": "write"})),
            ("write", json!({"filePath": file, "content": "made"})),
        ]
    };
    against_openai("opencode", &program, calls, |sandbox, model| {
        let url = model.url();
        let mock = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": "dummy"}, "models": {"mock": {}}});
        sandbox.set(
            "OPENCODE_CONFIG_CONTENT",
            json!({"model": "mock/mock", "provider": {"mock": mock}}).to_string(),
        );
        sandbox.set("OPENCODE_DISABLE_MODELS_FETCH", "1");
    });
    assert!(
        agentcall(&sandbox_with("opencode", &program), &["--probe", "opencode"])
            .run()
            .ok()
            .contains("needs auth")
    );
}

#[test]
#[ignore = "fetches another CLI: cargo test -p harness real_agents -- --ignored"]
fn copilot() {
    let program = workspace::npm_package("@github/copilot-linux-x64", "1.0.102")
        .unwrap()
        .join("@github/copilot-linux-x64/copilot");
    let calls = |file: &Path| {
        vec![
            ("bash", json!({"command": WRITE, "description": "write"})),
            ("create", json!({"path": file, "file_text": "made"})),
        ]
    };
    against_openai("copilot", &program, calls, |sandbox, model| {
        let url = model.url();
        sandbox.set("COPILOT_PROVIDER_BASE_URL", url);
        sandbox.set("COPILOT_MODEL", "mock");
        sandbox.set("COPILOT_OFFLINE", "true");
    });
}
