//! The commands, paths and scripts that a note's own words name.

mod commands;
mod paths;

pub use self::commands::{phrases_in, phrases_of, scripts_in};
pub use self::paths::{names_of, paths_in};
use crate::store::links::prose_lines;
use crate::store::{LineNumbers, Note};

/// A note that names more than this of one kind is a log, and the rest are passed over.
const MAX_MENTIONS: usize = 200;
const MAX_LINE_BYTES: usize = 2_000;
/// Within a few words after one of these, a command or a path is what the note warns against.
const WARNINGS: &str = "avoid don't dont instead never rather nie niemals nunca jamais";
const WARNING_REACH: usize = 7;
/// On a line with one of these, a path is no claim about what exists.
const SIGNS_OF_ABSENCE: &str = "create deleted e.g example formerly gone like obsolete planned \
    previously removed renamed replaced retired superseded todo";

/// Something that a note names.
#[derive(Debug, PartialEq)]
pub struct Mention {
    pub text: String,
    pub line_number: usize,
    /// It is what the note is about, or what it warns against.
    pub is_central: bool,
    /// The note itself says that it is gone, or that it is only planned.
    pub is_said_to_be_absent: bool,
}

/// A stretch of one line, which is all code or all prose.
struct Piece<'a> {
    text: &'a str,
    is_code: bool,
    /// The line up to here.
    before: &'a str,
    line: &'a str,
    line_number: usize,
    is_in_description: bool,
}

impl Piece<'_> {
    /// `lead` is the part of this piece that comes before the mention.
    fn mention(&self, text: String, lead: &str) -> Mention {
        let is_central = self.is_in_description || follows_warning(&[self.before, lead].concat());
        let is_sign =
            |word: &str| SIGNS_OF_ABSENCE.split(' ').any(|sign| sign.eq_ignore_ascii_case(word));
        let mut words = self.line.split_whitespace().map(bare_word);
        let is_said_to_be_absent = words.any(is_sign) || self.line.contains("no longer");
        Mention { text, line_number: self.line_number, is_central, is_said_to_be_absent }
    }
}

fn bare_word(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// "No" and "not" also describe things, so they warn only at a clause's start or in a rule.
fn warns_at(words: &[&str], at: usize) -> bool {
    let word_at = |at: usize| bare_word(words[at]).to_lowercase().replace('’', "'");
    match word_at(at).as_str() {
        "no" | "not" => at == 0 || shell::is_among(&word_at(at - 1), "but do must should"),
        word => shell::is_among(word, WARNINGS),
    }
}

fn follows_warning(before: &str) -> bool {
    let clause = before.rsplit([',', ';', '—']).next().unwrap_or_default();
    let sentence = clause.rsplit(". ").next().unwrap_or_default();
    let mut words: Vec<_> = sentence.split_whitespace().collect();
    words.retain(|word| !bare_word(word).is_empty());
    // After "no", a path more often says what was left alone than what must be.
    let is_rule =
        |at: usize| warns_at(&words, at) && !bare_word(words[at]).eq_ignore_ascii_case("no");
    // What follows these is the way that the note wants, as in "never push but use `gt`".
    let is_turn = |word: &&str| shell::is_among(word, "always but only");
    let start = words.iter().rposition(is_turn).map_or(0, |at| at + 1);
    (words.len().saturating_sub(WARNING_REACH).max(start)..words.len()).any(is_rule)
}

/// Calls `find` with each piece of a note's description and body, and gathers what it finds.
fn gather(note: &Note, find: impl Fn(&Piece, &mut Vec<Mention>)) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut take_line = |line: &str, line_number, is_in_description, is_fenced: bool| {
        if line.len() > MAX_LINE_BYTES || mentions.len() >= MAX_MENTIONS {
            return;
        }
        let mut start = 0;
        for (position, text) in line.split('`').enumerate() {
            let is_code = is_fenced || position % 2 == 1;
            let before = &line[..start];
            find(
                &Piece { text, is_code, before, line, line_number, is_in_description },
                &mut mentions,
            );
            start += text.len() + 1;
        }
    };
    let description = note.front.field("description").map(|field| field.span.start);
    take_line(
        note.description(),
        LineNumbers::of(&note.text).at(description.unwrap_or(note.front.body_start)),
        true,
        false,
    );

    let lines_above = LineNumbers::of(&note.text).at(note.front.body_start) - 1;
    let mut prose = prose_lines(note.body()).map(|(number, _)| number).peekable();
    for (number, line) in (1..).zip(note.body().lines()) {
        let is_fenced = prose.next_if_eq(&number).is_none();
        take_line(line, lines_above + number, false, is_fenced);
    }
    // Of a text that is named several times, the first central mention is kept.
    mentions
        .sort_by(|one, other| (&one.text, other.is_central).cmp(&(&other.text, one.is_central)));
    mentions.dedup_by(|next, kept| next.text == kept.text);
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(find: fn(&Note) -> Vec<Mention>, body: &str) -> Vec<String> {
        let text = format!("---\ndescription: A rule\n---\n{body}");
        let mentions = find(&Note::new("a.md".into(), "a.md".into(), text));
        let shown = |mention: Mention| mention.text + if mention.is_central { "!" } else { "" };
        mentions.into_iter().map(shown).collect()
    }

    #[test]
    fn prose_names_a_command_only_by_warning_against_it() {
        for (body, expected) in [
            ("Use pnpm, never npm.", &["npm!"][..]),
            ("Use uv instead of pip install for this", &["pip install!"]),
            ("Never run git push --force here", &["git push --force!"]),
            ("Do not use yarn because it is slow", &["yarn!"]),
            ("Use pnpm, not npm or yarn", &["npm!", "yarn!"]),
            ("NEVER use git checkout/restore", &["git checkout!", "git restore!"]),
            ("Never commit with `--no-verify`", &["--no-verify!", "commit!"]),
            ("Never use git to undo. Don't use python 3.13, so no grep saw it", &[]),
            ("We like npm. Never touch other repos, and don't make guesses", &[]),
        ] {
            assert_eq!(found(phrases_in, body), expected, "{body}");
        }
    }

    #[test]
    fn code_names_a_command_by_its_first_words() {
        let body = "Run `CI=1 npm run build` or `git tag vX.Y.Z`, never `sed`. See `git status`.\n\
            `Money` is `a = b + c`.\n```sh\n$ terraform apply -auto-approve && ls\n```";
        let expected = ["git tag", "npm build", "sed!", "terraform apply -auto-approve"];
        assert_eq!(found(phrases_in, body), expected);
    }

    #[test]
    fn a_path_is_told_from_an_address_and_from_words_with_a_slash() {
        let body = "See `src/a.rs:12`, ./docs/b.md and `TODO.md`; never edit `vendor/`.\n\
            Not https://x.org/c.js, and/or `n*.bson`, `<name>/d.rs`, `Book.Save()` or Node.js.";
        assert_eq!(found(paths_in, body), ["TODO.md", "docs/b.md", "src/a.rs", "vendor/!"]);
        let rules = "Never edit files under `src/gen/`. Do not bump the base image in Dockerfile.\n\
            Never change `.env.production` or `db/steps/*.sql`. No `src/` changes to pnpm-lock.yaml";
        let expected = [
            ".env.production!",
            "Dockerfile!",
            "db/steps/!",
            "pnpm-lock.yaml",
            "src/",
            "src/gen/!",
        ];
        assert_eq!(found(paths_in, rules), expected);
    }
}
