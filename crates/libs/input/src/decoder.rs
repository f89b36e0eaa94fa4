//! Any text as UTF-8, and an error for what is not text.

use std::io::{self, Read};
use std::{error, fmt};

use base::stdin::INPUT_LIMIT;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How much is decoded at a time, and how much the encoding is told from.
const BLOCK_BYTES: u64 = 256 << 10;
const UTF_16_SAMPLE_BYTES: usize = 256;
/// The detector takes its hint as the domain that a web page came from.
const WESTERN_DOMAIN: &[u8] = b"uk";
/// It takes this many different letters to show that Latin text is not Western European.
const MIN_TELLING_LETTERS: usize = 3;

/// The error for binary data, inside an [`io::Error`].
#[derive(Debug)]
pub struct NotText {
    /// The usual extension of this kind of file, if it is a known kind.
    pub kind: Option<&'static str>,
}

impl NotText {
    /// Returns the error that `error` wraps, if it is one of these.
    pub fn inside(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl fmt::Display for NotText {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Some(kind) => write!(formatter, "it is a binary file ({kind}), not text"),
            None => write!(formatter, "it is binary data, not text"),
        }
    }
}

impl error::Error for NotText {}

/// Reads text as UTF-8 with no byte-order mark. It fails rather than replace a character.
pub struct Decoder<R> {
    input: R,
    has_ended: bool,
    /// This is `None` while all has been ASCII, which every encoding but UTF-16 shares.
    decoder: Option<encoding_rs::Decoder>,
    has_mark: bool,
    bytes: Vec<u8>,
    text: String,
    /// How much of `text` has been read.
    position: usize,
    line_breaks: usize,
}

impl<R: Read> Decoder<R> {
    /// Reads the start of `input`, and fails if that is not text.
    pub fn new(input: R) -> io::Result<Self> {
        let mut this = Self {
            input,
            has_ended: false,
            decoder: None,
            has_mark: false,
            bytes: Vec::new(),
            text: String::new(),
            position: 0,
            line_breaks: 0,
        };
        this.read_block()?;
        let marked = Encoding::for_bom(&this.bytes).map(|(encoding, _)| encoding);
        this.has_mark = marked.is_some();
        match marked.or_else(|| unmarked_utf_16(&this.bytes)) {
            Some(encoding) => this.decoder = Some(encoding.new_decoder_with_bom_removal()),
            // Only now is the kind asked for, since a header such as `BMI,age` starts as a bitmap.
            None if is_binary(&this.bytes) => {
                let kind = infer::get(&this.bytes).map(|kind| kind.extension());
                return Err(io::Error::other(NotText { kind }));
            }
            None => {}
        }
        this.decode_block()?;
        Ok(this)
    }

    /// Returns the name of the encoding, unless all that has been read was UTF-8.
    pub fn other_encoding(&self) -> Option<&'static str> {
        let encoding = self.decoder.as_ref()?.encoding();
        if encoding == UTF_8 { None } else { Some(encoding.name()) }
    }

    /// Whether the input starts with a byte-order mark.
    pub fn has_mark(&self) -> bool {
        self.has_mark
    }

    /// Reads the whole text, up to the limit of 64 MiB.
    pub fn text(&mut self) -> io::Result<String> {
        let mut text = String::new();
        loop {
            text += &self.text[self.position..];
            self.position = self.text.len();
            if text.len() as u64 > INPUT_LIMIT {
                let message = format!("it is larger than the limit of {} MiB", INPUT_LIMIT >> 20);
                return Err(io::Error::other(message));
            }
            if self.has_ended {
                return Ok(text);
            }
            self.read_block()?;
            self.decode_block()?;
        }
    }

    fn read_block(&mut self) -> io::Result<()> {
        let count = self.input.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.bytes)?;
        self.has_ended = (count as u64) < BLOCK_BYTES;
        Ok(())
    }

    fn decode_block(&mut self) -> io::Result<()> {
        if self.decoder.is_none() && !self.bytes.is_ascii() {
            // The first telling byte may be the block's last.
            if !self.has_ended {
                self.read_block()?;
            }
            let encoding = encoding_of(&self.bytes, self.has_ended);
            self.decoder = Some(encoding.new_decoder_without_bom_handling());
        }
        let mut for_ascii = UTF_8.new_decoder_without_bom_handling();
        let decoder = self.decoder.as_mut().unwrap_or(&mut for_ascii);
        let room = decoder.max_utf8_buffer_length_without_replacement(self.bytes.len());
        self.text.clear();
        self.text.reserve(room.ok_or(io::ErrorKind::OutOfMemory)?);
        self.position = 0;
        let (result, _) = decoder.decode_to_string_without_replacement(
            &self.bytes,
            &mut self.text,
            self.has_ended,
        );
        self.bytes.clear();
        if memchr::memchr(0, self.text.as_bytes()).is_some() {
            return Err(io::Error::other(NotText { kind: None }));
        }
        self.line_breaks += memchr::memchr_iter(b'\n', self.text.as_bytes()).count();
        if result != DecoderResult::InputEmpty {
            return Err(io::Error::other(format!(
                "line {} is not valid {}: the text may be cut short, or mix two encodings",
                self.line_breaks + 1,
                decoder.encoding().name()
            )));
        }
        Ok(())
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.position == self.text.len() && !self.has_ended {
            self.read_block()?;
            self.decode_block()?;
        }
        let count = (&self.text.as_bytes()[self.position..]).read(into)?;
        self.position += count;
        Ok(count)
    }
}

/// Text has no zero byte, but nor do some PDFs. Control characters are common in UTF-8 logs.
fn is_binary(bytes: &[u8]) -> bool {
    let is_odd_control = |byte: &u8| matches!(byte, 0x01..=0x06 | 0x10..=0x19);
    memchr::memchr(0, bytes).is_some()
        || bytes.starts_with(b"%PDF-")
        || (!is_meant_as_utf_8(bytes) && bytes.iter().any(is_odd_control))
}

fn encoding_of(sample: &[u8], is_whole: bool) -> &'static Encoding {
    if is_meant_as_utf_8(sample) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, is_whole);
    let anywhere = detector.guess(None, Utf8Detection::Deny);
    let western = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Deny);
    // Without a hint the detector reads `£5` as Polish, and with one it rules Polish out.
    let mut is_inside_a_word = [false; 256];
    for pair in sample.windows(2) {
        is_inside_a_word[usize::from(pair[0])] |=
            pair[1].is_ascii_alphabetic() || !pair[1].is_ascii();
    }
    let is_telling = |&byte: &u8| {
        is_inside_a_word[usize::from(byte)]
            && anywhere.decode(&[byte]).0 != western.decode(&[byte]).0
    };
    let telling_letters = (0x80..=0xff).filter(is_telling).count();
    if telling_letters >= MIN_TELLING_LETTERS { anywhere } else { western }
}

/// One bad byte makes the detector rule out UTF-8, and every good character would then be garbled.
fn is_meant_as_utf_8(sample: &[u8]) -> bool {
    if Encoding::utf8_valid_up_to(sample) == sample.len() {
        return true;
    }
    let mut good = 0;
    let mut bad = 0;
    for chunk in sample.utf8_chunks() {
        good += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good > bad
}

/// Some exports have no byte-order mark, but in UTF-16 every other byte of Latin text is zero.
fn unmarked_utf_16(bytes: &[u8]) -> Option<&'static Encoding> {
    let sample = &bytes[..bytes.len().min(UTF_16_SAMPLE_BYTES)];
    let is_mostly_zero = |side: usize| {
        let units = sample.chunks_exact(2);
        let zeros = units.filter(|unit| unit[side] == 0 && unit[1 - side] != 0).count();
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

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    fn decoded(bytes: &[u8]) -> Result<String, String> {
        let text = Decoder::new(bytes).and_then(|mut decoder| decoder.text());
        text.map_err(|error| error.to_string())
    }

    #[test]
    fn text_from_windows_reads_as_its_utf_8_twin() {
        let cases = [
            (WINDOWS_1252, "Nr;Descripción\r\n1;Müller zahlt 5 €\r\n"),
            (WINDOWS_1252, "id,text\n1,It’s “fine” – really…\n"),
            (WINDOWS_1252, "item,price\ntea,£5\n"),
            (WINDOWS_1252, "item,price\ntea,£5\nCafé – ½ “big”,£7\ncake,£2\n"),
            (WINDOWS_1252, "text\n¼ cup\n¾ cup\n½ tsp\n2m³ £50\n"),
            (WINDOWS_1252, "name\nJosé\n"),
            (WINDOWS_1252, "name\nSøren Åberg\n"),
            (WINDOWS_1252, "id,text\n1,a naïve café\n"),
            (WINDOWS_1252, "id,text\n1,a naïve idea\n"),
            (WINDOWS_1252, "id,text\n1,25°C\n"),
            (WINDOWS_1252, "id,text\n1,São João não está\n"),
            (WINDOWS_1252, "id,text\n1,Crème brûlée à Noël\n"),
            (WINDOWS_1252, "id,text\n1,Größe\n"),
            (WINDOWS_1252, "id,text\n1,mañana\n"),
            (WINDOWS_1252, "id,text\n1,è già così\n"),
            (WINDOWS_1252, "id,text\n1,½ price ©\n"),
            (WINDOWS_1250, "id;tekst\n1;Zażółć gęślą jaźń, proszę\n"),
            (WINDOWS_1251, "id;текст\n1;Не могу войти в систему\n"),
            (SHIFT_JIS, "番号,本文\n1,ログインできません\n"),
            (GBK, "编号,内容\n1,我无法登录这个系统\n"),
        ];
        let mut wrong = Vec::new();
        for (encoding, text) in cases {
            let read = decoded(&encoding.encode(text).0);
            if read.as_deref() != Ok(text) {
                wrong.push(read);
            }
        }
        assert_eq!(wrong, []);
    }

    #[test]
    fn utf_16_is_read_with_or_without_its_mark() {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            for text in ["\u{feff}name\tcafé\r\n", "name\tcafé\r\n"] {
                let bytes: Vec<_> = text.encode_utf16().flat_map(to_bytes).collect();
                assert_eq!(decoded(&bytes).unwrap(), "name\tcafé\r\n");
            }
        }
    }

    #[test]
    fn the_first_accent_may_come_anywhere() {
        for before in BLOCK_BYTES - 4..BLOCK_BYTES + 2 {
            let text = format!("{} Müller{}é", "a".repeat(before as usize), " b".repeat(300_000));
            assert!(decoded(text.as_bytes()) == Ok(text.clone()));
            assert!(decoded(&WINDOWS_1252.encode(&text).0) == Ok(text));
        }
    }

    #[test]
    fn what_is_not_text_is_refused_with_the_cause() {
        let late_zero = [&b"text\n".repeat(100_000)[..], b"\0"].concat();
        let cases: [(&[u8], &str); 5] = [
            (b"%PDF-1.4\n1 0 obj\n", "a binary file (pdf)"),
            (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a binary file (png)"),
            (b"\x92\x01\xf3\x17", "binary data"),
            (&late_zero, "binary data"),
            (b"caf\xc3\xa9\nna\xc3\xafve\nM\xfcller", "line 3 is not valid UTF-8"),
        ];
        for (bytes, cause) in cases {
            let message = decoded(bytes).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
        assert_eq!(decoded(b"BMI,age\n\x1b[1m\x01").unwrap(), "BMI,age\n\x1b[1m\x01");
    }
}
