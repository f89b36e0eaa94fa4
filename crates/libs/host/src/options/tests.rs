use std::fs;
use std::path::Path;

use jiff::Timestamp;
use serde_json::json;

use super::*;

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Side {
    Left,
    /// A documented variant changes the schema's shape.
    Right,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Example {
    #[schemars(range(min = 1, max = 2_000_000))]
    size: u32,
    sides: Vec<Side>,
}

impl Default for Example {
    fn default() -> Self {
        Self { size: 5, sides: vec![Side::Left] }
    }
}

impl Options for Example {
    const VARIABLES: &'static [(&'static str, &'static str)] = &[("size", "SIZE")];
}

fn resolved(variables: &[(&str, &str)], saved: Value) -> Resolved<Example> {
    let machine = Machine::new(Path::new("/nowhere"), Timestamp::UNIX_EPOCH, variables);
    resolve(&machine, &Saved::from_json(saved.as_object().unwrap()))
}

#[test]
fn a_variable_beats_an_option_which_beats_the_default() {
    assert_eq!(resolved(&[("SIZE", "7")], json!({"size": 6})).values.own.size, 7);
    assert_eq!(resolved(&[("SIZE", "")], json!({"size": 6})).values.own.size, 6);
    assert_eq!(resolved(&[], json!({"size": " "})).values.own.size, 5);
}

#[test]
fn numbers_are_read_as_people_type_them() {
    for text in ["100000", "1e5", "100_000", "100,000", "100k", " 100K ", "0.1M", "100000.0"] {
        assert_eq!(resolved(&[("SIZE", text)], json!({})).values.own.size, 100_000, "{text}");
    }
    for text in ["0", "-5", "1.5", "1,5k", "many", "inf", "nan", "3M", "k"] {
        let resolved = resolved(&[("SIZE", text)], json!({}));
        assert_eq!((resolved.values.own.size, resolved.complaints.len()), (5, 1), "{text}");
    }
}

#[test]
fn a_list_is_one_string_or_an_array() {
    for sides in [
        json!("right, LEFT,"),
        json!("right left"),
        json!(["right", "left"]),
        json!(["right,left"]),
    ] {
        assert_eq!(
            resolved(&[], json!({"sides": sides})).values.own.sides,
            [Side::Right, Side::Left]
        );
    }
}

#[test]
fn a_bad_value_costs_only_its_own_option() {
    let resolved = resolved(&[], json!({"size": 9, "sides": "up", "enabled": "Off", "retired": 1}));
    assert_eq!(resolved.values.own, Example { size: 9, sides: vec![Side::Left] });
    assert!(!resolved.values.enabled);
    assert_eq!(
        resolved.complaints,
        ["The option sides is \"up\", but must be a list, each one of left, right. Using left."]
    );
}

#[test]
fn hooks_and_commands_see_the_same_values() {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join(".claude")).unwrap();
    let settings = json!({"pluginConfigs": {
        "x@fork": {"options": {"size": 2}},
        "x@keel": {"options": {"size": 8}},
    }});
    fs::write(home.path().join(".claude/settings.json"), format!("\u{feff}{settings}\r\n"))
        .unwrap();

    let in_plugin = [("CLAUDE_PLUGIN_ROOT", "/x"), ("CLAUDE_PLUGIN_OPTION_SIZE", "8")];
    for variables in [&in_plugin[..], &[]] {
        let machine = Machine::new(home.path(), Timestamp::UNIX_EPOCH, variables);
        assert_eq!(Saved::for_hook(&machine, "x").unwrap().get("size"), Some("8"));
    }
}
