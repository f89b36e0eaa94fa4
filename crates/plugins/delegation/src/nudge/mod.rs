//! Notices a repetitive sweep, and gives the model a command that would finish it.

mod likeness;

use std::path::{Path, PathBuf};

use anyhow::Result;
use base::path::resolve;
use base::repository::Repository;
use base::state::{StateFile, file_name_for};
use host::hook::{self, Reply};
use jiff::Timestamp;
use protected::List;
use serde::{Deserialize, Serialize};

use self::likeness::Shape;
use crate::options::minutes;
use crate::{Context, agentcall_command};

const MAX_EDITS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
struct Recent {
    edits: Vec<Edit>,
    nudged_at: Option<Timestamp>,
}

impl StateFile for Recent {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Edit {
    at: Timestamp,
    /// The repository, if there is one.
    top: Option<PathBuf>,
    file: PathBuf,
    shape: Shape,
}

pub fn on_edit(context: &Context, input: &hook::Input) -> Result<Reply> {
    let (options, now) = (&context.options, context.machine.now);
    let file = input
        .edited_file()
        .filter(|_| input.agent_id.is_none() && options.nudge_files > 0)
        .map(|file| resolve(&file));
    let Some(file) = file.filter(|file| !is_skipped(context, file)) else {
        return Ok(Reply::default());
    };
    let sessions = context.state.child("sessions");
    sessions.sweep(now);
    let mut recent = sessions.edit::<Recent>(&file_name_for(&input.session_id));
    if recent
        .nudged_at
        .is_some_and(|at| now.duration_since(at).abs() < minutes(options.nudge_cooldown_minutes))
    {
        return Ok(Reply::default());
    }

    let top = file.ancestors().skip(1).find_map(Repository::at).map(|repository| repository.top);
    let root =
        top.clone().or_else(|| Some(resolve(&input.cwd)).filter(|cwd| file.starts_with(cwd)));
    let root = root.unwrap_or_else(|| file.parent().unwrap_or(&file).to_owned());
    let old = input.argument_ends("old_string").unwrap_or_default();
    let new = ["new_string", "content", "new_source"]
        .iter()
        .find_map(|name| input.argument_ends(name))
        .unwrap_or_default();
    let shape = Shape::of(file.strip_prefix(&root)?, &old, &new);

    recent
        .edits
        .retain(|edit| now.duration_since(edit.at).abs() < minutes(options.nudge_window_minutes));
    recent.edits.insert(0, Edit { at: now, top, file, shape });
    recent.edits.truncate(MAX_EDITS);
    let latest = &recent.edits[0];
    let alike = recent
        .edits
        .iter()
        .filter(|edit| edit.top == latest.top && edit.shape.is_like(&latest.shape));
    let mut files: Vec<_> =
        alike.filter_map(|edit| edit.file.strip_prefix(&root).ok().map(Path::to_owned)).collect();
    files.sort();
    files.dedup();
    if files.len() < options.nudge_files as usize {
        return recent.save().map(|()| Reply::default());
    }

    let is_protected =
        List::of_repo_guard(&context.machine).entry_for(&root, &context.machine)?.is_some();
    let agent = (!is_protected)
        .then(|| agentcall::installed_builder(&context.machine, &options.nudge_agent))
        .flatten();
    *recent = Recent { edits: Vec::new(), nudged_at: agent.as_ref().map(|_| now) };
    recent.save()?;
    Ok(Reply {
        for_model: agent.map(|agent| suggestion(context, &agent, &root, &files)),
        ..Reply::default()
    })
}

fn is_skipped(context: &Context, file: &Path) -> bool {
    let machine = &context.machine;
    let listed = std::env::split_paths(&context.options.nudge_skip)
        .filter(|path| !path.as_os_str().is_empty());
    let mut folders = listed.map(|path| machine.expand_home(&path)).chain([machine.config_dir()]);
    let is_scratch = |temp: PathBuf| {
        file.strip_prefix(resolve(&temp))
            .is_ok_and(|rest| rest.to_string_lossy().starts_with("claude-"))
    };
    folders.any(|folder| file.starts_with(resolve(&folder)))
        || [std::env::temp_dir(), "/tmp".into()].into_iter().any(is_scratch)
}

fn suggestion(context: &Context, agent: &str, root: &Path, files: &[PathBuf]) -> String {
    // As JSON, a name with a line break or a quote stays one name.
    let names = serde_json::Value::from_iter(files.iter().map(|file| file.to_string_lossy()));
    let task = format!(
        "These files were just changed in the same way: {names}. Work out the pattern from them and from git diff. \
         Apply it, and nothing else, to the other files that need it. Run the checks of this project and report \
         what you changed. Do not commit or push."
    );
    format!(
        "[delegation] You have made alike edits to {} files. If many remain and they need no judgment, hand them off, \
         then review the diff:\n\n```sh\n{} {agent} -d {} -m rw {}\n```\n\nKeep security, production and design work yourself.",
        files.len(),
        agentcall_command(&context.machine),
        shell::quote(&root.to_string_lossy()),
        shell::quote(&task),
    )
}
