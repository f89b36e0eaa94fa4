//! A copy of the input with the same rows and cells, but no credentials.
//!
//! A row alone does not show that it is part of a private key, or which heading it is under.
//! So the file is redacted as a whole, whatever its rows and columns are then taken to be.

use std::io::{self, Read, Write};

use anyhow::Result;
use redact::{Piece, Redactor, Scope};

use super::spool::Spool;

pub struct Censored {
    pub spool: Spool,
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
) -> Result<Censored> {
    let mut redactions = 0;
    let spool = Spool::written_by(|output| {
        Ok(redactor.scan(input, scope, |piece| match piece {
            Piece::Text(text) => output.write_all(text),
            Piece::Credential { text, class } => {
                redactions += 1;
                write_markers(output, text, class, structure)
            }
        })?)
    })?;
    Ok(Censored { spool, redactions })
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
