//! Input as UTF-8, since the redactor would find nothing in UTF-16.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

const SAMPLE_BYTES: u64 = 256;

/// What becomes of UTF-8's byte-order mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Keep,
    Strip,
}

/// Returns a reader that converts UTF-16, and passes anything else as it is.
pub fn decoded(mut input: impl Read, mark: Mark) -> io::Result<impl Read> {
    let mut sample = Vec::new();
    input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(unmarked_utf16(&sample)).utf8_passthru(true).strip_bom(mark == Mark::Strip);
    Ok(decoder.build(Cursor::new(sample).chain(input)))
}

/// Decodes a whole text. A byte that is not UTF-8 becomes U+FFFD.
pub fn text_of(bytes: &[u8]) -> String {
    match unmarked_utf16(bytes) {
        Some(encoding) => encoding.decode(bytes).0.into_owned(),
        None => base::text::decode(bytes).into_owned(),
    }
}

/// Some exports have no byte-order mark, but in UTF-16 every other byte of Latin text is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    if Encoding::for_bom(bytes).is_some() {
        return None;
    }
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES as usize)];
    let is_mostly_zero = |side: usize| {
        let zeros =
            sample.chunks_exact(2).filter(|unit| unit[side] == 0 && unit[1 - side] != 0).count();
        zeros >= 4 && zeros * 3 > sample.len()
    };
    if is_mostly_zero(1) {
        Some(UTF_16LE)
    } else if is_mostly_zero(0) {
        Some(UTF_16BE)
    } else {
        None
    }
}
