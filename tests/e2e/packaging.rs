//! What holds for every plugin.

use harness::{Marketplace, Run, Sandbox, samples, workspace};
use serde_json::json;

#[test]
fn claude_code_validates_the_catalogue_and_every_plugin() {
    let sandbox = Sandbox::new();
    let marketplace = Marketplace::cloned(&sandbox);
    sandbox.claude(&["plugin", "validate", "--strict"]).arg(&marketplace.path).run().ok();
    let mut names = workspace::plugin_names();
    names.push("keel".to_owned());
    for name in names {
        let validate = ["plugin", "validate", "--strict", "--profile", "directory"];
        sandbox.claude(&validate).arg(marketplace.plugin(&name)).run().ok();
    }
}

#[test]
fn every_mod_passes_its_own_tests() {
    let sandbox = Sandbox::new();
    let marketplace = Marketplace::cloned(&sandbox);
    let plugins = workspace::plugin_names().into_iter().map(|name| marketplace.plugin(&name));
    let mods: Vec<_> = plugins.filter(|plugin| plugin.join("hooks/register.ts").exists()).collect();
    assert!(!mods.is_empty());
    for plugin in mods {
        sandbox.claude(&["plugin", "test"]).arg(plugin).run().ok();
    }
}

#[test]
fn no_input_makes_a_hook_fail_or_speak() {
    let sandbox = Sandbox::new();
    let wrong_types = json!({
        "hook_event_name": "UserPromptSubmit", "session_id": 7, "cwd": null, "transcript_path": [],
    });
    let inputs = [
        "",
        "{\"hook_event_na",
        "[]",
        "null",
        "{}",
        "{\"hook_event_name\": \"NotInventedYet\"}",
        &wrong_types.to_string(),
    ];
    for name in workspace::plugin_names() {
        let greeted = samples::hook("SessionStart", &sandbox, json!({"source": "startup"}));
        sandbox.keel(&name, &["hook"]).feed(greeted.to_string()).ok();
        for input in inputs {
            let reply = sandbox.keel(&name, &["hook", "--surprise"]).feed(input).ok();
            assert_eq!(reply, "", "{name} given {input}");
        }
    }
}

#[test]
fn the_first_run_is_told_once_and_only_to_a_person() {
    let mut sandbox = Sandbox::new();
    let start = samples::hook("SessionStart", &sandbox, json!({"source": "startup"})).to_string();
    for name in ["crunch", "rotate"] {
        assert_eq!(sandbox.keel(name, &["hook"]).feed(&start).ok(), "", "{name} is not set up");
    }
    sandbox.set("GROQ_API_KEY", "dummy");
    sandbox.stand_in("swappy", "true");
    for name in workspace::plugin_names() {
        let hook = |variables: &[(&str, &str)]| {
            let mut command = sandbox.keel(&name, &["hook"]);
            command.env("CLAUDE_PLUGIN_ROOT", "/plugin").envs(variables.iter().copied());
            command.feed(&start).ok()
        };
        assert_eq!(hook(&[("CLAUDE_CODE_SESSION_ATTENDED", "0")]), "");
        assert!(hook(&[]).contains(&format!("/plugin configure {name}")));
        assert_eq!(hook(&[]), "");
    }
}

#[test]
fn commands_have_help_completions_and_refuse_a_mistyped_flag() {
    let sandbox = Sandbox::new();
    for name in workspace::plugin_names() {
        assert_eq!(
            sandbox.keel(&name, &["--version"]).run().ok(),
            format!("{name} {}\n", workspace::VERSION)
        );
        assert!(sandbox.keel(&name, &["completions", "zsh"]).run().ok().contains("doctor"));
        assert_eq!(sandbox.keel(&name, &["doctor", "--jsno"]).run().code, Some(2));
        let report = sandbox.keel(&name, &["doctor", "--json"]).run().stdout;
        assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["plugin"], name);
    }
}

#[test]
fn every_binary_answers_as_a_mod() {
    let sandbox = Sandbox::new();
    for name in workspace::plugin_names() {
        let ran = sandbox.keel(&name, &["mod"]).feed(r#"{"version": 0}"#);
        assert!(ran.stderr.contains("the mod and the binary differ in version"), "{name}: {ran:?}");
    }
}
