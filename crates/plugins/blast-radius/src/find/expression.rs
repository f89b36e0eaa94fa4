//! Reading the expression in `find`'s arguments.

use std::cmp::Ordering;
use std::time::SystemTime;

use anyhow::{Context as _, Result, bail, ensure};
use glob::Pattern;
use shell::Call;

/// The letters that may end the number after `-size`, and the bytes that each stands for.
const SIZE_UNITS: [(char, u64); 4] = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
/// A size with no letter counts blocks.
const BLOCK_BYTES: u64 = 512;

mod rm {
    shell::flags! {
        style: Gnu;
        RECURSIVE = switch("-r -R --recursive");
    }
}

/// What is tried on each file, and the options that apply to the whole search.
pub struct Expression {
    pub test: Test,
    pub options: Options,
}

pub struct Options {
    pub min_depth: usize,
    pub max_depth: usize,
    /// A folder is visited after what is in it, so `-prune` has no effect.
    pub is_depth_first: bool,
    pub stays_on_file_system: bool,
}

/// A test, an action or an operator. To `find`, an action is a test that holds.
pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Always(bool),
    Name { pattern: Pattern, is_whole_path: bool, case_sensitive: bool },
    Kind(String),
    Empty,
    AgeInDays(Amount),
    AgeInMinutes(Amount),
    Size { unit: u64, amount: Amount },
    NewerThan(SystemTime),
    Prune,
    Print,
    Delete { is_recursive: bool },
}

/// `+n`, `-n` or `n`, which mean more than, fewer than and exactly `n`.
pub struct Amount {
    pub wanted: Ordering,
    number: u64,
}

impl Amount {
    fn parse(text: &str) -> Result<Self> {
        let wanted = match text.chars().next() {
            Some('+') => Ordering::Greater,
            Some('-') => Ordering::Less,
            _ => Ordering::Equal,
        };
        let digits = text.trim_start_matches(['+', '-']);
        let number = digits.parse().with_context(|| format!("{text} is not measured"))?;
        Ok(Self { wanted, number })
    }

    pub fn fits(&self, count: u64) -> bool {
        count.cmp(&self.number) == self.wanted
    }
}

impl Expression {
    /// Reads the words after the starting points.
    pub fn parse(words: &[String], call: &Call) -> Result<Self> {
        let options = Options {
            min_depth: 0,
            max_depth: usize::MAX,
            is_depth_first: false,
            stays_on_file_system: false,
        };
        let mut parser = Parser { words, call, options, has_action: false };
        let mut test = parser.alternatives()?;
        ensure!(parser.words.is_empty(), "its expression cannot be read");
        if !parser.has_action {
            test = Test::All(vec![test, Test::Print]);
        }
        Ok(Self { test, options: parser.options })
    }
}

pub fn is_remover(program: &str) -> bool {
    matches!(program.rsplit('/').next(), Some("rm" | "unlink"))
}

struct Parser<'a> {
    words: &'a [String],
    call: &'a Call<'a>,
    options: Options,
    has_action: bool,
}

impl<'a> Parser<'a> {
    fn word(&mut self) -> Result<&'a str> {
        Ok(self.words.split_off_first().context("its expression ends early")?)
    }

    fn is_at(&self, choices: &[&str]) -> bool {
        self.words.first().is_some_and(|word| choices.contains(&word.as_str()))
    }

    /// Reads tests that are joined by `-o`, up to a `)` or the end.
    fn alternatives(&mut self) -> Result<Test> {
        let mut choices = Vec::new();
        loop {
            let mut tests = Vec::new();
            while !self.words.is_empty() && !self.is_at(&["-o", "-or", ")"]) {
                tests.push(self.test()?);
            }
            choices.push(Test::All(tests));
            if !self.is_at(&["-o", "-or"]) {
                return Ok(Test::Any(choices));
            }
            self.word()?;
        }
    }

    fn test(&mut self) -> Result<Test> {
        let word = self.word()?;
        self.has_action |= matches!(word, "-print" | "-print0" | "-delete" | "-exec" | "-execdir");
        Ok(match word {
            "(" => {
                let test = self.alternatives()?;
                let _closing_bracket = self.word()?;
                test
            }
            "!" | "-not" => Test::Not(Box::new(self.test()?)),
            "-a" | "-and" | "-true" => Test::Always(true),
            "-false" => Test::Always(false),
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => self.name(word)?,
            "-type" => Test::Kind(self.word()?.to_owned()),
            "-empty" => Test::Empty,
            "-mtime" => Test::AgeInDays(Amount::parse(self.word()?)?),
            "-mmin" => Test::AgeInMinutes(Amount::parse(self.word()?)?),
            "-size" => self.size()?,
            "-newer" => self.newer()?,
            "-prune" => Test::Prune,
            "-print" | "-print0" => Test::Print,
            "-delete" => {
                self.options.is_depth_first = true;
                Test::Delete { is_recursive: false }
            }
            "-exec" | "-execdir" => self.exec()?,
            _ => {
                self.option(word)?;
                Test::Always(true)
            }
        })
    }

    fn option(&mut self, name: &str) -> Result<()> {
        match name {
            "-depth" => self.options.is_depth_first = true,
            "-xdev" | "-mount" => self.options.stays_on_file_system = true,
            "-mindepth" => self.options.min_depth = self.word()?.parse()?,
            "-maxdepth" => self.options.max_depth = self.word()?.parse()?,
            _ => bail!("find's {name} is not measured"),
        }
        Ok(())
    }

    fn name(&mut self, test: &str) -> Result<Test> {
        const TOO_INTRICATE: &str = "its pattern is too intricate to follow";
        let pattern = self.word()?;
        ensure!(!pattern.contains('\\'), TOO_INTRICATE);
        Ok(Test::Name {
            pattern: shell::glob_pattern(pattern).context(TOO_INTRICATE)?,
            is_whole_path: !matches!(test, "-name" | "-iname"),
            case_sensitive: !test.starts_with("-i"),
        })
    }

    fn size(&mut self) -> Result<Test> {
        let size = self.word()?;
        for (letter, unit) in SIZE_UNITS {
            if let Some(number) = size.strip_suffix(letter) {
                return Ok(Test::Size { unit, amount: Amount::parse(number)? });
            }
        }
        Ok(Test::Size { unit: BLOCK_BYTES, amount: Amount::parse(size)? })
    }

    fn newer(&mut self) -> Result<Test> {
        let name = self.word()?;
        let unreadable = || format!("{name} cannot be read");
        let path = self.call.path(name).with_context(unreadable)?;
        let modified = path.symlink_metadata().and_then(|metadata| metadata.modified());
        Ok(Test::NewerThan(modified.ok().with_context(unreadable)?))
    }

    /// The only command that is followed is an `rm` of the file itself.
    fn exec(&mut self) -> Result<Test> {
        const UNKNOWN_COMMAND: &str = "only running its -exec would tell";
        let end = self.words.iter().position(|word| word == ";" || word == "+");
        let (command, rest) = self.words.split_at(end.context("its -exec has no end")?);
        self.words = &rest[1..];
        let (program, arguments) = command.split_first().context(UNKNOWN_COMMAND)?;
        let flags = rm::SYNTAX.parse(arguments);
        ensure!(is_remover(program) && flags.operands == ["{}"], UNKNOWN_COMMAND);
        Ok(Test::Delete { is_recursive: flags.has(rm::RECURSIVE) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rm_takes_an_abbreviated_long_flag() {
        let words = ["--rec", "{}"].map(String::from);
        assert!(rm::SYNTAX.parse(&words).has(rm::RECURSIVE));
    }
}
