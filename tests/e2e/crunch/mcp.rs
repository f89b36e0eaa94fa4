use std::fs;

use harness::{Reply, Run, Sandbox};
use serde_json::{Value, json};

use super::bulk::shouting;
use super::{crunch, tool_call};

#[test]
fn claude_code_calls_the_tool_with_a_key_saved_as_an_option() {
    let mut sandbox = Sandbox::with_plugins(&["crunch"]);
    let provider = shouting().acting_as(&mut sandbox, "GROQ");
    sandbox.set("GROQ_API_KEY", "");
    sandbox.configure("crunch", &json!({"groq_api_key": "dummy-saved"}));
    sandbox.write("app/rows.txt", "apple\npear\n");
    let tool = "mcp__plugin_crunch_crunch__crunch";
    let call =
        json!({"input": "rows.txt", "task": "Shout.", "each": true, "output": "out/rows.tsv"});
    sandbox.api.on(
        "GO",
        [
            Reply::tool(tool, call).and_tool("Bash", json!({"command": "crunch --version"})),
            Reply::text("Done."),
        ],
    );
    sandbox.claude(&["-p", "GO", "--allowedTools", &format!("{tool},Bash")]).run().ok();
    let saw = sandbox.api.model_saw();
    assert!(
        saw.contains("rows: 2, failed: 0") && saw.contains("crunch 0.") && !saw.contains("apple"),
        "{saw}"
    );
    assert_eq!(
        fs::read_to_string(sandbox.project.join("out/rows.tsv")).unwrap(),
        "apple\tAPPLE\npear\tPEAR\n"
    );
    assert_eq!(provider.first_authorization(), "Bearer dummy-saved");
}

#[test]
fn the_tool_keeps_to_the_project_and_keeps_ignored_files_from_the_cloud() {
    let mut sandbox = Sandbox::new();
    let cloud = shouting().acting_as(&mut sandbox, "GROQ");
    sandbox.init_repository(&sandbox.project);
    for (file, text) in [
        ("app/.gitignore", "*.log"),
        ("app/a.log", "private"),
        ("app/a.txt", "kept"),
        ("outside", "private"),
    ] {
        sandbox.write(file, text);
    }
    std::os::unix::fs::symlink("../outside", sandbox.project.join("link")).unwrap();
    let cases = [
        ("../outside", None, "outside the project"),
        ("link", None, "outside the project"),
        ("a.txt", Some("../new"), "outside the project"),
        ("a.txt", Some("a.txt"), "never overwritten"),
        ("a.txt", Some(".git/hooks/pre-commit"), "hidden"),
        ("a.log", None, "only to a server on this machine"),
    ];
    for (input, output, cause) in cases {
        let request = tool_call(&json!({"input": input, "output": output, "task": "tldr"}));
        let reply: Value = crunch(&sandbox, &["mcp"]).feed(request).json();
        assert!(reply["result"]["isError"] == true && reply.to_string().contains(cause), "{reply}");
    }
    assert!(cloud.bodies().is_empty());
}
