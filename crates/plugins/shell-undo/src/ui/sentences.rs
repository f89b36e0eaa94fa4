//! The single lines that are said to the person, and the note for the model.

use base::text::{self, counted};

use super::Names;
use super::pages::Report;
use crate::loss::Losses;
use crate::step::{Kind, Step};

const COMMAND_COLUMNS: usize = 60;
const NAMED_LOSSES: usize = 2;
const LINES_FOR_THE_MODEL: usize = 20;

/// A step's command on one line.
pub fn title(step: &Step, columns: usize) -> String {
    if step.kind == Kind::Other {
        return "(not by a command that shell-undo saw)".to_owned();
    }
    text::excerpt(step.command.trim(), columns)
}

/// Such as `` `rm a` `` or `3 commands`.
pub fn commands(steps: &[Step]) -> String {
    match steps {
        [Step { kind: Kind::Undo(undone), .. }] if undone.len() > 1 => {
            counted(undone.len() as u64, "command")
        }
        [only] if only.kind == Kind::Other => "the changes that no command made".to_owned(),
        [only] => format!("`{}`", title(only, COMMAND_COLUMNS)),
        _ => counted(steps.len() as u64, "command"),
    }
}

/// `how` is what the person types to undo it.
pub fn loss(losses: &Losses, step: &Step, names: &Names, how: &str) -> Option<String> {
    if losses.is_empty() {
        return None;
    }
    let command = commands(std::slice::from_ref(step));
    let unsaved: Vec<_> = losses.unsaved_files.iter().map(|path| names.of(path)).collect();
    let mut saved = losses.in_git.iter().map(|words| text::plain(words)).collect::<Vec<_>>();
    saved.extend(losses.files.iter().map(|path| names.of(path)));
    let mut sentence = String::new();
    if !saved.is_empty() {
        let pronoun = if saved.len() == 1 { "it" } else { "them" };
        let what = some_of(&saved);
        sentence =
            format!("{command} destroyed the only copy of {what}. {how} brings {pronoun} back.");
    }
    if !unsaved.is_empty() {
        let subject = if saved.is_empty() { command.as_str() } else { " It also" };
        sentence +=
            &format!("{subject} destroyed {}, which could not be saved.", some_of(&unsaved));
    }
    Some(sentence)
}

fn some_of(things: &[String]) -> String {
    let (named, others) = things.split_at(things.len().min(NAMED_LOSSES));
    if others.is_empty() {
        return named.join(" and ");
    }
    format!("{} and {} more", named.join(", "), text::thousands(others.len() as u64))
}

pub fn for_model(report: &Report) -> String {
    let mut note = format!("The user ran shell-undo. {}", report.headline);
    for (_, line) in report.lines.iter().take(LINES_FOR_THE_MODEL) {
        note += &format!("\n{line}");
    }
    if report.lines.len() > LINES_FOR_THE_MODEL {
        note += &format!("\nand {} more", report.lines.len() - LINES_FOR_THE_MODEL);
    }
    note + "\nRead these files again before you edit them. Do not repeat the command unless asked."
}
