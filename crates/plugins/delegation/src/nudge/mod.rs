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
use crate::options::{Options, minutes};
use crate::{Context, agentcall_command};

const MAX_EDITS: usize = 64;

/// One session's latest edits, newest first.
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
    /// The top of the file's repository, if it is in one.
    top: Option<PathBuf>,
    file: PathBuf,
    shape: Shape,
}

impl Recent {
    fn is_cooling_down(&self, options: &Options, now: Timestamp) -> bool {
        let cooldown = minutes(options.nudge_cooldown_minutes);
        self.nudged_at.is_some_and(|at| now.duration_since(at).abs() < cooldown)
    }

    fn add(&mut self, edit: Edit, options: &Options) {
        let window = minutes(options.nudge_window_minutes);
        self.edits.retain(|earlier| edit.at.duration_since(earlier.at).abs() < window);
        self.edits.insert(0, edit);
        self.edits.truncate(MAX_EDITS);
    }

    /// Returns the files under `root` that got an edit like the latest one, relative to `root`.
    fn swept_files(&self, root: &Path) -> Vec<PathBuf> {
        let Some(latest) = self.edits.first() else { return Vec::new() };
        let mut files = Vec::new();
        for edit in &self.edits {
            if edit.top == latest.top
                && edit.shape.is_like(&latest.shape)
                && let Ok(file) = edit.file.strip_prefix(root)
            {
                files.push(file.to_owned());
            }
        }
        files.sort();
        files.dedup();
        files
    }
}

/// Records an edit, and suggests a handoff once enough files have had alike edits.
pub fn on_edit(context: &Context, input: &hook::Input) -> Result<Reply> {
    let options = &context.options;
    let now = context.machine.now;
    let Some(file) = counted_file(context, input) else {
        return Ok(Reply::default());
    };
    let sessions = context.state.child("sessions");
    sessions.sweep(now);
    let mut recent = sessions.edit::<Recent>(&file_name_for(&input.session_id));
    if recent.is_cooling_down(options, now) {
        return Ok(Reply::default());
    }

    let top = file.ancestors().skip(1).find_map(Repository::at).map(|repository| repository.top);
    let root = top.clone().unwrap_or_else(|| root_without_repository(&file, &input.cwd));
    let shape = shape_of(input, file.strip_prefix(&root)?);
    recent.add(Edit { at: now, top, file, shape }, options);
    let files = recent.swept_files(&root);
    if files.len() < options.nudge_files as usize {
        recent.save()?;
        return Ok(Reply::default());
    }

    let agent = agent_for(context, &root)?;
    *recent = Recent::default();
    let mut reply = Reply::default();
    if let Some(agent) = agent {
        recent.nudged_at = Some(now);
        reply.for_model = Some(suggestion(context, &agent, &root, &files));
    }
    recent.save()?;
    Ok(reply)
}

/// Returns the edited file, or `None` if this edit does not count towards a sweep.
fn counted_file(context: &Context, input: &hook::Input) -> Option<PathBuf> {
    if input.agent_id.is_some() || context.options.nudge_files == 0 {
        return None;
    }
    let file = resolve(&input.edited_file()?);
    if is_in_skipped_folder(context, &file) || is_scratch_file(&file) {
        return None;
    }
    Some(file)
}

fn is_in_skipped_folder(context: &Context, file: &Path) -> bool {
    let machine = &context.machine;
    let holds_file = |folder: &Path| file.starts_with(resolve(folder));
    let mut listed = std::env::split_paths(&context.options.nudge_skip)
        .filter(|folder| !folder.as_os_str().is_empty());
    listed.any(|folder| holds_file(&machine.expand_home(&folder)))
        || holds_file(&machine.config_dir())
}

/// Whether the file is in one of Claude Code's own temporary folders.
fn is_scratch_file(file: &Path) -> bool {
    [std::env::temp_dir(), "/tmp".into()].iter().any(|temp| {
        let inside = file.strip_prefix(resolve(temp));
        inside.is_ok_and(|inside| inside.to_string_lossy().starts_with("claude-"))
    })
}

fn root_without_repository(file: &Path, cwd: &Path) -> PathBuf {
    let cwd = resolve(cwd);
    if file.starts_with(&cwd) { cwd } else { file.parent().unwrap_or(file).to_owned() }
}

fn shape_of(input: &hook::Input, file: &Path) -> Shape {
    let old = input.argument_ends("old_string").unwrap_or_default();
    // Edit, Write and NotebookEdit each have their own name for the new text.
    let names = ["new_string", "content", "new_source"];
    let new = names.iter().find_map(|name| input.argument_ends(name)).unwrap_or_default();
    Shape::of(file, &old, &new)
}

/// Returns an installed agent that may write in `root`. None may in a protected repository.
fn agent_for(context: &Context, root: &Path) -> Result<Option<String>> {
    let machine = &context.machine;
    if List::of_repo_guard(machine).entry_for(root, machine)?.is_some() {
        return Ok(None);
    }
    Ok(agentcall::installed_builder(machine, &context.options.nudge_agent))
}

fn suggestion(context: &Context, agent: &str, root: &Path, files: &[PathBuf]) -> String {
    // As JSON, a name with a line break or a quote stays one name.
    let names = serde_json::Value::from_iter(files.iter().map(|file| file.to_string_lossy()));
    let task = format!(
        "These files were just changed in the same way: {names}. Work out the pattern from them \
         and from git diff. Apply it, and nothing else, to the other files that need it. Run the \
         checks of this project and report what you changed. Do not commit or push."
    );
    format!(
        "[delegation] You have made alike edits to {} files. If many remain and they need no \
         judgment, hand them off, then review the diff:\n\n\
         ```sh\n{} {agent} -d {} -m rw {}\n```\n\n\
         Keep security, production and design work yourself.",
        files.len(),
        agentcall_command(&context.machine),
        shell::quote(&root.to_string_lossy()),
        shell::quote(&task),
    )
}
