//! The output of simple programs, for `$(dirname "$0")` and the like.

use std::path::Path;

use host::git::resolve;

use crate::flags::Flags;
use crate::{Answer, Call, TEXT_LIMIT, is_known, unescape};

pub fn model(call: &Call) -> Answer {
    match call.program() {
        "mkdir" => Answer::Prints("".into()),
        "echo" | "printf" if !call.is_captured() => Answer::Prints("".into()),
        "cat" if call.arguments().is_empty() => call.shell.stdin.clone().map_or(Answer::Harmless, Answer::Prints),
        "mktemp" => Answer::Fills(std::env::temp_dir().join(format!("tmp.{}", call.files.made_count()))),
        _ => call
            .is_captured()
            .then(|| output(call))
            .flatten()
            .map_or(Answer::Harmless, |text| Answer::Prints(text.into())),
    }
}

fn output(call: &Call) -> Option<String> {
    let arguments = call.arguments();
    match call.program() {
        "echo" => {
            let options =
                arguments.iter().take_while(|word| matches!(word.as_str(), "-n" | "-e" | "-ne" | "-en")).count();
            let text = arguments[options..].join(" ");
            return Some(if arguments[..options].concat().contains('e') { unescape(&text) } else { text } + "\n");
        }
        "printf" => return printf(arguments),
        _ => {}
    }

    let Flags { flags, operands } = Flags::parse(arguments, "");
    let flags: String = flags.iter().map(|(flag, _)| flag.trim_start_matches('-')).collect();
    let line = |path: &Path| format!("{}\n", path.display());
    let each = |describe: &dyn Fn(&str) -> Option<String>| {
        operands.iter().map(|operand| describe(operand).filter(|_| is_known(operand))).collect()
    };
    match (call.program(), flags.as_str(), &operands[..]) {
        ("cat" | "sort" | "uniq", "" | "u", []) | ("tee", ..) => Some(call.stdin().to_owned()),
        ("cat", "", _) => operands
            .iter()
            .take(16)
            .map(|file| call.read(file))
            .collect::<Option<String>>()
            .filter(|_| operands.len() <= 16),
        ("pwd", "P", _) => Some(line(&resolve(call.dir()?))),
        ("pwd", ..) => Some(line(call.dir()?)),
        ("which", ..) => each(&|name| Some(format!("{name}\n"))),
        ("realpath", ..) | ("readlink", "f" | "e" | "m", _) => each(&|path| Some(line(&resolve(&call.path(path)?)))),
        ("dirname", ..) => each(&|path| {
            Some(line(Path::new(path).parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))))
        }),
        ("basename", "", [path, suffix @ ..]) if is_known(path) => {
            let name = path.trim_end_matches('/').rsplit('/').next()?;
            Some(format!("{}\n", suffix.first().and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name)))
        }
        ("ls", "d" | "1d" | "d1", [_, ..]) => each(&|path| Some(format!("{path}\n"))),
        ("ls", "" | "1", [] | [_]) => {
            let entries = std::fs::read_dir(call.path(operands.first().unwrap_or(&"."))?).ok()?;
            let names: Vec<_> =
                entries.flatten().take(1_000).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
            (names.len() < 1_000)
                .then(|| names.into_iter().filter(|name| !name.starts_with('.')).map(|name| name + "\n").collect())
        }
        _ => None,
    }
}

/// Only `%s` and its relatives, with the format reused until the arguments run out.
fn printf(arguments: &[String]) -> Option<String> {
    let (format, values) = Flags::leading(arguments, "-v").1.split_first()?;
    let format = unescape(format).replace("%b", "%s").replace("%d", "%s");
    let pieces: Vec<_> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.contains('%')) || format.len().saturating_mul(values.len()) > TEXT_LIMIT {
        return None;
    }
    let (mut text, mut values) = (String::new(), values.iter().peekable());
    loop {
        text += pieces[0];
        pieces[1..].iter().for_each(|piece| text.extend([values.next().map_or("", String::as_str), piece]));
        if values.peek().is_none() || pieces.len() == 1 {
            return Some(text);
        }
    }
}
