//! The output of simple programs, for `$(dirname "$0")` and the like.

use std::path::Path;

use base::path::resolve;

use crate::flags::Syntax;
use crate::{Answer, Call, SKIPPED, TEXT_LIMIT, is_known, unescape};

const MAX_FILES_JOINED: usize = 16;
const MAX_NAMES_LISTED: usize = 1_000;

mod printf {
    crate::flags! {
        style: Exact;
        OTHERS = with_value("-v");
    }
}

pub fn model(call: &Call) -> Answer {
    match call.program() {
        "mkdir" => Answer::Prints("".into()),
        "echo" | "printf" if !call.is_captured() => Answer::Prints("".into()),
        "cat" if call.arguments().is_empty() => {
            call.shell.stdin.clone().map_or(Answer::Harmless, Answer::Prints)
        }
        "mktemp" => {
            Answer::Fills(std::env::temp_dir().join(format!("tmp.{}", call.files.made_count())))
        }
        _ if !call.is_captured() => Answer::Harmless,
        program => match output(call) {
            Some(text) => Answer::Prints(text.into()),
            // With the skipped words at hand, the output would have been known.
            None if super::has_known_output(program) && call.is_partly_skipped() => {
                Answer::Prints(SKIPPED.into())
            }
            None => Answer::Harmless,
        },
    }
}

/// What the program prints, or `None` if that is not known.
fn output(call: &Call) -> Option<String> {
    match call.program() {
        "echo" => return Some(echo(call.arguments())),
        "printf" => return printf(call.arguments()),
        _ => {}
    }

    let flags = Syntax::ONLY_SWITCHES.parse(call.arguments());
    // A flag that is not known may change the output, so they are all matched together.
    let letters: String =
        flags.given.iter().map(|flag| flag.spelling.trim_start_matches('-')).collect();
    let operands = &flags.operands[..];
    match (call.program(), letters.as_str(), operands) {
        ("cat" | "sort" | "uniq", "" | "u", []) | ("tee", ..) => Some(call.stdin().to_owned()),
        ("cat", "", _) => concatenated(call, operands),
        ("pwd", "P", _) => Some(line(&resolve(call.dir()?))),
        ("pwd", ..) => Some(line(call.dir()?)),
        ("which", ..) | ("ls", "d" | "1d" | "d1", [_, ..]) => {
            line_for_each(operands, |name| Some(format!("{name}\n")))
        }
        ("realpath", ..) | ("readlink", "f" | "e" | "m", _) => {
            line_for_each(operands, |path| Some(line(&resolve(&call.path(path)?))))
        }
        ("dirname", ..) => line_for_each(operands, |path| Some(line(dirname(path)))),
        ("basename", "", [path]) => basename(path, ""),
        ("basename", "", [path, suffix, ..]) => basename(path, suffix),
        ("ls", "" | "1", []) => listing(call, "."),
        ("ls", "" | "1", [folder]) if call.path(folder)?.is_dir() => listing(call, folder),
        ("ls", "" | "1", _) => line_for_each(operands, |name| {
            call.budget.spend(1);
            if call.path(name)?.is_file() { Some(format!("{name}\n")) } else { None }
        }),
        _ => None,
    }
}

fn line(path: &Path) -> String {
    format!("{}\n", path.display())
}

/// Joins the lines that are printed for the operands, if all of them are known.
fn line_for_each(operands: &[&str], line_for: impl Fn(&str) -> Option<String>) -> Option<String> {
    if !operands.iter().all(|operand| is_known(operand)) {
        return None;
    }
    operands.iter().map(|operand| line_for(operand)).collect()
}

fn dirname(path: &str) -> &Path {
    match Path::new(path).parent() {
        Some(parent) if parent != Path::new("") => parent,
        _ => Path::new("."),
    }
}

fn basename(path: &str, suffix: &str) -> Option<String> {
    if !is_known(path) {
        return None;
    }
    let name = path.trim_end_matches('/').rsplit('/').next()?;
    Some(format!("{}\n", name.strip_suffix(suffix).unwrap_or(name)))
}

fn echo(arguments: &[String]) -> String {
    let is_option = |word: &&String| matches!(word.as_str(), "-n" | "-e" | "-ne" | "-en");
    let (options, words) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let mut text = words.join(" ");
    if options.iter().any(|option| option.contains('e')) {
        text = unescape(&text);
    }
    text + "\n"
}

fn concatenated(call: &Call, files: &[&str]) -> Option<String> {
    if files.len() > MAX_FILES_JOINED {
        return Some(SKIPPED.to_owned());
    }
    let mut text = String::new();
    for file in files {
        text += &call.read(file)?;
        if text.len() > TEXT_LIMIT {
            return Some(SKIPPED.to_owned());
        }
    }
    Some(text)
}

fn listing(call: &Call, folder: &str) -> Option<String> {
    let mut listing = String::new();
    for (count, entry) in std::fs::read_dir(call.path(folder)?).ok()?.flatten().enumerate() {
        call.budget.spend(1);
        if count == MAX_NAMES_LISTED {
            return Some(SKIPPED.to_owned());
        }
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') {
            listing += &name;
            listing.push('\n');
        }
    }
    Some(listing)
}

/// Fills in `%s`, `%b` and `%d`, and uses the format again until the values run out. Returns `None`
/// for a format with any other conversion.
fn printf(arguments: &[String]) -> Option<String> {
    let (_, operands) = printf::SYNTAX.leading(arguments);
    let (format, values) = operands.split_first()?;
    let format = unescape(format).replace("%b", "%s").replace("%d", "%s");
    let pieces: Vec<_> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.contains('%')) {
        return None;
    }
    if format.len().saturating_mul(values.len()) > TEXT_LIMIT {
        return Some(SKIPPED.to_owned());
    }
    let mut text = String::new();
    let mut values = values.iter().peekable();
    loop {
        text += pieces[0];
        for piece in &pieces[1..] {
            text += values.next().map_or("", String::as_str);
            text += piece;
        }
        if values.peek().is_none() || pieces.len() == 1 {
            return Some(text);
        }
    }
}
