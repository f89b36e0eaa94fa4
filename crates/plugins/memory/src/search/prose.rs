//! Tells what a person wrote from the code and logs that they pasted.

/// A prompt's own words, and each run of pasted lines.
pub fn split(prompt: &str) -> (String, Vec<String>) {
    let (mut prose, mut pastes) = (String::new(), Vec::<String>::new());
    let mut is_in_paste = false;
    for (position, part) in prompt.split("```").enumerate() {
        if position % 2 == 1 {
            pastes.push(part.to_owned());
            is_in_paste = false;
            continue;
        }
        let lines: Vec<_> = part.lines().collect();
        for paragraph in lines.split(|line| line.trim().is_empty()) {
            let code: Vec<_> = paragraph.iter().map(|line| is_code(line)).collect();
            // Comments and messages read like prose, so all between two pasted lines is pasted.
            let pasted = code
                .iter()
                .position(|&is_code| is_code)
                .zip(code.iter().rposition(|&is_code| is_code));
            for (number, line) in paragraph.iter().enumerate() {
                let is_pasted =
                    pasted.is_some_and(|(first, last)| (first..=last).contains(&number));
                if is_pasted && !is_in_paste {
                    pastes.push(String::new());
                }
                is_in_paste = is_pasted;
                pastes.last_mut().filter(|_| is_pasted).unwrap_or(&mut prose).extend([line, "\n"]);
            }
        }
    }
    (prose, pastes)
}

fn is_code(line: &str) -> bool {
    let text = line.trim();
    let is_list_item =
        text.trim_start_matches(char::is_numeric).starts_with(['-', '*', '.', ')', '•'])
            && text.split(' ').next().is_some_and(|marker| marker.len() <= 3);
    let words = text.split_whitespace();
    let is_plain_word = |word: &&str| {
        word.trim_matches(|c: char| ",.?!:;'\"()*".contains(c))
            .chars()
            .all(|c| c.is_alphabetic() || !c.is_ascii() || "'-".contains(c))
    };
    let (plain, all) = (words.clone().filter(is_plain_word).count(), words.count());
    // A sentence may name some code and still be a sentence.
    let is_sentence =
        plain >= 5 && plain * 5 >= all * 3 || text.chars().filter(|&c| c >= '\u{e00}').count() >= 4;
    let starts_like_code = [
        "#", "//", "/*", "$ ", "\"\"\"", "@", "<", "}", "at ", "def ", "class ", "import ",
        "from ", "return ",
    ];
    let starts_with_time = text
        .trim_start_matches('[')
        .bytes()
        .take(10)
        .filter(|byte| byte.is_ascii_digit() || b":-/".contains(byte))
        .count()
        >= 8;
    let has_log_level = text
        .split(|c: char| !c.is_alphabetic())
        .take(8)
        .any(|word| matches!(word, "INFO" | "WARN" | "WARNING" | "DEBUG" | "ERROR" | "TRACE"));

    line.starts_with([' ', '\t']) && !is_list_item && line.len() - line.trim_start().len() > 1
        || text.starts_with('#') && !text.starts_with("##")
        || starts_with_time
        || !is_sentence
            && (has_log_level
                || starts_like_code.iter().any(|start| text.starts_with(start))
                || text.contains(['=', '{', '}', ';', '|'])
                || text.ends_with([')', '(', ',']) && plain * 2 <= all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pastes_are_set_aside_fenced_or_not() {
        let paste = "def load(path):\n    \"\"\"Read the deploy settings.\n\n    Never cache them.\"\"\"\n# Keep the staging copy\nRETRIES = 3";
        let log =
            "2027-01-02 10:00:01 the deploy of the staging slot has failed\nWARN pool: exhausted";
        for prompt in [
            format!("Why is `a = b()` slow in this file?\n{paste}\n\nAny idea?"),
            format!("Why is `a = b()` slow in this file?\n```\nplain words\n```Any idea?\n{log}"),
        ] {
            assert_eq!(split(&prompt).0, "Why is `a = b()` slow in this file?\nAny idea?\n");
        }
    }
}
