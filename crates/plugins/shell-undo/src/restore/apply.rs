//! Carries out a plan. Each file is replaced in one step, so a kill leaves it old or new.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, FileTimes};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::UNFINISHED_FILE;
use super::plan::{Action, Plan, Reason};
use crate::disk;
use crate::git::{self, Part, refs};
use crate::state::{Access, File, Hash, State, is_folder, is_same};
use crate::step::Subject;
use crate::store::Store;

const OWNER_MAY_ALL: u32 = 0o700;

struct Writer<'a> {
    store: &'a Store,
    common_dir: Option<&'a Path>,
    /// The first path that was restored for each file that had several names.
    first_names: HashMap<(u64, Hash), PathBuf>,
}

/// The actions that have failed, each with its first error.
#[derive(Default)]
struct Failures(BTreeMap<Subject, anyhow::Error>);

/// An action that fails is moved among the plan's kept things, with the cause.
pub fn apply(store: &Store, common_dir: Option<&Path>, plan: &mut Plan) {
    let mut writer = Writer { store, common_dir, first_names: HashMap::new() };
    let (mut on_refs, on_paths): (Vec<_>, Vec<_>) =
        plan.actions.iter().partition(|(subject, _)| subject.reference.is_some());
    let mut failures = Failures::default();
    for (subject, action) in &on_paths {
        failures.attempt(subject, || unlock_folder(&subject.path, action));
    }
    for (subject, action) in on_paths.iter().rev() {
        failures.attempt(subject, || remove(&subject.path, action));
    }
    for (subject, action) in &on_paths {
        failures.attempt(subject, || writer.put(&subject.path, action));
    }
    for (subject, action) in on_paths.iter().rev() {
        if let Some(State::Folder { access }) = action.to {
            failures.attempt(subject, || Ok(disk::set_access(&subject.path, access)?));
        }
    }
    on_refs.sort_by_key(|(_, action)| order_of_ref(action));
    let mut present = HashMap::new();
    for (subject, action) in on_refs {
        let refs = present.entry(&subject.path).or_insert_with(|| refs::read_own(&subject.path));
        failures.attempt(subject, || move_ref(subject, action, refs.as_ref().ok()));
    }
    for (subject, error) in failures.0 {
        plan.withdraw(&subject, Reason::Failed(format!("{error:#}")));
    }
}

impl Failures {
    /// Nothing is tried under a folder that failed, since a link may still be in its place.
    fn attempt(&mut self, subject: &Subject, work: impl FnOnce() -> Result<()>) {
        if self.0.contains_key(subject) {
            return;
        }
        let has_failed = |folder: &Path| self.0.contains_key(&Subject::at(folder.to_owned()));
        let is_blocked = !self.0.is_empty() && subject.path.ancestors().skip(1).any(has_failed);
        let outcome =
            if is_blocked { Err(anyhow!("its folder could not be made")) } else { work() };
        if let Err(error) = outcome {
            self.0.insert(subject.clone(), error);
        }
    }
}

/// What is in a read-only folder cannot be changed. Its own mode is set at the end.
fn unlock_folder(path: &Path, action: &Action) -> Result<()> {
    if let Some(State::Folder { access }) = action.from
        && access.mode & OWNER_MAY_ALL != OWNER_MAY_ALL
    {
        disk::set_access(path, Access { mode: access.mode | OWNER_MAY_ALL, ..access })?;
    }
    Ok(())
}

fn remove(path: &Path, action: &Action) -> Result<()> {
    let was_folder = is_folder(action.from.as_ref());
    let is_replaced_in_one_step =
        action.to.is_some() && was_folder == is_folder(action.to.as_ref());
    if action.from.is_none() || is_replaced_in_one_step {
        return Ok(());
    }
    if was_folder {
        let _ = fs::remove_file(path.join(UNFINISHED_FILE));
        return Ok(fs::remove_dir(path)?);
    }
    ensure_untouched(path, action.from.as_ref())?;
    Ok(fs::remove_file(path)?)
}

/// Only what has been saved may go, so this looks once more at the last moment.
fn ensure_untouched(path: &Path, expected: Option<&State>) -> Result<()> {
    let is_untouched = match (disk::look(path, 0)?, expected) {
        // Removing one name of a file changes the inode that the others share.
        (Some(State::File(now)), Some(State::File(then))) if then.has_other_names => {
            now.stamp.ignoring_metadata() == then.stamp.ignoring_metadata()
        }
        (Some(State::File(now)), Some(State::File(then))) => now.stamp == then.stamp,
        (now, then) => is_same(now.as_ref(), then),
    };
    ensure!(is_untouched, "it changed during the restore");
    Ok(())
}

impl Writer<'_> {
    fn put(&mut self, path: &Path, action: &Action) -> Result<()> {
        let Some(to) = &action.to else { return Ok(()) };
        let was_folder = is_folder(action.from.as_ref());
        let unfinished = path.with_file_name(UNFINISHED_FILE);
        let made = match to {
            State::Folder { .. } if was_folder => return Ok(()),
            State::Folder { access } => {
                fs::create_dir(path)?;
                return Ok(disk::set_access(
                    path,
                    Access { mode: access.mode | OWNER_MAY_ALL, ..*access },
                )?);
            }
            State::File(file) if action.is_only_mode() => {
                return Ok(disk::set_access(path, file.access)?);
            }
            State::File(file) => {
                let _ = fs::remove_file(&unfinished);
                self.write(&unfinished, file, action.from.is_none() || self.is_index(path))
            }
            State::Link(target) => {
                let _ = fs::remove_file(&unfinished);
                disk::make_link(target, &unfinished).map_err(Into::into)
            }
            State::Special | State::Skipped | State::Ref(_) => bail!("it cannot be put back"),
        };
        let expected = if was_folder { None } else { action.from.as_ref() };
        if let Err(error) = made.and_then(|()| self.move_into_place(&unfinished, path, expected)) {
            let _ = fs::remove_file(&unfinished);
            return Err(error);
        }
        if let State::File(file) = to
            && let (true, Some(hash)) = (file.has_other_names, file.hash())
        {
            self.first_names.entry((file.stamp.inode, *hash)).or_insert(path.to_owned());
        }
        Ok(())
    }

    /// A file that was deleted gets its time back. One that was changed gets the present time, or
    /// a build would take its output for up to date. Git's index keeps its time, by which git knows
    /// the entries that it must check again.
    fn write(&self, new_file: &Path, file: &File, keeps_its_time: bool) -> Result<()> {
        let hash = file.hash().context("there is no copy of it")?;
        if let Some(first) = self.first_names.get(&(file.stamp.inode, *hash))
            && fs::hard_link(first, new_file).is_ok()
        {
            return Ok(());
        }
        self.store.copy_out(hash, new_file)?;
        let mut modified = SystemTime::now();
        if keeps_its_time && let Ok(nanoseconds) = file.stamp.modified_ns.try_into() {
            modified = SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds);
        }
        fs::File::options()
            .write(true)
            .open(new_file)?
            .set_times(FileTimes::new().set_modified(modified))?;
        Ok(disk::set_access(new_file, file.access)?)
    }

    fn is_index(&self, path: &Path) -> bool {
        git::locate(path, self.common_dir).is_some_and(|inside| inside.part == Part::Index)
    }

    fn move_into_place(
        &self,
        unfinished: &Path,
        path: &Path,
        expected: Option<&State>,
    ) -> Result<()> {
        ensure!(!self.is_index(path) || !path.with_extension("lock").exists(), "git is using it");
        ensure_untouched(path, expected)?;
        Ok(fs::rename(unfinished, path)?)
    }
}

/// Refs are deleted first, since `a` and `a/b` cannot both exist. Stashes come back oldest first.
fn order_of_ref(action: &Action) -> Option<usize> {
    action.to.as_ref().and_then(State::as_ref).map(|reference| reference.depth)
}

fn move_ref(
    subject: &Subject,
    action: &Action,
    present: Option<&crate::store::Refs>,
) -> Result<()> {
    let name = subject.reference.as_deref().unwrap_or_default();
    let from = action.from.as_ref().and_then(State::as_ref);
    let to = action.to.as_ref().and_then(State::as_ref);
    // A ref whose objects were missing is back as soon as they are.
    let now = present.context("git cannot read the repository")?.get(name);
    if now.map(|now| &now.value) == to.map(|to| &to.value) {
        return Ok(());
    }
    refs::set(&subject.path, name, from, to)
}
