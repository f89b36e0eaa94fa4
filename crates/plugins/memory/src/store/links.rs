//! The links in a note or an index, in every style.

use std::ops::Range;

use base::frontmatter::{Line, lines};
use percent_encoding::percent_decode_str;

const MAX_LINK_BYTES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `[[target]]`.
    Wiki,
    /// `[text](target)`.
    Markdown,
    /// A file's name in backticks or in prose, which may as well be a project file's.
    Mention,
    /// A note's name with no `.md`, or a wildcard. Only [`names`] finds these.
    Name,
}

#[derive(Debug)]
pub struct Link {
    pub style: Style,
    /// The target, without an alias, a heading or percent escapes.
    pub target: String,
    /// Where the target is written.
    pub span: Range<usize>,
    /// Where the line that holds the link is written.
    pub line: Range<usize>,
    pub line_number: usize,
}

/// Returns the lines outside fenced code, each with its number.
pub fn prose_lines(text: &str) -> impl Iterator<Item = (usize, Line<'_>)> {
    let mut numbered = (1..).zip(lines(text));
    let mut open_fence = None;
    std::iter::from_fn(move || {
        for (number, line) in numbered.by_ref() {
            match (open_fence, fence_marker(line.text)) {
                (None, None) => return Some((number, line)),
                (None, Some(marker)) => open_fence = Some(marker),
                (Some(open), Some(marker)) if marker == open => open_fence = None,
                (Some(_), _) => {}
            }
        }
        None
    })
}

/// A line that holds its marker twice is inline code, and not a fence.
fn fence_marker(line: &str) -> Option<&'static str> {
    ["```", "~~~"]
        .into_iter()
        .find(|marker| line.trim_start().starts_with(marker) && line.matches(marker).count() == 1)
}

pub fn links(text: &str) -> Vec<Link> {
    let mut links = Vec::new();
    for (number, line) in prose_lines(text) {
        if line.text.contains(".md") || line.text.contains("[[") || line.text.contains("](") {
            add_links_in(line, number, &mut links);
        }
    }
    links
}

/// Returns the words that could be notes' names, other than those in links. Outside backticks, a
/// single word counts only at the start of an item or a row, as it is most likely just a word.
pub fn names(text: &str) -> Vec<Link> {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-./*".contains(c);
    let mut linked = links(text).into_iter().map(|link| link.span).peekable();
    let mut names = Vec::new();
    for (line_number, line) in (1..).zip(lines(text)) {
        let mut at = 0;
        for piece in line.text.split_inclusive(|c| !is_in_name(c)) {
            let whole = piece.trim_end_matches(|c| !is_in_name(c)).trim_end_matches('.');
            let is_quoted = line.text[..at].ends_with('`') && piece.ends_with('`');
            // Stars on both sides are emphasis, and not a wildcard.
            let is_emphasised = !is_quoted
                && (whole.starts_with("**")
                    || whole.ends_with("**")
                    || whole.starts_with('*') && whole.ends_with('*'));
            let word = if is_emphasised { whole.trim_matches('*') } else { whole };
            let start = line.start + at + whole.find(word).unwrap_or_default();
            let span = start..start + word.len();
            let is_a_name = is_quoted
                || word.contains(['_', '-', '/', '*'])
                || word.ends_with(".md")
                || starts_an_item(&line.text[..at], &line.text[at + whole.len()..]);
            at += piece.len();
            while linked.next_if(|link| link.end <= span.start).is_some() {}
            let is_linked = linked.peek().is_some_and(|link| link.start < span.end);
            if is_a_name
                && word.contains(char::is_alphanumeric)
                && (!is_linked || word.contains('*'))
            {
                let (target, line) = (word.to_owned(), line.start..line.end());
                names.push(Link { style: Style::Name, target, span, line, line_number });
            }
        }
    }
    names
}

/// Whether a word with this text around it is all of an item's or a row's first part.
pub fn starts_an_item(before: &str, after: &str) -> bool {
    let is_first =
        before.bytes().all(|byte| b" \t-*|`".contains(&byte)) && !before.trim().is_empty();
    let after = after.trim_start_matches([' ', '*', '`']);
    is_first && (after.is_empty() || after.starts_with([':', '|', '—', '–', '-', '(']))
}

/// A link's destination as it is written, with any alias or heading.
struct Destination<'a> {
    style: Style,
    /// How many bytes of link syntax come before the text.
    opener_length: usize,
    text: &'a str,
}

fn add_links_in(line: Line, line_number: usize, links: &mut Vec<Link>) {
    let mut at = 0;
    let mut is_in_code = false;
    while let Some(first) = line.text[at..].chars().next() {
        let rest = &line.text[at..];
        if first == '`' {
            // A backtick that is never closed opens no code.
            is_in_code = !is_in_code && rest[1..].contains('`');
        }
        let word = leading_word(rest);
        let is_bracket = matches!(first, '[' | ']') && !is_in_code;
        let found = if is_bracket { bracketed(rest) } else { mention(word) };
        let Some(destination) = found else {
            at += word.len().max(first.len_utf8());
            continue;
        };

        at += destination.opener_length;
        if let Some(target) = local_target(destination.text) {
            let start = line.start + at;
            links.push(Link {
                style: destination.style,
                target: percent_decode_str(target.trim()).decode_utf8_lossy().into_owned(),
                span: start..start + target.len(),
                line: line.start..line.end(),
                line_number,
            });
        }
        at += destination.text.len();
    }
}

/// Returns as much of the start of `text` as could be a path or an address.
fn leading_word(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_-./:~".contains(c));
    &text[..end.unwrap_or(text.len())]
}

fn mention(word: &str) -> Option<Destination<'_>> {
    let text = word.trim_end_matches(['.', ':']);
    if !text.ends_with(".md") {
        return None;
    }
    Some(Destination { style: Style::Mention, opener_length: 0, text })
}

/// Reads `[[a]]`, `](a)`, `](<a>)` or `]: <a>` at the start of `text`.
fn bracketed(text: &str) -> Option<Destination<'_>> {
    let (style, inside) = if let Some(rest) = text.strip_prefix("[[") {
        (Style::Wiki, rest)
    } else if let Some(rest) = text.strip_prefix("](<").or(text.strip_prefix("]: <")) {
        (Style::Markdown, rest)
    } else {
        (Style::Markdown, text.strip_prefix("](")?)
    };
    let opener = &text[..text.len() - inside.len()];
    let length = match opener {
        "[[" => find_nearby(inside, "]]"),
        "](" => {
            let title = find_nearby(inside, " \"");
            [title, closing_parenthesis(inside)].into_iter().flatten().min()
        }
        _ => find_nearby(inside, ">"),
    };
    Some(Destination { style, opener_length: opener.len(), text: &inside[..length?] })
}

/// The search is limited so that a long line of unclosed brackets does not take quadratic time.
fn find_nearby(text: &str, closer: &str) -> Option<usize> {
    text.as_bytes()
        .windows(closer.len())
        .take(MAX_LINK_BYTES)
        .position(|bytes| bytes == closer.as_bytes())
}

fn closing_parenthesis(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().take(MAX_LINK_BYTES).enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return Some(at),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Cuts the alias and the heading off a destination. Returns `None` if it names no file.
fn local_target(destination: &str) -> Option<&str> {
    // In `c#-style.md`, the # starts no heading.
    let is_one_name = destination.ends_with(".md") && destination.matches(".md").count() == 1;
    let ends_target = |c| c == '|' || (c == '#' && !is_one_name);
    let target = destination.split(ends_target).next().unwrap_or_default();
    let target = target.trim_end_matches([' ', '\\']);
    if target.is_empty() || target.contains("://") || target.starts_with("mailto:") {
        return None;
    }
    Some(target)
}

/// Returns the path within the store that `target` reaches from the file at `from`, or `None` if
/// it leaves the store.
pub fn relative_to(from: &str, target: &str) -> Option<String> {
    if target.starts_with(['/', '~']) {
        return None;
    }
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in target.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Returns the target of a link from the file at `from` to the file at `to`, both in the store.
pub fn path_between(from: &str, to: &str) -> String {
    let mut from_folders: Vec<_> = from.split('/').collect();
    from_folders.pop();
    let to_parts: Vec<_> = to.split('/').collect();
    let to_folders = &to_parts[..to_parts.len() - 1];
    let shared = from_folders.iter().zip(to_folders).take_while(|(a, b)| a == b).count();

    let mut path = "../".repeat(from_folders.len() - shared);
    for c in to_parts[shared..].join("/").chars() {
        if " %#|()<>".contains(c) {
            path += &format!("%{:02X}", u32::from(c));
        } else {
            path.push(c);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_is_found_outside_code() {
        let text = "[[a|alias]] [[b.md#top]] [T](./c%20d.md#x \"title\") [T](<e f.md>) \
                    `g.md` h.md.\n\
                    `[[code]]` [web](https://x.y/z.md) [[#self]]\n\
                    ```\n[[fenced]]\n```\n[[last]]";
        let found: Vec<_> =
            links(text).into_iter().map(|link| (link.target, &text[link.span])).collect();
        let expected = ["a", "b.md", "./c d.md", "e f.md", "g.md", "h.md", "last"];
        assert_eq!(found.iter().map(|(target, _)| target).collect::<Vec<_>>(), expected);
        assert_eq!(found[2].1, "./c%20d.md");
    }
}
