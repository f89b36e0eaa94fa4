use anyhow::Result;
use harness::{Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, Entry, NO_TARGET};

/// Made-up words, in which the low numbers are as common as the top of a real vocabulary.
fn words(seed: usize, count: usize) -> String {
    let word = |position: usize| {
        let random =
            base::state::stable_hash(format!("{seed} {position} of a note").as_bytes()) >> 20;
        let rank = 20_000_f64.powf((random % 10_000) as f64 / 10_000.0) as usize;
        let syllables = ["ba", "ko", "mi", "tu", "ren", "sol", "dak", "vip", "zu", "lom"];
        format!("{rank:02}")
            .bytes()
            .map(|digit| syllables[usize::from(digit - b'0')])
            .collect::<String>()
    };
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

fn store_of(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["autoMemoryDirectory"] = "~/notes".into()
    });
    let mut index = String::new();
    for note in 0..count {
        let (description, body) = (words(note, 14), words(note + count, 300));
        sandbox.write(
            format!("notes/note_{note}.md"),
            format!(
                "---\nname: note-{note}\ndescription: {description}\ntype: project\n---\n{body} [[note-{}]]\n",
                note / 2
            ),
        );
        index += &format!("- [Note {note}](note_{note}.md)\n");
    }
    sandbox.write("notes/MEMORY-cold-index.md", index);
    sandbox.write("notes/MEMORY.md", "# Index\n");
    sandbox
}

pub fn run(bench: &Bench) -> Result<()> {
    let case = |name, target, expect| Case { name, entry: Entry::Hook, target, expect };
    for (count, target) in [(200, 2.5), (2_000, 8.0)] {
        let sandbox = store_of(count);
        let prompt = |session: usize, text: &str| {
            samples::hook(
                "UserPromptSubmit",
                &sandbox,
                json!({"session_id": session.to_string(), "prompt": text}),
            )
            .to_string()
        };
        let names =
            ["Prompt that recalls nothing", "Prompt that recalls a note", "Prompt of 150 words"]
                .map(|name| format!("{name}, {count} notes"));
        bench.time(&sandbox, &Case { name: &names[0], ..case("", target, "") }, |run| {
            prompt(run, "please rename this variable for me")
        })?;
        bench.time(
            &sandbox,
            &Case { name: &names[1], ..case("", target, "note_7.md") },
            |run| prompt(run, &words(7, 14)),
        )?;
        let sentences: Vec<_> = (0..10).map(|sentence| words(9 * count + sentence, 15)).collect();
        bench.time(&sandbox, &Case { name: &names[2], ..case("", target, "") }, |_| {
            prompt(0, &sentences.join(". "))
        })?;
    }

    let sandbox = store_of(200);
    let hook = |event, fields| samples::hook(event, &sandbox, fields).to_string();
    let start = hook("SessionStart", json!({"source": "startup"}));
    bench.time(&sandbox, &case("SessionStart, 200 notes", 1.5, ""), |_| start.clone())?;
    let edit = |text: &str| {
        hook(
            "PostToolUse",
            json!({"tool_name": "Edit", "tool_input": {"file_path": "src/app.rs"}, "tool_response": {"originalFile": text}}),
        )
    };
    let large = "    let line = of_code(\"quoted\");\n".repeat(28_000);
    let payloads = [
        ("After an edit", 1.5, edit("short")),
        ("After an edit, 1 MB payload", 3.0, edit(&large)),
        ("Prompt of 1 MB", 3.0, hook("UserPromptSubmit", json!({"prompt": large}))),
    ];
    for (name, target, payload) in payloads {
        bench.time(&sandbox, &case(name, target, ""), |_| payload.clone())?;
    }

    for count in [200, 2_000, 20_000] {
        let sandbox = store_of(count);
        let check = ["check", &words(7, 14)];
        let commands: [(&[&str], _); 4] =
            [(&check, "note_7"), (&["lint", "--json"], "{"), (&["stale", "--json"], "["), DOCTOR];
        bench.commands(&sandbox, &format!(", {count} notes"), &commands)?;
        let name = format!("`check` with no index, {count} notes");
        let unindexed = Case {
            name: &name,
            entry: Entry::Command(&check),
            target: NO_TARGET,
            expect: "note_7",
        };
        bench.time(&sandbox, &unindexed, |_| {
            std::fs::remove_dir_all(sandbox.home.join(".claude/keel/memory/indexes"))
                .expect("there is an index");
            String::new()
        })?;
    }
    Ok(())
}
