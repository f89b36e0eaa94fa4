use harness::{Run, Sandbox};

use super::crunch;

#[test]
#[ignore = "needs a llama.cpp server: see the crunch README"]
fn llama_cpp_is_found_and_does_a_job_and_a_batch() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CRUNCH_LOCAL_BASE", "");
    let machine = base::Machine::read().unwrap();
    sandbox.set("CRUNCH_LOCAL_PORTS", machine.variable("LLAMA_PORT").expect("set LLAMA_PORT"));
    let answer = crunch(&sandbox, &["--local", "What is the capital of France?"]).run().ok();
    assert!(answer.contains("Paris"), "{answer}");
    let rows = ["I love it", "It broke at once", "Best purchase ever"];
    let output = crunch(&sandbox, &["--task", "classify", "--labels", "good,bad", "--each", "-"])
        .feed(rows.join("\n"))
        .ok();
    let (texts, labels): (Vec<_>, Vec<_>) =
        output.lines().filter_map(|line| line.split_once('\t')).unzip();
    assert!(
        texts == rows && labels.iter().all(|label| ["good", "bad"].contains(label)),
        "{output}"
    );
}
