//! One session's open items.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use base::state::{self, StateFile};
use base::text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const MAX_ITEMS: usize = 50;
const MAX_TEXT_CHARS: usize = 1_000;
const MAX_COMMAND_CHARS: usize = 4_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Board {
    pub session: String,
    pub project: PathBuf,
    last_id: u32,
    /// The oldest comes first.
    pub items: Vec<Item>,
}

impl StateFile for Board {
    const VERSION: u32 = 1;
    const IS_ONLY_COPY: bool = true;
}

pub fn file_of(session: &str) -> String {
    format!("{}.json", state::file_name_for(session))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Item {
    pub id: u32,
    pub kind: Kind,
    pub text: String,
    pub command: Option<String>,
    pub asked_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A command for Claude Code's own prompt, after a `!`.
    Run,
    /// A command for another terminal.
    Shell,
    Sql,
    #[serde(other)]
    Question,
}

impl Item {
    pub fn new(
        kind: Option<Kind>,
        text: &str,
        command: Option<&str>,
        now: Timestamp,
    ) -> Result<Self> {
        let command = command
            .map(|command| command.trim().replace("\r\n", "\n"))
            .filter(|command| !command.is_empty());
        ensure!(
            text.chars().count() <= MAX_TEXT_CHARS,
            "the text is longer than the limit of {MAX_TEXT_CHARS} characters"
        );
        let text = text::plain(text).split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(text::width(&text) > 0, "the text is blank: say what you need from the user");
        if let Some(command) = &command {
            ensure!(
                command.chars().count() <= MAX_COMMAND_CHARS,
                "the command is longer than the limit of {MAX_COMMAND_CHARS} characters: put it \
                 in a file"
            );
            // What is pasted must be what was shown.
            let spaced = command.replace(['\n', '\t'], " ");
            ensure!(
                text::plain(&spaced) == spaced,
                "the command has a control character, which could not be shown"
            );
        }
        let kind = kind.unwrap_or(if command.is_some() { Kind::Run } else { Kind::Question });
        Ok(Self { id: 0, kind, text, command, asked_at: now })
    }

    pub fn to_copy(&self) -> String {
        match &self.command {
            Some(command) if self.kind == Kind::Run && !command.starts_with('!') => {
                format!("!{command}")
            }
            Some(command) => command.clone(),
            None => self.text.clone(),
        }
    }

    /// The item as the model reads it.
    pub fn describe(&self) -> String {
        let command = self
            .command
            .as_ref()
            .map(|command| format!(" (command: {})", text::excerpt(command, 200)));
        format!("#{} {}{}", self.id, self.text, command.unwrap_or_default())
    }

    fn repeats(&self, other: &Self) -> bool {
        let gist = |item: &Self| item.text.trim_end_matches(['?', '.', '!', ' ']).to_lowercase();
        let commands = self.command.as_ref().zip(other.command.as_ref());
        gist(self) == gist(other) && commands.is_none_or(|(own, others)| own == others)
    }
}

/// The id that an item got.
#[derive(Debug, PartialEq, Eq)]
pub enum Pinned {
    New(u32),
    Already(u32),
}

impl Board {
    /// A repeat keeps its id, and may add a command.
    pub fn pin(&mut self, item: Item) -> Result<Pinned> {
        if let Some(known) = self.items.iter_mut().find(|known| known.repeats(&item)) {
            if item.command.is_some() {
                known.kind = item.kind;
                known.command = item.command;
            }
            return Ok(Pinned::Already(known.id));
        }
        ensure!(
            self.items.len() < MAX_ITEMS,
            "{MAX_ITEMS} items are open already: resolve some first"
        );
        self.last_id += 1;
        self.items.push(Item { id: self.last_id, ..item });
        Ok(Pinned::New(self.last_id))
    }

    /// Another item with this one's command. It may be a rewording, or a second place to run it.
    pub fn twin_of(&self, id: u32) -> Option<u32> {
        let command = self.items.iter().find(|item| item.id == id)?.command.as_ref()?;
        self.items
            .iter()
            .find(|item| item.id != id && item.command.as_ref() == Some(command))
            .map(|twin| twin.id)
    }

    pub fn take(&mut self, id: u32) -> Option<Item> {
        let position = self.items.iter().position(|item| item.id == id)?;
        Some(self.items.remove(position))
    }

    pub fn describe(&self) -> String {
        self.items.iter().map(Item::describe).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::Pinned::{Already, New};
    use super::*;

    fn item(text: &str, command: Option<&str>) -> Result<Item> {
        Item::new(None, text, command, Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn repeats_merge_and_ids_are_never_reused() {
        let mut board = Board::default();
        let mut pin = |text, command| board.pin(item(text, command).unwrap()).unwrap();
        assert_eq!(
            [pin("Use C++?", None), pin(" use  c++ ", None), pin("Use C#?", None)],
            [New(1), Already(1), New(2)]
        );
        assert_eq!(
            [pin("Sign in", Some("gh auth login")), pin("Sign in.", Some("gh auth login\r\n"))],
            [New(3), Already(3)]
        );
        assert_eq!(pin("Sign in", Some("aws sso login")), New(4));
        assert_eq!(board.take(4).unwrap().to_copy(), "!aws sso login");
        assert_eq!(board.pin(item("Next", None).unwrap()).unwrap(), New(5));
    }

    #[test]
    fn one_command_with_two_instructions_stays_two_items() {
        let mut board = Board::default();
        for text in ["Run this in staging first.", "Then run it in the EU checkout."] {
            let pinned = board.pin(item(text, Some("make migrate")).unwrap()).unwrap();
            assert!(matches!(pinned, New(_)));
        }
        assert_eq!(board.twin_of(2), Some(1));
    }

    #[test]
    fn what_cannot_be_shown_is_refused_or_made_plain() {
        let refusal = |text: &str, command| item(text, command).unwrap_err().to_string();
        assert!(refusal(" \x07\u{200b}\n", None).contains("blank"));
        assert!(refusal(&"x".repeat(1_001), None).contains("limit of 1000"));
        assert!(refusal("Run", Some("ls\x1b[2K; rm x")).contains("control character"));
        assert_eq!(item("Red\x1b[31m\nor blue?", None).unwrap().text, "Red[31m or blue?");
    }
}
