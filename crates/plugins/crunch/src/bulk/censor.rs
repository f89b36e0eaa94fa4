//! A copy of the input with the same rows and cells, but no credentials.
//!
//! A row alone does not show that it is part of a private key, or which heading it is under.
//! So the file is redacted as a whole, whatever its rows and columns are then taken to be.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use redact::{Piece, Redactor, Scope};

pub struct Censored {
    /// The copy. It has no name, so nothing is left however the program ends.
    pub file: File,
    pub redactions: usize,
}

/// Copies `input` without its credentials.
///
/// The bytes in `structure` stay even inside a credential, so the copy splits as the input does.
pub fn copy(
    input: impl Read,
    redactor: &Redactor,
    scope: Scope,
    structure: &[u8],
) -> io::Result<Censored> {
    let mut output = BufWriter::new(tempfile::tempfile()?);
    let mut redactions = 0;
    redactor.scan(input, scope, |piece| match piece {
        Piece::Text(text) => output.write_all(text),
        Piece::Credential { text, class } => {
            redactions += 1;
            write_markers(&mut output, text, class, structure)
        }
    })?;
    Ok(Censored { file: output.into_inner()?, redactions })
}

fn write_markers(
    output: &mut impl Write,
    credential: &[u8],
    class: &str,
    structure: &[u8],
) -> io::Result<()> {
    let are_alike = |left: &u8, right: &u8| structure.contains(left) == structure.contains(right);
    for part in credential.chunk_by(are_alike) {
        // An empty row is skipped, so it must stay empty.
        if structure.contains(&part[0]) || String::from_utf8_lossy(part).trim().is_empty() {
            output.write_all(part)?;
        } else {
            write!(output, "[REDACTED:{class}]")?;
        }
    }
    Ok(())
}
