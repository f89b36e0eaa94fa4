//! Tells what the person typed from all else that Claude Code files under their name.

use base::json::Fields;

use super::text_of;

const FLAGS_OF_CLAUDE_CODE: [&str; 3] = ["isMeta", "isCompactSummary", "repeatsCompactSummary"];
/// A built-in command starts with its name, whereas a skill starts with its message.
const OPENINGS_OF_CLAUDE_CODE: [&str; 6] = [
    "<command-name>",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<system-reminder>",
    "[Request interrupted",
];

/// The prompt on this line, if the person typed one.
pub fn typed(line: &Fields) -> Option<String> {
    let text = match line.get::<String>("type").as_str() {
        "user" if is_from_person(line) => text_of(&line.object("message"), "content"),
        "attachment" => queued(&line.object("attachment"))?,
        _ => return None,
    };
    if text.is_empty() || OPENINGS_OF_CLAUDE_CODE.iter().any(|start| text.starts_with(start)) {
        return None;
    }
    if text.starts_with("<command-message>") {
        let name = inside(&text, "command-name")?;
        let arguments = inside(&text, "command-args").unwrap_or_default();
        return Some(format!("{name} {arguments}").trim_end().to_owned());
    }
    Some(text)
}

/// A prompt that is typed during a turn is filed as an attachment.
fn queued(attachment: &Fields) -> Option<String> {
    if attachment.get::<String>("type") != "queued_command" || !is_from_person(attachment) {
        return None;
    }
    Some(text_of(attachment, "prompt"))
}

fn is_from_person(fields: &Fields) -> bool {
    let origin = fields.object("origin").text("kind");
    origin.is_none_or(|kind| kind == "human")
        && !FLAGS_OF_CLAUDE_CODE.iter().any(|flag| fields.get(flag))
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (content, _) = rest.split_once(&format!("</{tag}>"))?;
    Some(content)
}
