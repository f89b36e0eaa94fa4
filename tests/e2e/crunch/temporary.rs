use std::fs;
use std::process::Stdio;
use std::time::Duration;

use harness::{Run, Sandbox, eventually};
use serde_json::json;

use super::{Provider, crunch, said, tool_call};

#[test]
fn no_signal_leaves_the_input_or_a_draft_behind() {
    let arguments =
        json!({"input": "rows.txt", "task": "tldr", "each": true, "output": "out/rows.txt"});
    let request = tool_call(&arguments);
    for signal in ["INT", "TERM", "HUP", "KILL"] {
        for (arguments, input) in
            [(&["Shout.", "--each", "-"][..], "a private row\n"), (&["mcp"], &request)]
        {
            let mut sandbox = Sandbox::new();
            let stall = |_: &str| {
                std::thread::sleep(Duration::from_secs(60));
                said("Late.")
            };
            let provider = Provider::answering(stall).acting_as(&mut sandbox, "GROQ");
            sandbox.write("app/rows.txt", "a private row\n");
            let drafts = sandbox.project.join("out");
            fs::create_dir(&drafts).unwrap();
            let input = fs::File::open(sandbox.write("input", input)).unwrap();
            let mut child =
                crunch(&sandbox, arguments).stdin(input).stderr(Stdio::null()).spawn().unwrap();
            eventually("the row is sent", || !provider.bodies().is_empty());
            let kill = format!("kill -{signal} {}", child.id());
            sandbox.command("sh").args(["-c", &kill]).run().ok();
            assert!(!child.wait().unwrap().success());
            for folder in [sandbox.root.join("tmp"), drafts] {
                assert_eq!(fs::read_dir(folder).unwrap().count(), 0, "{signal} {arguments:?}");
            }
        }
    }
}
