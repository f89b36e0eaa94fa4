//! The folders under `<config>/projects/`.

use std::path::Path;

const LONGEST_NAME: usize = 200;

/// Claude Code works in UTF-16 units, so an emoji becomes two hyphens.
pub fn folder_name(root: &Path) -> String {
    let units: Vec<u16> =
        root.to_string_lossy().trim_start_matches(r"\\?\").encode_utf16().collect();
    let plain = |unit: &u16| {
        u8::try_from(*unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from)
    };
    let name: String = units.iter().take(LONGEST_NAME).map(plain).collect();
    if units.len() <= LONGEST_NAME {
        return name;
    }
    let hash = units
        .iter()
        .fold(0_i32, |hash, &unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
        .unsigned_abs();
    let quotients =
        std::iter::successors(Some(hash), |rest| Some(rest / 36).filter(|&rest| rest > 0));
    let digits: Vec<char> = quotients.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", digits.iter().rev().collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folder_names_are_claude_codes() {
        assert_eq!(folder_name(Path::new("/home/dev/My.app_v2 é😀")), "-home-dev-My-app-v2----");
        let (long, kept) =
            (format!("/home/dev/{}", "a".repeat(191)), format!("-home-dev-{}", "a".repeat(190)));
        assert_eq!(folder_name(Path::new(&long)), format!("{kept}-barnga"));
        assert_eq!(folder_name(Path::new(&long[..200])), kept);
    }
}
