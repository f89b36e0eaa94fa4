//! Words: quoting, parameters and substitutions.

use std::rc::Rc;

use super::{Parameter, Parser, Part, Result, Word, ends_word, is_name_byte};

/// `((` is arithmetic if its `))` comes this soon, and two subshells otherwise.
const LONGEST_ARITHMETIC: usize = 4_096;
const OPERATIONS: [&str; 14] =
    [":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "//", "/"];

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Command,
    DoubleQuotes,
    Document,
    /// Up to this closing bracket of a parameter.
    Parameter {
        closer: u8,
        is_quoted: bool,
    },
}

fn push_text(word: &mut Word, more: &str, quoted: bool) {
    match word.last_mut() {
        Some(Part::Text { text, is_quoted }) if *is_quoted == quoted => text.push_str(more),
        _ => word.push(Part::Text { text: more.to_owned(), is_quoted: quoted }),
    }
}

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Result<Option<Word>> {
        // Most words have one part, and room for more would double a long script's memory.
        let mut word = Word::with_capacity(1);
        self.parts(&mut word, Within::Command)?;
        Ok((!word.is_empty()).then_some(word))
    }

    /// The words up to the next operator or line end.
    pub(super) fn words(&mut self) -> Result<Vec<Word>> {
        let next = |parser: &mut Self| {
            parser.skip_blanks();
            parser.word()
        };
        std::iter::from_fn(|| next(self).transpose()).collect()
    }

    pub(super) fn document(&mut self) -> Result<Word> {
        let mut word = Word::new();
        self.parts(&mut word, Within::Document).map(|()| word)
    }

    fn parts(&mut self, word: &mut Word, within: Within) -> Result<()> {
        let is_quoted = matches!(
            within,
            Within::DoubleQuotes | Within::Document | Within::Parameter { is_quoted: true, .. }
        );
        let is_special = |byte: u8| {
            matches!(byte, b'\\' | b'$' | b'`')
                || match within {
                    Within::Command => ends_word(byte) || matches!(byte, b'\'' | b'"'),
                    Within::DoubleQuotes => byte == b'"',
                    Within::Document => false,
                    Within::Parameter { closer, .. } => {
                        byte == closer || byte == b'"' || byte == b'\'' && !is_quoted
                    }
                }
        };
        loop {
            let plain = self.take_while(|byte| !is_special(byte));
            if !plain.is_empty() {
                push_text(word, plain, is_quoted && !matches!(within, Within::Parameter { .. }));
            }
            if self.eat("\\") {
                self.escape(word, within, is_quoted);
            } else if self.eat("$") {
                self.dollar(word, is_quoted)?;
            } else if self.eat("`") {
                word.push(self.backquoted(is_quoted)?);
            } else if self.eat("'") {
                push_text(word, self.take_while(|byte| byte != b'\''), true);
                self.eat("'").then_some(()).ok_or("a quote is not closed")?;
            } else if within != Within::DoubleQuotes && self.eat("\"") {
                if self.peek() == Some(b'"') {
                    push_text(word, "", true);
                }
                self.parts(word, Within::DoubleQuotes)?;
                self.eat("\"").then_some(()).ok_or("a quote is not closed")?;
            } else if within != Within::Command || !self.bracket(word, plain)? {
                return Ok(());
            }
        }
    }

    fn escape(&mut self, word: &mut Word, within: Within, is_quoted: bool) {
        let next = self.rest().chars().next();
        let is_escapable = |c: char| {
            !is_quoted
                || matches!(c, '$' | '`' | '\\' | '\n')
                || c == '"' && within != Within::Document
        };
        let Some(escaped) = next.filter(|&c| is_escapable(c)) else {
            return push_text(word, "\\", true);
        };
        self.at += escaped.len_utf8();
        if escaped != '\n' {
            push_text(word, escaped.encode_utf8(&mut [0; 4]), true);
        }
    }

    /// A bracket that belongs to the word: `<(…)`, `name=(…)` or an extended glob.
    fn bracket(&mut self, word: &mut Word, before: &str) -> Result<bool> {
        if self.eat("<(") || self.eat(">(") {
            word.push(Part::Process(Rc::new(self.script_in_brackets()?)));
        } else if before.ends_with('=') && self.eat("(") {
            let mut items = Vec::new();
            while !self.eat(")") {
                let start = self.at;
                items.extend(self.nested(Self::words)?);
                self.skip_lines()?;
                (self.at > start).then_some(()).ok_or("an array is not closed")?;
            }
            word.push(Part::Array(items));
        } else if before.ends_with(['?', '*', '+', '@', '!']) && self.eat("(") {
            let mut pattern = Word::new();
            self.nested(|parser| {
                parser.parts(&mut pattern, Within::Parameter { closer: b')', is_quoted: false })
            })?;
            self.eat(")").then_some(()).ok_or("a bracket is not closed")?;
            word.push(Part::Opaque(pattern));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn dollar(&mut self, word: &mut Word, is_quoted: bool) -> Result<()> {
        if let Some(arithmetic) = self.arithmetic()? {
            word.push(arithmetic);
        } else if self.eat("(") {
            word.push(Part::Substitution {
                script: Rc::new(self.script_in_brackets()?),
                is_quoted,
            });
        } else if self.eat("{") {
            word.push(self.nested(|parser| parser.braced_parameter(is_quoted))?);
        } else if !is_quoted && self.eat("'") {
            push_text(word, &self.ansi_c_text()?, true);
        } else if is_quoted || self.peek() != Some(b'"') {
            match self.parameter_name(false) {
                "" => push_text(word, "$", true),
                name => word.push(Part::Parameter {
                    parameter: Rc::new(Parameter { name: name.to_owned(), ..Parameter::default() }),
                    is_quoted,
                }),
            }
        }
        Ok(())
    }

    fn parameter_name(&mut self, is_braced: bool) -> &str {
        match self.peek() {
            Some(byte) if b"@*#?$!-".contains(&byte) || byte.is_ascii_digit() && !is_braced => {
                self.at += 1;
                &self.text[self.at - 1..self.at]
            }
            _ => self.take_while(is_name_byte),
        }
    }

    fn braced_parameter(&mut self, is_quoted: bool) -> Result<Part> {
        let until = |parser: &mut Self, closer: &str| {
            let mut word = Word::new();
            parser
                .parts(&mut word, Within::Parameter { closer: closer.as_bytes()[0], is_quoted })?;
            if parser.eat(closer) { Ok(word) } else { Err("a parameter is not closed") }
        };
        let name = self.parameter_name(true).to_owned();
        let index = if self.eat("[") { Some(until(self, "]")?) } else { None };
        let operator = OPERATIONS.into_iter().find(|operator| self.eat(operator));
        let operand = until(self, "}")?;
        if name.is_empty() || operator.is_none() && !operand.is_empty() {
            return Ok(Part::Opaque(operand));
        }
        let operation = operator.map(|operator| (operator, operand));
        Ok(Part::Parameter { parameter: Rc::new(Parameter { name, index, operation }), is_quoted })
    }

    pub(super) fn arithmetic(&mut self) -> Result<Option<Part>> {
        let Some(inside) = self.rest().strip_prefix("((") else { return Ok(None) };
        let mut open = 1;
        let end = inside.bytes().take(LONGEST_ARITHMETIC).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        let Some(end) = end.filter(|&end| inside[end..].starts_with("))")) else { return Ok(None) };
        self.at += end + "(())".len();
        Ok(Some(Part::Opaque(
            self.nested(|parser| Parser::new(&inside[..end], parser.level).document())?,
        )))
    }

    /// The text up to an unescaped `closer`, with its escapes still in it.
    fn escaped_text(&mut self, closer: u8) -> Result<&str> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let mut end = start;
        while *bytes.get(end).ok_or("a quote is not closed")? != closer {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        self.at = end + 1;
        Ok(&self.text[start..end])
    }

    fn backquoted(&mut self, is_quoted: bool) -> Result<Part> {
        let pieces = self.escaped_text(b'`')?.split("\\\\").map(|piece| {
            let piece = piece.replace("\\`", "`").replace("\\$", "$");
            if is_quoted { piece.replace("\\\"", "\"") } else { piece }
        });
        let text = pieces.collect::<Vec<_>>().join("\\");
        let mut parser = Parser::new(&text, self.level);
        let script = Rc::new(parser.script()?);
        if parser.rest().is_empty() {
            Ok(Part::Substitution { script, is_quoted })
        } else {
            Err("a backquoted command is malformed")
        }
    }

    fn ansi_c_text(&mut self) -> Result<String> {
        Ok(crate::unescape(self.escaped_text(b'\'')?))
    }
}
