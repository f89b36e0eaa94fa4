//! What `--column` names: one column or field, or several with commas between them.

use anyhow::{Result, bail};
use serde_json::{Map, Value};

const MAX_LISTED_WIDTH: usize = 300;

pub fn is_named(name: &str, wanted: &str) -> bool {
    name.trim().to_lowercase() == wanted.trim().to_lowercase()
}

pub fn is_filled(cell: &str) -> bool {
    !cell.trim().is_empty()
}

pub fn names_in(wanted: &str) -> impl Iterator<Item = &str> {
    wanted.split(',').map(str::trim).filter(|name| !name.is_empty())
}

/// Returns the places in `header` of the columns that are wanted.
pub fn find(wanted: &str, header: &[String]) -> Result<Vec<usize>> {
    // A column's own name may have a comma in it.
    if header.iter().any(|name| is_named(name, wanted)) || names_in(wanted).next().is_none() {
        return Ok(vec![find_one(wanted, header)?]);
    }
    names_in(wanted).map(|name| find_one(name, header)).collect()
}

fn find_one(wanted: &str, header: &[String]) -> Result<usize> {
    let mut places: Vec<_> =
        (0..header.len()).filter(|&at| is_named(&header[at], wanted)).collect();
    if places.iter().any(|&at| header[at] == wanted) {
        places.retain(|&at| header[at] == wanted);
    }
    match places[..] {
        [place] => Ok(place),
        [] => {
            let names = base::text::excerpt(&header.join(", "), MAX_LISTED_WIDTH);
            bail!("no header has a column named {wanted:?}. It has: {names}")
        }
        _ => bail!("{} columns are named {wanted:?}: rename all but one", places.len()),
    }
}

/// Returns the field that `path` names, which may be nested as in `message.text` or `parts.0`.
pub fn field<'a>(fields: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    if let Some(value) = own_field(fields, path) {
        return Some(value);
    }
    // A field's own name may have a dot in it.
    path.match_indices('.')
        .find_map(|(dot, _)| nested(own_field(fields, &path[..dot])?, &path[dot + 1..]))
}

fn nested<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    match (value, path.split_once('.')) {
        (Value::Object(fields), _) => field(fields, path),
        (Value::Array(items), None) => items.get(path.parse::<usize>().ok()?),
        (Value::Array(items), Some((index, rest))) => {
            nested(items.get(index.parse::<usize>().ok()?)?, rest)
        }
        _ => None,
    }
}

fn own_field<'a>(fields: &'a Map<String, Value>, wanted: &str) -> Option<&'a Value> {
    let in_any_case = || fields.iter().find(|(name, _)| is_named(name, wanted));
    fields.get(wanted).or_else(|| Some(in_any_case()?.1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn columns_are_found_in_any_case_and_in_the_order_asked_for() {
        let header = ["id", " Text ", "price, net", "note", "Note"].map(str::to_owned);
        assert_eq!(find("text, ID", &header).unwrap(), [1, 0]);
        assert_eq!(find("price, net", &header).unwrap(), [2]);
        assert_eq!(find("Note", &header).unwrap(), [4]);
        assert!(find("NOTE", &header).unwrap_err().to_string().contains("2 columns"));
        assert!(find("id,txet", &header).unwrap_err().to_string().contains("txet"));
        assert!(find(",", &header).is_err());
    }

    #[test]
    fn a_field_is_found_at_any_depth() {
        let row = json!({"a.b": 1, "Message": {"text": 2, "parts": [{"x.y": 3}]}});
        let found = |path| field(row.as_object().unwrap(), path).and_then(Value::as_u64);
        assert_eq!(["a.b", "message.text", "message.parts.0.x.y"].map(found), [1, 2, 3].map(Some));
        assert_eq!(["a", "message.parts.1", "message.text.more"].map(found), [None; 3]);
    }
}
