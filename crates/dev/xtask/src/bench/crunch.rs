use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail, ensure};
use harness::server::{Answer, Request, Server};
use harness::{Run, Sandbox, workspace};
use serde_json::{Value, json};

use super::{Bench, DOCTOR};

pub fn run(bench: &Bench) -> Result<()> {
    let mut sandbox = Sandbox::new();
    bench.commands(&sandbox, "", &[DOCTOR])?;

    let requests = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&requests);
    let provider = Server::start(move |request| {
        count.fetch_add(1, Ordering::Relaxed);
        answer(&request)
    });
    use_provider(&sandbox, &provider);
    sandbox.prepend_to_path(workspace::binary("crunch").parent().context("no folder")?);
    write_inputs(&sandbox);

    println!("\n| Job | Requests | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|");
    let time = |name: &str, script: &str| time_job(&sandbox, &requests, name, script);
    let repeat = |program: &str| {
        format!("for i in $(seq 300); do {program} Summarise. <prompt || exit; done")
    };
    if let Ok(aichat) = which::which("aichat") {
        time("300 single requests by aichat", &repeat(&format!("'{}'", aichat.display())))?;
    }
    time("300 single requests", &repeat("crunch"))?;
    let row_by_row = "while read -r row; do echo \"$row\" | crunch Rate. || exit; done <thousand";
    time("1,000 rows in a shell loop", row_by_row)?;
    time("1,000 rows with `--each`", "crunch Rate. --each thousand")?;
    time("1,000,000 rows", "crunch --quiet Rate. --each million")?;
    time("Redacting a 114 MB log", "crunch redact <log")?;
    time("Redacting 95 MB that is all cues", "crunch redact <worst")
}

/// Answers a chat completion at once, with a result for each row if there are several.
fn answer(request: &Request) -> Answer {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let rows = body["messages"][1]["content"].as_str().unwrap_or_default().lines().count();
    let content = if rows > 1 {
        let results: Value = (1..=rows).map(|id| json!({"id": id, "result": "fine"})).collect();
        json!({"results": results}).to_string()
    } else {
        "fine".to_owned()
    };
    let message = json!({"role": "assistant", "content": content});
    let reply = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
    Answer::new("application/json", reply.to_string())
}

/// Points both crunch and aichat at `provider`.
fn use_provider(sandbox: &Sandbox, provider: &Server) {
    let base = format!("{}/v1", provider.url());
    sandbox.write(".config/crunch/providers.toml", format!("[mock]\nbase = '{base}'\nmodel = 'm'"));
    let client = format!(
        "{{type: openai-compatible, name: mock, api_base: '{base}', models: [{{name: m}}]}}"
    );
    let config = format!("model: mock:m\nstream: false\nclients: [{client}]");
    sandbox.write(".config/aichat/config.yaml", config);
}

fn write_inputs(sandbox: &Sandbox) {
    let log_line = |row| {
        format!(
            "2027-01-02T10:00:01.{row:06}Z INFO auth.session \
             request_id=3f2b8c1e-9a4d-4e7b-b1c6-{row:012x} GET /v1/items?page={row} 200 in 12 ms\n"
        )
    };
    sandbox.write("app/prompt", (0..30).map(log_line).collect::<String>().replace('\n', " "));
    sandbox.write("app/log", (0..860_000).map(log_line).collect::<String>());
    sandbox.write("app/worst", "key=\"token:'://a:-p ".repeat(5_000_000));
    for (name, rows) in [("app/thousand", 1_000), ("app/million", 1_000_000)] {
        let orders: String = (0..rows).map(|row| format!("Order {row} came late\n")).collect();
        sandbox.write(name, orders);
    }
}

/// Runs a shell script once, and prints its row.
fn time_job(sandbox: &Sandbox, requests: &AtomicUsize, name: &str, script: &str) -> Result<()> {
    let mut timed = sandbox.command(which::which("time").context("this needs GNU time")?);
    let silenced = format!("({script}) >/dev/null");
    let ran = timed.args(["-f", "%e %U %S %M", "sh", "-c", &silenced]).run();
    ensure!(ran.code == Some(0), "{name}: {}", ran.stderr);
    let last_line = ran.stderr.lines().last().unwrap_or_default();
    let figures: Vec<f64> = last_line.split(' ').flat_map(str::parse).collect();
    let [wall, user, system, kilobytes] = figures[..] else { bail!("{name}: no figures") };
    let requests = requests.swap(0, Ordering::Relaxed);
    let cpu = user + system;
    let megabytes = kilobytes / 1_024.0;
    println!("| {name} | {requests} | {wall:.2} | {cpu:.2} | {megabytes:.0} |");
    Ok(())
}
