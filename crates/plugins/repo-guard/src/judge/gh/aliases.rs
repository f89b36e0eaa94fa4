//! gh's aliases, from the command itself or from gh's `config.yml`.

use base::file;
use shell::{Answer, Call, Nested, quote};

use crate::judge::Judge;

/// The variables that may name gh's folder, strongest first, each with the rest of the path.
const CONFIG_FOLDERS: [(&str, &str); 4] = [
    ("GH_CONFIG_DIR", ""),
    ("XDG_CONFIG_HOME", "/gh"),
    ("AppData", "/GitHub CLI"),
    ("HOME", "/.config/gh"),
];

impl Judge<'_> {
    pub(super) fn gh_alias(&mut self, call: &Call, name: &str) -> Answer {
        let own = self.gh_aliases.get(name).cloned();
        let Some(definition) = own.or_else(|| alias_in(&read_config(call)?, name)) else {
            return Answer::Harmless;
        };
        let arguments = &call.arguments()[1..];
        if let Some(text) = definition.strip_prefix('!') {
            return Nested::with_arguments(text, arguments).into();
        }
        // gh puts the arguments that the definition does not use at its end.
        let mut text = format!("gh {definition}");
        for (index, word) in arguments.iter().enumerate() {
            if !definition.contains(&format!("${}", index + 1)) {
                text = format!("{text} {}", quote(word));
            }
        }
        Nested::with_arguments(text, arguments).into()
    }
}

fn read_config(call: &Call) -> Option<String> {
    let folder = CONFIG_FOLDERS
        .iter()
        .find_map(|(variable, rest)| Some(format!("{}{rest}", call.variable(variable)?)))?;
    file::read_text(&call.path(&folder)?.join("config.yml"), 1 << 20).ok()
}

/// An alias's definition, from the `aliases:` map in the forms of YAML that gh writes.
fn alias_in(config: &str, name: &str) -> Option<String> {
    let mut lines = config.lines().filter(|line| !line.trim().is_empty());
    lines.find(|line| line.trim_end() == "aliases:")?;
    while let Some(line) = lines.next() {
        let has_left_the_map = indent(line) == 0 && !line.starts_with('#');
        if has_left_the_map {
            break;
        }
        if let Some((key, value)) = line.split_once(':')
            && key.trim().trim_matches(['\'', '"']) == name
        {
            let more: Vec<_> =
                lines.take_while(|next| indent(next) > indent(line)).map(str::trim).collect();
            return scalar(value.trim(), &more);
        }
    }
    None
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The text of a YAML value that starts with `first` and goes on in the lines `more`.
fn scalar(first: &str, more: &[&str]) -> Option<String> {
    let whole = [&[first], more].concat().join(" ");
    match first.chars().next()? {
        '|' => Some(more.join("\n")),
        '>' => Some(more.join(" ")),
        '\'' => {
            let (inside, _) = whole[1..].rsplit_once('\'')?;
            Some(inside.replace("''", "'"))
        }
        '"' => serde_json::from_str(&whole).ok(),
        _ => Some(whole),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_is_read_in_each_form_of_yaml() {
        let config = "editor: vi\naliases:\n# Mine.\n  co: pr checkout\n  'it': '!echo it''s'\n  \
            ship: |\n    !git push\n    gh pr create\n  m: \"pr\\tmerge\"\nother:\n  x: y\n";
        assert_eq!(alias_in(config, "co").unwrap(), "pr checkout");
        assert_eq!(alias_in(config, "it").unwrap(), "!echo it's");
        assert_eq!(alias_in(config, "ship").unwrap(), "!git push\ngh pr create");
        assert_eq!(alias_in(config, "m").unwrap(), "pr\tmerge");
        assert_eq!([alias_in(config, "x"), alias_in(config, "editor")], [None, None]);
    }
}
