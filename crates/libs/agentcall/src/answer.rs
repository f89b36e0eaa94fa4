//! The final answer in a CLI's JSON output.

use std::collections::BTreeMap;

use base::json::as_text;
use serde::Deserialize;
use serde_json::Value;

use crate::template::fill;

/// For each JSON pointer, the values that it may have. A missing value is "".
type Condition = BTreeMap<String, Vec<String>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JsonAnswer {
    parts: Vec<Part>,
    /// Otherwise only the last part is the answer.
    keep_all: bool,
    /// Some record meets this if the job ran to its end.
    finished: Condition,
    errors: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Part {
    #[serde(default)]
    when: Condition,
    text: String,
}

impl JsonAnswer {
    /// Nothing if the job did not finish.
    pub fn text(&self, stdout: &str) -> Option<String> {
        let records = records(stdout);
        records.iter().find(|record| meets(record, &self.finished))?;
        let text_of = |record: &Value| {
            let part = self.parts.iter().find(|part| meets(record, &part.when))?;
            Some(fill(&part.text, |pointer| {
                pointer.starts_with('/').then(|| field(record, pointer))
            }))
        };
        let mut parts = records.iter().filter_map(text_of);
        Some(if self.keep_all {
            parts.collect::<Vec<_>>().join("\n")
        } else {
            parts.next_back().unwrap_or_default()
        })
    }

    pub fn error(&self, stdout: &str) -> Option<String> {
        let records = records(stdout);
        let mut fields = records
            .iter()
            .rev()
            .flat_map(|record| self.errors.iter().map(|pointer| field(record, pointer)));
        fields.find(|text| !text.is_empty())
    }
}

/// One JSON value, or one on each line.
fn records(stdout: &str) -> Vec<Value> {
    match serde_json::from_str(stdout) {
        Ok(Value::Array(records)) => records,
        Ok(record) => vec![record],
        Err(_) => stdout
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .filter(Value::is_object)
            .collect(),
    }
}

fn field(record: &Value, pointer: &str) -> String {
    record.pointer(pointer).map(as_text).unwrap_or_default()
}

fn meets(record: &Value, condition: &Condition) -> bool {
    condition.iter().all(|(pointer, allowed)| {
        let found = field(record, pointer);
        allowed.iter().any(|value| value.eq_ignore_ascii_case(&found))
    })
}
