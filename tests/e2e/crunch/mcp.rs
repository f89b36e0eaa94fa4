use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use harness::{Reply, Run, Sandbox, eventually};
use serde_json::{Value, json};

use super::bulk::shouting;
use super::{Provider, crunch, said, status, tool_call};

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

#[test]
fn a_job_with_failed_rows_can_be_run_again_unless_its_output_was_edited() {
    let mut sandbox = Sandbox::new();
    let _down = Provider::answering(|_| status(500, &json!({}))).acting_as(&mut sandbox, "GROQ");
    sandbox.write("app/rows.txt", "apple\npear\n");
    let call = |sandbox: &Sandbox, output: &str| {
        let call = json!({"input": "rows.txt", "task": "Shout.", "each": true, "output": output});
        crunch(sandbox, &["mcp"]).feed(tool_call(&call)).ok()
    };
    for output in ["out.tsv", "edited.tsv"] {
        assert!(call(&sandbox, output).contains("Run the same job again"));
    }
    sandbox.write("app/edited.tsv", "mine");
    let _up = shouting().acting_as(&mut sandbox, "GROQ");
    assert!(call(&sandbox, "out.tsv").contains("failed: 0"));
    let written = fs::read_to_string(sandbox.project.join("out.tsv")).unwrap();
    assert_eq!(written, "apple\tAPPLE\npear\tPEAR\n");
    for output in ["out.tsv", "edited.tsv"] {
        assert!(call(&sandbox, output).contains("never overwritten"));
    }
}

#[test]
fn a_ping_is_answered_during_a_call_and_a_cancelled_call_stops() {
    let mut sandbox = Sandbox::new();
    let gate = Arc::new(Mutex::new(()));
    let closed = gate.lock().unwrap();
    let shared = Arc::clone(&gate);
    let held = move |_: &str| {
        drop(shared.lock());
        said("Late.")
    };
    let provider = Provider::answering(held).acting_as(&mut sandbox, "ZAI");
    sandbox.write("app/rows.txt", (0..500).map(|row| format!("{row}\n")).collect::<String>());
    let mut command = crunch(&sandbox, &["mcp"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let call = json!({"input": "rows.txt", "task": "tldr", "each": true, "output": "out.tsv"});
    writeln!(requests, "{}", tool_call(&call)).unwrap();
    eventually("a request is made", || !provider.bodies().is_empty());
    let cancel = json!({"method": "notifications/cancelled", "params": {"requestId": 1}});
    writeln!(requests, "{cancel}\n{}", json!({"id": 2, "method": "ping"})).unwrap();
    assert_eq!(replies.next().unwrap().unwrap(), r#"{"jsonrpc":"2.0","id":2,"result":{}}"#);
    drop((closed, requests));
    assert!(replies.next().is_none() && server.wait().unwrap().success());
    assert!(provider.bodies().len() == 1 && !sandbox.project.join("out.tsv").exists());
}

#[test]
fn bad_json_and_an_unknown_tool_get_the_protocols_errors() {
    let other_tool = json!({"id": 1, "method": "tools/call", "params": {"name": "other"}});
    for (request, code) in [("{oops".to_owned(), -32700), (other_tool.to_string(), -32602)] {
        assert_eq!(crunch(&Sandbox::new(), &["mcp"]).feed(request).json()["error"]["code"], code);
    }
}
