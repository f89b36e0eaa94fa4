//! Floors on recall. The stores and prompts in `data/` are invented and model-labelled. Two thirds
//! of the on-topic prompts avoid their note's words.

use harness::Sandbox;
use serde_json::Value;

use super::Notes;

const STORES: [&str; 4] = [
    include_str!("data/english.json"),
    include_str!("data/german.json"),
    include_str!("data/spanish.json"),
    include_str!("data/chinese.json"),
];

#[derive(Debug, Default)]
struct Score {
    direct: usize,
    indirect: usize,
    false_fires: usize,
}

fn score(has_cues: fn(usize) -> bool, paste: &str) -> Score {
    let mut score = Score::default();
    for store in STORES.map(|json| serde_json::from_str::<Value>(json).unwrap()) {
        let (notes, mut index) = (Notes::empty(Sandbox::new()), String::new());
        for (position, note) in store["notes"].as_array().unwrap().iter().enumerate() {
            let [file, name, kind, description, cues, body] =
                ["file", "name", "type", "description", "cues", "body"]
                    .map(|key| note[key].as_str().unwrap());
            let cues = if has_cues(position) { cues } else { "" };
            notes.write(
                file,
                format!("---\nname: {name}\ndescription: {description}\ncues: {cues}\ntype: {kind}\n---\n{body}\n"),
            );
            index += &format!("- [{name}]({file}) — {description}\n");
        }
        notes.write("MEMORY.md", index);
        for prompt in store["prompts"].as_array().unwrap() {
            let shown = notes.recall(&format!("{}{paste}", prompt["prompt"].as_str().unwrap()));
            let is_found = prompt["expect"]
                .as_array()
                .unwrap()
                .iter()
                .any(|stem| shown.contains(&format!("/{}.md", stem.as_str().unwrap())));
            match prompt["kind"].as_str().unwrap() {
                "silent" => score.false_fires += usize::from(!shown.is_empty()),
                "direct" => score.direct += usize::from(is_found),
                _ => score.indirect += usize::from(is_found),
            }
        }
    }
    score
}

#[test]
fn recall_holds_its_floors_with_all_some_or_no_cues() {
    let [none, half, all] =
        [|_| false, |position| position % 2 == 0, |_| true].map(|has_cues| score(has_cues, ""));
    assert!(none.direct == 23 && none.indirect >= 4, "{none:?}");
    assert!(
        none.indirect <= half.indirect && half.indirect <= all.indirect && all.indirect >= 6,
        "{half:?} {all:?}"
    );
    assert!(
        [&none, &half, &all].iter().all(|score| score.direct == 23 && score.false_fires <= 1),
        "{none:?} {half:?} {all:?}"
    );
}

#[test]
fn pasted_code_and_logs_change_little() {
    let log = "2027-01-02T10:00:01Z ERROR worker: payment webhook timed out while the database migration held a lock\n"
        .repeat(30);
    for paste in [include_str!("../../src/sandbox.rs"), &log] {
        for fence in ["```", ""] {
            let score = score(|_| true, &format!("\n\n{fence}\n{paste}{fence}"));
            assert!(score.direct >= 22 && score.false_fires <= 2, "{score:?} with {fence:?}");
        }
    }
}
