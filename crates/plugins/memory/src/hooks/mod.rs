//! The moments at which a note is recalled.

mod edits;
pub mod session;

use std::path::Path;

use anyhow::Result;
use base::repository::Repository;
use base::{file, text};
use host::hook::{Event, Input, Reply};

use crate::binds::Hasher;
use crate::search::{Index, STRONG, Summary, search};
use crate::store::{FILE_LIMIT, MAIN_INDEX, Origin, Places};
use crate::{Context, changes, lint};

const MAX_NOTES: usize = 3;
const MAX_STALE_LINES: usize = 5;

pub fn answer(context: &Context, input: &Input) -> Result<Reply> {
    let places = || {
        let start =
            context.machine.path_variable("CLAUDE_PROJECT_DIR").unwrap_or(input.cwd.clone());
        let mut places = Places::find(&context.machine, &start, &context.options.team_dir);
        // The session may have moved into another worktree of the same repository.
        let moved = (input.cwd != start)
            .then(|| Repository::find(&input.cwd).zip(Repository::find(&start)))
            .flatten();
        if let Some((now, _)) = moved.filter(|(now, then)| now.common_dir == then.common_dir) {
            places.project = now.top;
        }
        places
    };
    match input.event {
        Event::SessionStart => session_start(context, input, &places()),
        Event::UserPromptSubmit => match input.typed_prompt() {
            Some(prompt) => recall(context, input, &places(), &prompt, false),
            None => Ok(Reply::default()),
        },
        Event::PreToolUse if input.tool_name == "ExitPlanMode" => {
            let from_file =
                || file::read_text(input.argument("planFilePath")?.as_ref(), FILE_LIMIT).ok();
            recall(
                context,
                input,
                &places(),
                &input.argument("plan").or_else(from_file).unwrap_or_default(),
                true,
            )
        }
        Event::PostToolUse => input.edited_file().map_or(Ok(Reply::default()), |file| {
            edits::after_edit(context, input, &places(), &file)
        }),
        _ => Ok(Reply::default()),
    }
}

fn recall(
    context: &Context,
    input: &Input,
    places: &Places,
    text: &str,
    is_plan: bool,
) -> Result<Reply> {
    let matches = Index::with_current(context, places, |index| {
        search(index, &context.options.keep_short, text, STRONG, MAX_NOTES)
    })?;
    let notes = matches.into_iter().flatten().map(|found| found.note).collect();
    let heading = if is_plan {
        "Saved notes bear on this plan. Read them, and say so if it goes against one"
    } else {
        "Saved notes that may apply. Read one before you rely on it"
    };
    Ok(remind(context, input, places, heading, notes, is_plan || context.options.show_recalls))
}

/// Tells the model of those notes that it has not been told of yet.
fn remind(
    context: &Context,
    input: &Input,
    places: &Places,
    heading: &str,
    notes: Vec<Summary>,
    tells_person: bool,
) -> Reply {
    let notes =
        session::untold(context, input, notes, |note| note.path.to_string_lossy().into_owned());
    if notes.is_empty() {
        return Reply::default();
    }
    let mut hasher = Hasher::new(context, &places.project);
    let lines: Vec<_> = notes.iter().map(|note| describe(note, places, &mut hasher)).collect();
    let legend = if notes.iter().any(Summary::is_decision) { " (★ is a decision)" } else { "" };
    let names: Vec<_> = notes.iter().map(|note| note.name.as_str()).collect();
    Reply {
        for_model: Some(format!("[memory] {heading}{legend}:\n{}", lines.join("\n"))),
        for_person: Vec::from_iter(
            tells_person.then(|| format!("[memory] Notes that may apply: {}", names.join("; "))),
        ),
        ..Reply::default()
    }
}

/// One line: `★ path (type) [team]: description [STALE: …]`.
pub fn describe(note: &Summary, places: &Places, hasher: &mut Hasher) -> String {
    let tag = match note.store {
        _ if places.team.is_none() => "",
        Origin::Local => " [local]",
        Origin::Team => " [team]",
        Origin::Both => " [both]",
    };
    let stale = note
        .binds
        .iter()
        .find_map(|bind| {
            Some(format!(" [STALE: {1} {0}]", hasher.staleness(bind)?.verb(), bind.path))
        })
        .unwrap_or_default();
    let mark = if note.is_decision() { '★' } else { '-' };
    let kind = if note.kind == "unknown" { String::new() } else { format!(" ({})", note.kind) };
    text::plain(&format!("{mark} {}{kind}{tag}: {}{stale}", note.path.display(), note.description))
}

/// How the model can run this plugin's command. An older `memory` on PATH would win over ours.
fn own_command(context: &Context) -> String {
    let launcher =
        context.machine.path_variable("CLAUDE_PLUGIN_ROOT").map(|root| root.join("bin/memory"));
    format!(
        "\"{}\"",
        launcher.or_else(|| std::env::current_exe().ok()).unwrap_or_default().display()
    )
}

fn session_start(context: &Context, input: &Input, places: &Places) -> Result<Reply> {
    context.tolerate(session::start(context, input, places));
    let recovery = context.tolerate(changes::recover_if_idle(context)).unwrap_or_default();
    let binding = Index::with_current(context, places, Index::binding)?.unwrap_or_default();
    let mut hasher = Hasher::new(context, &places.project);
    let all_binds =
        binding.iter().flat_map(|(note, binds)| binds.iter().map(move |bind| (note, bind)));
    let stale: Vec<_> =
        all_binds.filter_map(|(note, bind)| Some((note, bind, hasher.staleness(bind)?))).collect();
    let line = |note: &Path, bind: &crate::binds::Bind, verb| {
        text::plain(&format!("- {}: {} {verb}", note.display(), bind.path))
    };
    let mut lines: Vec<_> = stale
        .iter()
        .take(MAX_STALE_LINES)
        .map(|(note, bind, staleness)| line(note, bind, staleness.verb()))
        .collect();
    lines.extend((stale.len() > MAX_STALE_LINES).then(|| {
        format!("- and {} more, which its `stale` command lists", stale.len() - MAX_STALE_LINES)
    }));

    let mut reply = Reply::default();
    // A resumed conversation has heard this before.
    if !session::untold(context, input, lines.clone(), String::clone).is_empty() {
        let (command, lines) = (own_command(context), lines.join("\n"));
        reply.for_model = Some(format!(
            "[memory] These notes describe files that have changed. Before relying on one, check it, correct it and run {command} rebind NOTE:\n{lines}"
        ));
        let mut files: Vec<_> = stale
            .iter()
            .take(MAX_NOTES)
            .map(|(_, bind, staleness)| text::plain(&format!("{} {}", bind.path, staleness.verb())))
            .collect();
        files.dedup();
        files.extend((stale.len() > MAX_NOTES).then(|| "and more".to_owned()));
        reply.for_person.push(format!(
            "[memory] Some notes may be out of date: {}. /memory:tidy reviews them.",
            files.join(", ")
        ));
    }
    // Claude Code tells the model of this itself, but not the person.
    let main_index = places
        .local
        .as_ref()
        .and_then(|dir| file::read_text(&dir.join(MAIN_INDEX), FILE_LIMIT).ok());
    let cut = main_index.and_then(|text| lint::cut_off(&text)).map(|how| {
        format!("[memory] {MAIN_INDEX} is being cut off: {how}. /memory:tidy shortens it.")
    });
    reply.for_person.extend(cut);
    if input.cause == "compact" {
        reply.for_person.clear();
    }
    for remark in recovery {
        reply.for_person.push(text::plain(&format!("[memory] {remark}")));
    }
    Ok(reply)
}
