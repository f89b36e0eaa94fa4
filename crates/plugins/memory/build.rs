//! Packs each language's common words into one string. As arrays of words, their thousands of
//! pointers would have to be relocated at every start of the hook.

#![allow(clippy::disallowed_methods)]

use std::error::Error;
use std::path::Path;

/// Each language's code and stemmer. English comes first, as it is always assumed.
const LANGUAGES: &[(&str, &str)] = &[
    ("en", "English"),
    ("de", "German"),
    ("es", "Spanish"),
    ("fr", "French"),
    ("pt", "Portuguese"),
    ("it", "Italian"),
    ("nl", "Dutch"),
    ("ru", "Russian"),
    ("sv", "Swedish"),
    ("da", "Danish"),
    ("no", "Norwegian"),
    ("fi", "Finnish"),
    ("tr", "Turkish"),
    ("hu", "Hungarian"),
    ("ro", "Romanian"),
    ("el", "Greek"),
    ("ar", "Arabic"),
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut table = String::from("&[");
    for (code, stemmer) in LANGUAGES {
        let words =
            stop_words::lookup(code).ok_or_else(|| format!("no common words for {code}"))?;
        table += &format!("({:?}, Algorithm::{stemmer}),", words.join(" "));
    }
    table.push(']');
    let out_dir = std::env::var("OUT_DIR")?;
    std::fs::write(Path::new(&out_dir).join("languages.rs"), table)?;
    Ok(())
}
