//! Picks a few fields out of a JSON line, and steps over the rest without decoding it.
//!
//! Nearly all of a log is text that nobody asked for, and serde_json checks every byte of it.
//! Each method returns nothing if the line ends early or its structure is broken. A value of an
//! unexpected type reads as empty.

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

    pub fn decode(self) -> String {
        let text = String::from_utf8_lossy(self.0);
        let unescaped = text.contains('\\').then(|| serde_json::from_str(&format!("\"{text}\"")).ok());
        unescaped.flatten().unwrap_or_else(|| text.into_owned())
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
    pub fn object(&mut self, mut field: impl FnMut(&'a [u8], &mut Self) -> Option<()>) -> Option<()> {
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
    fn sequence(&mut self, open: u8, close: u8, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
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

    /// A number, true, false or null, as it is written.
    pub fn word(&mut self) -> Option<&'a [u8]> {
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
                let end = self.rest.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | b' '))?;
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
            end += find_quote(&self.rest[end..])?;
            let body = &self.rest[..end];
            end += 1;
            if body.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
                self.rest = &self.rest[end..];
                return Some(body);
            }
        }
    }
}

/// Most strings are keys, which end before a vector search has started.
#[inline]
fn find_quote(bytes: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let mut passed = 0;
    for chunk in bytes.as_chunks::<16>().0.iter().take(3) {
        let zero_at_quotes = u128::from_le_bytes(*chunk) ^ (ONES * u128::from(b'"'));
        let found = zero_at_quotes.wrapping_sub(ONES) & !zero_at_quotes & (ONES << 7);
        if found != 0 {
            return Some(passed + found.trailing_zeros() as usize / 8);
        }
        passed += chunk.len();
    }
    Some(passed + memchr::memchr(b'"', &bytes[passed..])?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = r#"[a"\\{}\[\],: é\n]{0,70}"#;
        let leaf = prop_oneof![Just(Value::Null), any::<i32>().prop_map(Value::from), text.prop_map(Value::from)];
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
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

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
