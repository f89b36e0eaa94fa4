//! Picks a few fields out of JSON, and steps over the rest without decoding it.
//!
//! Nearly all of a log or a large payload is text that nobody asked for, and serde_json checks
//! every byte of it. Each method of [`Skim`] returns `None` if the JSON ends early or its structure
//! is broken. A value of an unexpected type reads as empty.

/// This many bytes are searched at once, as one `u64`.
const WORD: usize = 8;
/// While escapes are decoded, this many bytes are copied at once.
const BLOCK: usize = 2 * WORD;
/// Keys, names and ids are shorter than this.
const SHORT: usize = 6 * WORD;
/// Inside a long string, this many bytes are passed at once.
const STRIDE: usize = 64;

/// A position in some JSON, which only moves forwards.
pub struct Skim<'a> {
    rest: &'a [u8],
}

/// A string as it is written, escapes and all.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Raw<'a>(pub &'a [u8]);

impl Raw<'_> {
    /// Whether the string has no characters.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The string's text.
    ///
    /// JavaScript may have cut it in the middle of an emoji, so what is not Unicode is replaced.
    pub fn decode(self) -> String {
        match String::from_utf8(self.decode_to_bytes()) {
            Ok(text) => text,
            Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
        }
    }

    /// Decodes its escapes, for a caller that has no need of valid Unicode.
    pub fn decode_to_bytes(self) -> Vec<u8> {
        let plain = self.without_short_escapes().or_else(|| self.without_any_escapes());
        plain.unwrap_or_else(|| self.0.to_vec())
    }

    /// Asks serde_json for bytes, because it refuses half of a surrogate pair in a `String`.
    fn without_any_escapes(self) -> Option<Vec<u8>> {
        let quoted = [b"\"", self.0, b"\""].concat();
        let bytes: serde_bytes::ByteBuf = serde_json::from_slice(&quoted).ok()?;
        Some(bytes.into_vec())
    }

    /// Decodes a string that has only the common escapes, or returns `None` at a rarer one.
    ///
    /// Code has an escape every few bytes, so the runs between them are short. Copying a whole
    /// block and then dropping what follows the escape is four times as fast as searching first,
    /// because a copy of a fixed size needs no call.
    fn without_short_escapes(self) -> Option<Vec<u8>> {
        // The spare block is room for the last copy to overshoot.
        let mut plain = Vec::with_capacity(self.0.len() + BLOCK);
        let mut rest = self.0;
        while !rest.is_empty() {
            // Each pass copies a run of bytes that has no backslash, and then one escape.
            let run = match rest.first_chunk() {
                Some(block) => {
                    let run = position_in::<BLOCK>(block, b'\\').unwrap_or(BLOCK);
                    plain.extend_from_slice(block);
                    plain.truncate(plain.len() - BLOCK + run);
                    run
                }
                // Less than a block is left.
                None => {
                    let run = rest.iter().take_while(|&&byte| byte != b'\\').count();
                    plain.extend_from_slice(&rest[..run]);
                    run
                }
            };
            rest = match &rest[run..] {
                [b'\\', letter, after @ ..] => {
                    plain.push(match letter {
                        b'n' => b'\n',
                        b'r' => b'\r',
                        b't' => b'\t',
                        b'"' | b'\\' => *letter,
                        _ => return None,
                    });
                    after
                }
                [b'\\'] => return None,
                after => after,
            };
        }
        Some(plain)
    }
}

impl<'a> Skim<'a> {
    /// Starts at the beginning of `line`, after any byte-order mark.
    pub fn new(line: &'a [u8]) -> Self {
        Self { rest: line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line) }
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.rest {
                [byte @ b'!'..=u8::MAX, ..] => return Some(*byte),
                [_, rest @ ..] => self.rest = rest,
                [] => return None,
            }
        }
    }

    #[inline]
    fn take(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.rest = &self.rest[1..];
        Some(byte)
    }

    #[inline]
    fn require(&mut self, byte: u8) -> Option<()> {
        if self.take()? == byte { Some(()) } else { None }
    }

    /// Reads an object, and calls `field` with each key. `field` must read or skip the value.
    #[inline]
    pub fn object(
        &mut self,
        mut field: impl FnMut(&'a [u8], &mut Self) -> Option<()>,
    ) -> Option<()> {
        self.sequence(b'{', b'}', |skim| {
            skim.require(b'"')?;
            let key = skim.string_body()?;
            skim.require(b':')?;
            field(key, skim)
        })
    }

    /// Reads an array, and calls `item` at each value, which it must read or skip.
    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.sequence(b'[', b']', item)
    }

    #[inline]
    fn sequence(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if self.peek()? != open {
            return self.skip();
        }
        self.take();
        if self.peek()? == close {
            self.take();
            return Some(());
        }
        loop {
            item(self)?;
            match self.take()? {
                b',' => {}
                byte if byte == close => return Some(()),
                _ => return None,
            }
        }
    }

    /// Reads a string.
    #[inline]
    pub fn text(&mut self) -> Option<Raw<'a>> {
        if self.peek()? != b'"' {
            self.skip()?;
            return Some(Raw::default());
        }
        self.take();
        self.string_body().map(Raw)
    }

    /// Reads one request's count of tokens. A negative or an absurd number reads as 0.
    #[inline]
    pub fn count(&mut self) -> Option<u32> {
        Some(self.total()?.try_into().unwrap_or(0))
    }

    /// Reads the whole part of a number. A negative number reads as 0.
    #[inline]
    pub fn total(&mut self) -> Option<u64> {
        self.peek()?;
        let mut count = 0_u64;
        let start = self.rest.len();
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            count = count.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
            self.rest = rest;
        }
        // What is left is a fraction, or the whole value if that is not a plain number.
        if self.rest.len() == start || self.rest.first() == Some(&b'.') {
            self.skip()?;
        }
        Some(count)
    }

    /// Reads any value, and returns it as it is written.
    pub fn value(&mut self) -> Option<&'a [u8]> {
        self.peek()?;
        let start = self.rest;
        self.skip()?;
        Some(&start[..start.len() - self.rest.len()])
    }

    /// Steps over any value.
    #[inline]
    pub fn skip(&mut self) -> Option<()> {
        match self.take()? {
            b'"' => {
                self.string_body()?;
                Some(())
            }
            b'{' | b'[' => self.skip_nested(),
            _ => {
                let end =
                    self.rest.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | b' '))?;
                self.rest = &self.rest[end..];
                Some(())
            }
        }
    }

    fn skip_nested(&mut self) -> Option<()> {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.take()? {
                b'"' => {
                    self.string_body()?;
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
        Some(())
    }

    /// Reads up to and over the closing quote.
    #[inline(always)]
    fn string_body(&mut self) -> Option<&'a [u8]> {
        // Most strings are short and plain, and a call would cost more than the search.
        if let Some(start) = self.rest.first_chunk::<SHORT>()
            && let Some(end) = position_in(start, b'"')
            && !start[..end].ends_with(b"\\")
        {
            self.rest = &self.rest[end + 1..];
            return Some(&start[..end]);
        }
        self.any_string_body()
    }

    fn any_string_body(&mut self) -> Option<&'a [u8]> {
        let mut end = 0;
        loop {
            end = find_quote(self.rest, end)?;
            let body = &self.rest[..end];
            end += 1;
            // Backslashes escape each other in pairs, so only an odd number escapes the quote.
            let backslashes = body.iter().rev().take_while(|&&byte| byte == b'\\').count();
            if backslashes % 2 == 0 {
                self.rest = &self.rest[end..];
                return Some(body);
            }
        }
    }
}

/// Where `byte` first is in the block, which must be a whole number of words long.
///
/// Each word is taken as one number, with its first byte lowest, so that all of its bytes are
/// compared at once.
#[inline(always)]
fn position_in<const LENGTH: usize>(block: &[u8; LENGTH], byte: u8) -> Option<usize> {
    // These are 0x0101…01 and 0x8080…80: the lowest and the highest bit of every byte.
    const LOW_BITS: u64 = u64::MAX / 0xff;
    const HIGH_BITS: u64 = LOW_BITS << 7;
    let (words, _) = block.as_chunks::<WORD>();
    for (index, word) in words.iter().enumerate() {
        let zero_where_equal = u64::from_le_bytes(*word) ^ (LOW_BITS * u64::from(byte));
        // Taking 1 from a byte turns its high bit from off to on only if the byte is zero. The
        // borrow may mark later bytes too, but never an earlier one, so the first mark is right.
        let marks = zero_where_equal.wrapping_sub(LOW_BITS) & !zero_where_equal & HIGH_BITS;
        if marks != 0 {
            return Some(index * WORD + marks.trailing_zeros() as usize / 8);
        }
    }
    None
}

/// The next quote from `at` on that may end the string. It may still be an escaped one.
#[inline]
fn find_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    // A window looks two bytes back, so the start of the string is searched without one.
    while at < 2 {
        if *bytes.get(at)? == b'"' {
            return Some(at);
        }
        at += 1;
    }
    // Code is full of escaped quotes, and memchr would stop at each. So whole strides are passed
    // while every quote in them is plainly escaped. A window is a stride and the two bytes before.
    while let Some(window) = bytes[at - 2..].first_chunk::<{ STRIDE + 2 }>() {
        // A quote is plainly escaped if exactly one backslash is before it.
        let may_end = |index: usize| {
            (window[index + 2] == b'"') & ((window[index + 1] != b'\\') | (window[index] == b'\\'))
        };
        // `&`, `|` and `fold` never stop early, as `&&`, `||` and `any` would. With no branch in
        // it, the compiler turns this into vector instructions.
        if (0..STRIDE).fold(false, |found, index| found | may_end(index)) {
            break;
        }
        at += STRIDE;
    }
    Some(at + memchr::memchr(b'"', &bytes[at..])?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = r#"[a"\\{}\[\],: é\n\x01]{0,300}"#;
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i32>().prop_map(Value::from),
            text.prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 20, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    fn read(line: &[u8]) -> Option<(String, u32)> {
        let mut text = String::new();
        let mut count = 0;
        Skim::new(line).object(|key, value| {
            match key {
                b"text" => text = value.text()?.decode(),
                b"count" => count = value.count()?,
                _ => value.skip()?,
            }
            Some(())
        })?;
        Some((text, count))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 64,
            ..Default::default()
        })]

        #[test]
        fn it_agrees_with_serde_and_accepts_no_torn_line(
            noise in any_json(),
            text in any_json(),
            count in any_json(),
        ) {
            let object = json!({"before": noise, "text": text, "count": count, "after": noise});
            let expected_text = text.as_str().unwrap_or_default().to_owned();
            let expected = (expected_text, count.as_u64().unwrap_or(0) as u32);
            for line in [format!("{object}"), format!("{object:#}")] {
                prop_assert_eq!(read(line.as_bytes()), Some(expected.clone()));
                prop_assert!((0..line.len()).all(|end| read(&line.as_bytes()[..end]).is_none()));
            }
        }
    }
}
