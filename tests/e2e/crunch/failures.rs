use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use harness::{Run, Sandbox};
use serde_json::{Value, json};

use super::{Provider, choice, crunch, said, status};

fn error(message: &str) -> Value {
    json!({"error": {"message": message}})
}

/// Returns replies as a status, a body, and the words that the log should have for them.
fn failures() -> Vec<(u16, Value, &'static str)> {
    let mut beside_text = choice("{}", "stop");
    beside_text["choices"][0]["error"] = json!({"code": 502, "message": "upstream died"});
    let mut truncated = choice("{}", "stop");
    truncated["usage"] = json!({"prompt_tokens": 1024});
    let mut cases = vec![
        (200, error("no route"), "no route"),
        (200, beside_text, "upstream died"),
        (200, truncated, "read only 1024 tokens"),
        (200, choice(Value::Null, "stop"), "empty"),
        (200, choice("<think>hm", "stop"), "empty"),
        (200, choice("{\"a\":", "stop"), "not valid JSON"),
        (200, choice("{}", "model_context_window_exceeded"), "does not fit"),
        (400, json!({"error": {"type": "exceed_context_size_error"}}), "does not fit"),
        (413, json!({"error": {"code": "rate_limit_exceeded"}}), "does not fit"),
        (401, error("bad key dummy-OPENROUTER"), "its key was refused"),
        (402, error("pay"), "out of credit"),
        (404, error("no endpoints"), "crunch --models openrouter"),
        (429, json!([error("slow down")]), "rate limited. HTTP 429: slow down"),
        (429, json!({"errors": [{"code": 3036, "message": "used up"}]}), "done for today"),
        (429, json!({"errors": [{"code": 3040, "message": "capacity"}]}), "rate limited"),
        (429, error("Insufficient balance"), "done for today"),
        (503, error("Loading model"), "still loading"),
        (500, json!("<html>"), "HTTP 500"),
    ];
    for reason in
        ["length", "error", "content_filter", "model_length", "sensitive", "network_error"]
    {
        cases.push((200, choice("{}", reason), reason));
    }
    cases
}

#[test]
fn each_failure_falls_through_to_the_next_provider() {
    let text = "word ".repeat(2_000);
    for (code, body, cause) in failures() {
        let mut sandbox = Sandbox::new();
        let first =
            Provider::answering(move |_| status(code, &body)).acting_as(&mut sandbox, "OPENROUTER");
        let second = Provider::saying("```json\n[1]\n```").acting_as(&mut sandbox, "GROQ");
        let ran = crunch(&sandbox, &["--json", "Count."]).feed(&text);
        assert!(
            ran.stdout == "[\n  1\n]\n"
                && ran.stderr.contains(cause)
                && !ran.stderr.contains("dummy"),
            "{cause}: {ran:?}"
        );
        for provider in [&first, &second] {
            let [body] = &provider.bodies()[..] else { panic!("{cause}: {}", provider.saw()) };
            assert_eq!(body["messages"][1]["content"], text);
        }
        assert_eq!(
            first.bodies()[0]["plugins"],
            json!([{"id": "context-compression", "enabled": false}])
        );
        assert_eq!(second.first_authorization(), "Bearer dummy-GROQ");
    }
}

#[test]
fn a_timeout_falls_through_and_thoughts_are_left_out() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CRUNCH_TIMEOUT_MS", "1500");
    let stall = |_: &str| {
        std::thread::sleep(Duration::from_secs(30));
        said("late")
    };
    let _slow = Provider::answering(stall).acting_as(&mut sandbox, "GROQ");
    let parts = json!([{"type": "thinking", "text": "hm"}, {"type": "text", "text": "Paris"}]);
    let _next = Provider::answering(move |_| status(200, &choice(parts.clone(), "stop")))
        .acting_as(&mut sandbox, "MISTRAL");
    assert_eq!(crunch(&sandbox, &["Capital?"]).run().ok(), "Paris\n");
}

#[test]
fn a_cooldown_outlives_the_process_and_is_waited_for_only_as_a_last_resort() {
    let later = (jiff::Timestamp::now().as_millisecond() + 600_000).to_string();
    for (name, value) in [
        ("retry-after", "60"),
        ("x-ratelimit-reset-tokens", "2m59.56s"),
        ("x-ratelimit-reset-tokens-minute", "45.5"),
        ("x-ratelimit-reset", &later),
    ] {
        let mut sandbox = Sandbox::new();
        let value = value.to_owned();
        let limited =
            Provider::answering(move |_| status(429, &error("slow")).with_header(name, &value))
                .acting_as(&mut sandbox, "GROQ");
        let _next = Provider::saying("fine").acting_as(&mut sandbox, "LOCAL");
        crunch(&sandbox, &["one"]).run().ok();
        assert!(crunch(&sandbox, &["two"]).run().stderr.contains("groq: cooling down"));
        assert_eq!(limited.bodies().len(), 1);
    }
    let mut sandbox = Sandbox::new();
    let has_refused = AtomicBool::new(false);
    let reply = move |_: &str| {
        if has_refused.swap(true, Ordering::SeqCst) {
            said("now")
        } else {
            status(429, &error("slow")).with_header("retry-after", "1")
        }
    };
    let _only = Provider::answering(reply).acting_as(&mut sandbox, "GROQ");
    assert_eq!(crunch(&sandbox, &["one"]).run().ok(), "now\n");
}

#[test]
fn answers_are_held_to_the_labels_or_the_schema() {
    let mut sandbox = Sandbox::new();
    let _wrong = Provider::saying(r#"{"age": "old"}"#).acting_as(&mut sandbox, "GROQ");
    let schema = r#"{"properties": {"age": {"type": "integer"}}}"#;
    let refused = crunch(&sandbox, &["--schema", schema, "text"]).run();
    assert!(refused.stderr.contains("does not fit the schema"));
    let _right = Provider::saying("**Bug.**").acting_as(&mut sandbox, "ZAI");
    assert_eq!(crunch(&sandbox, &["--labels", "bug, idea", "text"]).run().ok(), "bug\n");
}

#[test]
fn users_add_and_reorder_providers_and_are_told_how_to_get_one() {
    let mut sandbox = Sandbox::new();
    assert!(crunch(&sandbox, &["text"]).run().stderr.contains("create a free key"));
    let _groq = Provider::saying("groq").acting_as(&mut sandbox, "GROQ");
    let team = Provider::saying("team");
    sandbox.write(
        ".config/crunch/providers.toml",
        format!("[team]\nbase = '{}/v1'\nmodel = 'a'\nkeys = ['TEAM_KEY']", team.server.url()),
    );
    sandbox.write(
        ".config/claude-craft/crunch.env",
        "\u{feff}export TEAM_KEY='k'\r\nCRUNCH_TEAM_MODEL=b\r\n",
    );
    sandbox.set("CRUNCH_PROVIDERS", "team,groq");
    let arguments = ["--system", "Be brief.", "--task", "tldr", "In French."];
    assert_eq!(crunch(&sandbox, &arguments).feed("text").ok(), "team\n");
    let system = "Be brief.\n\nSum up the text in one sentence.\n\nIn French.";
    assert_eq!(
        [&team.bodies()[0]["model"], &team.bodies()[0]["messages"][0]["content"]],
        ["b", system]
    );
    assert_eq!(crunch(&sandbox, &["--models", "team"]).run().ok(), "small\n");
    assert!(crunch(&sandbox, &["doctor"]).run().ok().contains("team (b) may train"));
}

#[test]
fn a_long_document_is_split_and_nothing_is_dropped() {
    let mut sandbox = Sandbox::new();
    let reply = |text: &str| match text.len() {
        6_000.. => status(400, &error("maximum context length")),
        _ if text.starts_with("Part 1") => {
            let count = |line: &str| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap();
            said(&text.lines().map(count).sum::<usize>().to_string())
        }
        _ => said(&text.lines().count().to_string()),
    };
    let _provider = Provider::answering(reply).acting_as(&mut sandbox, "CLOUDFLARE");
    let document: String = (0..5_000).map(|line| format!("this is line {line}\n")).collect();
    assert_eq!(crunch(&sandbox, &["Count the lines."]).feed(document).ok(), "5000\n");
}

#[test]
fn with_no_provider_the_doctor_says_how_to_set_one_up() {
    let sandbox = Sandbox::new();
    let report = crunch(&sandbox, &["doctor"]).run().ok();
    assert!(report.contains("not set up yet") && report.contains("~/.config/crunch/crunch.env"));
    assert!(!report.contains("PROBLEM") && !report.contains("claude-craft"), "{report}");

    sandbox.write(".config/crunch/crunch.env", "GROQ_API_KEY=dummy\n");
    assert!(crunch(&sandbox, &["doctor"]).run().ok().contains("provider: groq"));
    sandbox.write(".config/crunch/providers.toml", "[broken");
    assert_eq!(crunch(&sandbox, &["doctor"]).run().code, Some(1));
}
