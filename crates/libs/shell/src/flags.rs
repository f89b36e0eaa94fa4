//! A program's arguments, split into flags and operands as getopt would.

use crate::is_among;

pub struct Flags<'a> {
    /// Each flag as it is spelled (`-f`, `--force`), with its value if it has one.
    pub flags: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Flags<'a> {
    /// `with_value` lists, separated by spaces, the flags that take a value.
    pub fn parse(words: &'a [String], with_value: &str) -> Self {
        let (mut all, mut rest) = (Self { flags: Vec::new(), operands: Vec::new() }, words);
        loop {
            let (leading, after) = Self::leading(rest, with_value);
            all.flags.extend(leading.flags);
            let has_ended = rest[..rest.len() - after.len()].last().is_some_and(|word| word == "--");
            match after.split_first() {
                Some((operand, after)) if !has_ended => {
                    all.operands.push(operand);
                    rest = after;
                }
                _ => {
                    all.operands.extend(after.iter().map(String::as_str));
                    return all;
                }
            }
        }
    }

    /// The flags before the first operand, and the words from there on.
    pub fn leading(mut words: &'a [String], with_value: &str) -> (Self, &'a [String]) {
        let takes_value = |flag: &str| is_among(flag, with_value);
        let mut flags = Vec::new();
        while let Some((word, rest)) = words.split_first().filter(|(word, _)| word.starts_with('-') && word.len() > 1) {
            words = rest;
            let mut next_word = || words.split_off_first().map(String::as_str);
            if word == "--" {
                break;
            } else if let Some((flag, value)) = word.split_once('=').filter(|_| word.starts_with("--")) {
                flags.push((flag.to_owned(), Some(value)));
            } else if word.starts_with("--") {
                flags.push((word.clone(), takes_value(word).then(next_word).flatten()));
            } else {
                for (index, letter) in word.char_indices().skip(1) {
                    let (flag, attached) = (format!("-{letter}"), &word[index + letter.len_utf8()..]);
                    if takes_value(&flag) {
                        flags.push((
                            flag,
                            if attached.is_empty() {
                                next_word()
                            } else {
                                Some(attached.strip_prefix('=').unwrap_or(attached))
                            },
                        ));
                        break;
                    }
                    flags.push((flag, None));
                }
            }
        }
        (Self { flags, operands: Vec::new() }, words)
    }

    /// Whether any of these space-separated spellings was given.
    pub fn has(&self, spellings: &str) -> bool {
        self.flags.iter().any(|(flag, _)| is_among(flag, spellings))
    }

    pub fn values(&self, spellings: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |(flag, _)| is_among(flag, spellings)).filter_map(|(_, value)| *value)
    }

    /// The last value, which is the one that counts.
    pub fn value(&self, spellings: &str) -> Option<&'a str> {
        self.values(spellings).last()
    }
}
