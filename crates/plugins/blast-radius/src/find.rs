//! What `find` would delete or print, worked out without running it.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context as _, Result, bail, ensure};
use glob::{MatchOptions, Pattern};
use shell::Call;
use shell::flags::Flags;
use walkdir::WalkDir;

use crate::budget::{Budget, MAX_FILES};
use crate::deletion::locate;

const MAX_WORDS: usize = 500;

enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Always(bool),
    Name { pattern: Pattern, is_whole_path: bool, case_sensitive: bool },
    Kind(String),
    Empty,
    Age { unit: f64, amount: Amount },
    Size { unit: u64, amount: Amount },
    NewerThan(SystemTime),
    Prune,
    Print,
    Delete { is_recursive: bool },
}

/// `+n`, `-n` or `n`.
struct Amount(std::cmp::Ordering, u64);

#[derive(Default)]
pub struct Found {
    pub deleted: Vec<PathBuf>,
    pub printed: String,
    pub is_complete: bool,
}

impl Found {
    fn is_full(&self) -> bool {
        self.deleted.len() >= MAX_FILES || self.printed.len() > shell::TEXT_LIMIT
    }
}

pub fn deletes(call: &Call) -> bool {
    let is_exec_rm = |pair: &[String]| pair[0].starts_with("-exec") && is_remover(&pair[1]);
    call.arguments().iter().any(|word| word == "-delete")
        || call.arguments().windows(2).any(is_exec_rm)
}

fn is_remover(program: &str) -> bool {
    matches!(program.rsplit('/').next(), Some("rm" | "unlink"))
}

pub fn evaluate(call: &Call, budget: &Budget) -> Result<Found> {
    let words = call.arguments();
    ensure!(
        words.iter().all(|word| shell::is_known(word)),
        "its arguments are known only when it runs"
    );
    ensure!(words.len() <= MAX_WORDS, "it has more than {MAX_WORDS} arguments");
    let (starts, words) =
        words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
    let mut parser = Parser {
        words,
        call,
        depths: (0, usize::MAX),
        has_action: false,
        is_depth_first: false,
        stays: false,
    };
    let mut test = parser.any()?;
    ensure!(parser.words.is_empty(), "its expression cannot be read");
    if !parser.has_action {
        test = Test::All(vec![test, Test::Print]);
    }

    let mut found = Found { is_complete: true, ..Found::default() };
    for start in starts.iter().map(String::as_str).chain(starts.is_empty().then_some(".")) {
        let root = call.path(start).context("its directory is known only when it runs")?;
        let walk = WalkDir::new(&root)
            .follow_root_links(false)
            .max_depth(parser.depths.1)
            .same_file_system(parser.stays);
        let (mut entries, mut is_readable) = (walk.into_iter(), true);
        let is_complete = budget.search(|| {
            if found.is_full() {
                return false;
            }
            let Some(entry) = entries.next() else { return false };
            let Ok(entry) =
                entry.map_err(|error| is_readable &= error.depth() == 0 && !root.exists())
            else {
                return true;
            };
            let below = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            let shown =
                if entry.depth() == 0 { start.into() } else { Path::new(start).join(below) };
            let mut file = File {
                entry: &entry,
                shown: &shown,
                now: call.machine.now.into(),
                found: &mut found,
                is_pruned: false,
            };
            if entry.depth() >= parser.depths.0 {
                test.holds(&mut file);
            }
            if file.is_pruned && !parser.is_depth_first && entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
            true
        });
        found.is_complete &= is_complete && is_readable && !found.is_full();
    }
    Ok(found)
}

struct Parser<'a> {
    words: &'a [String],
    call: &'a Call<'a>,
    depths: (usize, usize),
    has_action: bool,
    is_depth_first: bool,
    stays: bool,
}

impl<'a> Parser<'a> {
    fn word(&mut self) -> Result<&'a str> {
        Ok(self.words.split_off_first().context("its expression ends early")?)
    }

    fn is_at(&self, choices: &[&str]) -> bool {
        self.words.first().is_some_and(|word| choices.contains(&word.as_str()))
    }

    fn any(&mut self) -> Result<Test> {
        let mut choices = Vec::new();
        loop {
            let mut tests = Vec::new();
            while !self.words.is_empty() && !self.is_at(&["-o", "-or", ")"]) {
                tests.push(self.one()?);
            }
            choices.push(Test::All(tests));
            if !self.is_at(&["-o", "-or"]) {
                return Ok(Test::Any(choices));
            }
            self.word()?;
        }
    }

    fn one(&mut self) -> Result<Test> {
        let word = self.word()?;
        self.has_action |= matches!(word, "-print" | "-print0" | "-delete" | "-exec" | "-execdir");
        self.is_depth_first |= matches!(word, "-depth" | "-delete");
        self.stays |= matches!(word, "-xdev" | "-mount");
        Ok(match word {
            "(" => self.any().and_then(|test| self.word().map(|_| test))?,
            "!" | "-not" => Test::Not(Box::new(self.one()?)),
            "-a" | "-and" | "-depth" | "-xdev" | "-mount" | "-true" => Test::Always(true),
            "-false" => Test::Always(false),
            "-mindepth" | "-maxdepth" => {
                let depth = self.word()?.parse()?;
                *(if word == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 }) =
                    depth;
                Test::Always(true)
            }
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let pattern = self.word()?;
                let pattern = shell::glob_pattern(pattern).filter(|_| !pattern.contains('\\'));
                let pattern = pattern.context("its pattern is too intricate to follow")?;
                Test::Name {
                    pattern,
                    is_whole_path: !matches!(word, "-name" | "-iname"),
                    case_sensitive: !word.starts_with("-i"),
                }
            }
            "-type" => Test::Kind(self.word()?.to_owned()),
            "-empty" => Test::Empty,
            "-mtime" | "-mmin" => Test::Age {
                unit: if word == "-mtime" { 86_400.0 } else { 60.0 },
                amount: Amount::parse(self.word()?)?,
            },
            "-size" => {
                let size = self.word()?;
                let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
                let with_unit = units
                    .iter()
                    .find_map(|&(letter, unit)| Some((size.strip_suffix(letter)?, unit)));
                let (number, unit) = with_unit.unwrap_or((size, 512));
                Test::Size { unit, amount: Amount::parse(number)? }
            }
            "-newer" => {
                let name = self.word()?;
                let time = self
                    .call
                    .path(name)
                    .and_then(|path| path.symlink_metadata().ok()?.modified().ok());
                Test::NewerThan(time.with_context(|| format!("{name} cannot be read"))?)
            }
            "-prune" => Test::Prune,
            "-print" | "-print0" => Test::Print,
            "-delete" => Test::Delete { is_recursive: false },
            "-exec" | "-execdir" => {
                let end = self
                    .words
                    .iter()
                    .position(|word| word == ";" || word == "+")
                    .context("its -exec has no end")?;
                let (command, rest) = self.words.split_at(end);
                self.words = &rest[1..];
                let flags = Flags::parse(command.get(1..).unwrap_or_default(), "");
                let is_plain_rm = command.first().is_some_and(|program| is_remover(program))
                    && flags.operands == ["{}"];
                ensure!(is_plain_rm, "only running its -exec would tell");
                Test::Delete { is_recursive: flags.has("-r -R --recursive") }
            }
            other => bail!("find's {other} is not measured"),
        })
    }
}

impl Amount {
    fn parse(text: &str) -> Result<Self> {
        let order = i8::from(text.starts_with('+')).cmp(&i8::from(text.starts_with('-')));
        Ok(Self(
            order,
            text.trim_start_matches(['+', '-'])
                .parse()
                .with_context(|| format!("{text} is not measured"))?,
        ))
    }

    fn fits(&self, count: u64) -> bool {
        count.cmp(&self.1) == self.0
    }
}

struct File<'a> {
    entry: &'a walkdir::DirEntry,
    /// As find would print it.
    shown: &'a Path,
    now: SystemTime,
    found: &'a mut Found,
    is_pruned: bool,
}

impl Test {
    fn holds(&self, file: &mut File) -> bool {
        let (entry, kind) = (file.entry, file.entry.file_type());
        let size = || entry.metadata().as_ref().map_or(0, Metadata::len);
        let modified = || {
            entry.metadata().ok().and_then(|metadata| metadata.modified().ok()).unwrap_or(file.now)
        };
        match self {
            Self::All(tests) => return tests.iter().all(|test| test.holds(file)),
            Self::Any(tests) => return tests.iter().any(|test| test.holds(file)),
            Self::Not(test) => return !test.holds(file),
            Self::Always(answer) => return *answer,
            &Self::Name { ref pattern, is_whole_path, case_sensitive } => {
                let name = file
                    .shown
                    .file_name()
                    .filter(|_| !is_whole_path)
                    .unwrap_or(file.shown.as_os_str());
                return pattern.matches_with(
                    &name.to_string_lossy(),
                    MatchOptions { case_sensitive, ..MatchOptions::new() },
                );
            }
            Self::Kind(letters) => {
                let kinds = [('f', kind.is_file()), ('d', kind.is_dir()), ('l', kind.is_symlink())];
                return kinds.iter().any(|&(letter, is_it)| is_it && letters.contains(letter));
            }
            Self::Empty if kind.is_dir() => {
                return fs::read_dir(entry.path()).is_ok_and(|mut inside| inside.next().is_none());
            }
            Self::Empty => return kind.is_file() && size() == 0,
            Self::Age { unit, amount } => {
                let age =
                    file.now.duration_since(modified()).unwrap_or_default().as_secs_f64() / unit;
                // find rounds days down, and minutes up unless it asks for fewer.
                let rounds_up = *unit == 60.0 && amount.0.is_ge();
                return amount.fits(age as u64 + u64::from(rounds_up));
            }
            Self::Size { unit, amount } => return amount.fits(size().div_ceil(*unit)),
            Self::NewerThan(time) => return modified() > *time,
            Self::Prune => file.is_pruned = true,
            Self::Print => file.found.printed += &format!("{}\n", file.shown.display()),
            // Without -r only an empty folder goes, and rm refuses to remove `.`.
            Self::Delete { is_recursive }
                if kind.is_dir() && (!is_recursive || file.shown == Path::new(".")) => {}
            Self::Delete { .. } => file.found.deleted.push(locate(entry.path())),
        }
        true
    }
}
