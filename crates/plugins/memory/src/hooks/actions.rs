//! The notes that name the command which the agent runs, or the file which it edits.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use base::path::resolve;
use host::hook::Reply;
use shell::{Answer, Call, Observer, Start, is_among};

use super::{Conversation, Occasion, remind};
use crate::Context;
use crate::mentions::{names_of, phrases_of};
use crate::search::{Index, Summary, mention_term};
use crate::store::Places;

const MAX_NOTES: usize = 2;
/// What more notes than this name in passing is part of the scenery.
const MAX_PASSING_MENTIONS: usize = 3;
const MAX_NAMES: usize = 200;
/// The agent has chosen the command that these run too. A script's own steps it has not.
const WRAPPERS: &str = "bunx env nice nohup npx sudo time timeout uvx xargs";
const INTERPRETERS: &str = "bash bun deno node perl php python python3 ruby sh tsx";

/// Gathers the phrases and the scripts' paths by which a note could name a command's programs.
struct Names<'a> {
    project: &'a Path,
    names: Vec<String>,
}

impl Observer for Names<'_> {
    fn on_call(&mut self, call: &Call) -> Answer {
        if self.names.len() >= MAX_NAMES {
            return Answer::Harmless;
        }
        let mut words = vec![call.program()];
        words.extend(call.arguments().iter().take(MAX_NAMES).map(String::as_str));
        self.names.extend(phrases_of(&words));

        let is_interpreter = is_among(call.program(), INTERPRETERS);
        let script = &call.words[usize::from(is_interpreter).min(call.words.len() - 1)];
        if let Some(path) = call.path(script).filter(|_| script.contains(['/', '.'])) {
            let names = names_within(self.project, &path).into_iter();
            self.names.extend(names.filter(|name| !name.ends_with('/')));
        }
        let is_wrapper = is_among(call.program(), WRAPPERS)
            || matches!(
                words[..],
                ["bash" | "sh", "-c", ..] | ["uv" | "poetry", "run", ..] | [_, "exec", ..]
            );
        if is_wrapper { Answer::Unknown } else { Answer::EditsFiles }
    }

    fn on_unreadable(&mut self, _: &str, _: &str) {}
}

fn names_within(project: &Path, file: &Path) -> Vec<String> {
    resolve(file).strip_prefix(project).map(names_of).unwrap_or_default()
}

pub fn on_command(context: &Context, conversation: &Conversation, command: &str) -> Result<Reply> {
    let places = conversation.places(context);
    let mut names = Names { project: &places.project, names: Vec::new() };
    let Context { machine, deadline, .. } = context;
    let start = Start { machine, dir: &conversation.cwd, wrappers: &[], deadline: *deadline };
    // What was seen before a limit was met is still worth a reminder.
    let _ = shell::trace(&command.into(), &start, &mut names);
    let notes = notes_that_name(context, &places, &names.names)?;
    Ok(remind(context, conversation, &places, notes, Occasion::Command))
}

pub fn notes_that_name_file(
    context: &Context,
    places: &Places,
    file: &Path,
) -> Result<Vec<Summary>> {
    notes_that_name(context, places, &names_within(&places.project, file))
}

fn notes_that_name(context: &Context, places: &Places, names: &[String]) -> Result<Vec<Summary>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let notes = Index::with_latest(context, places, |index| {
        let mut ranks = BTreeMap::new();
        for name in names {
            let postings = index.postings(mention_term(name))?;
            // A folder at the top holds so much that only a note which is about it counts.
            let counts_in_passing =
                postings.len() <= MAX_PASSING_MENTIONS && name.find('/') != Some(name.len() - 1);
            for posting in postings {
                let is_central = posting.is_central();
                if is_central || counts_in_passing {
                    let rank = ranks.entry(posting.note).or_default();
                    *rank = (is_central, name.len()).max(*rank);
                }
            }
        }
        let mut ranked: Vec<_> = ranks.into_iter().collect();
        ranked.sort_by_key(|(_, rank)| std::cmp::Reverse(*rank));
        ranked
            .into_iter()
            .take(MAX_NOTES)
            .map(|(note, _)| index.summary(note))
            .collect::<Result<Vec<_>>>()
    })?;
    Ok(notes.unwrap_or_default().into_iter().filter(|note| note.path.exists()).collect())
}
