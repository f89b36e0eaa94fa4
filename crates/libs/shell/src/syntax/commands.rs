//! Lists, pipelines, compound commands and redirections.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{
    AwaitedDocument, Chain, Command, Kind, Parser, Part, Pipeline, Redirect, Result, Script, Word,
    ends_word,
};

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const LONGEST_KEYWORD: usize = "function".len();

impl<'a> Parser<'a> {
    /// Spaces, line continuations and a comment.
    pub(super) fn skip_blanks(&mut self) {
        while !self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).is_empty()
            || self.eat("\\\n")
        {}
        if self.peek() == Some(b'#') {
            self.take_while(|byte| byte != b'\n');
        }
    }

    pub(super) fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.awaited_documents) {
                self.read_document(&document)?;
            }
            self.skip_blanks();
        }
        Ok(())
    }

    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let length =
            rest.bytes().take(LONGEST_KEYWORD + 1).position(ends_word).unwrap_or(rest.len());
        if length > LONGEST_KEYWORD { "" } else { &rest[..length] }
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.keyword() == keyword && self.eat(keyword)
    }

    fn script_until(&mut self, closer: &str) -> Result<Script> {
        let script = self.script()?;
        if self.eat_keyword(closer) { Ok(script) } else { Err("a block is not closed") }
    }

    /// The commands of `(…)`, `$(…)` or `<(…)`, after the opening bracket.
    pub(super) fn script_in_brackets(&mut self) -> Result<Script> {
        let script = self.script()?;
        if self.eat(")") { Ok(script) } else { Err("a bracket is not closed") }
    }

    pub(super) fn script(&mut self) -> Result<Script> {
        self.nested(|parser| std::iter::from_fn(|| parser.next_chain().transpose()).collect())
    }

    /// Nothing at the end of the text or of a block.
    pub(super) fn next_chain(&mut self) -> Result<Option<Chain>> {
        self.skip_lines()?;
        if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.keyword()) {
            return Ok(None);
        }
        let mut chain = Chain { first: self.pipeline()?, rest: Vec::new(), is_background: false };
        while let Some(operator) = ["&&", "||"].into_iter().find(|operator| self.eat(operator)) {
            self.skip_lines()?;
            chain.rest.push((operator == "&&", self.pipeline()?));
        }
        chain.is_background = self.eat("&");
        if !chain.is_background && !self.rest().starts_with(";;") && !self.rest().starts_with(";&")
        {
            self.eat(";");
        }
        Ok(Some(chain))
    }

    fn pipeline(&mut self) -> Result<Pipeline> {
        let mut is_negated = false;
        loop {
            if self.eat_keyword("!") {
                is_negated = !is_negated;
            } else if self.eat_keyword("time") || self.eat_keyword("coproc") {
                self.eat_keyword("-p");
            } else {
                break;
            }
        }
        let mut commands = vec![self.command()?];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            commands.push(self.command()?);
        }
        Ok(Pipeline { is_negated, commands })
    }

    fn command(&mut self) -> Result<Command> {
        self.skip_blanks();
        let Some(kind) = self.compound()? else { return self.simple() };
        let mut redirects = Vec::new();
        while self.redirect(&mut redirects)? {}
        Ok(Command { kind, redirects })
    }

    fn compound(&mut self) -> Result<Option<Kind>> {
        if let Some(arithmetic) = self.arithmetic()? {
            return Ok(Some(Kind::Test(vec![vec![arithmetic]])));
        }
        if self.eat("(") {
            return Ok(Some(Kind::Subshell(self.script_in_brackets()?)));
        }
        let keyword = self.keyword();
        if !["{", "if", "while", "until", "for", "select", "case", "function", "[["]
            .contains(&keyword)
        {
            return Ok(None);
        }
        self.eat(keyword);
        self.skip_blanks();
        Ok(Some(match keyword {
            "{" => Kind::Group(self.script_until("}")?),
            "if" => self.conditional()?,
            "while" | "until" => {
                let condition = self.script_until("do")?;
                Kind::Loop {
                    condition,
                    runs_while: keyword == "while",
                    body: self.script_until("done")?,
                }
            }
            "for" | "select" => self.for_loop()?,
            "case" => self.case()?,
            "function" => {
                let name = self.take_while(|byte| !ends_word(byte));
                self.eat_empty_brackets();
                self.function(name)?
            }
            _ => self.test()?,
        }))
    }

    fn conditional(&mut self) -> Result<Kind> {
        let (condition, then) = (self.script_until("then")?, self.script()?);
        let otherwise = if self.eat_keyword("elif") {
            let command = Command { kind: self.nested(Self::conditional)?, redirects: Vec::new() };
            let first = Pipeline { is_negated: false, commands: vec![command] };
            vec![Chain { first, rest: Vec::new(), is_background: false }]
        } else {
            self.eat_keyword("else");
            self.script_until("fi")?
        };
        Ok(Kind::If { condition, then, otherwise })
    }

    fn for_loop(&mut self) -> Result<Kind> {
        let (name, items) = match self.arithmetic()? {
            Some(counter) => ("", vec![vec![counter]]),
            None => {
                let name = self.take_while(|byte| !ends_word(byte));
                self.skip_lines()?;
                (
                    name,
                    if self.eat_keyword("in") {
                        self.words()?
                    } else {
                        Parser::new("\"$@\"", 0).words()?
                    },
                )
            }
        };
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        let body = if self.eat_keyword("{") {
            self.script_until("}")?
        } else {
            self.script_until("do").and_then(|_| self.script_until("done"))?
        };
        Ok(Kind::For { name: name.to_owned(), items, body })
    }

    fn case(&mut self) -> Result<Kind> {
        const MALFORMED: &str = "a case statement is malformed";
        let subject = self.word()?.ok_or(MALFORMED)?;
        self.skip_lines()?;
        self.eat_keyword("in").then_some(()).ok_or(MALFORMED)?;
        let (mut arms, mut falls_through) = (Vec::new(), false);
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                // Falling through is modelled as a subject that might match any arm.
                let subject = if falls_through { vec![Part::Opaque(subject)] } else { subject };
                return Ok(Kind::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = self.words()?;
            while self.eat("|") {
                patterns.extend(self.words()?);
            }
            self.eat(")").then_some(()).ok_or(MALFORMED)?;
            arms.push((patterns, self.script()?));
            falls_through |= self.eat(";;&") || self.eat(";&");
            self.eat(";;");
        }
    }

    fn test(&mut self) -> Result<Kind> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(Kind::Test(words));
            }
            words.push(match self.word()? {
                Some(word) => word,
                None if self.peek().is_none() => return Err("[[ is not closed"),
                None => {
                    let operator =
                        self.take_while(|byte| ends_word(byte) && !byte.is_ascii_whitespace());
                    vec![Part::Text { text: operator.to_owned(), is_quoted: false }]
                }
            });
        }
    }

    fn eat_empty_brackets(&mut self) -> bool {
        let start = self.at;
        let are_there = ["(", ")"].iter().all(|bracket| {
            self.skip_blanks();
            self.eat(bracket)
        });
        self.at = if are_there { self.at } else { start };
        are_there
    }

    fn function(&mut self, name: &str) -> Result<Kind> {
        self.skip_lines()?;
        Ok(Kind::Function { name: name.to_owned(), body: Rc::new(self.nested(Self::command)?) })
    }

    fn simple(&mut self) -> Result<Command> {
        let (mut words, mut redirects) = (Vec::new(), Vec::new());
        loop {
            if self.redirect(&mut redirects)? {
                continue;
            }
            let Some(word) = self.word()? else { break };
            if let ([], [Part::Text { text: name, .. }]) = (&words[..], &word[..])
                && self.eat_empty_brackets()
            {
                return Ok(Command { kind: self.function(name)?, redirects });
            }
            words.push(word);
        }
        if words.is_empty() && redirects.is_empty() || self.peek() == Some(b'(') {
            return Err("an operator or a bracket is out of place");
        }
        Ok(Command { kind: Kind::Simple(words), redirects })
    }

    /// Returns whether there was one.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Result<bool> {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        self.skip_blanks();
        let start = self.at;
        let descriptor = self.take_while(|byte| byte.is_ascii_digit());
        let may_be_one =
            matches!(self.peek(), Some(b'<' | b'>' | b'&')) && !self.rest()[1..].starts_with('(');
        let Some(operator) =
            may_be_one.then(|| OPERATORS.into_iter().find(|operator| self.eat(operator))).flatten()
        else {
            self.at = start;
            return Ok(false);
        };
        self.skip_blanks();
        let target_start = self.at;
        let mut target = self.word()?.ok_or("a redirection has no target")?;
        let written = &self.text[target_start..self.at];
        redirects.push(match operator {
            "<<<" => {
                target.push(Part::Text { text: "\n".to_owned(), is_quoted: true });
                Redirect::Here(Rc::new(target.into()))
            }
            "<<" | "<<-" => {
                let (delimiter, body) =
                    (written.replace(['\'', '"', '\\'], ""), Rc::new(OnceCell::new()));
                let (is_literal, strips_tabs) = (delimiter != written, operator == "<<-");
                self.awaited_documents.push(AwaitedDocument {
                    delimiter,
                    is_literal,
                    strips_tabs,
                    body: Rc::clone(&body),
                });
                Redirect::Here(body)
            }
            "<" | "<&" => Redirect::Input(target),
            ">&" if written.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => {
                let target = vec![Part::Text { text: "/dev/null".to_owned(), is_quoted: true }];
                Redirect::Output {
                    target,
                    is_stdout: matches!(descriptor, "" | "1"),
                    appends: false,
                }
            }
            _ => Redirect::Output {
                target,
                is_stdout: matches!(descriptor, "" | "1"),
                appends: operator.ends_with(">>"),
            },
        });
        Ok(true)
    }

    fn read_document(&mut self, document: &AwaitedDocument) -> Result<()> {
        let rest = self.rest();
        let indent: &[char] = if document.strips_tabs { &['\t'] } else { &[] };
        let line_start = |at: usize| {
            let before = rest[..at].trim_end_matches(indent);
            let is_whole_line = (before.is_empty() || before.ends_with('\n'))
                && matches!(
                    rest.as_bytes().get(at + document.delimiter.len()),
                    None | Some(b'\r' | b'\n' | b')')
                );
            is_whole_line.then_some((before.len(), at + document.delimiter.len()))
        };
        let candidates = memchr::memmem::find_iter(rest.as_bytes(), &document.delimiter);
        let (length, consumed) = candidates
            .filter(|&at| rest.is_char_boundary(at))
            .find_map(line_start)
            .unwrap_or((rest.len(), rest.len()));
        let start = self.at;
        self.at += consumed;
        let body: Word = if document.is_literal {
            vec![Part::Document(
                self.shared
                    .map_or_else(|| rest[..length].into(), |text| text.part(start..start + length)),
            )]
        } else {
            self.nested(|parser| Parser::new(&rest[..length], parser.level).document())?
        };
        document.body.get_or_init(|| body);
        Ok(())
    }
}
