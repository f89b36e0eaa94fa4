//! Shells, script files, and the commands that code in other languages starts.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::call::program_name;
use crate::flags::Flags;
use crate::{Answer, Call, Directory, Nested, TEXT_LIMIT, UNKNOWN, is_skipped, quote};

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "ash"];
const SPAWNERS: [&str; 10] =
    ["system(", "popen(", "Popen(", "run(", "call(", "check_output(", "exec(", "Sync(", "spawn(", "execa("];
/// No more of a call's words are read, as what it runs is in the first few.
const MAX_SPAWNED_WORDS: usize = 200;

pub fn shell(call: &Call) -> Option<Answer> {
    let (flags, rest) = Flags::leading(call.arguments(), "-o -O --rcfile --init-file");
    if flags.has("-n --version --help") {
        return Some(Answer::Harmless);
    }
    let nested = match rest.split_first() {
        Some((text, words)) if flags.has("-c") => Nested { words: words.to_vec(), ..Nested::text(text) },
        Some((file, _)) if !flags.has("-s") => Nested { words: rest.to_vec(), ..Nested::text(call.read(file)?) },
        _ => Nested::with_arguments(call.stdin(), rest),
    };
    Some(nested.into())
}

pub fn model(call: &Call) -> Option<Answer> {
    let program = call.program();
    if ["python", "node", "ruby", "perl", "deno", "tsx"]
        .contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
    {
        let (flags, rest) = Flags::leading(call.arguments(), "-c -e --eval -m -p -r -W -X");
        return match flags.value("-c -e --eval -p") {
            Some(code) => spawned_by(code, false),
            None if flags.has("-m") => {
                let module = call.arguments().iter().position(|word| word == "-m")? + 1;
                Some(Nested::words(&call.arguments()[module..]).into())
            }
            None => {
                let file = rest.first().map_or("-", String::as_str);
                spawned_by_file(call, file)
            }
        };
    }

    if call.words[0].contains('/') && !is_skipped(&call.words[0]) && call.shell.is_skipped_path(&call.words[0]) {
        return Some(Answer::runs_skipped_code());
    }
    let path = locate(call)?;
    let file = path.to_str()?;
    let start = if call.files.was_written(&path) { call.read(file)? } else { start_of_text_file(&path)? };
    let shebang = start.lines().next().and_then(|line| line.strip_prefix("#!"));
    if shebang.is_some_and(|line| !line.split_whitespace().any(|word| SHELLS.contains(&program_name(word)))) {
        return spawned_by_file(call, file);
    }
    Some(Nested { words: [&[file.to_owned()], call.arguments()].concat(), ..Nested::text(call.read(file)?) }.into())
}

/// A script that is named by its path, or that is the user's own on PATH. The system's scripts and
/// version managers' shims are not followed.
fn locate(call: &Call) -> Option<PathBuf> {
    let name = &call.words[0];
    if name.contains('/') {
        return call.path(name).filter(|path| !["/usr", "/bin", "/opt"].iter().any(|system| path.starts_with(system)));
    }
    let inherited: Vec<_> = std::env::split_paths(call.machine.variable("PATH").unwrap_or_default()).collect();
    let own_folders = ["bin", ".local/bin"].map(|folder| call.machine.home.join(folder));
    let is_own = |folder: &PathBuf| own_folders.contains(folder) || !inherited.contains(folder);
    let mut candidates = std::env::split_paths(call.variable("PATH")?)
        .filter(is_own)
        .filter_map(|folder| Some(call.path(folder.to_str()?)?.join(name)));
    candidates.find(|path| path.is_file() || call.files.was_written(path))
}

/// Returns `None` for a compiled program.
fn start_of_text_file(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let mut start = Vec::new();
    File::open(path).ok()?.take(256).read_to_end(&mut start).ok()?;
    if start.contains(&0) {
        return None;
    }
    Some(host::text::decode(&start).into_owned())
}

fn spawned_by_file(call: &Call, file: &str) -> Option<Answer> {
    let code = call.read(file)?;
    if !is_skipped(&code) {
        return spawned_by(&code, file != "-");
    }
    match call.path(file) {
        Some(path) if file != "-" && !call.files.was_written(&path) => spawned_by_large_file(call, &path),
        // A skipped value that is pasted into the code, as in `open('$f')`, is data.
        _ if code.trim() != crate::SKIPPED => spawned_by(&code, file != "-"),
        _ => Some(Answer::runs_skipped_code()),
    }
}

/// Bundled JavaScript runs to many megabytes, so it is read in pieces that end with a line.
fn spawned_by_large_file(call: &Call, path: &Path) -> Option<Answer> {
    let mut reader = BufReader::new(File::open(path).ok()?);
    let mut commands = Vec::new();
    while !call.budget.is_spent() {
        let mut piece = Vec::new();
        reader.by_ref().take(TEXT_LIMIT as u64).read_to_end(&mut piece).ok()?;
        reader.by_ref().take(TEXT_LIMIT as u64).read_until(b'\n', &mut piece).ok()?;
        if piece.is_empty() {
            break;
        }
        call.budget.spend_on_bytes(piece.len());
        if let Some(Answer::Runs(more)) = spawned_by(&String::from_utf8_lossy(&piece), true) {
            commands.extend(more);
        }
    }
    if commands.is_empty() { None } else { Some(Answer::Runs(commands)) }
}

/// The git and gh commands that are spelled out in calls such as `subprocess.run(["git", "push"])`.
/// A file has branches that are not followed, so what it starts is only a guess.
fn spawned_by(code: &str, is_guess: bool) -> Option<Answer> {
    if !code.contains("git") && !code.contains("gh") {
        return None;
    }
    let may_move = code.contains("chdir") || code.contains("cwd");
    let calls = opening_brackets(code).filter(|&at| SPAWNERS.iter().any(|spawner| code[..=at].ends_with(spawner)));
    let commands = calls.filter_map(|at| {
        let words = leading_strings(&code[at + 1..]);
        let text = if words.len() == 1 {
            words[0].clone()
        } else {
            words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
        };
        let is_relevant = text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "git" || word == "gh");
        is_relevant.then(|| Nested { is_guess, dir: may_move.then_some(Directory::Unknown), ..Nested::text(text) })
    });
    let commands: Vec<_> = commands.collect();
    (!commands.is_empty()).then_some(Answer::Runs(commands))
}

/// Where each `(` is, outside strings and comments.
fn opening_brackets(code: &str) -> impl Iterator<Item = usize> {
    let (bytes, mut at) = (code.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let rest = bytes.get(at..).filter(|rest| !rest.is_empty())?;
            let past = |skip: usize, closer: &[u8]| {
                memchr::memmem::find(&rest[skip..], closer).map_or(rest.len(), |end| skip + end + closer.len())
            };
            at += match rest {
                [b'(', ..] => {
                    at += 1;
                    return Some(at - 1);
                }
                [b'#', ..] | [b'/', b'/', ..] => past(1, b"\n"),
                [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => past(3, &rest[..3]),
                [quote @ (b'"' | b'\''), ..] => {
                    2 + rest
                        .windows(2)
                        .position(|pair| pair[1] == *quote && pair[0] != b'\\' || pair[1] == b'\n')
                        .unwrap_or(rest.len())
                }
                _ => 1,
            };
        }
    })
}

/// The strings at the start of an argument list. Anything else inside a list is an unknown word.
fn leading_strings(mut code: &str) -> Vec<String> {
    let (mut words, mut is_in_list) = (Vec::new(), false);
    while words.len() < MAX_SPAWNED_WORDS
        && let Some(first) = code.chars().next()
    {
        code = &code[first.len_utf8()..];
        match first {
            '\'' | '"' | '`' => {
                let (text, rest) = code.split_once(first).unwrap_or((code, ""));
                let mut pieces = text.split('{');
                let start = pieces.next().unwrap_or_default().trim_end_matches('$').to_owned();
                words.push(
                    pieces.fold(start, |text, piece| {
                        text + UNKNOWN + piece.split_once('}').map_or("", |(_, after)| after)
                    }),
                );
                code = rest;
            }
            '[' => is_in_list = true,
            'f' | 'r' if code.starts_with(['\'', '"']) => {}
            _ if first == ',' || first.is_whitespace() => {}
            _ if is_in_list && first != ']' => {
                words.push(UNKNOWN.to_owned());
                code = code.trim_start_matches(|c| c != ',' && c != ']');
            }
            _ => break,
        }
    }
    words
}
