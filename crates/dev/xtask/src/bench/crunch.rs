use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use harness::server::{Answer, Server};
use harness::{Run, Sandbox, samples, workspace};
use serde_json::{Value, json};

use super::{Bench, Case, DOCTOR, Entry};

pub fn run(bench: &Bench) -> Result<()> {
    let mut sandbox = Sandbox::new();
    let start = samples::hook("SessionStart", &sandbox, json!({"source": "startup"})).to_string();
    bench.time(
        &sandbox,
        &Case { name: "SessionStart hook", entry: Entry::Hook, target: 1.5, expect: "" },
        |_| start.clone(),
    )?;

    bench.commands(&sandbox, "", &[DOCTOR])?;

    let requests = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&requests);
    let provider = Server::start(move |request| {
        count.fetch_add(1, Ordering::Relaxed);
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let rows = body["messages"][1]["content"].as_str().unwrap_or_default().lines().count();
        let results: Value = (1..=rows).map(|id| json!({"id": id, "result": "fine"})).collect();
        let content =
            if rows > 1 { json!({"results": results}).to_string() } else { "fine".to_owned() };
        let reply = json!({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]});
        Answer::new("application/json", reply.to_string())
    });
    let base = format!("{}/v1", provider.url());
    sandbox.write(".config/crunch/providers.toml", format!("[mock]\nbase = '{base}'\nmodel = 'm'"));
    let client = format!(
        "{{type: openai-compatible, name: mock, api_base: '{base}', models: [{{name: m}}]}}"
    );
    sandbox.write(
        ".config/aichat/config.yaml",
        format!("model: mock:m\nstream: false\nclients: [{client}]"),
    );
    sandbox.prepend_to_path(workspace::binary("crunch").parent().context("no folder")?);

    let line = |row| {
        format!(
            "2027-01-02T10:00:01.{row:06}Z INFO auth.session request_id=3f2b8c1e-9a4d-4e7b-b1c6-{row:012x} GET /v1/items?page={row} 200 in 12 ms\n"
        )
    };
    sandbox.write("app/prompt", (0..30).map(line).collect::<String>().replace('\n', " "));
    sandbox.write("app/log", (0..860_000).map(line).collect::<String>());
    sandbox.write("app/worst", "key=\"token:'://a:-p ".repeat(5_000_000));
    for (name, rows) in [("app/thousand", 1_000), ("app/million", 1_000_000)] {
        sandbox.write(
            name,
            (0..rows).map(|row| format!("Order {row} came late\n")).collect::<String>(),
        );
    }
    let repeat = |program: &str| {
        format!("for i in $(seq 300); do {program} Summarise. <prompt || exit; done")
    };
    let peer = which::which("aichat").ok().map(|aichat| {
        ("300 single requests by aichat", repeat(&format!("'{}'", aichat.display())))
    });
    let cases = [
        ("300 single requests", repeat("crunch")),
        (
            "1,000 rows in a shell loop",
            "while read -r row; do echo \"$row\" | crunch Rate. || exit; done <thousand".to_owned(),
        ),
        ("1,000 rows with `--each`", "crunch Rate. --each thousand".to_owned()),
        ("1,000,000 rows", "crunch --quiet Rate. --each million".to_owned()),
        ("Redacting a 114 MB log", "crunch redact <log".to_owned()),
        ("Redacting 95 MB that is all cues", "crunch redact <worst".to_owned()),
    ];
    println!("\n| Job | Requests | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|");
    for (name, script) in peer.into_iter().chain(cases) {
        let mut timed = sandbox.command(which::which("time").context("this needs GNU time")?);
        let ran =
            timed.args(["-f", "%e %U %S %M", "sh", "-c", &format!("({script}) >/dev/null")]).run();
        ensure!(ran.code == Some(0), "{name}: {}", ran.stderr);
        let figures: Vec<f64> =
            ran.stderr.lines().last().unwrap_or_default().split(' ').flat_map(str::parse).collect();
        let [wall, user, system, kilobytes] = figures[..] else {
            anyhow::bail!("{name}: no figures")
        };
        let requests = requests.swap(0, Ordering::Relaxed);
        println!(
            "| {name} | {requests} | {wall:.2} | {:.2} | {:.0} |",
            user + system,
            kilobytes / 1_024.0
        );
    }
    Ok(())
}
