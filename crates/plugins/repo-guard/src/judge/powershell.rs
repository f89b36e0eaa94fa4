//! PowerShell, coarsely: plain commands are read as shell text, and the rest is asked about.

use std::io::ErrorKind;
use std::path::Path;

use base::file;

use super::{Judge, could_publish};
use crate::attempt::Action;

const WORD_ENDS: [char; 3] = [' ', '\n', ';'];

/// PowerShell's words, which it takes in any letter case, and what each is in bash.
const EQUIVALENTS: [(&str, &str); 13] = [
    ("git", "git"),
    ("git.exe", "git"),
    ("gh", "gh"),
    ("gh.exe", "gh"),
    ("set-location", "cd"),
    ("sl", "cd"),
    ("chdir", "cd"),
    ("push-location", "pushd"),
    ("pop-location", "popd"),
    ("get-content", "cat"),
    ("write-host", "echo"),
    ("&", ""),
    ("-path", ""),
];

/// These run or fetch something that the translation does not show.
const INDIRECTIONS: [&str; 7] = ["invoke-", "start-", "iex ", "irm ", "iwr ", "cmd ", "-command"];

impl Judge<'_> {
    pub(super) fn powershell(&mut self, script: &str, dir: &Path) {
        let as_bash = translate(script);
        let lower = as_bash.to_lowercase();
        let is_plain = !lower.contains(['$', '{', '(', '`', '@'])
            && !INDIRECTIONS.iter().any(|word| lower.contains(word));
        let may_matter = could_publish(&lower) || lower.contains(self.list_name());
        let is_unclear = may_matter && !is_plain || runs_script_that_may_publish(&as_bash, dir);

        self.shell(as_bash, dir);
        if is_unclear {
            let rule = "may publish or change the protected list, and is too involved to follow";
            self.ask(Action::certain("This PowerShell command"), rule);
        }
    }
}

fn translate(script: &str) -> String {
    let joined = script.replace("`\r\n", " ").replace("`\n", " ").replace('\\', "/");
    let mut translated = String::new();
    for piece in joined.split_inclusive(WORD_ENDS) {
        let word = piece.trim_end_matches(WORD_ENDS);
        match EQUIVALENTS.iter().find(|(name, _)| word.eq_ignore_ascii_case(name)) {
            Some((_, equivalent)) => translated.extend([equivalent, &piece[word.len()..]]),
            None => translated.push_str(piece),
        }
    }
    translated
}

fn runs_script_that_may_publish(text: &str, dir: &Path) -> bool {
    let words = text.split_whitespace().map(|word| word.trim_matches(['\'', '"', ';']));
    let mut scripts = words.filter(|word| word.to_lowercase().ends_with(".ps1"));
    scripts.any(|name| match file::read_text(&dir.join(name), shell::TEXT_LIMIT as u64) {
        Ok(script) => could_publish(&script.to_lowercase()),
        Err(error) => error.kind() == ErrorKind::FileTooLarge,
    })
}
