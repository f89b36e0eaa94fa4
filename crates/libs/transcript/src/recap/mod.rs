//! What a Claude Code session was doing, as far as its transcript tells.

mod prompt;
mod work;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use base::json::Fields;
use jiff::Timestamp;

use self::work::Work;
pub use self::work::{Status, Task};
use crate::backwards::Backwards;
use crate::live_context::read;

/// Only this many of the latest prompts are kept.
const MAX_LAST_PROMPTS: usize = 8;

/// The thread of a session's main conversation.
#[derive(Debug, Default)]
pub struct Recap {
    /// The first prompt, which usually states the goal.
    pub first_prompt: Option<String>,
    /// The latest of the prompts after the first, oldest first.
    pub last_prompts: Vec<String>,
    /// How many prompts the person typed in all.
    pub prompt_count: u64,
    /// The last thing that the model said.
    pub last_reply: Option<String>,
    /// The files that the editing tools changed, the latest first.
    pub edited_files: Vec<String>,
    /// The tasks that were neither completed nor deleted.
    pub open_tasks: Vec<Task>,
    /// When the conversation last moved.
    pub last_active: Option<Timestamp>,
}

impl Recap {
    /// Reads a whole transcript.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut recap = Self::default();
        let mut work = Work::default();
        for bytes in BufReader::new(open(path)?).split(b'\n') {
            let bytes = bytes?;
            let Some(line) = main_line(&bytes) else { continue };
            if let Some(prompt) = prompt::typed(&line) {
                recap.add_prompt(prompt);
            }
            match line.get::<String>("type").as_str() {
                "assistant" if !line.get::<bool>("isApiErrorMessage") => {
                    recap.add_reply(&line);
                    work.add_calls(&line);
                }
                "user" => work.add_results(&line),
                _ => continue,
            }
            recap.last_active = time_of(&line).or(recap.last_active);
        }
        recap.edited_files = work.edited_files();
        recap.open_tasks = work.open_tasks();
        Ok(recap)
    }

    fn add_prompt(&mut self, prompt: String) {
        self.prompt_count += 1;
        if self.first_prompt.is_none() {
            self.first_prompt = Some(prompt);
            return;
        }
        if self.last_prompts.len() == MAX_LAST_PROMPTS {
            self.last_prompts.remove(0);
        }
        self.last_prompts.push(prompt);
    }

    fn add_reply(&mut self, line: &Fields) {
        let text = text_of(&line.object("message"), "content");
        if !text.is_empty() {
            self.last_reply = Some(text);
        }
    }
}

/// Counts the prompts that were typed after `time`. Only that end of the transcript is read.
pub fn prompts_since(path: &Path, time: Timestamp) -> io::Result<u64> {
    let file = open(path)?;
    let mut lines = Backwards::new(&file, 0..file.metadata()?.len());
    let mut count = 0;
    while let Some(found) = lines.previous()? {
        let bytes = read(&file, &found.range)?;
        let Some(line) = main_line(&bytes) else { continue };
        let Some(written) = time_of(&line) else { continue };
        if written > time {
            count += u64::from(prompt::typed(&line).is_some());
        } else if line.get::<String>("type") == "assistant" {
            // Other lines can be written out of order, so only a reply ends the search.
            break;
        }
    }
    Ok(count)
}

fn open(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(path)
}

/// Returns `None` for a subagent's line, and for one that does not parse.
fn main_line(bytes: &[u8]) -> Option<Fields<'_>> {
    let line = Fields::parse(bytes).ok()?;
    if line.get("isSidechain") { None } else { Some(line) }
}

fn time_of(line: &Fields) -> Option<Timestamp> {
    line.get("timestamp")
}

/// The objects in an array field.
fn objects<'a>(parent: &Fields<'a>, name: &str) -> Vec<Fields<'a>> {
    let mut objects = Vec::new();
    let Some(json) = parent.raw(name) else { return objects };
    let _ = base::skim::Skim::new(json).array(|item| {
        objects.extend(Fields::parse(item.value()?).ok());
        Some(())
    });
    objects
}

/// The text in a field that holds either a string or blocks.
fn text_of(parent: &Fields, name: &str) -> String {
    if let Some(text) = parent.text(name) {
        return text.trim().to_owned();
    }
    let blocks = objects(parent, name);
    let texts: Vec<_> = blocks.iter().filter_map(|block| block.text("text")).collect();
    texts.join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests;
