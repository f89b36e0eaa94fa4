//! The links in a note or an index, in every style, and the notes that they lead to.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base::frontmatter::lines;
use percent_encoding::percent_decode_str;

use super::{Note, normal_name};

const LONGEST_LINK: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `[[target]]`.
    Wiki,
    /// `[text](target)`.
    Markdown,
    /// A file's name in backticks or in prose, which may as well be a project file's.
    Mention,
}

#[derive(Debug)]
pub struct Link {
    pub style: Style,
    /// Without an alias, a heading or percent escapes.
    pub target: String,
    /// Where the target is written.
    pub span: Range<usize>,
    pub line: Range<usize>,
    pub line_number: usize,
}

/// The lines outside fenced code, each with its offset and number.
pub fn prose_lines(text: &str) -> impl Iterator<Item = (usize, &str, usize)> {
    let mut fence = None;
    lines(text).zip(1..).filter_map(move |((offset, line), number)| {
        let marker = ["```", "~~~"].into_iter().find(|marker| {
            line.trim_start().starts_with(marker) && line.matches(marker).count() == 1
        });
        let was_open = fence.is_some();
        fence = if fence == marker { None } else { fence.or(marker) };
        (!was_open && fence.is_none()).then_some((offset, line, number))
    })
}

pub fn links(text: &str) -> Vec<Link> {
    let mut links = Vec::new();
    for (offset, line, line_number) in prose_lines(text)
        .filter(|(_, line, _)| line.contains(".md") || line.contains("[[") || line.contains("]("))
    {
        let (mut at, mut is_code) = (0, false);
        while let Some(first) = line[at..].chars().next() {
            let rest = &line[at..];
            let until = |skip: usize, closer: &str| {
                rest.as_bytes()[skip..]
                    .windows(closer.len())
                    .take(LONGEST_LINK)
                    .position(|bytes| bytes == closer.as_bytes())
            };
            let word_length = rest
                .find(|c: char| !c.is_alphanumeric() && !"_-./:~".contains(c))
                .unwrap_or(rest.len());
            let (style, start, length) = match (first, is_code) {
                ('[', false) if rest.starts_with("[[") => (Style::Wiki, 2, until(2, "]]")),
                (']', false) if rest.starts_with("](<") => (Style::Markdown, 3, until(3, ">")),
                (']', false) if rest.starts_with("]: <") => (Style::Markdown, 4, until(4, ">")),
                (']', false) if rest.starts_with("](") => (
                    Style::Markdown,
                    2,
                    until(2, " \"").into_iter().chain(closing_parenthesis(&rest[2..])).min(),
                ),
                _ => (
                    Style::Mention,
                    0,
                    Some(rest[..word_length].trim_end_matches(['.', ':']))
                        .filter(|word| word.ends_with(".md"))
                        .map(str::len),
                ),
            };
            is_code ^= first == '`' && (is_code || rest[1..].contains('`'));
            let Some(length) = length else {
                at += word_length.max(first.len_utf8());
                continue;
            };
            let written = &rest[start..start + length];
            // In `c#-style.md`, the # starts no heading.
            let is_one_name = written.ends_with(".md") && written.matches(".md").count() == 1;
            let target =
                written.split(|c| c == '|' || c == '#' && !is_one_name).next().unwrap_or_default();
            let target = target.trim_end_matches([' ', '\\']);
            if !target.is_empty() && !target.contains("://") && !target.starts_with("mailto:") {
                let span = offset + at + start..offset + at + start + target.len();
                links.push(Link {
                    style,
                    target: percent_decode_str(target.trim()).decode_utf8_lossy().into_owned(),
                    span,
                    line: offset..offset + line.len(),
                    line_number,
                });
            }
            at += start + length;
        }
    }
    links
}

fn closing_parenthesis(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().take(LONGEST_LINK).position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    })
}

/// A path relative to the store, as reached from the file at `from`. Nothing if it leaves the store.
pub fn relative_to(from: &str, target: &str) -> Option<String> {
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in target.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    (!target.starts_with(['/', '~'])).then(|| parts.join("/"))
}

/// Finds notes by path, file name or `name`. A note is known by its position in the list.
pub struct Resolver {
    by_path: HashMap<String, usize>,
    by_name: HashMap<String, usize>,
    ambiguous: HashSet<String>,
}

fn without_type(name: String) -> Option<String> {
    ["user-", "feedback-", "project-", "reference-"]
        .iter()
        .find_map(|kind| Some(name.strip_prefix(kind)?.to_owned()))
}

impl Resolver {
    pub fn new<'a>(notes: impl Iterator<Item = &'a Note> + Clone) -> Self {
        // Later spellings overwrite earlier ones, so the most exact comes last.
        let spellings: [fn(&Note) -> Option<String>; 5] = [
            |note| without_type(normal_name(note.name())),
            |note| without_type(normal_name(note.stem())),
            |note| Some(normal_name(note.name())),
            |note| Some(normal_name(note.stem())),
            |note| Some(normal_name(&note.id)),
        ];
        let (mut by_name, mut ambiguous) = (HashMap::new(), HashSet::new());
        for spell in spellings {
            let mut seen = HashSet::new();
            for (name, index) in
                notes.clone().enumerate().filter_map(|(index, note)| Some((spell(note)?, index)))
            {
                if seen.insert(name.clone()) {
                    ambiguous.remove(&name);
                } else {
                    ambiguous.insert(name.clone());
                }
                by_name.insert(name, index);
            }
        }
        Self {
            by_path: notes.enumerate().map(|(index, note)| (note.id.clone(), index)).collect(),
            by_name,
            ambiguous,
        }
    }

    /// The note at exactly the path that the link gives.
    pub fn exactly(&self, from: &str, link: &Link) -> Option<usize> {
        self.by_path.get(&relative_to(from, &link.target)?).copied()
    }

    /// The note that the link is meant for.
    pub fn loosely(&self, from: &str, link: &Link) -> Option<usize> {
        // A path in prose that is not exact is most likely a file of the project's.
        let name = if link.style == Style::Markdown {
            link.target.rsplit('/').next()?
        } else {
            &link.target
        };
        self.exactly(from, link).or_else(|| {
            self.named(name)
                .filter(|_| link.style != Style::Markdown || !link.target.starts_with("../"))
        })
    }

    /// Whether several notes go by this name, so that no change may rest on it.
    pub fn is_ambiguous(&self, name: &str) -> bool {
        self.ambiguous.contains(&normal_name(name))
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        self.by_name.get(&normal_name(name.trim_start_matches("./"))).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_is_found_outside_code() {
        let text = "[[a|alias]] [[b.md#top]] [T](./c%20d.md#x \"title\") [T](<e f.md>) `g.md` h.md.\n\
                    `[[code]]` [web](https://x.y/z.md) [[#self]]\n```\n[[fenced]]\n```\n[[last]]";
        let found: Vec<_> =
            links(text).into_iter().map(|link| (link.target, &text[link.span])).collect();
        let expected = ["a", "b.md", "./c d.md", "e f.md", "g.md", "h.md", "last"];
        assert_eq!(found.iter().map(|(target, _)| target).collect::<Vec<_>>(), expected);
        assert_eq!(found[2].1, "./c%20d.md");
    }
}
