//! Each test stops a change between two steps, and plays the other writer or the kill there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write as _;
use std::path::PathBuf;

use anyhow::Result;
use base::Machine;
use base::state::StateDir;
use jiff::Timestamp;
use tempfile::TempDir;

use super::signals::Signals;
use super::staging::Draft;
use super::{Changes, Conflict, renames, settling, transaction};
use crate::store::Note;

const BEFORE: [(&str, &str); 3] =
    [("MEMORY.md", "- [[hub]]\n"), ("a.md", "see [[hub]]\n"), ("hub.md", "name: hub\n")];
const AFTER: [(&str, &str); 4] = [
    ("MEMORY.md", "- [[core]]\n"),
    ("a.md", "see [[core]]\n"),
    ("cold.md", "new\n"),
    ("core.md", "name: core\n"),
];
/// The steps are numbered from 0: the four writes, then the check, then the rename.
const CHECK: usize = 4;
const RENAME: usize = 5;
const STEPS: usize = 6;

/// A staged change from `BEFORE` to `AFTER`.
struct Scene {
    dir: PathBuf,
    state: StateDir,
    draft: Draft,
    _home: TempDir,
}

impl Scene {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let dir = home.path().join("notes");
        fs::create_dir(&dir).unwrap();
        for (id, text) in BEFORE {
            fs::write(dir.join(id), text).unwrap();
        }
        let mut changes = Changes::default();
        for (id, text) in &AFTER[..2] {
            changes.edit(&Note::read(&dir, id).unwrap(), (*text).to_owned());
        }
        changes.create(dir.join("cold.md"), "new\n".to_owned());
        changes.rename(
            &Note::read(&dir, "hub.md").unwrap(),
            dir.join("core.md"),
            "name: core\n".to_owned(),
        );

        let state = StateDir::shared(&Machine::new(home.path(), Timestamp::UNIX_EPOCH, &[]));
        let mut draft = Draft::new(&state, &changes, Timestamp::now()).unwrap();
        draft.stage(&state, &Signals::default()).unwrap();
        Self { dir, state, draft, _home: home }
    }

    fn take_steps(&mut self, steps: std::ops::Range<usize>) -> Result<()> {
        let journal = &mut self.draft.journal;
        for step in steps {
            match step {
                0..CHECK => transaction::put_in_place(&journal.writes[step])?,
                CHECK => transaction::check_displaced(journal, &self.state)?,
                _ => transaction::rename_note(journal)?,
            }
        }
        Ok(())
    }

    fn expect_conflict(&mut self, steps: std::ops::Range<usize>) {
        assert!(self.take_steps(steps).unwrap_err().is::<Conflict>());
    }

    /// Settles the change from the journal on disk, as the next run would.
    fn recover(&self) -> String {
        settling::recover(&self.state).unwrap().join("\n")
    }

    fn open(&self, id: &str) -> File {
        File::options().append(true).create(true).open(self.dir.join(id)).unwrap()
    }

    fn append(&self, id: &str, text: &str) {
        self.open(id).write_all(text.as_bytes()).unwrap();
    }

    fn save_like_an_editor(&self, id: &str, text: &str) {
        fs::write(self.dir.join("editor.tmp"), text).unwrap();
        fs::rename(self.dir.join("editor.tmp"), self.dir.join(id)).unwrap();
    }

    /// Asserts that the folder holds exactly `base` with `differences` laid over it.
    #[track_caller]
    fn assert_holds(&self, base: &[(&str, &str)], differences: &[(&str, &str)]) {
        let mut expected = BTreeMap::new();
        for (id, text) in base.iter().chain(differences) {
            expected.insert((*id).to_owned(), (*text).to_owned());
        }
        let mut found = BTreeMap::new();
        for entry in fs::read_dir(&self.dir).unwrap().flatten() {
            found.insert(
                entry.file_name().into_string().unwrap(),
                fs::read_to_string(entry.path()).unwrap(),
            );
        }
        assert_eq!(found, expected);
    }
}

#[test]
fn a_kill_after_any_step_is_put_right() {
    for done in 0..=STEPS {
        let mut scene = Scene::new();
        scene.take_steps(0..done).unwrap();
        scene.recover();
        scene.assert_holds(if done == STEPS { &AFTER } else { &BEFORE }, &[]);
        assert_eq!(scene.draft.journal.backup.exists(), done == STEPS);
        assert_eq!(scene.recover(), "");
    }
}

#[test]
fn a_line_appended_between_any_two_steps_is_kept_once_wherever_the_change_stops() {
    for (id, original) in &BEFORE[..2] {
        for moment in 0..=STEPS {
            for stop in moment..=STEPS {
                let mut scene = Scene::new();
                scene.take_steps(0..moment).unwrap();
                scene.append(id, "fact\n");
                let is_made = scene.take_steps(moment..stop).is_ok() && stop == STEPS;
                scene.recover();
                if is_made {
                    let relinked = original.replace("hub", "core");
                    scene.assert_holds(&AFTER, &[(id, &format!("{relinked}fact\n"))]);
                } else {
                    scene.assert_holds(&BEFORE, &[(id, &format!("{original}fact\n"))]);
                }
            }
        }
    }
}

#[test]
fn appends_to_both_the_displaced_file_and_its_replacement_survive() {
    let mut scene = Scene::new();
    let mut early = scene.open("MEMORY.md");
    scene.take_steps(0..CHECK).unwrap();
    early.write_all(b"one\n").unwrap();
    drop(early);
    scene.append("MEMORY.md", "two\n");
    scene.append("cold.md", "three\n");
    scene.expect_conflict(CHECK..STEPS);
    scene.recover();
    scene.assert_holds(&BEFORE, &[("MEMORY.md", "- [[hub]]\none\ntwo\n"), ("cold.md", "three\n")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_writer_that_has_not_written_yet_stops_the_change_but_a_reader_does_not() {
    let mut scene = Scene::new();
    let mut writer = scene.open("a.md");
    scene.expect_conflict(0..STEPS);
    scene.recover();
    writer.write_all(b"late\n").unwrap();
    scene.assert_holds(&BEFORE, &[("a.md", "see [[hub]]\nlate\n")]);

    let mut scene = Scene::new();
    let _reader = File::open(scene.dir.join("a.md")).unwrap();
    scene.take_steps(0..STEPS).unwrap();
}

#[test]
fn a_save_just_before_the_exchange_is_put_back() {
    for id in ["hub.md", "a.md"] {
        let mut scene = Scene::new();
        scene.save_like_an_editor(id, "theirs\n");
        scene.expect_conflict(0..STEPS);
        scene.recover();
        scene.assert_holds(&BEFORE, &[(id, "theirs\n")]);
    }
}

#[test]
fn a_save_to_the_note_after_its_exchange_moves_with_it() {
    let mut scene = Scene::new();
    scene.take_steps(0..RENAME).unwrap();
    scene.save_like_an_editor("hub.md", "theirs\n");
    scene.take_steps(RENAME..STEPS).unwrap();
    scene.recover();
    scene.assert_holds(&AFTER, &[("core.md", "theirs\n")]);
}

#[test]
fn two_saves_that_cannot_be_merged_are_both_kept() {
    let mut scene = Scene::new();
    scene.save_like_an_editor("a.md", "first\n");
    scene.expect_conflict(0..STEPS);
    scene.save_like_an_editor("a.md", "second\n");
    assert!(scene.recover().contains("a.kept-1"));
    scene.assert_holds(&BEFORE, &[("a.md", "second\n"), ("a.kept-1", "first\n")]);
}

#[test]
fn a_file_that_appears_under_a_new_name_is_not_overwritten() {
    for id in ["core.md", "cold.md"] {
        let mut scene = Scene::new();
        scene.append(id, "theirs\n");
        scene.expect_conflict(0..STEPS);
        scene.recover();
        scene.assert_holds(&BEFORE, &[(id, "theirs\n")]);
    }
}

#[test]
fn a_note_that_is_deleted_meanwhile_stays_deleted() {
    let mut scene = Scene::new();
    fs::remove_file(scene.dir.join("hub.md")).unwrap();
    scene.expect_conflict(0..STEPS);
    scene.recover();
    scene.assert_holds(&BEFORE[..2], &[]);
}

#[test]
fn a_write_to_the_old_name_after_the_rename_is_left_and_mentioned() {
    let mut scene = Scene::new();
    scene.take_steps(0..STEPS).unwrap();
    scene.append("hub.md", "late\n");
    assert!(scene.recover().contains("written again after the rename"));
    scene.assert_holds(&AFTER, &[("hub.md", "late\n")]);
}

#[test]
fn an_exchange_in_three_steps_is_undone_from_each_of_them() {
    for done in 1..=3 {
        let scene = Scene::new();
        let write = &scene.draft.journal.writes[0];
        if done == 3 {
            renames::exchange_in_three_steps(&write.spare, &write.note).unwrap();
            assert_eq!(fs::read_to_string(&write.note).unwrap(), "name: core\n");
        } else {
            fs::rename(&write.note, renames::waiting_place(&write.spare)).unwrap();
        }
        if done == 2 {
            fs::rename(&write.spare, &write.note).unwrap();
        }
        scene.recover();
        scene.assert_holds(&BEFORE, &[]);
    }
}
