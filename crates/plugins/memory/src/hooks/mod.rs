//! The moments at which a note is recalled.

pub mod actions;
pub mod edits;
pub mod session;
mod start;

use std::path::PathBuf;

use anyhow::Result;
use base::repository::Repository;
use base::{file, text};
use host::hook::{Event, Input, Reply};
use serde::Deserialize;
use ts_rs::TS;

use crate::Context;
use crate::binds::Hasher;
use crate::rot::Losses;
use crate::search::{Index, LIKELY, STRONG, SURE, Summary, search};
use crate::store::{MAX_FILE_BYTES, Origin, Places};

/// How many notes one reminder names.
pub const MAX_NOTES: usize = 3;

/// The main conversation of a session, or that of one of its subagents.
#[derive(Deserialize, TS)]
pub struct Conversation {
    pub session: String,
    pub agent: Option<String>,
    pub cwd: PathBuf,
}

impl Conversation {
    fn of(input: &Input) -> Self {
        Self {
            session: input.session_id.clone(),
            agent: input.agent_id.clone(),
            cwd: input.cwd.clone(),
        }
    }

    pub fn places(&self, context: &Context) -> Places {
        let start =
            context.machine.path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| self.cwd.clone());
        let mut places = Places::find(&context.machine, &start, &context.options.team_dir);
        // The session may have moved into another worktree of the same repository.
        if self.cwd != start
            && let Some(current) = Repository::find(&self.cwd)
            && let Some(original) = Repository::find(&start)
            && current.common_dir == original.common_dir
        {
            places.project = current.top;
        }
        places
    }
}

/// What brought notes to mind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Prompt,
    Plan,
    Command,
    /// A file that the notes bind has been edited.
    Edit,
    /// The notes only name the file that has been edited.
    NamedFile,
}

impl Occasion {
    fn heading(self, context: &Context) -> String {
        match self {
            Self::Prompt => "Saved notes that may apply. Read one before you rely on it".to_owned(),
            Self::Plan => {
                "Saved notes bear on this plan. Read them, and say so if it goes against one"
                    .to_owned()
            }
            Self::Command => {
                "Saved notes name the command that you just ran. Keep to them".to_owned()
            }
            Self::NamedFile => {
                "Saved notes name the file that you just edited. Keep to them".to_owned()
            }
            Self::Edit => format!(
                "Saved notes describe the file that you just edited. Keep to them, or correct \
                 them; then run {} rebind NOTE",
                own_command(context)
            ),
        }
    }
}

pub fn answer(context: &Context, input: &Input) -> Result<Reply> {
    let conversation = &Conversation::of(input);
    match input.event {
        Event::SessionStart => start::session_start(context, conversation, &input.cause),
        Event::UserPromptSubmit => match input.typed_prompt() {
            Some(prompt) => recall(context, conversation, &prompt, Occasion::Prompt),
            None => Ok(Reply::default()),
        },
        Event::PreToolUse if input.tool_name == "ExitPlanMode" => {
            recall(context, conversation, &plan_text(input).unwrap_or_default(), Occasion::Plan)
        }
        // The mod reports commands and edits, but whoever wires the hooks by hand has no mod.
        Event::PreToolUse | Event::PostToolUse if input.tool_name == "Bash" => {
            let command = input.argument_ends("command").unwrap_or_default();
            actions::on_command(context, conversation, &command)
        }
        Event::PostToolUse => match input.edited_file() {
            Some(file) => edits::after_edit(context, conversation, &file),
            None => Ok(Reply::default()),
        },
        _ => Ok(Reply::default()),
    }
}

fn plan_text(input: &Input) -> Option<String> {
    if let Some(plan) = input.argument("plan") {
        return Some(plan);
    }
    let path = input.argument("planFilePath")?;
    file::read_text(path.as_ref(), MAX_FILE_BYTES).ok()
}

fn recall(
    context: &Context,
    conversation: &Conversation,
    text: &str,
    occasion: Occasion,
) -> Result<Reply> {
    let places = conversation.places(context);
    let min_score = if occasion == Occasion::Plan { LIKELY } else { STRONG };
    let matches = Index::with_current(context, &places, |index| {
        search(index, &context.options.keep_short, text, min_score, MAX_NOTES)
    })?;
    let mut matches = matches.unwrap_or_default();
    let has_doubtful =
        occasion == Occasion::Prompt && matches.iter().any(|found| found.score < SURE);
    if has_doubtful && session::helpers(context, conversation).has_judge {
        matches.retain(|found| found.score >= SURE);
    }
    let notes = matches.into_iter().map(|found| found.note).collect();
    Ok(remind(context, conversation, &places, notes, occasion))
}

/// The key by which a session knows that it has been told of a note.
pub fn key_of(note: &Summary) -> String {
    note.path.to_string_lossy().into_owned()
}

/// Tells the model of those notes that it has not been told of yet.
pub fn remind(
    context: &Context,
    conversation: &Conversation,
    places: &Places,
    notes: Vec<Summary>,
    occasion: Occasion,
) -> Reply {
    let notes = session::untold(context, conversation, notes, key_of);
    let mut reply = Reply::default();
    if notes.is_empty() {
        return reply;
    }
    let mut describer = Describer::new(context, places);
    let lines: Vec<_> = notes.iter().map(|note| describer.describe(note)).collect();
    let heading = occasion.heading(context);
    let legend = if notes.iter().any(Summary::is_decision) { " (★ is a decision)" } else { "" };
    reply.for_model = Some(format!("[memory] {heading}{legend}:\n{}", lines.join("\n")));

    if occasion == Occasion::Plan || context.options.show_recalls {
        reply.for_person.push(line_for_person(&notes));
    }
    reply
}

pub fn line_for_person(notes: &[Summary]) -> String {
    let names: Vec<_> = notes.iter().map(|note| note.name.as_str()).collect();
    format!("[memory] Notes that may apply: {}", names.join("; "))
}

/// Describes notes as they stand against the project's files.
pub struct Describer<'a> {
    context: &'a Context,
    places: &'a Places,
    hasher: Hasher<'a>,
}

impl<'a> Describer<'a> {
    pub fn new(context: &'a Context, places: &'a Places) -> Self {
        Self { context, places, hasher: Hasher::new(context, &places.project) }
    }

    /// Says what has changed since a note was written, if anything has.
    pub fn staleness(&mut self, note: &Summary) -> Option<String> {
        for bind in &note.binds {
            if let Some(staleness) = self.hasher.staleness(bind) {
                return Some(format!("{} {}", bind.path, staleness.verb()));
            }
        }
        Losses::first_among(self.context, &self.places.project, &note.relies_on)
    }

    /// Describes a note in one line: `★ path (type) [team]: description [STALE: …]`.
    pub fn describe(&mut self, note: &Summary) -> String {
        let mark = if note.is_decision() { '★' } else { '-' };
        let mut line = format!("{mark} {}", note.path.display());
        if note.kind != "unknown" {
            line += &format!(" ({})", note.kind);
        }
        if self.places.team.is_some() {
            line += match note.store {
                Origin::Local => " [local]",
                Origin::Team => " [team]",
                Origin::Both => " [both]",
            };
        }
        line += ": ";
        line += &note.description;
        if let Some(staleness) = self.staleness(note) {
            line += &format!(" [STALE: {staleness}]");
        }
        text::plain(&line)
    }
}

/// Returns the quoted path by which the model can run this plugin's command. The bare name would
/// not do, because an older `memory` on PATH would win over ours.
fn own_command(context: &Context) -> String {
    let program = match context.machine.path_variable("CLAUDE_PLUGIN_ROOT") {
        Some(root) => root.join("bin/memory"),
        None => std::env::current_exe().unwrap_or_default(),
    };
    format!("\"{}\"", program.display())
}
