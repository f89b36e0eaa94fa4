//! Picks a few fields out of JSON, and steps over the rest without decoding it.
//!
//! Nearly all of a log or a large payload is text that nobody asked for, and serde_json checks every byte of it.
//! Each method returns nothing if the JSON ends early or its structure is broken. A value of an
//! unexpected type reads as empty.

const BLOCK: usize = 16;

pub struct Skim<'a> {
    rest: &'a [u8],
}

/// A string as it is written, escapes and all.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Raw<'a>(pub &'a [u8]);

impl Raw<'_> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// JavaScript may have cut it in the middle of an emoji, so what is not Unicode is replaced.
    pub fn decode(self) -> String {
        let bytes = self.without_short_escapes().or_else(|| {
            let bytes: serde_bytes::ByteBuf =
                serde_json::from_slice(&[b"\"", self.0, b"\""].concat()).ok()?;
            Some(bytes.into_vec())
        });
        String::from_utf8(bytes.unwrap_or_else(|| self.0.to_vec()))
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// Code has an escape every few bytes. Copying a fixed block and then dropping what follows
    /// the escape is four times as fast as searching first. Nothing if there is a rarer escape.
    fn without_short_escapes(self) -> Option<Vec<u8>> {
        let (mut plain, mut rest) = (Vec::with_capacity(self.0.len() + BLOCK), self.0);
        while !rest.is_empty() {
            let run = match rest.first_chunk() {
                Some(block) => {
                    let run = position_in(block, b'\\');
                    plain.extend_from_slice(block);
                    plain.truncate(plain.len() - BLOCK + run);
                    run
                }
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

    /// Calls `field` with each key. It must read or skip the value.
    #[inline]
    pub fn object(
        &mut self,
        mut field: impl FnMut(&'a [u8], &mut Self) -> Option<()>,
    ) -> Option<()> {
        self.sequence(b'{', b'}', |skim| {
            (skim.take()? == b'"').then_some(())?;
            let key = skim.string_body()?;
            (skim.take()? == b':').then_some(())?;
            field(key, skim)
        })
    }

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
            return self.take().map(drop);
        }
        loop {
            item(self)?;
            match self.take()? {
                b',' => {}
                byte => return (byte == close).then_some(()),
            }
        }
    }

    #[inline]
    pub fn text(&mut self) -> Option<Raw<'a>> {
        if self.peek()? != b'"' {
            return self.skip().map(|()| Raw::default());
        }
        self.take();
        self.string_body().map(Raw)
    }

    /// One request's tokens. A negative or an absurd number is 0.
    #[inline]
    pub fn count(&mut self) -> Option<u32> {
        Some(self.total()?.try_into().unwrap_or(0))
    }

    #[inline]
    pub fn total(&mut self) -> Option<u64> {
        self.peek()?;
        let mut count = 0_u64;
        let start = self.rest.len();
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            count = count.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
            self.rest = rest;
        }
        if self.rest.len() == start || self.rest.first() == Some(&b'.') {
            self.skip()?;
        }
        Some(count)
    }

    /// Any value, as it is written.
    pub fn value(&mut self) -> Option<&'a [u8]> {
        self.peek()?;
        let start = self.rest;
        self.skip()?;
        Some(&start[..start.len() - self.rest.len()])
    }

    #[inline]
    pub fn skip(&mut self) -> Option<()> {
        match self.take()? {
            b'"' => self.string_body().map(drop),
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
                b'"' => drop(self.string_body()?),
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
        Some(())
    }

    /// Reads up to and over the closing quote.
    #[inline]
    fn string_body(&mut self) -> Option<&'a [u8]> {
        let mut end = 0;
        loop {
            end = find_quote(self.rest, end)?;
            let body = &self.rest[..end];
            end += 1;
            if body.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
                self.rest = &self.rest[end..];
                return Some(body);
            }
        }
    }
}

/// Where `byte` first is, or the block's length.
#[inline]
fn position_in(block: &[u8; BLOCK], byte: u8) -> usize {
    const ONES: u128 = u128::MAX / 0xff;
    let zero_where_equal = u128::from_le_bytes(*block) ^ (ONES * u128::from(byte));
    (zero_where_equal.wrapping_sub(ONES) & !zero_where_equal & (ONES << 7)).trailing_zeros()
        as usize
        / 8
}

/// The next quote from `at` on that may end the string.
#[inline]
fn find_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    const STRIDE: usize = 4 * BLOCK;
    // Most strings are keys, which end before a longer search has started.
    while at < STRIDE
        && let Some(block) = bytes[at..].first_chunk()
    {
        match position_in(block, b'"') {
            BLOCK => at += BLOCK,
            offset => return Some(at + offset),
        }
    }
    // This passes plainly escaped quotes too. It has no branch, so that it is vectorised.
    while let Some(window) =
        at.checked_sub(2).and_then(|start| bytes[start..].first_chunk::<{ STRIDE + 2 }>())
    {
        let may_end = |index: usize| {
            (window[index + 2] == b'"') & ((window[index + 1] != b'\\') | (window[index] == b'\\'))
        };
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
        let mut found = (String::new(), 0);
        Skim::new(line).object(|key, value| match key {
            b"text" => value.text().map(|text| found.0 = text.decode()),
            b"count" => value.count().map(|count| found.1 = count),
            _ => value.skip(),
        })?;
        Some(found)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn it_agrees_with_serde_and_accepts_no_torn_line(noise in any_json(), text in any_json(), count in any_json()) {
            let object = json!({"before": noise, "text": text, "count": count, "after": noise});
            let expected = (text.as_str().unwrap_or_default().to_owned(), count.as_u64().unwrap_or(0) as u32);
            for line in [format!("{object}"), format!("{object:#}")] {
                prop_assert_eq!(read(line.as_bytes()), Some(expected.clone()));
                prop_assert!((0..line.len()).all(|end| read(&line.as_bytes()[..end]).is_none()));
            }
        }
    }
}
