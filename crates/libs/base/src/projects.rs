//! The folders under `<config>/projects/`.

use std::path::Path;

/// A longer name is cut, and a hash of the whole path is added.
const MAX_NAME_UNITS: usize = 200;

/// The name that Claude Code gives to a project's folder.
///
/// Claude Code works in UTF-16 units, so an emoji becomes two hyphens.
pub fn folder_name(root: &Path) -> String {
    let root = root.to_string_lossy();
    let root = root.strip_prefix(r"\\?\").unwrap_or(&root);
    let mut name = String::with_capacity(root.len());
    for unit in root.encode_utf16() {
        name.push(match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
            _ => '-',
        });
    }
    if name.len() <= MAX_NAME_UNITS {
        return name;
    }
    name.truncate(MAX_NAME_UNITS);
    format!("{name}-{}", in_base_36(string_hash(root).unsigned_abs()))
}

/// The hash that Claude Code uses, which is that of Java's `String.hashCode`.
fn string_hash(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}

fn in_base_36(mut number: u32) -> String {
    const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
    let mut text = String::new();
    loop {
        text.insert(0, char::from(DIGITS[number as usize % DIGITS.len()]));
        number /= 36;
        if number == 0 {
            return text;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folder_names_are_claude_codes() {
        assert_eq!(folder_name(Path::new("/home/dev/My.app_v2 é😀")), "-home-dev-My-app-v2----");
        let long = format!("/home/dev/{}", "a".repeat(191));
        let kept = format!("-home-dev-{}", "a".repeat(190));
        assert_eq!(folder_name(Path::new(&long)), format!("{kept}-barnga"));
        assert_eq!(folder_name(Path::new(&long[..200])), kept);
    }
}
