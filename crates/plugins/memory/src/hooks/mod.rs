//! The moments at which a note is recalled.

mod edits;
pub mod session;
mod start;

use anyhow::Result;
use base::repository::Repository;
use base::{file, text};
use host::hook::{Event, Input, Reply};

use crate::Context;
use crate::binds::Hasher;
use crate::search::{Index, STRONG, Summary, search};
use crate::store::{MAX_FILE_BYTES, Origin, Places};

/// How many notes one reminder names.
const MAX_NOTES: usize = 3;

/// What brought notes to mind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Prompt,
    Plan,
    Edit,
}

impl Occasion {
    fn heading(self, context: &Context) -> String {
        match self {
            Self::Prompt => "Saved notes that may apply. Read one before you rely on it".to_owned(),
            Self::Plan => {
                "Saved notes bear on this plan. Read them, and say so if it goes against one"
                    .to_owned()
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
    match input.event {
        Event::SessionStart => start::session_start(context, input, &places(context, input)),
        Event::UserPromptSubmit => match input.typed_prompt() {
            Some(prompt) => recall(context, input, &prompt, Occasion::Prompt),
            None => Ok(Reply::default()),
        },
        Event::PreToolUse if input.tool_name == "ExitPlanMode" => {
            recall(context, input, &plan_text(input).unwrap_or_default(), Occasion::Plan)
        }
        Event::PostToolUse => match input.edited_file() {
            Some(file) => edits::after_edit(context, input, &places(context, input), &file),
            None => Ok(Reply::default()),
        },
        _ => Ok(Reply::default()),
    }
}

fn places(context: &Context, input: &Input) -> Places {
    let start =
        context.machine.path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| input.cwd.clone());
    let mut places = Places::find(&context.machine, &start, &context.options.team_dir);
    // The session may have moved into another worktree of the same repository.
    if input.cwd != start
        && let Some(current) = Repository::find(&input.cwd)
        && let Some(original) = Repository::find(&start)
        && current.common_dir == original.common_dir
    {
        places.project = current.top;
    }
    places
}

fn plan_text(input: &Input) -> Option<String> {
    if let Some(plan) = input.argument("plan") {
        return Some(plan);
    }
    let path = input.argument("planFilePath")?;
    file::read_text(path.as_ref(), MAX_FILE_BYTES).ok()
}

fn recall(context: &Context, input: &Input, text: &str, occasion: Occasion) -> Result<Reply> {
    let places = places(context, input);
    let matches = Index::with_current(context, &places, |index| {
        search(index, &context.options.keep_short, text, STRONG, MAX_NOTES)
    })?;
    let notes = matches.unwrap_or_default().into_iter().map(|found| found.note).collect();
    Ok(remind(context, input, &places, notes, occasion))
}

/// Tells the model of those notes that it has not been told of yet.
fn remind(
    context: &Context,
    input: &Input,
    places: &Places,
    notes: Vec<Summary>,
    occasion: Occasion,
) -> Reply {
    let notes =
        session::untold(context, input, notes, |note| note.path.to_string_lossy().into_owned());
    let mut reply = Reply::default();
    if notes.is_empty() {
        return reply;
    }
    let mut hasher = Hasher::new(context, &places.project);
    let lines: Vec<_> = notes.iter().map(|note| describe(note, places, &mut hasher)).collect();
    let heading = occasion.heading(context);
    let legend = if notes.iter().any(Summary::is_decision) { " (★ is a decision)" } else { "" };
    reply.for_model = Some(format!("[memory] {heading}{legend}:\n{}", lines.join("\n")));

    if occasion == Occasion::Plan || context.options.show_recalls {
        let names: Vec<_> = notes.iter().map(|note| note.name.as_str()).collect();
        reply.for_person.push(format!("[memory] Notes that may apply: {}", names.join("; ")));
    }
    reply
}

/// Describes a note in one line: `★ path (type) [team]: description [STALE: …]`.
pub fn describe(note: &Summary, places: &Places, hasher: &mut Hasher) -> String {
    let mark = if note.is_decision() { '★' } else { '-' };
    let mut line = format!("{mark} {}", note.path.display());
    if note.kind != "unknown" {
        line += &format!(" ({})", note.kind);
    }
    if places.team.is_some() {
        line += match note.store {
            Origin::Local => " [local]",
            Origin::Team => " [team]",
            Origin::Both => " [both]",
        };
    }
    line += ": ";
    line += &note.description;
    for bind in &note.binds {
        if let Some(staleness) = hasher.staleness(bind) {
            line += &format!(" [STALE: {} {}]", bind.path, staleness.verb());
            break;
        }
    }
    text::plain(&line)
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
