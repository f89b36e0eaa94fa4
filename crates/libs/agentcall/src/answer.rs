//! The final answer in a CLI's JSON output.

use std::collections::BTreeMap;

use base::json::as_text;
use serde::Deserialize;
use serde_json::Value;

use crate::resumed::Resumer;
use crate::template::fill;

/// This avoids the word "token", which a probe takes for a problem with signing in.
const CUT_OFF: &str = "the answer was cut off at the model's output limit";

/// The values that each JSON pointer may have. A missing value counts as "".
type Condition = BTreeMap<String, Vec<String>>;

/// Where the answer and the errors are among the JSON records that a CLI prints.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JsonAnswer {
    parts: Vec<Part>,
    /// Whether the answer is all the parts that are found, rather than only the last.
    keep_all: bool,
    /// A condition that some record meets if the job ran to its end.
    finished: Condition,
    /// The kinds of record that can end a job. If it is given, only the last such record counts
    /// for `finished`, because a job can go on and fail after a step that ended well.
    end: Option<Condition>,
    /// What to say when the `end` record does not meet `finished`. The first that applies is used.
    causes: Vec<Part>,
    /// Whose records these are, if the CLI resumes a cut-off answer and reports only its end.
    resumes_like: Option<Resumer>,
    /// The JSON pointers at which a record may hold the cause of a failure.
    errors: Vec<String>,
}

/// A kind of record, and the text that it stands for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Part {
    #[serde(default)]
    when: Condition,
    /// A template whose placeholders are JSON pointers into the record.
    text: String,
}

impl JsonAnswer {
    /// Returns `None` if the job did not finish.
    pub fn text(&self, stdout: &str) -> Option<String> {
        let records = records(stdout);
        if !self.is_finished(&records) || self.lost_the_start(&records) {
            return None;
        }
        let mut parts = records.iter().filter_map(|record| text_for(record, &self.parts));
        if self.keep_all {
            Some(parts.collect::<Vec<_>>().join("\n"))
        } else {
            Some(parts.next_back().unwrap_or_default())
        }
    }

    fn is_finished(&self, records: &[Value]) -> bool {
        if self.end.is_some() {
            return self.end_record(records).is_some_and(|record| meets(record, &self.finished));
        }
        records.iter().any(|record| meets(record, &self.finished))
    }

    fn lost_the_start(&self, records: &[Value]) -> bool {
        self.resumes_like.is_some_and(|resumer| resumer.lost_the_start(records))
    }

    fn end_record<'a>(&self, records: &'a [Value]) -> Option<&'a Value> {
        let end = self.end.as_ref()?;
        records.iter().rfind(|record| meets(record, end))
    }

    /// Returns why the job did not finish, or else the last error that the CLI reported.
    pub fn error(&self, stdout: &str) -> Option<String> {
        let records = records(stdout);
        if self.is_finished(&records) && self.lost_the_start(&records) {
            return Some(CUT_OFF.to_owned());
        }
        if let Some(record) = self.end_record(&records)
            && !meets(record, &self.finished)
            && let Some(cause) = text_for(record, &self.causes)
        {
            return Some(cause);
        }
        for record in records.iter().rev() {
            for pointer in &self.errors {
                let text = field(record, pointer);
                if !text.is_empty() {
                    return Some(text);
                }
            }
        }
        None
    }
}

/// Returns the text of the first of `parts` that applies to the record.
fn text_for(record: &Value, parts: &[Part]) -> Option<String> {
    let part = parts.iter().find(|part| meets(record, &part.when))?;
    let value_of =
        |name: &str| if name.starts_with('/') { Some(field(record, name)) } else { None };
    Some(fill(&part.text, value_of))
}

/// Parses output that is one JSON value, or one on each line.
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
