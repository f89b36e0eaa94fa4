//! Writing a note in the encoding that it was read in.

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Encodes `text` as the byte-order mark of `original` says, mark included. Without a mark, the
/// encoding is UTF-8.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let marked_units = BYTE_ORDER_MARK.encode_utf16().chain(text.encode_utf16());
    match original {
        [0xef, 0xbb, 0xbf, ..] => [BYTE_ORDER_MARK, text].concat().into_bytes(),
        [0xff, 0xfe, ..] => marked_units.flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked_units.flat_map(u16::to_be_bytes).collect(),
        _ => text.as_bytes().to_vec(),
    }
}
