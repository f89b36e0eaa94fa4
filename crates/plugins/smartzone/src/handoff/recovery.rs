//! A handoff for a session that left none, made from its transcript with no model.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::text;
use redact::Redactor;
use transcript::recap::{Recap, Status};

use super::{Answer, Place, briefing, document, previous, shown};
use crate::Context;

const TITLE_COLUMNS: usize = 40;
const FIRST_PROMPT_COLUMNS: usize = 800;
const PROMPT_COLUMNS: usize = 350;
const REPLY_COLUMNS: usize = 1_000;
const ITEM_COLUMNS: usize = 160;
const MAX_ITEMS: usize = 25;

/// Recovers the session whose transcript is named, or else the one before this.
pub fn recover(context: &Context, here: &Path, named: Option<PathBuf>) -> Result<Answer> {
    let found = match named {
        Some(path) => Some(read_named(path)?),
        None => read_previous(context, here),
    };
    let Some(Source { transcript, recap }) = found else {
        return Ok(Answer::saying("No earlier session here has anything to recover."));
    };
    let place = Place::of(here, &context.machine.home);
    let writer = Writer { redactor: Redactor::new([]), root: &place.root };
    let topic = writer.line(recap.first_prompt.as_deref().unwrap_or_default(), TITLE_COLUMNS);
    let notes = writer.notes(&topic, &recap, &transcript);
    let saved = document::save(context, &place, &notes)?;

    let age = match recap.last_active {
        Some(time) => {
            format!(
                ", last active {} ago",
                text::duration(context.machine.now.duration_since(time))
            )
        }
        None => String::new(),
    };
    let preface = format!(
        "This handoff ({}) was put together from the transcript of an earlier session{age}. It \
         quotes that session, and holds none of its reasoning.",
        shown(&saved.path)
    );
    Ok(Answer {
        for_person: format!(
            "Recovered \"{topic}\"{age}: {}, {}, {}. Say \"continue\" to pick it up.",
            text::counted(recap.prompt_count, "prompt"),
            text::counted(recap.edited_files.len() as u64, "edited file"),
            text::counted(recap.open_tasks.len() as u64, "open task"),
        ),
        for_model: Some(briefing(&preface, &notes)),
    })
}

struct Source {
    transcript: PathBuf,
    recap: Recap,
}

fn read_named(transcript: PathBuf) -> Result<Source> {
    let path = shown(&transcript);
    let recap = Recap::read(&transcript).with_context(|| format!("cannot read {path}"))?;
    ensure!(recap.prompt_count > 0, "{path} has no prompt of a Claude Code session");
    Ok(Source { transcript, recap })
}

fn read_previous(context: &Context, here: &Path) -> Option<Source> {
    previous::transcripts(context, here).into_iter().find_map(|path| read_named(path).ok())
}

struct Writer<'a> {
    /// A handoff outlives the transcript, so a key that was pasted into a prompt is left out.
    redactor: Redactor,
    root: &'a Path,
}

impl Writer<'_> {
    fn line(&self, words: &str, columns: usize) -> String {
        let (redacted, _) = self.redactor.redact(words);
        text::excerpt(&redacted, columns)
    }

    fn notes(&self, topic: &str, recap: &Recap, transcript: &Path) -> String {
        let mut notes = format!("# Recovered: {topic}\n");
        notes += &self.section("First prompt", recap.first_prompt.as_slice(), FIRST_PROMPT_COLUMNS);
        notes += &self.section("Last prompts, oldest first", &recap.last_prompts, PROMPT_COLUMNS);
        notes += &self.section("Last reply", recap.last_reply.as_slice(), REPLY_COLUMNS);

        let mut tasks = Vec::new();
        for task in &recap.open_tasks {
            let mark = if task.status == Status::InProgress { "(under way) " } else { "" };
            tasks.push(format!("{mark}{}", task.subject));
        }
        notes += &self.section("Open tasks", &tasks, ITEM_COLUMNS);

        let mut files = Vec::new();
        for file in &recap.edited_files {
            let path = Path::new(file);
            files.push(shown(path.strip_prefix(self.root).unwrap_or(path)));
        }
        notes += &self.section("Edited files, latest first", &files, ITEM_COLUMNS);
        notes + &format!("\nThe whole conversation is in {}", shown(transcript))
    }

    fn section(&self, heading: &str, items: &[String], columns: usize) -> String {
        if items.is_empty() {
            return String::new();
        }
        let mut section = format!("\n## {heading}\n\n");
        for item in items.iter().take(MAX_ITEMS) {
            section += &format!("- {}\n", self.line(item, columns));
        }
        if items.len() > MAX_ITEMS {
            section += &format!("- and {} more\n", items.len() - MAX_ITEMS);
        }
        section
    }
}
