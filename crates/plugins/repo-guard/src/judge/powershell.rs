//! PowerShell, coarsely: plain commands are read as shell text, and the rest is asked about.

use std::path::Path;

use base::file;

use super::{Judge, could_publish};
use crate::attempt::Action;

const EQUIVALENTS: [(&str, &str); 9] = [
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

impl Judge<'_> {
    pub(super) fn powershell(&mut self, script: &str, dir: &Path) {
        let joined = script.replace("`\r\n", " ").replace("`\n", " ").replace('\\', "/");
        let translate = |piece: &str| {
            let word = piece.trim_end_matches([' ', '\n', ';']);
            let program = ["git", "gh", "git.exe", "gh.exe"]
                .into_iter()
                .find(|program| word.eq_ignore_ascii_case(program));
            let equivalent = EQUIVALENTS
                .iter()
                .find(|(name, _)| word.eq_ignore_ascii_case(name))
                .map(|(_, equivalent)| *equivalent);
            format!("{}{}", program.or(equivalent).unwrap_or(word), &piece[word.len()..])
        };
        let as_shell: String = joined.split_inclusive([' ', '\n', ';']).map(translate).collect();
        let lower = as_shell.to_lowercase();
        self.shell(as_shell.clone(), dir);

        let is_plain = !lower.contains(['$', '{', '(', '`', '@'])
            && !["invoke-", "start-", "iex ", "irm ", "iwr ", "cmd ", "-command"]
                .iter()
                .any(|word| lower.contains(word));
        let mut files = as_shell
            .split_whitespace()
            .map(|word| word.trim_matches(['\'', '"', ';']))
            .filter(|word| word.to_lowercase().ends_with(".ps1"));
        let may_publish =
            |file: &str| match file::read_text(&dir.join(file), shell::TEXT_LIMIT as u64) {
                Ok(script) => could_publish(&script.to_lowercase()),
                Err(error) => error.kind() == std::io::ErrorKind::FileTooLarge,
            };
        if !is_plain && (could_publish(&lower) || lower.contains(self.list_name()))
            || files.any(may_publish)
        {
            self.ask(
                Action::certain("This PowerShell command"),
                "may publish or change the protected list, and is too involved to follow",
            );
        }
    }
}
