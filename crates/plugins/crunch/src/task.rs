//! What the model is asked to do, and which answers will do.

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

/// What to do with a text.
#[derive(Debug, Clone, Default)]
pub struct Task {
    /// Goes before the instruction.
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
        let form = match &self.schema {
            _ if !self.labels.is_empty() => {
                format!("The answer is exactly one of these labels: {}.", self.labels.join(", "))
            }
            Some(Value::Bool(_)) => "The answer is JSON and nothing else.".to_owned(),
            Some(schema) => {
                format!("The answer is JSON that fits this schema, and nothing else: {schema}")
            }
            None => String::new(),
        };
        [&self.system, task, &self.instruction, &form]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

pub struct Judge {
    labels: Vec<String>,
    schema: Option<(boon::Schemas, boon::SchemaIndex)>,
    pub wants_json: bool,
}

impl Judge {
    pub fn of(task: &Task) -> Result<Self> {
        let compile = |schema: &Value| {
            let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
            let invalid = |error| anyhow!("the schema is not valid: {error:#}");
            compiler.add_resource("urn:schema", schema.clone()).map_err(invalid)?;
            compiler
                .compile("urn:schema", &mut schemas)
                .map(|index| (schemas, index))
                .map_err(invalid)
        };
        let schema =
            task.schema.as_ref().filter(|schema| **schema != true).map(compile).transpose()?;
        Ok(Self {
            labels: task.labels.clone(),
            schema,
            wants_json: task.schema.is_some() && task.labels.is_empty(),
        })
    }

    /// What a provider is asked to hold one answer to.
    pub fn answer_schema(&self, task: &Task) -> Option<Value> {
        if self.labels.is_empty() {
            task.schema.clone()
        } else {
            Some(json!({"type": "string", "enum": self.labels}))
        }
    }

    pub fn accept_text(&self, answer: &str) -> Result<Value, String> {
        match parse_json(answer) {
            parsed if self.wants_json => self.accept(parsed?),
            Ok(Value::Object(fields)) if !self.labels.is_empty() && fields.len() == 1 => {
                self.accept(fields.into_values().next().unwrap_or_default())
            }
            _ => self.accept(answer.into()),
        }
    }

    pub fn accept(&self, answer: Value) -> Result<Value, String> {
        if self.wants_json {
            let misfit = self.schema.as_ref().and_then(|(schemas, index)| {
                schemas.validate(&answer, *index).err().map(|error| format!("{error}"))
            });
            return misfit.map_or(Ok(answer), |misfit| {
                Err(format!("the answer does not fit the schema: {misfit}"))
            });
        }
        let words =
            if answer.is_array() { answer.to_string() } else { base::json::as_text(&answer) };
        if self.labels.is_empty() {
            return if words.trim().is_empty() {
                Err("the answer was empty".into())
            } else {
                Ok(words.trim().into())
            };
        }
        let bare = |text: &str| {
            text.trim_matches(|c: char| c.is_whitespace() || "\"'`*.".contains(c)).to_lowercase()
        };
        let label = self
            .labels
            .iter()
            .find(|label| **label == words)
            .or_else(|| self.labels.iter().find(|label| bare(label) == bare(&words)));
        label
            .map(|label| label.as_str().into())
            .ok_or_else(|| "the answer is none of the labels".into())
    }
}

pub fn parse_json(answer: &str) -> Result<Value, String> {
    let fenced = answer
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"))
        .map(|inside| inside.trim_start_matches(char::is_alphabetic));
    serde_json::from_str(fenced.unwrap_or(answer))
        .map_err(|error| format!("the answer is not valid JSON: {error}"))
}

/// An object with exactly these fields.
pub fn object_schema(properties: Value) -> Value {
    let required: Vec<_> =
        properties.as_object().into_iter().flatten().map(|(name, _)| name).collect();
    json!({"type": "object", "required": required, "additionalProperties": false, "properties": properties})
}
