//! The pages of the pane. The command line prints the same ones, without their buttons.

use anyhow::{Context as _, Result};
use base::{Machine, text};
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::outline::{Outline, Verb, name_of, target_of};
use super::{Names, diff, sentences};
use crate::history::History;
use crate::restore::{Reason, Restore};
use crate::state::is_folder;
use crate::step::{Change, Kind, Progress, Step, StepId};
use crate::tally::Meaning;

const PANE_COMMANDS: usize = 12;
const PANE_LINES: usize = 40;
const PANE_DIFF_LINES: usize = 400;
const REPORT_LINES: usize = 8;
const COMMAND_COLUMNS: usize = 200;
const OPAQUE_COMMAND_NOTE: &str = "An edit that you made while it ran would be listed too.";
/// Nobody edits a file by hand within a command that is over sooner.
const SECONDS_TO_EDIT: i64 = 3;

/// What a button asks for. A change is given by its place among those of its step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Press {
    List,
    Step { step: StepId, within: Option<usize> },
    Diff { step: StepId, change: usize },
    Undo(Undo),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Undo {
    pub steps: Vec<StepId>,
    pub change: Option<usize>,
    pub is_forced: bool,
}

/// What a restore did, or would do.
pub struct Report {
    pub headline: String,
    pub lines: Vec<(Tone, String)>,
    pub can_be_forced: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tense {
    Planned,
    Done,
}

pub struct Pages<'a> {
    pub history: &'a History<'a>,
    pub names: Names,
    pub now: Timestamp,
}

impl Undo {
    pub fn of(steps: Vec<StepId>) -> Self {
        Self { steps, change: None, is_forced: false }
    }
}

fn button(label: &str, press: &Press) -> Group {
    Group::button(9, label, serde_json::to_string(press).unwrap_or_default())
}

pub fn cut_row(tone: Tone, text: impl AsRef<str>) -> Row {
    Row::join([Group::of(0, tone, text)], "")
}

fn more_row(count: usize, hint: &str) -> Row {
    Row::prose([(Tone::Inactive, format!("and {} more{hint}", text::thousands(count as u64)))])
}

fn tone_of(verb: Verb) -> Tone {
    match verb {
        Verb::Deleted => Tone::Error,
        Verb::Changed => Tone::Warning,
        Verb::Created => Tone::Success,
    }
}

fn word_for(verb: Verb) -> &'static str {
    match verb {
        Verb::Deleted => "deleted",
        Verb::Changed => "changed",
        Verb::Created => "created",
    }
}

impl<'a> Pages<'a> {
    pub fn new(history: &'a History<'a>, machine: &Machine) -> Self {
        Self { history, names: Names::new(machine, &history.project.tree), now: Timestamp::now() }
    }

    fn outline(&self, shows_index: bool, max_unfolded: usize) -> Outline<'_> {
        Outline {
            names: &self.names,
            common_dir: self.history.common_dir(),
            shows_index,
            max_unfolded,
        }
    }

    /// Such as `3 files deleted · 2m ago · undone`.
    pub fn summary(&self, step: &Step) -> String {
        let what = if step.running().is_some() {
            "still running".to_owned()
        } else {
            step.tally.describe()
        };
        let mut parts =
            vec![what, format!("{} ago", text::duration(self.now.duration_since(step.started)))];
        if !step.gaps.is_empty() {
            parts.push("not all saved".to_owned());
        }
        if step.is_undone {
            parts.push("undone".to_owned());
        }
        parts.join(" · ")
    }

    /// The pane's first page, under the report of what was just done.
    pub fn list(&self, done: Option<(&Report, &Undo)>) -> Result<View> {
        let mut rows = Vec::new();
        let mut buttons = Vec::new();
        if let Some((report, undo)) = done {
            rows.extend(report.rows(REPORT_LINES));
            if report.can_be_forced {
                let forced = Press::Undo(Undo { is_forced: true, ..undo.clone() });
                buttons.push(button("Restore the kept ones too", &forced));
            }
        }
        if let Some(undo) = self.history.latest_undo()? {
            let redo = Press::Undo(Undo::of(vec![undo.id]));
            buttons.push(button("Redo", &redo));
            buttons.push(Group::of(1, Tone::Inactive, sentences::commands(&[undo])));
        }
        if !buttons.is_empty() {
            rows.push(Row::join(buttons, " "));
        }

        let mut last_turn = None;
        for step in self.history.recent(PANE_COMMANDS)? {
            if !rows.is_empty() {
                rows.push(Row::blank());
            }
            let tone = if step.is_undone { Tone::Inactive } else { Tone::Heading };
            rows.push(cut_row(tone, sentences::title(&step, COMMAND_COLUMNS)));
            rows.push(cut_row(Tone::Inactive, self.summary(&step)));
            let mut buttons = Vec::new();
            if !step.is_undone && step.running().is_none() {
                buttons.push(button("Undo", &Press::Undo(Undo::of(vec![step.id]))));
            }
            buttons.push(button("Show", &Press::Step { step: step.id, within: None }));
            if step.is_standing_command() && last_turn.as_ref() != Some(&step.origin.turn) {
                let turn = self.history.turn_of(&step)?;
                if turn.len() > 1 {
                    let label = format!("Undo turn ({})", turn.len());
                    buttons.push(button(&label, &Press::Undo(Undo::of(turn))));
                }
                last_turn = Some(step.origin.turn.clone());
            }
            rows.push(Row::join(buttons, " "));
        }
        Ok(View { rows })
    }

    fn heading(&self, step: &Step) -> Vec<Row> {
        let mut rows = vec![
            Row::prose([(Tone::Heading, sentences::title(step, COMMAND_COLUMNS))]),
            Row::prose([(Tone::Inactive, self.summary(step))]),
        ];
        rows.extend(step.gaps.iter().map(|gap| Row::prose([(Tone::Warning, format!("{gap}."))])));
        rows.extend(caveat(step).map(|note| Row::prose([(Tone::Inactive, note)])));
        rows
    }

    /// One step in the pane, or one folder of it.
    pub fn step(&self, id: StepId, within: Option<usize>) -> Result<View> {
        let step = self.history.store.step(id)?;
        let changes = self.history.store.changes(id)?;
        let folder =
            within.and_then(|index| changes.get(index)).map(|change| &*change.subject.path);
        let mut rows = self.heading(&step);
        let back =
            if within.is_some() { Press::Step { step: id, within: None } } else { Press::List };
        let undo = |change| Press::Undo(Undo { change, ..Undo::of(vec![id]) });
        rows.push(Row::join([button("Back", &back), button("Undo all", &undo(None))], " "));
        rows.push(Row::blank());
        let lines = self.outline(step.tally.has_index, PANE_LINES).lines(&changes, folder);
        for line in lines.iter().take(PANE_LINES) {
            let change = &changes[line.index];
            let mut groups = Vec::new();
            if matches!(line.meaning, Meaning::Plain | Meaning::Ref) {
                groups.push(button("Undo", &undo(Some(line.index))));
                groups.push(if line.files > 0 {
                    button("Open", &Press::Step { step: id, within: Some(line.index) })
                } else {
                    button("Diff", &Press::Diff { step: id, change: line.index })
                });
            }
            let doubt = if change.doubt.is_some() { "?" } else { "" };
            groups.push(Group::of(
                9,
                tone_of(line.verb),
                format!("{}{doubt}", word_for(line.verb)),
            ));
            groups.push(Group::of(9, Tone::Text, line.label()));
            rows.push(Row::join(groups, " "));
        }
        if lines.len() > PANE_LINES {
            rows.push(more_row(lines.len() - PANE_LINES, &format!(": shell-undo show {id}")));
        }
        if let Some(doubt) = changes.iter().find_map(|change| change.doubt) {
            rows.push(Row::prose([(Tone::Inactive, format!("? {}.", doubt.reason()))]));
        }
        Ok(View { rows })
    }

    pub fn diff(&self, id: StepId, index: usize) -> Result<View> {
        let changes = self.history.store.changes(id)?;
        let change = changes.get(index).context("that change is no longer stored")?;
        let undo = Press::Undo(Undo { change: Some(index), ..Undo::of(vec![id]) });
        let back = Press::Step { step: id, within: None };
        let name =
            name_of(&self.names, &change.subject, change.before.as_ref().or(change.after.as_ref()));
        let mut rows = vec![
            Row::prose([(Tone::Heading, name)]),
            Row::join([button("Back", &back), button("Undo this", &undo)], " "),
        ];
        let lines = diff::lines(&self.history.store, change)?;
        let shown = lines.iter().take(PANE_DIFF_LINES);
        rows.extend(shown.map(|line| cut_row(line.tone, text::clip(&line.text, COMMAND_COLUMNS))));
        if lines.len() > PANE_DIFF_LINES {
            rows.push(more_row(
                lines.len() - PANE_DIFF_LINES,
                &format!(": shell-undo show {id} --diff"),
            ));
        }
        Ok(View { rows })
    }

    /// One step in full, for a terminal.
    pub fn printed_step(&self, step: &Step, changes: &[Change], with_diffs: bool) -> Result<View> {
        let mut rows = self.heading(step);
        rows.push(Row::blank());
        for line in self.outline(step.tally.has_index, usize::MAX).lines(changes, None) {
            let change = &changes[line.index];
            let mut parts = vec![
                (tone_of(line.verb), word_for(line.verb).to_owned()),
                (Tone::Text, line.label()),
            ];
            parts.extend(
                target_of(change.before.as_ref())
                    .map(|was| (Tone::Inactive, format!("(was {was})"))),
            );
            parts.extend(
                change.doubt.map(|doubt| (Tone::Inactive, format!("({})", doubt.reason()))),
            );
            rows.push(Row::prose(parts));
            let has_folder = is_folder(change.before.as_ref()) || is_folder(change.after.as_ref());
            if with_diffs && line.meaning == Meaning::Plain && !has_folder {
                let lines = diff::lines(&self.history.store, change)?;
                rows.extend(lines.into_iter().map(|line| cut_row(line.tone, line.text)));
            }
        }
        Ok(View { rows })
    }

    pub fn report(&self, restore: &Restore, tense: Tense) -> Report {
        let changes: Vec<_> = restore.plan.changes().collect();
        let shows_index = restore.steps.iter().any(|step| step.tally.has_index);
        let mut lines = Vec::new();
        for (subject, kept) in &restore.plan.kept {
            let name = name_of(&self.names, subject, kept.wanted.as_ref());
            let was = target_of(kept.wanted.as_ref())
                .map(|was| format!(" (it was {was})"))
                .unwrap_or_default();
            let verb = match (&kept.reason, tense) {
                (Reason::NeverSaved(_), _) => "cannot restore",
                (_, Tense::Done) => "kept",
                (_, Tense::Planned) => "keep",
            };
            lines.push((Tone::Warning, format!("{verb} {name}: {}{was}", kept.reason.describe())));
        }
        for gap in restore.steps.iter().flat_map(|step| &step.gaps) {
            lines.push((Tone::Warning, format!("before it ran: {gap}")));
        }
        for line in self.outline(shows_index, 0).lines(&changes, None) {
            let verb = match (line.verb, tense) {
                (Verb::Created, Tense::Done) => "brought back",
                (Verb::Created, Tense::Planned) => "bring back",
                (Verb::Changed, Tense::Done) => "restored",
                (Verb::Changed, Tense::Planned) => "restore",
                (Verb::Deleted, Tense::Done) => "removed",
                (Verb::Deleted, Tense::Planned) => "remove",
            };
            lines.push((Tone::Text, format!("{verb} {}", line.label())));
        }
        if lines.is_empty() && !changes.is_empty() {
            let verb = if tense == Tense::Done { "restored" } else { "restore" };
            lines.push((Tone::Text, format!("{verb} git's own files")));
        }
        if tense == Tense::Planned {
            lines.extend(
                restore.steps.iter().find_map(caveat).map(|note| (Tone::Inactive, note.to_owned())),
            );
        }
        if restore.steps.iter().any(|step| step.command.contains("git push")) {
            lines.push((Tone::Warning, "what was pushed stays on the remote".to_owned()));
        }
        let can_be_forced = restore.plan.kept.values().any(|kept| kept.reason.yields_to_force());
        Report { headline: headline(restore, tense), lines, can_be_forced }
    }
}

fn caveat(step: &Step) -> Option<&'static str> {
    let Progress::Ended(ended) = step.progress else { return None };
    let is_long = ended.duration_since(step.started).as_secs() >= SECONDS_TO_EDIT;
    if is_long && step.kind == Kind::Command && !step.was_understood {
        Some(OPAQUE_COMMAND_NOTE)
    } else {
        None
    }
}

fn headline(restore: &Restore, tense: Tense) -> String {
    let what = sentences::commands(&restore.steps);
    let done = if restore.is_redo() { "Redid" } else { "Undid" };
    let planned = if restore.is_redo() { "Redoing" } else { "Undoing" };
    match (restore.plan.actions.is_empty(), restore.is_complete(), tense) {
        (true, true, _) => format!("Nothing is left to restore for {what}."),
        (true, false, _) => format!("Nothing can be restored for {what}:"),
        (false, _, Tense::Planned) => format!("{planned} {what} will:"),
        (false, true, Tense::Done) if restore.is_whole => format!("{done} {what}:"),
        (false, _, Tense::Done) => format!("{done} part of {what}:"),
    }
}

impl Report {
    pub fn rows(&self, max_lines: usize) -> Vec<Row> {
        let mut rows = vec![Row::prose([(Tone::Heading, &self.headline)])];
        for (tone, line) in self.lines.iter().take(max_lines) {
            rows.push(Row::prose([(*tone, format!("  {line}"))]));
        }
        if self.lines.len() > max_lines {
            rows.push(more_row(self.lines.len() - max_lines, ""));
        }
        rows
    }
}
