//! `report`, `why` and `forget`, on invented logs.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use harness::history::{History, Totals, reported};
use harness::{Run, Sandbox, eventually, samples};
use insta::assert_snapshot;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const DAILY: &[&str] = &["report", "daily", "--json", "--timezone", "UTC"];
const LEDGER: &str = ".claude/keel/usage-band/ledger.sqlite";

fn totals(sandbox: &Sandbox) -> Totals {
    reported(&sandbox.keel("usage-band", DAILY).run().json())
}

fn invented(seed: u64, bytes: u64) -> (Sandbox, History) {
    let sandbox = Sandbox::new();
    let mut history = History::new(&sandbox.home.join(".claude"), seed);
    history.grow(bytes, 20);
    (sandbox, history)
}

fn remove_transcripts(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
}

fn set_option(sandbox: &Sandbox, name: &str, value: Value) {
    sandbox.edit_json(".claude/settings.json", |all| {
        all["pluginConfigs"]["usage-band@keel"]["options"][name] = value
    });
}

#[test]
fn totals_are_true_at_first_after_appends_and_once_the_transcripts_are_gone() {
    for seed in 1..=3 {
        let (sandbox, mut history) = invented(seed, 3_000_000);
        assert_eq!(totals(&sandbox), history.truth);
        history.append();
        history.grow(1_000_000, 20);
        assert_eq!(totals(&sandbox), history.truth);
        remove_transcripts(&sandbox);
        assert_eq!(totals(&sandbox), history.truth);
        let ledger = fs::read(sandbox.home.join(LEDGER)).unwrap();
        assert!(!String::from_utf8_lossy(&ledger).contains("let total"));
    }
}

#[test]
fn totals_are_true_with_more_logs_than_are_read_at_once() {
    let sandbox = Sandbox::new();
    let mut history = History::new(&sandbox.home.join(".claude"), 6);
    history.grow(1, 2);
    let original = fs::read(&history.files[0]).unwrap();
    let project = sandbox.home.join(".claude/projects/copies");
    fs::create_dir(&project).unwrap();
    // The file system's clock moves in steps of some milliseconds.
    std::thread::sleep(Duration::from_millis(20));
    let first_line = original.split_inclusive(|&byte| byte == b'\n').next().unwrap();
    for number in 0..4_100 {
        fs::write(project.join(format!("{number}.jsonl")), first_line).unwrap();
    }
    history.grow(100_000, 2);

    assert_eq!(totals(&sandbox), history.truth);
    let by_session = sandbox.keel("usage-band", &["report", "session", "--json"]).run().json();
    let sessions = by_session["rows"].as_array().unwrap().iter();
    let mut ids = sessions.map(|row| row["session"].as_str().unwrap());
    assert_eq!(
        ids.find(|id| id.parse::<u32>().is_ok()),
        None,
        "a copy took the original's request"
    );
}

#[test]
fn kills_and_crowds_lose_and_repeat_nothing() {
    let (sandbox, mut history) = invented(4, 8_000_000);
    let start =
        |arguments| sandbox.keel("usage-band", arguments).stdout(Stdio::piped()).spawn().unwrap();
    for round in 0..40 {
        history.grow(1, 20);
        let mut indexer = start(&["index"]);
        std::thread::sleep(Duration::from_micros(400 * round));
        indexer.kill().unwrap();
        indexer.wait().unwrap();
    }
    history.append();
    let crowd: Vec<_> = (0..12).map(|_| start(DAILY)).collect();
    for report in crowd {
        let stdout = report.wait_with_output().unwrap().stdout;
        assert_eq!(reported(&serde_json::from_slice(&stdout).unwrap()), history.truth);
    }
    assert!(sandbox.keel("usage-band", &["doctor"]).run().ok().contains("history: on"));
}

#[test]
fn the_end_of_a_session_saves_it_in_the_background() {
    let (sandbox, history) = invented(5, 500_000);
    assert_eq!(sandbox.hook("usage-band", "SessionEnd", json!({})), Value::Null);
    eventually("the ledger is filled", || {
        let doctor = sandbox.keel("usage-band", &["doctor"]).run().stdout;
        doctor.contains("history: on") && !doctor.contains("with 0 requests")
    });
    remove_transcripts(&sandbox);
    assert_eq!(totals(&sandbox), history.truth);
}

#[test]
fn a_damaged_ledger_is_set_aside_and_forget_removes_both() {
    let (sandbox, history) = invented(6, 2_000_000);
    totals(&sandbox);
    let mut bytes = fs::read(sandbox.home.join(LEDGER)).unwrap();
    bytes[4_096..].fill(b'x');
    sandbox.write(LEDGER, &bytes);

    let report = sandbox.keel("usage-band", DAILY).run().json();
    assert_eq!(reported(&report), history.truth);
    assert!(report["notes"].to_string().contains("A damaged ledger was set aside"));
    let pattern = format!("{}/.claude/keel/*/*.sqlite*", sandbox.home.display());
    let ledgers = || glob::glob(&pattern).unwrap().flatten().collect::<Vec<_>>();
    assert_eq!(fs::read(&ledgers()[0]).unwrap(), bytes);
    assert_eq!(sandbox.keel("usage-band", &["doctor"]).run().code, Some(1));

    remove_transcripts(&sandbox);
    let said = sandbox.keel("usage-band", &["forget", "--yes"]).run().ok();
    assert!(said.starts_with("Deleted the history."));
    assert!(ledgers().is_empty() && totals(&sandbox).is_empty());
}

#[test]
fn with_no_terminal_forget_deletes_nothing_without_the_flag() {
    let (sandbox, history) = invented(6, 200_000);
    totals(&sandbox);
    remove_transcripts(&sandbox);
    for piped in ["", "n\n", "y\n"] {
        let refused = sandbox.keel("usage-band", &["forget"]).feed(piped);
        assert_eq!(refused.code, Some(2));
        assert!(refused.stderr.contains("--yes"), "{}", refused.stderr);
    }
    assert_eq!(totals(&sandbox), history.truth);
}

#[test]
fn with_history_off_reports_work_and_nothing_is_stored() {
    let (sandbox, history) = invented(7, 500_000);
    set_option(&sandbox, "history", json!(false));
    sandbox.hook("usage-band", "SessionEnd", json!({}));
    assert_eq!(totals(&sandbox), history.truth);
    assert!(!sandbox.home.join(LEDGER).exists());
}

const OPUS: &str = "claude-opus-5";
const HAIKU: &str = "claude-haiku-4-5";

/// A request's tokens, beside its 10 of plain input.
struct Tokens {
    read: u64,
    written: u64,
    /// A request with one token of output is logged as never having finished.
    output: u64,
}

fn cold(written: u64, output: u64) -> Tokens {
    Tokens { read: 0, written, output }
}

struct Transcript<'a> {
    sandbox: &'a Sandbox,
    name: &'a str,
    project: &'a str,
}

impl<'a> Transcript<'a> {
    fn new(sandbox: &'a Sandbox, name: &'a str, project: &'a str) -> Self {
        Self { sandbox, name, project }
    }

    fn add_request(&self, time: &str, model: &str, tokens: Tokens) {
        let stop_reason = if tokens.output > 1 { Some("end_turn") } else { None };
        let line = json!({
            "isSidechain": self.name.contains('/'),
            "type": "assistant",
            "message": {
                "id": format!("{}{time}", self.name),
                "model": model,
                "usage": {
                    "input_tokens": 10,
                    "cache_read_input_tokens": tokens.read,
                    "cache_creation_input_tokens": tokens.written,
                    "output_tokens": tokens.output,
                },
                "stop_reason": stop_reason,
            },
            "timestamp": time,
            "cwd": self.project,
        });
        let path = format!(".claude/projects/p/{}.jsonl", self.name);
        let earlier = fs::read_to_string(self.sandbox.home.join(&path)).unwrap_or_default();
        self.sandbox.write(&path, format!("{earlier}{line}\n"));
    }
}

fn small_history() -> Sandbox {
    let sandbox = Sandbox::new();
    let shop = Transcript::new(&sandbox, "aaaaaaaa-1", "/w/shop");
    shop.add_request("2026-11-01T03:30:00Z", OPUS, cold(80_000, 4_000));
    let unfinished = Tokens { read: 80_000, written: 500, output: 1 };
    shop.add_request("2026-11-02T04:30:00Z", OPUS, unfinished);
    let worktree = Transcript::new(&sandbox, "bbbbbbbb-2", "/w/shop/.claude/worktrees/x");
    worktree.add_request("2026-11-02T05:30:00Z", HAIKU, cold(90_000, 300));
    let hostile = Transcript::new(&sandbox, "cccccccc-3", "=cmd()\x1b[2J");
    hostile.add_request("2026-12-01T12:00:00Z", "claude-next", cold(1_000, 200));
    sandbox
}

fn report(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.keel("usage-band", &["report"]).args(arguments.split(' ')).run().ok()
}

#[test]
fn tables_fit_the_terminal_and_say_what_is_missing() {
    let mut sandbox = small_history();
    sandbox.write(".codex/sessions/broken.jsonl.zst", "not compressed");
    let table =
        report(&sandbox, "daily --timezone UTC").replace(sandbox.home.to_str().unwrap(), "~");
    assert_snapshot!(table, @"
    Day         Requests  Input  Output  Cache read  Cache write  Tokens      Cost
    2026-11-01         1     10      4k           0          80k     84k     $0.60  ████████████
    2026-11-02         2     20     301         80k          91k    171k     $0.16  ███▎
    2026-12-01         1     10     200           0           1k      1k  unpriced  ▎
    Total              4     40      5k         80k         172k    256k    $0.76+
    Cost is the API-price equivalent, at prices of 2027-01-02. A subscription is not billed this.
    1 log could not be read, such as ~/.codex/sessions/broken.jsonl.zst: its compressed data is damaged or cut short.
    Unpriced requests of claude-next: add prices with the prices_file option.
    The final usage of 1 request was never logged, so output is a lower bound.
    ");
    sandbox.set("COLUMNS", "56");
    let rows = |by| report(&sandbox, by).split("Cost is").next().unwrap().to_owned();
    assert_snapshot!(["weekly", "monthly", "session", "project", "model"].map(rows).concat(), @"
    Week        Requests  Tokens      Cost
    2026-10-26         1     84k     $0.60  ████████████
    2026-11-02         2    171k     $0.16  ███▎
    2026-11-30         1      1k  unpriced  ▎
    Total              4    256k    $0.76+
    Month    Requests  Tokens      Cost
    2026-11         3    255k     $0.76  ████████████
    2026-12         1      1k  unpriced  ▎
    Total           4    256k    $0.76+
    Session                        Tokens      Cost
    2026-11-02 aaaaaaaa shop         165k     $0.64
    2026-11-02 bbbbbbbb shop          90k     $0.11
    2026-12-01 cccccccc =cmd()[2J      1k  unpriced
    Total                            256k    $0.76+
    Project    Requests  Tokens      Cost
    /w/shop           3    255k     $0.76  ████████████
    =cmd()[2J         1      1k  unpriced  ▎
    Total             4    256k    $0.76+
    Model             Tokens      Cost
    claude-opus-5       165k     $0.64  ████████████
    claude-haiku-4-5     90k     $0.11  ██▎
    claude-next           1k  unpriced  ▎
    Total               256k    $0.76+
    ");
}

#[test]
fn days_follow_the_time_zone_and_filters_combine() {
    let sandbox = small_history();
    // New York's 1 November has 25 hours.
    let one_day = "daily --csv --timezone America/New_York --since 20261101 --until 2026-11-01";
    assert_snapshot!(report(&sandbox, one_day), @"
    day,agent,model,requests,input,output,cache_read,cache_write_5m,cache_write_1h,cost_usd
    2026-11-01,claude,claude-opus-5,1,10,1,80000,500,0,0.0432
    ");
    assert_snapshot!(report(&sandbox, "project --csv"), @"
    project,agent,model,requests,input,output,cache_read,cache_write_5m,cache_write_1h,cost_usd
    /w/shop,claude,claude-haiku-4-5,1,10,300,0,90000,0,0.11401
    /w/shop,claude,claude-opus-5,2,20,4001,80000,80500,0,0.64325
    '=cmd() [2J,claude,claude-next,1,10,200,0,1000,0,
    ");
    let count =
        |filter: &str| report(&sandbox, &format!("session --csv {filter}")).lines().count() - 1;
    let filters =
        ["--project SHOP", "--project /w", "--project hop", "--agent codex", "--agent claude"];
    assert_eq!(filters.map(count), [2, 2, 0, 0, 3]);
    for (mistake, code) in [
        ("--timezone Mars", 2),
        ("--since 1/2/27", 2),
        ("--since 2027-02-01 --until 2027-01-01", 1),
    ] {
        assert_eq!(
            sandbox.keel("usage-band", &["report"]).args(mistake.split(' ')).run().code,
            Some(code)
        );
    }
}

#[test]
fn an_unknown_model_is_null_until_it_is_given_a_price() {
    let sandbox = small_history();
    let cost = || sandbox.keel("usage-band", DAILY).run().json()["rows"][3]["cost_usd"].clone();
    assert_eq!(cost(), Value::Null);
    sandbox.write("prices.toml", "\u{feff}claude-next = \"claude-opus-5\"\r\n");
    set_option(&sandbox, "prices_file", json!("~/prices.toml"));
    assert_eq!(cost(), json!(0.0113));
}

#[test]
fn why_splits_the_window_that_the_limit_names() {
    let sandbox = Sandbox::new();
    let ago = |minutes| (Timestamp::now() - SignedDuration::from_mins(minutes)).to_string();
    let shop = Transcript::new(&sandbox, "aaaaaaaa-1", "/w/shop");
    shop.add_request(&ago(200), OPUS, cold(100_000, 1_000));
    shop.add_request(&ago(95), OPUS, cold(101_000, 1_000));
    let subagent = Transcript::new(&sandbox, "aaaaaaaa-1/subagents/agent-1", "/w/shop");
    subagent.add_request(&ago(85), HAIKU, cold(50_000, 9_000));
    sandbox.write(
        ".claude/projects/p/aaaaaaaa-1/subagents/agent-1.meta.json",
        r#"{"agentType": "Explore"}"#,
    );
    let api = Transcript::new(&sandbox, "bbbbbbbb-2", "/w/api");
    api.add_request(&ago(5), OPUS, cold(30_000, 2_000));
    assert_eq!(sandbox.keel("usage-band", &["why", "--json"]).run().json()["total"]["requests"], 4);

    // This window began three hours ago.
    sandbox
        .keel("usage-band", &["statusline"])
        .feed(samples::status_line("s", 42.0).to_string())
        .ok();
    let page = sandbox.keel("usage-band", &["why"]).run().ok();
    let without_clock: Vec<_> =
        page.lines().filter(|line| !line.ends_with("am") && !line.ends_with("pm")).collect();
    assert_snapshot!(without_clock.join("\n"), @"
    Claude 5h window 42% used, resets in 1h59m
    3 requests, 193k tokens, $1.00

    ········█▂·······▃·

    Projects
    /w/shop             76%  █████████▎   $0.76  161k
    /w/api              24%  ██▉          $0.24   32k

    Sessions
    aaaaaaaa shop       76%  █████████▎   $0.76  161k
    bbbbbbbb api        24%  ██▉          $0.24   32k

    Models
    claude-opus-5       89%  ██████████▊  $0.89  134k
    claude-haiku-4-5    11%  █▍           $0.11   59k

    Subagents
    main conversation   89%  ██████████▊  $0.89  134k
    Explore             11%  █▍           $0.11   59k

    Cache rebuilds
    expired in a pause  62%  ███████▌     $0.63  100k

    A local estimate: shares of the API-price equivalent in this machine's logs, but for those of your other accounts. Other devices and the web count towards a limit too.
    ");
}
