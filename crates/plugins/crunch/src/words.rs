//! Which of the command line's words are files, so that no file's name is sent as the text.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

/// Nobody ends a word of a question in one of these unless they mean a file.
const DATA_EXTENSIONS: [&str; 17] = [
    "csv", "doc", "docx", "eml", "html", "json", "jsonl", "log", "md", "ndjson", "pdf", "tsv",
    "txt", "xls", "xlsx", "xml", "yaml",
];
const MAX_EXTENSION_LENGTH: usize = 7;
const MAX_WORDS_IN_A_NAME: usize = 3;

#[derive(Debug)]
pub struct Words {
    /// The files and the folders, in their order.
    pub paths: Vec<PathBuf>,
    /// The other words, joined.
    pub prose: String,
    /// A few words in quotes that end in a file's name. They can only be meant as an instruction.
    pub short_mention: Option<String>,
}

/// Sorts `words`, whose paths start from `folder`.
pub fn sort(words: &[String], folder: &Path) -> Result<Words> {
    let is_loose = |word: &&String| is_one_word(word) && !folder.join(word).exists();
    let loose_words = words.iter().filter(is_loose).count();
    let mut paths = Vec::new();
    let mut prose = Vec::new();
    for word in words {
        // Autocorrect turns `--local` into a word, which would then be sent to the cloud.
        if word.starts_with(['–', '—', '−']) && is_one_word(word) {
            bail!("{word} looks like a mistyped flag");
        }
        let path = folder.join(word);
        let is_in_a_sentence = loose_words > usize::from(is_loose(&word));
        if word.is_empty() || !path.exists() {
            let is_a_name = is_file_name(word) || (is_like_a_path(word) && !is_in_a_sentence);
            ensure!(!is_a_name, "there is no file {word}. To send it as text, pipe it in");
            prose.push(word.as_str());
        } else if word.contains(['.', '/', '\\']) || !is_in_a_sentence {
            paths.push(PathBuf::from(word));
        } else {
            ensure!(
                path.is_dir(),
                "{word} may be a word or a file: write ./{word}, or put the whole prompt in quotes"
            );
            prose.push(word.as_str());
        }
    }
    let short_mention = prose.iter().find(|words| ends_in_a_name(words)).map(|&words| words.into());
    Ok(Words { paths, prose: prose.join(" "), short_mention })
}

fn ends_in_a_name(words: &str) -> bool {
    let words: Vec<_> = words.split_whitespace().collect();
    words.len() <= MAX_WORDS_IN_A_NAME && words.last().is_some_and(|last| is_file_name(last))
}

fn is_one_word(word: &str) -> bool {
    !word.contains(char::is_whitespace)
}

/// Whether `word` can only be the name of a file.
pub fn is_file_name(word: &str) -> bool {
    // A log that was rotated or compressed has more after its extension.
    let is_data = |part: &str| DATA_EXTENSIONS.contains(&part.to_lowercase().as_str());
    let has_data_extension = word.split('.').skip(1).any(is_data);
    let is_relative = ["./", "../", "~/"].iter().any(|start| word.starts_with(start));
    is_one_word(word) && !is_address(word) && (has_data_extension || is_relative)
}

fn is_like_a_path(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= MAX_EXTENSION_LENGTH
            && extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
    });
    let has_folder = word.contains('/') && word.contains(char::is_alphabetic);
    is_one_word(word) && !is_address(word) && (has_extension || has_folder)
}

fn is_address(word: &str) -> bool {
    word.contains("://") || word.contains('@')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(words: &[&str]) -> Result<Words> {
        let folder = tempfile::tempdir().unwrap();
        for file in ["a.txt", "my notes.md", "LICENSE"] {
            std::fs::write(folder.path().join(file), "text").unwrap();
        }
        std::fs::create_dir(folder.path().join("test")).unwrap();
        let words: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
        sort(&words, folder.path())
    }

    #[test]
    fn files_are_told_from_prose() {
        let cases: [(&[&str], &[&str], &str); 7] = [
            (&["a.txt", "my notes.md"], &["a.txt", "my notes.md"], ""),
            (&["Summarise", "a.txt"], &["a.txt"], "Summarise"),
            (&["In short, please.", "LICENSE", "test"], &["LICENSE", "test"], "In short, please."),
            (&["write", "a", "test"], &[], "write a test"),
            (&["what", "is", "node.js"], &[], "what is node.js"),
            (&["Explain a.txt", "3.14"], &[], "Explain a.txt 3.14"),
            (&["https://example.com/a.html"], &[], "https://example.com/a.html"),
        ];
        for (words, paths, prose) in cases {
            let sorted = sorted(words).unwrap();
            assert_eq!(sorted.paths, paths.iter().map(PathBuf::from).collect::<Vec<_>>());
            assert_eq!(sorted.prose, prose);
        }
    }

    #[test]
    fn a_name_that_is_missing_or_in_doubt_is_refused() {
        let cases: [(&[&str], &str); 8] = [
            (&["app.log.1"], "no file app.log.1"),
            (&["logs/app"], "no file logs/app"),
            (&["Summarise", "b.txt"], "no file b.txt"),
            (&["Summarise", "old.log.gz"], "no file old.log.gz"),
            (&["*.csv"], "no file *.csv"),
            (&["src/mian.rs"], "no file src/mian.rs"),
            (&["Summarise", "LICENSE"], "write ./LICENSE"),
            (&["—local"], "mistyped flag"),
        ];
        for (words, cause) in cases {
            let message = sorted(words).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
