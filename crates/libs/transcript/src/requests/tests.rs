use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;

use base::file::FileStamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

struct Disk(tempfile::TempDir);

impl Disk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn read_on(
        &self,
        scan: &mut Scan,
        agent: Agent,
        name: &str,
        text: impl AsRef<[u8]>,
    ) -> io::Result<()> {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        let log = Log { stamp: FileStamp::of(&path).unwrap(), path };
        scan.read(agent, self.0.path(), &log, &mut Vec::new())
    }

    fn scan(&self, agent: Agent, text: impl AsRef<[u8]>) -> Scan {
        let mut scan = Scan::default();
        self.read_on(&mut scan, agent, "-w-shop/s1.jsonl", text).unwrap();
        scan
    }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn outputs(scan: &Scan) -> Vec<u32> {
    scan.requests.iter().map(|request| request.usage.tokens.output).collect()
}

fn reply(id: &str, output: u32, text: &str) -> Value {
    let usage = json!({"input_tokens": 1, "output_tokens": output});
    let message =
        json!({"id": id, "model": "m", "content": text, "stop_reason": "end_turn", "usage": usage});
    json!({
        "isSidechain": false,
        "message": message,
        "type": "assistant",
        "timestamp": "2027-01-02T10:00:00Z",
        "cwd": "/w/shop/src",
    })
}

#[test]
fn an_advisor_counts_apart_and_the_last_pass_is_the_context() {
    let mut line = reply("a", 0, "");
    line["message"]["usage"] = json!({
        "input_tokens": 2,
        "output_tokens": 90,
        "cache_read_input_tokens": 300_000,
        "cache_creation_input_tokens": 50,
        "cache_creation": {"ephemeral_1h_input_tokens": 20},
        "speed": "fast",
        "server_tool_use": {"web_search_requests": 2},
        "iterations": [
            {"type": "message", "cache_read_input_tokens": 149_000},
            {
                "type": "advisor_message",
                "model": "wise",
                "input_tokens": 150_000,
                "output_tokens": 7,
            },
            {"type": "message", "cache_read_input_tokens": 151_000},
        ],
    });
    let scan = Disk::new().scan(Agent::Claude, lines(&[line]));
    let [own, advisor] = &scan.requests[..] else { panic!("{scan:?}") };
    let tokens = Tokens {
        input: 2,
        output: 90,
        cache_read: 300_000,
        cache_write_5m: 30,
        cache_write_1h: 20,
    };
    assert_eq!((own.usage.tokens, own.usage.context, own.usage.web_searches), (tokens, 151_000, 2));
    assert_eq!((&*advisor.model, advisor.usage.tokens.input), ("wise", 150_000));
    assert!(own.usage.flags.has(Flags::FAST) && !advisor.usage.flags.has(Flags::FAST));
    assert_eq!((&*scan.owner.session, &*scan.owner.project), ("s1", "/w/shop"));
}

#[test]
fn odd_lines_cost_only_themselves() {
    let mut reordered: Vec<_> =
        reply("b", 2, "").as_object().unwrap().clone().into_iter().collect();
    reordered.reverse();
    let mut nulls = reply("c", 3, "");
    nulls["message"]["id"] = Value::Null;
    nulls["requestId"] = json!("r");
    nulls["timestamp"] = Value::Null;
    let first = reply("a", 1, "");
    let torn = reply("t", 9, "").to_string();
    let text = format!(
        "\u{feff}{first}\r\n\n{}\n[1]\n{}",
        &torn[..torn.len() - 9],
        lines(&[Value::from_iter(reordered), nulls])
    );
    let scan = Disk::new().scan(Agent::Claude, text);
    assert_eq!((outputs(&scan), scan.damaged_lines), (vec![1, 2, 3], 2));
}

#[test]
fn a_replaced_log_is_read_from_its_start_and_a_grown_one_from_its_end() {
    let disk = Disk::new();
    let mut scan = Scan::default();
    let mut read = |records: &[Value]| {
        scan.requests.clear();
        disk.read_on(&mut scan, Agent::Claude, "p/s.jsonl", lines(records)).unwrap();
        outputs(&scan)
    };
    assert_eq!(read(&[reply("a", 1, "")]), [1]);
    assert_eq!(read(&[reply("a", 1, ""), reply("b", 2, "")]), [2]);
    assert_eq!(read(&[reply("c", 3, ""), reply("d", 4, ""), reply("e", 5, "")]), [3, 4, 5]);
    assert_eq!(read(&[reply("f", 6, "")]), [6]);
}

#[test]
fn lines_of_any_length_are_passed() {
    let huge = "x".repeat(17 << 20);
    let records = [
        json!({"type": "user", "text": huge}),
        reply("a", 1, &huge[..2 << 20]),
        reply("b", 2, &huge),
        reply("c", 3, ""),
    ];
    let text = lines(&records);
    let scan = Disk::new().scan(Agent::Claude, &text);
    assert_eq!(
        (outputs(&scan), scan.damaged_lines, scan.bookmark.position),
        (vec![1, 3], 1, text.len() as u64)
    );
}

fn meta(id: &str, parent: Option<&str>) -> Value {
    json!({"type": "session_meta", "payload": {"id": id, "cwd": "/w", "forked_from_id": parent}})
}

fn counts(output: u32) -> Value {
    json!({
        "input_tokens": 100 * output,
        "cached_input_tokens": 30 * output,
        "output_tokens": output,
    })
}

fn count(total: u32, last: u32) -> Value {
    let info = json!({"total_token_usage": counts(total), "last_token_usage": counts(last)});
    let payload = json!({"type": "token_count", "info": info});
    json!({"timestamp": "2027-01-02T10:00:00Z", "type": "event_msg", "payload": payload})
}

fn record(id: &str, output: u32) -> Value {
    json!({"type": "token_usage_record", "payload": {"response_id": id, "usage": counts(output)}})
}

#[test]
fn codex_counts_each_response_once_in_either_format() {
    let model = json!({"type": "turn_context", "payload": {"model": "gpt"}});
    let no_info = json!({"type": "event_msg", "payload": {"type": "token_count", "info": null}});
    let repeat = count(3, 2);
    let overflow = count(0, 0);
    let restart = count(1, 1);
    let records = [
        meta("t", None),
        model,
        no_info,
        count(1, 1),
        count(3, 2),
        repeat,
        overflow,
        restart,
        record("r", 4),
        count(5, 4),
        count(10, 5),
    ];
    let scan = Disk::new().scan(Agent::Codex, lines(&records));
    assert_eq!(outputs(&scan), [1, 2, 1, 4, 5]);
    assert_eq!(scan.requests.iter().map(|request| request.key).collect::<HashSet<_>>().len(), 5);
    let first = &scan.requests[0];
    assert_eq!(
        (&*first.model, first.usage.tokens.input, first.usage.tokens.cache_read),
        ("gpt", 70, 30)
    );
}

#[test]
fn a_codex_log_agrees_with_its_running_total_wherever_a_reading_stops() {
    let mut only_total = count(21, 0);
    only_total["payload"]["info"]["last_token_usage"] = Value::Null;
    let records = [
        meta("t", None),
        count(1, 1),
        count(3, 2),
        count(1, 1),
        count(3, 2),
        count(6, 3),
        count(3, 2),
        count(10, 3),
        count(18, 5),
        only_total,
    ];
    for cut in 1..records.len() {
        let disk = Disk::new();
        let mut scan = Scan::default();
        let mut output_by_key = BTreeMap::new();
        for written in [&records[..cut], &records] {
            disk.read_on(&mut scan, Agent::Codex, "r.jsonl", lines(written)).unwrap();
            output_by_key
                .extend(scan.requests.drain(..).map(|one| (one.key, one.usage.tokens.output)));
        }
        assert_eq!(output_by_key.values().sum::<u32>(), 21, "{cut}");
    }
}

#[test]
fn codex_requests_take_the_first_model_that_is_named_and_the_tier_in_force() {
    let settings = |tier: Value| {
        let settings = json!({"model": "gpt", "service_tier": tier});
        let payload = json!({"type": "thread_settings_applied", "thread_settings": settings});
        json!({"type": "event_msg", "payload": payload})
    };
    let records = [
        count(1, 1),
        settings("priority".into()),
        json!({"type": "turn_context", "payload": {"model": "gpt"}}),
        count(3, 2),
        settings("ultrafast".into()),
        count(6, 3),
        settings(Value::Null),
        count(10, 4),
    ];
    let disk = Disk::new();
    let mut scan = Scan::default();
    for written in [&records[..1], &records] {
        disk.read_on(&mut scan, Agent::Codex, "r.jsonl", lines(written)).unwrap();
    }
    assert!(scan.requests.iter().all(|request| &*request.model == "gpt"));
    let tiers = scan.requests.iter().map(|request| request.usage.flags.without(Flags::COMPLETE).0);
    assert_eq!(tiers.collect::<Vec<_>>(), [0, Flags::FAST, Flags::ULTRAFAST, 0]);
}

#[test]
fn a_fork_whose_parent_is_gone_drops_what_it_wrote_as_it_began() {
    let at = |mut record: Value, time: &str| {
        record["timestamp"] = format!("2027-01-02T10:00:{time}Z").into();
        record
    };
    let records = [
        at(meta("fork", Some("gone")), "00.060"),
        at(count(1, 1), "00.400"),
        at(count(3, 2), "00.800"),
        at(count(6, 3), "05.000"),
        at(count(10, 4), "05.100"),
    ];
    let mut scan = Disk::new().scan(Agent::Codex, lines(&records));
    scan.drop_replayed(|_| Ok::<_, ()>(false)).unwrap();
    assert_eq!(outputs(&scan), [3, 4]);
}

#[test]
fn the_persons_latest_title_outranks_the_models() {
    let generated = json!({"type": "ai-title", "aiTitle": "Generated"});
    let custom = |title| json!({"type": "custom-title", "customTitle": title});
    let records = [generated.clone(), reply("a", 1, ""), custom("Old"), custom("New"), generated];
    let disk = Disk::new();
    let mut scan = Scan::default();
    for (count, title) in [(2, "Generated"), (3, "Old"), (5, "New")] {
        disk.read_on(&mut scan, Agent::Claude, "p/s.jsonl", lines(&records[..count])).unwrap();
        assert_eq!(
            scan.bookmark.title.unwrap().read(&disk.0.path().join("p/s.jsonl")).unwrap(),
            title
        );
    }
}

#[test]
fn a_codex_fork_drops_only_what_it_replays() {
    let mut marks = HashSet::new();
    let mut read = |id, parent, records: &[Value]| {
        let mut scan = Disk::new().scan(Agent::Codex, lines(&[meta(id, parent)]) + &lines(records));
        marks.extend(scan.marks.clone());
        let adopted = scan.drop_replayed(|key| Ok::<_, ()>(marks.contains(&key))).unwrap();
        marks.extend(adopted);
        outputs(&scan)
    };
    assert_eq!(read("root", None, &[count(1, 1), count(3, 2)]), [1, 2]);
    assert_eq!(read("stranger", None, &[count(1, 1)]), [1]);
    assert_eq!(read("fork", Some("root"), &[meta("root", None), count(1, 1), count(6, 5)]), [5]);
    assert_eq!(read("twin", Some("root"), &[count(1, 1), count(6, 5)]), [5]);
    assert_eq!(read("grandchild", Some("fork"), &[count(1, 1), count(6, 5), count(13, 7)]), [7]);
    assert_eq!(read("orphan", Some("gone"), &[count(1, 1), count(9, 8)]), [1, 8]);
    assert_eq!(read("second orphan", Some("gone"), &[count(1, 1), count(10, 9)]), [9]);
}

#[test]
fn a_parent_that_turns_up_after_its_fork_repeats_the_forks_keys() {
    let scan = |id, parent| Disk::new().scan(Agent::Codex, lines(&[meta(id, parent), count(1, 1)]));
    let mut fork = scan("fork", Some("root"));
    fork.drop_replayed(|_| Ok::<_, ()>(false)).unwrap();
    assert_eq!(fork.requests[0].key, scan("root", None).requests[0].key);
}

#[test]
fn every_frame_of_a_compressed_log_is_read_and_a_cut_one_is_an_error() {
    let frame = |record: Value| {
        ruzstd::encoding::compress_to_vec(
            lines(&[record]).as_bytes(),
            ruzstd::encoding::CompressionLevel::Fastest,
        )
    };
    let bytes = [frame(count(1, 1)), frame(count(3, 2))].concat();
    let mut scan = Scan::default();
    Disk::new().read_on(&mut scan, Agent::Codex, "r.jsonl.zst", &bytes).unwrap();
    assert_eq!(outputs(&scan), [1, 2]);
    let cut = &bytes[..bytes.len() - 20];
    assert!(Disk::new().read_on(&mut scan, Agent::Codex, "r.jsonl.zst", cut).is_err());
}

/// A log whose three requests have 1, 2 and 3 tokens of output.
fn log_of_three_requests(agent: Agent) -> String {
    match agent {
        Agent::Claude => lines(&[
            reply("a", 1, "}"),
            reply("b", 2, "\"}"),
            json!({"type": "user"}),
            reply("c", 3, ""),
        ]),
        Agent::Codex => lines(&[
            meta("t", None),
            count(1, 1),
            record("r", 2),
            count(3, 2),
            count(3, 2),
            count(6, 3),
        ]),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 100,
        ..Default::default()
    })]

    #[test]
    fn it_does_not_matter_where_a_reading_stops(
        is_codex: bool,
        mut cuts in prop::collection::vec(0..1_200_usize, 0..6),
    ) {
        let agent = if is_codex { Agent::Codex } else { Agent::Claude };
        let text = log_of_three_requests(agent);
        cuts.sort_unstable();
        cuts.push(text.len());
        let disk = Disk::new();
        let mut scan = Scan::default();
        let mut seen = BTreeSet::new();
        for cut in cuts {
            let written = &text[..cut.min(text.len())];
            disk.read_on(&mut scan, agent, "-w-shop/s.jsonl", written).unwrap();
            for request in &scan.requests {
                seen.insert((request.usage.tokens.output, request.key));
            }
        }
        prop_assert_eq!(seen.iter().map(|(output, _)| *output).collect::<Vec<_>>(), [1, 2, 3]);
        prop_assert_eq!(scan.damaged_lines, 0);
    }
}

fn subagent_type_with(make_meta: impl Fn(&Path)) -> String {
    let disk = Disk::new();
    let folder = disk.0.path().join("-w-shop/s1/subagents");
    fs::create_dir_all(&folder).unwrap();
    make_meta(&folder.join("agent-1.meta.json"));
    let mut scan = Scan::default();
    let text = lines(&[reply("a", 5, "")]);
    disk.read_on(&mut scan, Agent::Claude, "-w-shop/s1/subagents/agent-1.jsonl", text).unwrap();
    assert_eq!((outputs(&scan), scan.owner.session.as_str()), (vec![5], "s1"));
    scan.owner.subagent
}

#[test]
fn a_subagents_type_is_in_the_file_beside_its_log() {
    let long = json!({"description": "x".repeat(5_000), "agentType": "Plan"}).to_string();
    assert_eq!(subagent_type_with(|path| fs::write(path, &long).unwrap()), "Plan");
    assert_eq!(subagent_type_with(|path| fs::write(path, &long[..100]).unwrap()), "");
    assert_eq!(subagent_type_with(|path| fs::create_dir(path).unwrap()), "");
    assert_eq!(subagent_type_with(|_| {}), "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_in_place_of_that_file_is_not_waited_for() {
    use rustix::fs::{CWD, Mode, mkfifoat};
    assert_eq!(subagent_type_with(|path| mkfifoat(CWD, path, Mode::RUSR).unwrap()), "");
}
