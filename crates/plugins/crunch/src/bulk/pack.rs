//! Many rows in one request: which go together, what is asked, and which answers are believed.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::task::{Judge, object_schema, parse_json};

const MAX_PACK_ROWS: usize = 50;
const MAX_PACK_BYTES: usize = 12_000;
/// About what a row's id and its JSON add to its text.
const ROW_OVERHEAD_BYTES: usize = 24;
pub const INSTRUCTION: &str = "Each line of the input is a separate text with an id. Do the task \
    for each text alone. Reply with JSON only, with one entry for every id: \
    {\"results\": [{\"id\": 1, \"result\": the answer}]}";

/// A row that needs an answer.
#[derive(Clone)]
pub struct Item {
    /// The hash that the row's answer is kept under.
    pub key: u64,
    /// The row's text, redacted.
    pub text: String,
}

/// Groups rows into packs, in their order.
pub struct Packer {
    pub packs: Vec<Vec<Item>>,
    max_bytes: usize,
    last_pack_bytes: usize,
}

impl Packer {
    /// Makes packs that fill at most half of a request of `capacity` bytes.
    pub fn new(capacity: usize) -> Self {
        Self { packs: Vec::new(), max_bytes: MAX_PACK_BYTES.min(capacity / 2), last_pack_bytes: 0 }
    }

    /// Adds a row whose text had `text_bytes` before redaction. A large row gets a pack to itself.
    pub fn add(&mut self, item: Item, text_bytes: usize) {
        let bytes = text_bytes + ROW_OVERHEAD_BYTES;
        if let Some(pack) = self.packs.last_mut()
            && pack.len() < MAX_PACK_ROWS
            && self.last_pack_bytes + bytes <= self.max_bytes
        {
            pack.push(item);
            self.last_pack_bytes += bytes;
        } else {
            self.packs.push(vec![item]);
            self.last_pack_bytes = bytes;
        }
    }
}

/// Returns a line of JSON for each row, with ids from 1.
pub fn lines(pack: &[Item]) -> String {
    let mut lines = String::new();
    for (item, id) in pack.iter().zip(1..) {
        lines += &json!({"id": id, "text": item.text}).to_string();
        lines.push('\n');
    }
    lines
}

/// Returns the schema for the answer to a pack, or `true` if a row's schema cannot be nested in it.
pub fn schema(pack: &[Item], row_schema: Option<&Value>, judge: &Judge) -> Value {
    let result = match row_schema {
        // A `$ref` would point at the wrong root once it is nested.
        Some(schema) if schema.is_object() && !schema.to_string().contains("\"$ref\"") => schema,
        None if !judge.wants_json() => &json!({"type": "string"}),
        _ => return true.into(),
    };
    let entry = object_schema(json!({"id": {"type": "integer"}, "result": result}));
    object_schema(json!({"results": {"type": "array", "items": entry, "maxItems": pack.len()}}))
}

/// Returns the valid results in `answer` under their rows' keys. There is at least one.
pub fn results(pack: &[Item], answer: &str, judge: &Judge) -> Result<HashMap<u64, Value>, String> {
    let reply = parse_json(answer)?;
    let entries = reply.get("results").unwrap_or(&reply).as_array().map_or(&[][..], Vec::as_slice);
    let mut is_seen = vec![false; pack.len()];
    let mut results = HashMap::new();
    for entry in entries {
        // One wrong id may mean that all of them have slipped.
        let index = match base::json::as_text(&entry["id"]).parse::<usize>() {
            Ok(id) if (1..=pack.len()).contains(&id) => id - 1,
            _ => return Err("the answer has an id that was not asked for".into()),
        };
        if is_seen[index] {
            // Of two results for one row, neither can be trusted.
            results.remove(&pack[index].key);
        } else if let Some(result) = entry.get("result")
            && let Ok(result) = judge.accept(result.clone())
        {
            results.insert(pack[index].key, result);
        }
        is_seen[index] = true;
    }
    if results.is_empty() {
        return Err("no row got a valid answer".into());
    }
    Ok(results)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Task;

    fn item(key: u64) -> Item {
        Item { key, text: format!("row\n{key}") }
    }

    fn pack_sizes(capacity: usize, row_bytes: &[usize]) -> Vec<usize> {
        let mut packer = Packer::new(capacity);
        for &bytes in row_bytes {
            packer.add(item(0), bytes);
        }
        packer.packs.iter().map(Vec::len).collect()
    }

    /// Returns the keys that get a result, of three rows that take the labels `a` and `b`.
    fn answered(reply: &Value) -> Result<Vec<u64>, String> {
        let task = Task { labels: vec!["a".into(), "b".into()], ..Task::default() };
        let pack = [item(10), item(20), item(30)];
        let results = results(&pack, &reply.to_string(), &Judge::of(&task).unwrap())?;
        let mut keys: Vec<_> = results.into_keys().collect();
        keys.sort_unstable();
        Ok(keys)
    }

    #[test]
    fn a_pack_is_limited_by_rows_by_bytes_and_by_the_provider() {
        assert_eq!(pack_sizes(usize::MAX, &[10; 120]), [50, 50, 20]);
        assert_eq!(pack_sizes(usize::MAX, &[5_000; 5]), [2, 2, 1]);
        assert_eq!(pack_sizes(400, &[76; 3]), [2, 1]);
        assert_eq!(pack_sizes(usize::MAX, &[10, 50_000, 10, 10]), [1, 1, 2]);
    }

    #[test]
    fn each_row_takes_one_line() {
        let expected = "{\"id\":1,\"text\":\"row\\n7\"}\n{\"id\":2,\"text\":\"row\\n8\"}\n";
        assert_eq!(lines(&[item(7), item(8)]), expected);
    }

    #[test]
    fn results_are_matched_by_id_with_or_without_their_wrapper() {
        let entries = json!([{"id": 3, "result": "a"}, {"id": "1", "result": "b"}]);
        assert_eq!(answered(&entries).unwrap(), [10, 30]);
        assert_eq!(answered(&json!({"results": entries})).unwrap(), [10, 30]);
    }

    #[test]
    fn a_row_with_two_results_or_a_wrong_one_stays_unanswered() {
        let entries = json!([
            {"id": 1, "result": "a"},
            {"id": 1, "result": "a"},
            {"id": 1, "result": "a"},
            {"id": 2, "result": "no such label"},
            {"id": 3, "result": "b"},
        ]);
        assert_eq!(answered(&entries).unwrap(), [30]);
        assert!(answered(&json!([{"id": 1}])).is_err());
    }

    #[test]
    fn one_unknown_id_spoils_the_whole_answer() {
        for id in [json!(0), json!(4), json!(null)] {
            assert!(
                answered(&json!([{"id": 1, "result": "a"}, {"id": id, "result": "b"}])).is_err()
            );
        }
    }

    #[test]
    fn a_rows_schema_is_nested_only_if_it_keeps_its_meaning() {
        let text = Judge::of(&Task::default()).unwrap();
        let json = Judge::of(&Task { schema: Some(true.into()), ..Task::default() }).unwrap();
        let result_type = |row_schema: Option<&Value>, judge| {
            let schema = schema(&[item(1)], row_schema, judge);
            schema.pointer("/properties/results/items/properties/result/type").cloned()
        };
        assert_eq!(result_type(None, &text).unwrap(), "string");
        assert_eq!(result_type(Some(&json!({"type": "integer"})), &json).unwrap(), "integer");
        for row_schema in [None, Some(&json!(true)), Some(&json!({"$ref": "#/$defs/a"}))] {
            assert_eq!(schema(&[item(1)], row_schema, &json), true);
        }
    }
}
