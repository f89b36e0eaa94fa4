//! Lists, pipelines and compound commands.

use std::rc::Rc;

use super::{
    Arm, Chain, Clause, Command, Connector, Kind, LoopKind, Parser, Part, Pipeline, Result, Script,
    Word, ends_word,
};

const OPENERS: [&str; 9] = ["{", "if", "while", "until", "for", "select", "case", "function", "[["];
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const MAX_KEYWORD_BYTES: usize = "function".len();

impl<'a> Parser<'a> {
    /// Skips spaces, line continuations and a comment.
    pub(super) fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
            if !self.eat("\\\n") {
                break;
            }
        }
        if self.peek() == Some(b'#') {
            self.take_while(|byte| byte != b'\n');
        }
    }

    /// Skips blanks and line ends, and reads the here-documents that follow a line end.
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

    /// The next word if it is short enough to be a keyword, or else an empty string.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let length =
            rest.bytes().take(MAX_KEYWORD_BYTES + 1).position(ends_word).unwrap_or(rest.len());
        if length > MAX_KEYWORD_BYTES { "" } else { &rest[..length] }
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
        self.require(")", "a bracket is not closed")?;
        Ok(script)
    }

    pub(super) fn script(&mut self) -> Result<Script> {
        self.nested(|parser| {
            let mut script = Script::new();
            while let Some(chain) = parser.next_chain()? {
                script.push(chain);
            }
            Ok(script)
        })
    }

    /// Returns `None` at the end of the text or of a block.
    pub(super) fn next_chain(&mut self) -> Result<Option<Chain>> {
        self.skip_lines()?;
        if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.keyword()) {
            return Ok(None);
        }
        let mut chain = Chain { first: self.pipeline()?, rest: Vec::new(), is_background: false };
        while let Some(operator) = self.eat_any(&["&&", "||"]) {
            let connector = if operator == "&&" { Connector::And } else { Connector::Or };
            self.skip_lines()?;
            chain.rest.push((connector, self.pipeline()?));
        }
        chain.is_background = self.eat("&");
        let ends_case_arm = self.rest().starts_with(";;") || self.rest().starts_with(";&");
        if !chain.is_background && !ends_case_arm {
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
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(Command { kind, redirects })
    }

    /// Returns `None` if the next command is a simple one.
    fn compound(&mut self) -> Result<Option<Kind>> {
        if let Some(arithmetic) = self.arithmetic()? {
            return Ok(Some(Kind::Test(vec![vec![arithmetic]])));
        }
        if self.eat("(") {
            return Ok(Some(Kind::Subshell(self.script_in_brackets()?)));
        }
        let keyword = self.keyword();
        if !OPENERS.contains(&keyword) {
            return Ok(None);
        }
        self.eat(keyword);
        self.skip_blanks();
        Ok(Some(match keyword {
            "{" => Kind::Group(self.script_until("}")?),
            "if" => self.conditional()?,
            "while" => self.while_loop(LoopKind::While)?,
            "until" => self.while_loop(LoopKind::Until)?,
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
        let mut clauses = Vec::new();
        loop {
            let condition = self.script_until("then")?;
            clauses.push(Clause { condition, then: self.script()? });
            if !self.eat_keyword("elif") {
                break;
            }
        }
        self.eat_keyword("else");
        Ok(Kind::If { clauses, otherwise: self.script_until("fi")? })
    }

    fn while_loop(&mut self, kind: LoopKind) -> Result<Kind> {
        let condition = self.script_until("do")?;
        let body = self.script_until("done")?;
        Ok(Kind::Loop { condition, kind, body })
    }

    fn for_loop(&mut self) -> Result<Kind> {
        let mut name = "";
        let items = if let Some(counter) = self.arithmetic()? {
            vec![vec![counter]]
        } else {
            name = self.take_while(|byte| !ends_word(byte));
            self.for_items()?
        };
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        let body = if self.eat_keyword("{") {
            self.script_until("}")?
        } else {
            self.script_until("do")?;
            self.script_until("done")?
        };
        Ok(Kind::For { name: name.to_owned(), items, body })
    }

    /// The words after `in`. Without that keyword, a loop goes through the shell's arguments.
    fn for_items(&mut self) -> Result<Vec<Word>> {
        self.skip_lines()?;
        if self.eat_keyword("in") { self.words() } else { Parser::new("\"$@\"", 0).words() }
    }

    fn case(&mut self) -> Result<Kind> {
        const MALFORMED: &str = "a case statement is malformed";
        let subject = self.word()?.ok_or(MALFORMED)?;
        self.skip_lines()?;
        if !self.eat_keyword("in") {
            return Err(MALFORMED);
        }
        let mut arms = Vec::new();
        let mut falls_through = false;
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
            self.require(")", MALFORMED)?;
            arms.push(Arm { patterns, body: self.script()? });
            if self.eat(";;&") || self.eat(";&") {
                falls_through = true;
            }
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
                    vec![Part::unquoted(operator)]
                }
            });
        }
    }

    fn eat_empty_brackets(&mut self) -> bool {
        let start = self.at;
        for bracket in ["(", ")"] {
            self.skip_blanks();
            if !self.eat(bracket) {
                self.at = start;
                return false;
            }
        }
        true
    }

    fn function(&mut self, name: &str) -> Result<Kind> {
        self.skip_lines()?;
        Ok(Kind::Function { name: name.to_owned(), body: Rc::new(self.nested(Self::command)?) })
    }

    fn simple(&mut self) -> Result<Command> {
        let mut words = Vec::new();
        let mut redirects = Vec::new();
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
                continue;
            }
            let Some(word) = self.word()? else { break };
            if words.is_empty()
                && let [Part::Text { text: name, .. }] = &word[..]
                && self.eat_empty_brackets()
            {
                return Ok(Command { kind: self.function(name)?, redirects });
            }
            words.push(word);
        }
        let is_empty = words.is_empty() && redirects.is_empty();
        if is_empty || self.peek() == Some(b'(') {
            return Err("an operator or a bracket is out of place");
        }
        Ok(Command { kind: Kind::Simple(words), redirects })
    }
}
