//! A program's arguments, split into flags and operands as the program itself would split them.
//!
//! A program's flags are declared once, with [`flags!`](crate::flags!), and asked about by name:
//!
//! ```
//! mod push {
//!     shell::flags! {
//!         style: Git;
//!         FORCE = switch("-f --force");
//!         REPO = with_value("--repo");
//!     }
//! }
//!
//! let words = ["--forc", "--repo", "fork", "main"].map(String::from);
//! let flags = push::SYNTAX.parse(&words);
//! assert!(flags.has(push::FORCE));
//! assert_eq!(flags.value(push::REPO), Some("fork"));
//! assert_eq!(flags.operands, ["main"]);
//! ```

use crate::is_among;

/// Declares a constant for each of a program's flags, and `SYNTAX`, which parses them.
///
/// A flag needs declaring if it is asked about, or if it takes the next word as its value. The
/// latter can share one constant, by custom `OTHERS`. `style: Git, also: [FORCE];` takes in flags
/// that are declared elsewhere.
#[macro_export]
macro_rules! flags {
    (
        style: $style:ident $(, also: [$($shared:ident),*])?;
        $($name:ident = $kind:ident($spellings:expr);)*
    ) => {
        $(
            #[doc = concat!("`", stringify!($spellings), "`")]
            pub const $name: $crate::flags::Flag = $crate::flags::Flag::$kind($spellings);
        )*
        /// Parses this program's arguments.
        pub const SYNTAX: $crate::flags::Syntax = $crate::flags::Syntax {
            flags: &[$($($shared,)*)? $($name),*],
            style: $crate::flags::Style::$style,
        };
    };
}

/// One option of a program, in all its spellings.
#[derive(Debug, Clone, Copy)]
pub struct Flag {
    spellings: &'static str,
    takes_value: bool,
}

impl Flag {
    /// A flag that never takes the next word, though it may be written `--flag=value`.
    /// Its spellings are separated by spaces.
    pub const fn switch(spellings: &'static str) -> Self {
        Self { spellings, takes_value: false }
    }

    /// A flag that takes a value, attached or as the next word.
    pub const fn with_value(spellings: &'static str) -> Self {
        Self { spellings, takes_value: true }
    }

    fn is_spelled(self, spelling: &str) -> bool {
        is_among(spelling, self.spellings)
    }
}

/// How a program reads its long flags.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A long flag must be written in full.
    Exact,
    /// Any start of a long flag will do, if no other flag starts the same way.
    Gnu,
    /// The same, and `--no-flag` takes `--flag` back.
    Git,
}

/// The flags of one program.
#[derive(Debug, Clone, Copy)]
pub struct Syntax<'a> {
    /// A flag that is not among these is taken for a switch.
    pub flags: &'a [Flag],
    /// How its long flags may be written.
    pub style: Style,
}

impl Syntax<'_> {
    /// The syntax of a program none of whose flags takes a value.
    pub const ONLY_SWITCHES: Syntax<'static> = Syntax { flags: &[], style: Style::Exact };

    /// Parses flags wherever they stand, up to a `--`.
    pub fn parse<'w>(self, words: &'w [String]) -> Flags<'w> {
        let mut flags = Flags::default();
        let mut rest = words;
        while self.take_flags(&mut rest, &mut flags.given) == Stop::AtOperand {
            let Some(operand) = rest.split_off_first() else { break };
            flags.operands.push(operand);
        }
        flags.operands.extend(rest.iter().map(String::as_str));
        flags
    }

    /// Parses the flags before the first operand, and returns the words from there on.
    pub fn leading<'w>(self, words: &'w [String]) -> (Flags<'w>, &'w [String]) {
        let mut flags = Flags::default();
        let mut rest = words;
        self.take_flags(&mut rest, &mut flags.given);
        (flags, rest)
    }

    fn take_flags<'w>(self, rest: &mut &'w [String], given: &mut Vec<Given<'w>>) -> Stop {
        while let Some(word) = rest.first() {
            if !word.starts_with('-') || word == "-" {
                break;
            }
            *rest = &rest[1..];
            if word == "--" {
                return Stop::AtDashes;
            }
            if word.starts_with("--") {
                given.push(self.long_flag(word, rest));
            } else {
                self.short_flags(word, rest, given);
            }
        }
        Stop::AtOperand
    }

    fn long_flag<'w>(self, word: &'w str, rest: &mut &'w [String]) -> Given<'w> {
        let (written, attached) = match word.split_once('=') {
            Some((written, value)) => (written, Some(value)),
            None => (word, None),
        };
        if let Some(spelling) = self.in_full(written) {
            let mut value = attached;
            if value.is_none() && self.takes_value(spelling) {
                value = rest.split_off_first().map(String::as_str);
            }
            return Given { spelling: spelling.to_owned(), value, is_negated: false };
        }
        if self.style == Style::Git
            && let Some(name) = written.strip_prefix("--no-")
            && let Some(spelling) = self.in_full(&format!("--{name}"))
        {
            return Given { spelling: spelling.to_owned(), value: None, is_negated: true };
        }
        Given { spelling: written.to_owned(), value: attached, is_negated: false }
    }

    /// One word may hold several, as in `-rf`. The first that takes a value takes the rest of it.
    fn short_flags<'w>(self, word: &'w str, rest: &mut &'w [String], given: &mut Vec<Given<'w>>) {
        for (index, letter) in word.char_indices().skip(1) {
            let spelling = format!("-{letter}");
            if !self.takes_value(&spelling) {
                given.push(Given { spelling, value: None, is_negated: false });
                continue;
            }
            let value = match &word[index + letter.len_utf8()..] {
                "" => rest.split_off_first().map(String::as_str),
                attached => Some(attached.strip_prefix('=').unwrap_or(attached)),
            };
            given.push(Given { spelling, value, is_negated: false });
            return;
        }
    }

    /// The declared spelling that a long flag is, or is short for.
    fn in_full(self, written: &str) -> Option<&'static str> {
        let spellings = || self.flags.iter().flat_map(|flag| flag.spellings.split(' '));
        if let Some(exact) = spellings().find(|spelling| *spelling == written) {
            return Some(exact);
        }
        if self.style == Style::Exact {
            return None;
        }
        let mut candidates = spellings().filter(|spelling| spelling.starts_with(written));
        let first = candidates.next()?;
        // The program refuses a start that several flags share, and then does nothing.
        if candidates.next().is_some() { None } else { Some(first) }
    }

    fn takes_value(self, spelling: &str) -> bool {
        self.flags.iter().any(|flag| flag.takes_value && flag.is_spelled(spelling))
    }
}

/// What ended a run of flags.
#[derive(PartialEq)]
enum Stop {
    /// An operand did, or the end of the words.
    AtOperand,
    /// A `--` did, after which every word is an operand.
    AtDashes,
}

/// One flag on a command line.
#[derive(Debug)]
pub struct Given<'a> {
    /// Such as `-f` or `--force`. An abbreviation is written out, and a negation has no `no-`.
    pub spelling: String,
    /// Its value, if it has one.
    pub value: Option<&'a str>,
    /// It was written as `--no-flag`.
    pub is_negated: bool,
}

impl Given<'_> {
    /// Whether this is a spelling of `flag`.
    pub fn is(&self, flag: Flag) -> bool {
        flag.is_spelled(&self.spelling)
    }
}

/// A parsed command line.
#[derive(Debug, Default)]
pub struct Flags<'a> {
    /// Every flag, in order.
    pub given: Vec<Given<'a>>,
    /// The words that are neither flags nor their values.
    pub operands: Vec<&'a str>,
}

impl<'a> Flags<'a> {
    /// Whether the flag was turned on or off, or `None` if it was not mentioned. The last
    /// mention counts.
    pub fn setting(&self, flag: Flag) -> Option<bool> {
        let last = self.given.iter().rfind(|given| given.is(flag))?;
        Some(!last.is_negated)
    }

    /// Whether the flag was given, and not taken back.
    pub fn has(&self, flag: Flag) -> bool {
        self.setting(flag) == Some(true)
    }

    /// Every value that the flag was given, in order.
    pub fn values(&self, flag: Flag) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(move |given| given.is(flag)).filter_map(|given| given.value)
    }

    /// The value of the flag's last mention, which is the one that counts.
    pub fn value(&self, flag: Flag) -> Option<&'a str> {
        self.given.iter().rfind(|given| given.is(flag))?.value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    mod push {
        crate::flags! {
            style: Git;
            DELETE = switch("-d --delete");
            DRY_RUN = switch("-n --dry-run");
            FORCE = switch("-f --force");
            LEASE = switch("--force-with-lease");
            OPTION = with_value("-o --push-option");
        }
    }

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn an_unambiguous_start_is_the_whole_flag() {
        let has = |line, flag| push::SYNTAX.parse(&words(line)).has(flag);
        assert!(has("--del", push::DELETE) && has("--force-w=main", push::LEASE));
        assert!(has("--force", push::FORCE) && !has("--force", push::LEASE));
        assert!(!has("--d", push::DELETE) && !has("--d", push::DRY_RUN));
        assert!(
            !Syntax { style: Style::Exact, ..push::SYNTAX }
                .parse(&words("--del"))
                .has(push::DELETE)
        );
    }

    #[test]
    fn the_last_mention_counts() {
        let setting = |line| push::SYNTAX.parse(&words(line)).setting(push::DRY_RUN);
        assert_eq!(
            ["-n --no-dry", "--no-dry-run -fn", "-f"].map(setting),
            [Some(false), Some(true), None]
        );
    }

    #[test]
    fn a_value_is_neither_a_flag_nor_an_operand() {
        let line = words("origin -fo -n --push-opt b -oc --push-option=d -o -- main -- -d");
        let flags = push::SYNTAX.parse(&line);
        assert_eq!(flags.values(push::OPTION).collect::<Vec<_>>(), ["-n", "b", "c", "d", "--"]);
        assert_eq!(flags.operands, ["origin", "main", "-d"]);
        assert!(flags.has(push::FORCE) && !flags.has(push::DRY_RUN) && !flags.has(push::DELETE));
    }

    #[test]
    fn leading_flags_end_at_the_first_operand() {
        let line = words("-f run -n");
        let (flags, rest) = push::SYNTAX.leading(&line);
        assert!(flags.has(push::FORCE) && !flags.has(push::DRY_RUN));
        assert_eq!(rest, ["run", "-n"]);
    }
}
