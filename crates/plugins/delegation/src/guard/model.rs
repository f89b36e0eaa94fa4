//! The model that a subagent will really run on, and whether that model is premium.

use base::Machine;
use host::hook;

use super::definition::Definition;

/// The families of models, dearest first. Each name is also an alias for a model.
const FAMILIES: [&str; 4] = ["opus", "fable", "sonnet", "haiku"];

pub struct Choice {
    /// The model, in lower case. It is `None` if it is inherited from a caller whose model is
    /// unknown.
    pub model: Option<String>,
    /// Whether Claude Code would ignore the call's own `model` argument.
    pub is_forced: bool,
}

/// Works out the subagent's model, by Claude Code's order of precedence.
pub fn choose(machine: &Machine, input: &hook::Input) -> Choice {
    let agent = input.argument("subagent_type").unwrap_or_default().to_lowercase();
    let parent = input.model.as_deref().and_then(named_model);
    if agent == "fork" {
        return Choice { model: parent, is_forced: true };
    }
    let default = machine.variable("CLAUDE_CODE_SUBAGENT_MODEL").and_then(named_model);
    let is_default_forced =
        matches!(machine.variable("CLAUDE_CODE_SUBAGENT_MODEL_FORCE"), Some("1" | "true"));
    if is_default_forced && default.is_some() {
        return Choice { model: default, is_forced: true };
    }

    let own = match input.argument("model") {
        Some(model) if !model.is_empty() => named_model(&model),
        _ => match Definition::find(machine, &input.cwd, &agent) {
            Some(Definition { model: Some(model) }) => named_model(&model),
            Some(Definition { model: None }) => default,
            None => built_in_model(&agent, parent.as_deref(), default),
        },
    };
    Choice { model: own.or(parent), is_forced: false }
}

/// Returns the model in lower case, or `None` for a value that means the caller's model.
fn named_model(value: &str) -> Option<String> {
    let model = value.to_lowercase();
    if model.is_empty() || model == "inherit" { None } else { Some(model) }
}

/// Returns the model of an agent that no file defines, or `None` if it inherits its caller's.
fn built_in_model(agent: &str, parent: Option<&str>, default: Option<String>) -> Option<String> {
    match agent {
        "explore" if parent.is_some_and(|model| model.contains("fable")) => Some("opus".into()),
        "explore" | "plan" => None,
        "statusline-setup" => Some("sonnet".into()),
        "claude-code-guide" => Some("haiku".into()),
        _ => default,
    }
}

/// Whether `premium_models`, a list of families and ids, covers `model`, an alias or an id.
pub fn is_premium(model: &str, premium_models: &[String], machine: &Machine) -> bool {
    let alias = match model.trim_end_matches("[1m]") {
        "best" | "opusplan" => "opus",
        other => other,
    };
    let real = alias_target(alias, machine).unwrap_or_else(|| alias.to_owned());
    let family = family_of(&real, alias, machine);
    premium_models.iter().map(|listed| listed.to_lowercase()).any(|listed| {
        if real.contains(&listed) {
            return true;
        }
        let Some(family) = family else { return false };
        // A bare alias may stand for any id of its family, and so for one that is listed.
        listed == family || (real == family && listed.contains(family))
    })
}

/// Returns the id that the environment points an alias at. That id may be of another family, or
/// name no family at all, as an ARN does.
fn alias_target(alias: &str, machine: &Machine) -> Option<String> {
    if !FAMILIES.contains(&alias) {
        return None;
    }
    let variable = format!("ANTHROPIC_DEFAULT_{}_MODEL", alias.to_uppercase());
    machine.variable(&variable).map(str::to_lowercase)
}

fn family_of(id: &str, alias: &str, machine: &Machine) -> Option<&'static str> {
    if let Some(family) = FAMILIES.into_iter().find(|family| id.contains(family)) {
        return Some(family);
    }
    if let Some(family) = FAMILIES.into_iter().find(|family| *family == alias) {
        return Some(family);
    }
    // An id that names no family belongs to the cheapest one whose alias points at it.
    FAMILIES.into_iter().rfind(|family| alias_target(family, machine).as_deref() == Some(id))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use jiff::Timestamp;
    use serde_json::{Value, json};
    use tempfile::TempDir;

    use super::*;

    const PARENT: &str = "claude-sonnet-5";
    const DEFAULT: (&str, &str) = ("CLAUDE_CODE_SUBAGENT_MODEL", "Default-Model");
    const FORCE: (&str, &str) = ("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "1");

    /// A session that works in `work/app`, under a scratch home.
    struct Caller {
        home: TempDir,
        model: Option<&'static str>,
        variables: &'static [(&'static str, &'static str)],
    }

    impl Caller {
        fn with(variables: &'static [(&'static str, &'static str)]) -> Self {
            Self { home: tempfile::tempdir().unwrap(), model: Some(PARENT), variables }
        }

        fn write(&self, path: &str, text: &str) {
            let path = self.home.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        fn call(&self, arguments: Value) -> Choice {
            let cwd = self.home.path().join("work").join("app");
            let payload = json!({"cwd": cwd, "model": self.model, "tool_input": arguments});
            let machine = Machine::new(self.home.path(), Timestamp::UNIX_EPOCH, self.variables);
            choose(&machine, &hook::Input::parse(payload.to_string().as_bytes()).unwrap())
        }

        fn model_of(&self, agent: &str) -> String {
            self.call(json!({"subagent_type": agent})).model.unwrap()
        }
    }

    #[test]
    fn the_call_comes_first_then_the_definition_then_the_default_then_the_caller() {
        let mut caller = Caller::with(&[]);
        assert_eq!(caller.model_of("critic"), PARENT);
        caller.variables = &[DEFAULT];
        assert_eq!(caller.model_of("critic"), "default-model");
        caller.write(".claude/agents/critic.md", "---\nmodel: Opus # thorough\n---\n");
        assert_eq!(caller.model_of("critic"), "opus");
        let choice = caller.call(json!({"subagent_type": "critic", "model": "Haiku"}));
        assert_eq!(choice.model.unwrap(), "haiku");
        assert!(!choice.is_forced);
    }

    #[test]
    fn inherit_passes_over_the_default_but_naming_no_model_does_not() {
        let caller = Caller::with(&[DEFAULT]);
        caller.write(".claude/agents/heir.md", "---\nmodel: inherit\n---\n");
        caller.write(".claude/agents/plan.md", "---\ndescription: For example\n  model: x\n---\n");
        assert_eq!(caller.model_of("heir"), PARENT);
        assert_eq!(caller.model_of("plan"), "default-model");
    }

    #[test]
    fn a_fork_and_a_forced_default_ignore_the_call() {
        let caller = Caller::with(&[DEFAULT, FORCE]);
        for (agent, model) in [("fork", PARENT), ("critic", "default-model")] {
            let choice = caller.call(json!({"subagent_type": agent, "model": "haiku"}));
            assert_eq!(choice.model.unwrap(), model);
            assert!(choice.is_forced, "{agent}");
        }
        assert!(!Caller::with(&[FORCE]).call(json!({})).is_forced);
    }

    #[test]
    fn built_in_agents_have_their_own_rules() {
        let mut caller = Caller::with(&[DEFAULT]);
        assert_eq!(caller.model_of("Explore"), PARENT);
        assert_eq!(caller.model_of("Plan"), PARENT);
        assert_eq!(caller.model_of("statusline-setup"), "sonnet");
        assert_eq!(caller.model_of("claude-code-guide"), "haiku");
        caller.model = Some("claude-fable-5");
        assert_eq!(caller.model_of("Explore"), "opus");
        caller.model = None;
        assert_eq!(caller.call(json!({"subagent_type": "Plan"})).model, None);
    }

    #[test]
    fn the_nearest_definition_wins_whatever_its_file_is_called() {
        let caller = Caller::with(&[]);
        caller.write(".claude/agents/critic.md", "---\nmodel: haiku\n---\n");
        caller.write("work/.claude/agents/team/a.md", "---\nname: Critic\nmodel: opus\n---\n");
        caller.write("work/app/.claude/agents/critic.md", "---\nname: other\nmodel: fable\n---\n");
        assert_eq!(caller.model_of("critic"), "opus");
    }

    #[test]
    fn a_plugins_agent_is_found_where_the_plugin_is_installed() {
        let caller = Caller::with(&[]);
        caller.write("kit/agents/review/deep.md", "---\nmodel: fable\n---\n");
        let folder = caller.home.path().join("kit");
        let installed = json!({"plugins": {"kit@market": [{"installPath": folder}]}});
        caller.write(".claude/plugins/installed_plugins.json", &installed.to_string());
        assert_eq!(caller.model_of("kit:review:deep"), "fable");
        assert_eq!(caller.model_of("other:deep"), PARENT);
    }

    fn is_listed(model: &str, listed: &str, variables: &[(&str, &str)]) -> bool {
        let machine = Machine::new("home".as_ref(), Timestamp::UNIX_EPOCH, variables);
        is_premium(model, &[listed.to_owned()], &machine)
    }

    #[test]
    fn a_listed_family_covers_its_aliases_and_ids() {
        for model in ["opus", "opus[1m]", "best", "opusplan", "claude-opus-5"] {
            assert!(is_listed(model, "Opus", &[]), "{model}");
        }
        for model in ["sonnet", "claude-haiku-4-5", "arn:aws:x"] {
            assert!(!is_listed(model, "Opus", &[]), "{model}");
        }
    }

    #[test]
    fn a_listed_id_covers_its_alias_but_not_the_rest_of_its_family() {
        assert!(is_listed("opus", "claude-opus-5", &[]));
        assert!(!is_listed("claude-opus-4-7", "claude-opus-5", &[]));
    }

    #[test]
    fn an_alias_counts_as_the_model_that_it_points_at() {
        assert!(is_listed("haiku", "opus", &[("ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-opus-5")]));
        assert!(!is_listed("opus", "opus", &[("ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-sonnet-5")]));
    }

    #[test]
    fn an_id_that_names_no_family_takes_that_of_its_cheapest_alias() {
        let opus = ("ANTHROPIC_DEFAULT_OPUS_MODEL", "arn:aws:x");
        let haiku = ("ANTHROPIC_DEFAULT_HAIKU_MODEL", "arn:aws:x");
        assert!(is_listed("arn:aws:x", "opus", &[opus]));
        assert!(!is_listed("arn:aws:x", "opus", &[opus, haiku]));
        assert!(is_listed("opus", "opus", &[opus, haiku]));
    }
}
