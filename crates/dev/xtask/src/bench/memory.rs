use anyhow::Result;
use harness::{Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, NO_TARGET, startup};

const AFTER_A_CHANGE: f64 = 10.0;
const VOCABULARY: f64 = 20_000.0;
/// A word is spelt with one of these for each digit of its rank.
const SYLLABLES: [&str; 10] = ["ba", "ko", "mi", "tu", "ren", "sol", "dak", "vip", "zu", "lom"];

/// Returns a made-up word. Low ranks come up as often as the top of a real vocabulary does.
fn word(seed: usize, position: usize) -> String {
    let random = base::state::stable_hash(format!("{seed} {position} of a note").as_bytes()) >> 20;
    let fraction = (random % 10_000) as f64 / 10_000.0;
    let rank = VOCABULARY.powf(fraction) as usize;
    format!("{rank:02}").bytes().map(|digit| SYLLABLES[usize::from(digit - b'0')]).collect()
}

fn words(seed: usize, count: usize) -> String {
    let words: Vec<_> = (0..count).map(|position| word(seed, position)).collect();
    words.join(" ")
}

fn description_of(note: usize) -> String {
    words(note, 14)
}

fn store_of(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["autoMemoryDirectory"] = "~/notes".into()
    });
    let mut index = String::new();
    for note in 0..count {
        let description = description_of(note);
        let body = words(note + count, 300);
        let linked = note / 2;
        let text = format!(
            "---\nname: note-{note}\ndescription: {description}\ntype: project\n---\n\
             {body} [[note-{linked}]]\n"
        );
        sandbox.write(format!("notes/note_{note}.md"), text);
        index += &format!("- [Note {note}](note_{note}.md) — {}\n", words(note, 6));
    }
    sandbox.write("notes/MEMORY-cold-index.md", index);
    sandbox.write("notes/MEMORY.md", "# Index\n");
    sandbox
}

pub fn run(bench: &Bench) -> Result<()> {
    for (notes, target) in [(200, 2.5), (2_000, 8.0), (20_000, NO_TARGET)] {
        time_prompts(bench, notes, target)?;
    }
    time_other_hooks(bench)?;
    for notes in [200, 2_000, 20_000] {
        time_commands(bench, notes)?;
    }
    Ok(())
}

fn time_prompts(bench: &Bench, notes: usize, target: f64) -> Result<()> {
    let sandbox = store_of(notes);
    let prompt = |session: usize, text: &str| {
        let fields = json!({"session_id": session.to_string(), "prompt": text});
        samples::hook("UserPromptSubmit", &sandbox, fields).to_string()
    };

    let name = format!("Prompt that recalls nothing, {notes} notes");
    let unrelated = "please rename this variable for me";
    bench.time_with(&sandbox, &Case::hook(&name, target), |run| prompt(run, unrelated))?;

    let name = format!("Prompt that recalls a note, {notes} notes");
    let case = Case::hook(&name, target).printing("note_7.md");
    bench.time_with(&sandbox, &case, |run| prompt(run, &description_of(7)))?;

    let name = format!("Prompt right after a note changed, {notes} notes");
    let case = Case::hook(&name, target.max(AFTER_A_CHANGE)).printing("note_7.md");
    bench.time_with(&sandbox, &case, |run| {
        let changed = 10 + run % 10;
        sandbox.write(format!("notes/note_{changed}.md"), words(5 * notes + run, 300));
        // Another session's id keeps the note from counting as told.
        prompt(usize::MAX - run, &description_of(7))
    })?;

    let name = format!("Prompt of 150 words, {notes} notes");
    let sentences: Vec<_> = (0..10).map(|sentence| words(9 * notes + sentence, 15)).collect();
    bench.time(&sandbox, &Case::hook(&name, target), &prompt(0, &sentences.join(". ")))
}

fn time_other_hooks(bench: &Bench) -> Result<()> {
    let sandbox = store_of(200);
    let edit = |text: &str| {
        let fields = json!({
            "tool_name": "Edit",
            "tool_input": {"file_path": "src/app.rs"},
            "tool_response": {"originalFile": text},
        });
        samples::hook("PostToolUse", &sandbox, fields).to_string()
    };
    let large = "    let line = of_code(\"quoted\");\n".repeat(28_000);
    let large_prompt = samples::hook("UserPromptSubmit", &sandbox, json!({"prompt": large}));
    bench.time(&sandbox, &Case::hook("SessionStart, 200 notes", 1.5), &startup(&sandbox))?;
    bench.time(&sandbox, &Case::hook("After an edit", 1.5), &edit("short"))?;
    bench.time(&sandbox, &Case::hook("After an edit, 1 MB payload", 3.0), &edit(&large))?;
    let command = json!({"tool_name": "Bash", "tool_input": {"command": "npm test | tail"}});
    let command = samples::hook("PostToolUse", &sandbox, command).to_string();
    bench.time(&sandbox, &Case::hook("After a shell command", 1.5), &command)?;
    bench.time(&sandbox, &Case::hook("Prompt of 1 MB", 3.0), &large_prompt.to_string())
}

fn time_commands(bench: &Bench, notes: usize) -> Result<()> {
    let sandbox = store_of(notes);
    let check = ["check", &description_of(7)];
    let commands: [(&[&str], _); 4] =
        [(&check, "note_7"), (&["lint", "--json"], "{"), (&["stale", "--json"], "["), DOCTOR];
    bench.commands(&sandbox, &format!(", {notes} notes"), &commands)?;

    let name = format!("`check` with no index, {notes} notes");
    let unindexed = Case::command(&name, &check, NO_TARGET).printing("note_7");
    let indexes = sandbox.home.join(".claude/keel/memory/indexes");
    bench.time_with(&sandbox, &unindexed, |_| {
        std::fs::remove_dir_all(&indexes).expect("there is an index");
        String::new()
    })
}
