//! Puts real values in place of the placeholders in a tool's arguments.

mod command;
mod file;
mod languages;
mod outward;
mod programs;
mod sed;
mod syntax;

use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde_json::{Map, Value, json};

pub use self::file::Target;
pub use self::languages::as_pattern;
use crate::Context;
use crate::keeper::Keeper;
use crate::placeholder::{self, Form};
use crate::vault::Secret;

/// Why a call must not run. The model reads this.
#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    Unknown(String),
    Damaged(String),
    /// The value is not valid UTF-8, so only an approximation of it is stored.
    NotText(String),
    /// The placeholder cannot be quoted with certainty, for this reason.
    Unquotable(String, &'static str),
    /// This program or tool would send the value over the network.
    Outward(String),
    /// This program would publish the value in a message.
    Published(String),
    /// A value would go into a handoff, and its placeholder cannot simply stay.
    InHandoff,
    NotFollowed,
    /// An edit would change a part of a value that the model cannot see.
    InsideAValue,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "secret-guard: nothing was done, because ")?;
        match self {
            Self::Unknown(placeholder) => write!(
                out,
                "the value of {placeholder} is not stored, and the placeholder must not be written \
                 in its place. Read the value's source again, and use the placeholder shown there."
            ),
            Self::Damaged(remains) => write!(
                out,
                "{remains} is a placeholder that has been cut or changed. Copy it whole, with its \
                 brackets and without encoding it."
            ),
            Self::NotText(placeholder) => write!(
                out,
                "the value of {placeholder} is not UTF-8, and would be damaged. Leave its line \
                 alone."
            ),
            Self::Unquotable(placeholder, why) => {
                write!(out, "the value of {placeholder} has special characters, and {why}")
            }
            Self::Outward(program) => write!(
                out,
                "{program} would send a hidden value off, and a placeholder is never restored for \
                 that. Leave it out. If the task needs the credential there, have the program take \
                 it from its own configuration or a variable that is already set, or ask the user \
                 to run it."
            ),
            Self::Published(program) => write!(
                out,
                "{program} would put a hidden value into a commit message or a published text. \
                 Describe the value in words instead."
            ),
            Self::InHandoff => write!(
                out,
                "a handoff must hold placeholders, not their values. Save it in a command of its \
                 own, with its text in a here-document."
            ),
            Self::InsideAValue => write!(
                out,
                "that text also occurs inside a hidden value, which would be damaged. Edit each \
                 place that you can see, with more of its line."
            ),
            Self::NotFollowed => write!(
                out,
                "this command is too complex to tell where its placeholders would end up. Use \
                 them in a simpler command, or in an Edit."
            ),
        }
    }
}

/// A placeholder that can be restored.
pub struct Slot<'a> {
    range: Range<usize>,
    placeholder: &'a str,
    secret: &'a Secret,
}

impl Slot<'_> {
    fn unquotable(&self, why: &'static str) -> Refusal {
        Refusal::Unquotable(self.placeholder.to_owned(), why)
    }
}

const PATH_ARGUMENTS: [&str; 3] = ["file_path", "notebook_path", "path"];
const IN_SINGLE_QUOTES: &str = "cannot stand in single quotes. Use double quotes around it.";

/// Returns an object with the arguments that change.
pub fn arguments(
    context: &Context,
    keeper: &Keeper,
    cwd: &Path,
    tool: &str,
    input: &Map<String, Value>,
) -> Result<Value, Refusal> {
    let text = |name: &str| input.get(name).and_then(Value::as_str).unwrap_or_default();
    let mut changed = Map::new();
    let mut path = cwd.to_owned();
    if !tool.starts_with("mcp__") {
        for name in PATH_ARGUMENTS.into_iter().filter(|name| input.contains_key(*name)) {
            let real = with_values(keeper, text(name), |value| value.to_owned())?;
            path = cwd.join(&real);
            changed.insert(name.to_owned(), real.into());
        }
    }
    let target = || Target::open(&context.machine, &path);
    let mut change = |name: &str, real: String| changed.insert(name.to_owned(), real.into());
    match tool {
        "Bash" | "Monitor" if input.contains_key("command") => {
            let written = text("command");
            let real = command::restored(context, keeper, cwd, written)?;
            if real != written {
                context.tolerate(host::as_written::note(&context.machine, &real, written));
            }
            change("command", real);
        }
        "Write" => _ = change("content", target().written(keeper, text("content"))?),
        "NotebookEdit" => _ = change("new_source", target().written(keeper, text("new_source"))?),
        "Edit" => {
            let target = target();
            let edit = target.edited(keeper, text("old_string"), text("new_string"))?;
            if input.get("replace_all") == Some(&Value::Bool(true)) {
                target.spare_hidden_values(keeper, &edit.old, context.options)?;
            }
            change("old_string", edit.old);
            change("new_string", edit.new);
        }
        "Grep" => _ = change("pattern", with_values(keeper, text("pattern"), as_pattern)?),
        "Read" => {}
        // An MCP tool or a skill may write files too, so it cannot be given a placeholder either.
        _ if slots(keeper, &json!(input).to_string(), |_| false)?.is_empty() => {}
        _ => return Err(Refusal::Outward(tool.to_owned())),
    }
    Ok(changed.into())
}

fn with_values(keeper: &Keeper, text: &str, spell: fn(&str) -> String) -> Result<String, Refusal> {
    filled(text, &slots(keeper, text, |_| false)?, |slot| Ok(spell(&slot.secret.value)))
}

/// Finds the placeholders in `text`. One that cannot be restored is refused, unless `is_literal`
/// says that its file really holds such text.
fn slots<'a>(
    keeper: &'a Keeper,
    text: &'a str,
    is_literal: impl Fn(&Range<usize>) -> bool,
) -> Result<Vec<Slot<'a>>, Refusal> {
    if let Some(encoded) = placeholder::url_encoded(text)
        && !is_literal(&encoded)
    {
        return Err(Refusal::Damaged(text[encoded].to_owned()));
    }
    let mut slots = Vec::new();
    let lowered = text.to_ascii_lowercase();
    for mention in placeholder::mentions(lowered.as_bytes()) {
        let placeholder = &text[mention.range.clone()];
        let has_capitals = *placeholder != lowered[mention.range.clone()];
        let form = if has_capitals { Form::Doubtful } else { mention.form };
        match (form, keeper.secret(mention.id)) {
            (Form::Whole, Some(secret)) if secret.value.contains(char::REPLACEMENT_CHARACTER) => {
                return Err(Refusal::NotText(placeholder.to_owned()));
            }
            (Form::Whole, Some(secret)) => {
                slots.push(Slot { range: mention.range, placeholder, secret });
            }
            (Form::Doubtful, None) => {}
            _ if is_literal(&mention.range) => {}
            (Form::Whole, None) => return Err(Refusal::Unknown(placeholder.to_owned())),
            _ => return Err(Refusal::Damaged(placeholder.to_owned())),
        }
    }
    Ok(slots)
}

/// Copies `text`, with what `filling` gives for each slot.
fn filled(
    text: &str,
    slots: &[Slot],
    mut filling: impl FnMut(&Slot) -> Result<String, Refusal>,
) -> Result<String, Refusal> {
    let mut copy = String::with_capacity(text.len());
    let mut done = 0;
    for slot in slots {
        copy += &text[done..slot.range.start];
        copy += &filling(slot)?;
        done = slot.range.end;
    }
    Ok(copy + &text[done..])
}

/// Whether a value means the same in any language and any quotes.
fn is_plain(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

/// Whether a value means nothing to a shell, with quotes or without.
fn is_inert(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.+/=:@,%".contains(&byte))
}
