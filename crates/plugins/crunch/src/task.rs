//! What the model is asked to do, and which answers will do.

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};

/// What to do with a text.
#[derive(Debug, Clone, Default)]
pub struct Task {
    /// A system message, which goes before the task.
    pub system: String,
    /// `summarize`, `classify`, `extract`, `tldr`, or your own words.
    pub task: String,
    /// More words, after the task's.
    pub instruction: String,
    /// The answer must be one of these.
    pub labels: Vec<String>,
    /// The answer must be JSON that fits this schema. `true` allows any JSON.
    pub schema: Option<Value>,
}

impl Task {
    /// Returns the system message that asks for this task.
    pub(crate) fn wording(&self) -> String {
        let task = match self.task.as_str() {
            "summarize" | "summarise" => "Summarise the text briefly, with the main point first.",
            "classify" if self.labels.is_empty() => {
                "Classify the text. Give a label and a one-line reason."
            }
            "classify" => "Classify the text.",
            "extract" => "Extract the facts of the text as JSON.",
            "tldr" => "Sum up the text in one sentence.",
            own => own,
        };
        let form = self.wording_of_form();
        let mut paragraphs = vec![&self.system, task, &self.instruction, &form];
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        paragraphs.join("\n\n")
    }

    /// One label would be the answer for every text.
    pub(crate) fn check_labels(&self) -> Result<()> {
        if let Some(first) = self.labels.first()
            && self.labels.iter().all(|label| label == first)
        {
            bail!("{first:?} is the only label: give two or more, as in --labels bug,other");
        }
        Ok(())
    }

    fn wording_of_form(&self) -> String {
        if !self.labels.is_empty() {
            return format!(
                "The answer is exactly one of these labels: {}.",
                self.labels.join(", ")
            );
        }
        match &self.schema {
            Some(Value::Bool(_)) => "The answer is JSON and nothing else.".to_owned(),
            Some(schema) => {
                format!("The answer is JSON that fits this schema, and nothing else: {schema}")
            }
            None => String::new(),
        }
    }

    /// Returns the schema that a provider is asked to hold one answer to.
    pub(crate) fn answer_schema(&self) -> Option<Value> {
        if self.labels.is_empty() {
            self.schema.clone()
        } else {
            Some(json!({"type": "string", "enum": self.labels}))
        }
    }
}

/// Decides whether an answer has the form that the task asks for.
pub enum Judge {
    AnyText,
    Labels(Vec<String>),
    AnyJson,
    Schema(Validator),
}

impl Judge {
    pub fn of(task: &Task) -> Result<Self> {
        task.check_labels()?;
        let judge = match &task.schema {
            None => Self::AnyText,
            Some(Value::Bool(true)) => Self::AnyJson,
            Some(schema) => Self::Schema(Validator::compile(schema)?),
        };
        Ok(if task.labels.is_empty() { judge } else { Self::Labels(task.labels.clone()) })
    }

    pub fn labels(&self) -> &[String] {
        match self {
            Self::Labels(labels) => labels,
            _ => &[],
        }
    }

    pub fn wants_json(&self) -> bool {
        matches!(self, Self::AnyJson | Self::Schema(_))
    }

    /// Judges a provider's whole reply. The error says why it will not do.
    pub fn accept_text(&self, answer: &str) -> Result<Value, String> {
        if self.wants_json() {
            return self.accept(parse_json(answer)?);
        }
        // A label is asked for as `{"label": …}`, though models may name the field otherwise.
        if matches!(self, Self::Labels(_))
            && let Ok(Value::Object(fields)) = parse_json(answer)
            && fields.len() == 1
        {
            return self.accept(fields.into_values().next().unwrap_or_default());
        }
        self.accept(answer.into())
    }

    /// Judges one answer, and returns it as the user should get it.
    pub fn accept(&self, answer: Value) -> Result<Value, String> {
        match self {
            Self::AnyText => match words_of(&answer).trim() {
                "" => Err("the answer was empty".into()),
                words => Ok(words.into()),
            },
            Self::Labels(labels) => match find_label(labels, &words_of(&answer)) {
                Some(label) => Ok(label.as_str().into()),
                None => Err("the answer is none of the labels".into()),
            },
            Self::AnyJson => Ok(answer),
            Self::Schema(validator) => {
                validator.check(&answer)?;
                Ok(answer)
            }
        }
    }
}

/// A compiled JSON schema.
pub struct Validator {
    schemas: boon::Schemas,
    index: boon::SchemaIndex,
}

impl Validator {
    fn compile(schema: &Value) -> Result<Self> {
        let invalid = |error| anyhow!("the schema is not valid: {error:#}");
        let mut schemas = boon::Schemas::new();
        let mut compiler = boon::Compiler::new();
        compiler.add_resource("urn:schema", schema.clone()).map_err(invalid)?;
        let index = compiler.compile("urn:schema", &mut schemas).map_err(invalid)?;
        Ok(Self { schemas, index })
    }

    fn check(&self, answer: &Value) -> Result<(), String> {
        self.schemas
            .validate(answer, self.index)
            .map_err(|misfit| format!("the answer does not fit the schema: {misfit}"))
    }
}

fn words_of(answer: &Value) -> String {
    if answer.is_array() { answer.to_string() } else { base::json::as_text(answer) }
}

/// Finds the label that `words` is, or else the one that it is apart from case and decoration.
fn find_label<'a>(labels: &'a [String], words: &str) -> Option<&'a String> {
    if let Some(label) = labels.iter().find(|label| *label == words) {
        return Some(label);
    }
    let words = undecorated(words);
    labels.iter().find(|label| undecorated(label) == words)
}

fn undecorated(text: &str) -> String {
    text.trim_matches(|c: char| c.is_whitespace() || "\"'`*.".contains(c)).to_lowercase()
}

/// Parses an answer that may be inside a Markdown fence.
pub fn parse_json(answer: &str) -> Result<Value, String> {
    let json = match answer.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) {
        Some(fenced) => fenced.trim_start_matches(char::is_alphabetic),
        None => answer,
    };
    serde_json::from_str(json).map_err(|error| format!("the answer is not valid JSON: {error}"))
}

/// Returns the schema of an object with exactly these fields.
pub fn object_schema(properties: Value) -> Value {
    let required: Vec<_> = match &properties {
        Value::Object(fields) => fields.keys().collect(),
        _ => Vec::new(),
    };
    json!({
        "type": "object",
        "required": required,
        "additionalProperties": false,
        "properties": properties,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_labels(labels: &[&str]) -> Task {
        Task { labels: labels.iter().map(|&label| label.to_owned()).collect(), ..Task::default() }
    }

    fn with_schema(schema: Value) -> Task {
        Task { schema: Some(schema), ..Task::default() }
    }

    #[test]
    fn a_label_is_accepted_however_it_is_dressed() {
        let judge = Judge::of(&with_labels(&["bug", "idea"])).unwrap();
        for answer in ["bug", "**Bug.**", "\"BUG\"", r#"{"label": "bug"}"#, r#"{"kind": "bug"}"#] {
            assert_eq!(judge.accept_text(answer).unwrap(), "bug", "{answer}");
        }
        for answer in ["", "not a bug", r#"["bug"]"#, r#"{"label": "bug", "or": "idea"}"#] {
            assert!(judge.accept_text(answer).is_err(), "{answer}");
        }
    }

    #[test]
    fn an_exact_label_wins_over_a_similar_one() {
        let judge = Judge::of(&with_labels(&["us", "US", "5"])).unwrap();
        assert_eq!(judge.accept_text("US").unwrap(), "US");
        assert_eq!(judge.accept(json!(5)).unwrap(), "5");
    }

    #[test]
    fn json_is_held_to_the_schema() {
        let schema = json!({"properties": {"age": {"type": "integer"}}});
        let judge = Judge::of(&with_schema(schema)).unwrap();
        assert_eq!(judge.accept_text("```json\n{\"age\": 3}\n```").unwrap(), json!({"age": 3}));
        assert!(judge.accept_text(r#"{"age": "old"}"#).unwrap_err().contains("does not fit"));
        assert!(judge.accept_text(r#"{"age":"#).unwrap_err().contains("not valid JSON"));
        assert!(Judge::of(&with_schema(json!({"type": "no such type"}))).is_err());
    }

    #[test]
    fn without_a_form_any_text_will_do_and_stays_text() {
        let judge = Judge::of(&Task::default()).unwrap();
        assert_eq!(judge.accept_text(r#"{"a": 1}"#).unwrap(), r#"{"a": 1}"#);
        assert!(judge.accept(json!(" ")).is_err());
        assert!(judge.accept(Value::Null).is_err());
    }

    #[test]
    fn labels_win_over_a_schema() {
        let task =
            Task { schema: Some(true.into()), task: "classify".into(), ..with_labels(&["a", "b"]) };
        assert!(!Judge::of(&task).unwrap().wants_json());
        assert_eq!(task.answer_schema().unwrap()["enum"], json!(["a", "b"]));
        let wording = "Classify the text.\n\nThe answer is exactly one of these labels: a, b.";
        assert_eq!(task.wording(), wording);
    }
}
