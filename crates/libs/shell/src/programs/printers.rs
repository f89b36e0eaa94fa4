//! The output of simple programs, for `$(dirname "$0")` and the like.

use std::path::Path;

use base::path::resolve;

use crate::flags::Flags;
use crate::{Answer, Call, SKIPPED, TEXT_LIMIT, is_known, unescape};

const MAX_FILES_JOINED: usize = 16;
const MAX_NAMES_LISTED: usize = 1_000;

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

fn output(call: &Call) -> Option<String> {
    let arguments = call.arguments();
    match call.program() {
        "echo" => {
            let options = arguments
                .iter()
                .take_while(|word| matches!(word.as_str(), "-n" | "-e" | "-ne" | "-en"))
                .count();
            let text = arguments[options..].join(" ");
            return Some(
                if arguments[..options].concat().contains('e') { unescape(&text) } else { text }
                    + "\n",
            );
        }
        "printf" => return printf(arguments),
        _ => {}
    }

    let Flags { given: flags, operands } = Flags::parse(arguments, "");
    let flags: String = flags.iter().map(|flag| flag.spelling.trim_start_matches('-')).collect();
    let line = |path: &Path| format!("{}\n", path.display());
    let each = |describe: &dyn Fn(&str) -> Option<String>| {
        operands.iter().map(|operand| describe(operand).filter(|_| is_known(operand))).collect()
    };
    match (call.program(), flags.as_str(), &operands[..]) {
        ("cat" | "sort" | "uniq", "" | "u", []) | ("tee", ..) => Some(call.stdin().to_owned()),
        ("cat", "", _) => concatenated(call, &operands),
        ("pwd", "P", _) => Some(line(&resolve(call.dir()?))),
        ("pwd", ..) => Some(line(call.dir()?)),
        ("which", ..) => each(&|name| Some(format!("{name}\n"))),
        ("realpath", ..) | ("readlink", "f" | "e" | "m", _) => {
            each(&|path| Some(line(&resolve(&call.path(path)?))))
        }
        ("dirname", ..) => each(&|path| {
            Some(line(
                Path::new(path)
                    .parent()
                    .filter(|parent| *parent != Path::new(""))
                    .unwrap_or(Path::new(".")),
            ))
        }),
        ("basename", "", [path, suffix @ ..]) if is_known(path) => {
            let name = path.trim_end_matches('/').rsplit('/').next()?;
            Some(format!(
                "{}\n",
                suffix.first().and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
            ))
        }
        ("ls", "d" | "1d" | "d1", [_, ..]) => each(&|path| Some(format!("{path}\n"))),
        ("ls", "" | "1", [] | [_]) => listing(call, operands.first().unwrap_or(&".")),
        _ => None,
    }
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

/// Only `%s` and its relatives, with the format reused until the arguments run out.
fn printf(arguments: &[String]) -> Option<String> {
    let (format, values) = Flags::leading(arguments, "-v").1.split_first()?;
    let format = unescape(format).replace("%b", "%s").replace("%d", "%s");
    let pieces: Vec<_> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.contains('%')) {
        return None;
    }
    if format.len().saturating_mul(values.len()) > TEXT_LIMIT {
        return Some(SKIPPED.to_owned());
    }
    let (mut text, mut values) = (String::new(), values.iter().peekable());
    loop {
        text += pieces[0];
        pieces[1..]
            .iter()
            .for_each(|piece| text.extend([values.next().map_or("", String::as_str), piece]));
        if values.peek().is_none() || pieces.len() == 1 {
            return Some(text);
        }
    }
}
