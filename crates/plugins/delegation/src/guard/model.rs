//! The model that a subagent will really run on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::frontmatter::Frontmatter;
use base::{Machine, file};
use host::hook;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::Context;

const FAMILIES: [&str; 4] = ["opus", "fable", "sonnet", "haiku"];
const FILE_LIMIT: u64 = 1 << 20;

pub struct Choice {
    /// Nothing if it is inherited from a caller whose model is unknown.
    pub model: Option<String>,
    /// The call's own `model` would be ignored.
    pub is_forced: bool,
}

/// Follows Claude Code's order of precedence.
pub fn choose(machine: &Machine, input: &hook::Input) -> Choice {
    let agent = input.argument("subagent_type").unwrap_or_default().to_lowercase();
    let is_named = |model: &String| !model.is_empty() && model != "inherit";
    let from_variable =
        machine.variable("CLAUDE_CODE_SUBAGENT_MODEL").map(str::to_lowercase).filter(is_named);
    let is_forcing = machine
        .variable("CLAUDE_CODE_SUBAGENT_MODEL_FORCE")
        .is_some_and(|value| ["1", "true"].contains(&value));
    let parent = input.model.as_deref().map(str::to_lowercase).filter(is_named);
    if agent == "fork" || is_forcing && from_variable.is_some() {
        return Choice {
            model: if agent == "fork" { parent } else { from_variable },
            is_forced: true,
        };
    }
    let by_type = || match (defined_model(machine, &input.cwd, &agent), agent.as_str()) {
        (Some(model), _) if !model.is_empty() => Some(model),
        (None, "explore") if parent.as_ref().is_some_and(|model| model.contains("fable")) => {
            Some("opus".into())
        }
        (None, "explore" | "plan") => None,
        (None, "statusline-setup") => Some("sonnet".into()),
        (None, "claude-code-guide") => Some("haiku".into()),
        _ => from_variable,
    };
    let named = input.argument("model").filter(|model| !model.is_empty()).or_else(by_type);
    Choice {
        model: named.map(|model| model.to_lowercase()).filter(is_named).or(parent),
        is_forced: false,
    }
}

pub fn is_premium(context: &Context, model: &str) -> bool {
    // An alias can be pointed at another family, or at an id that names none, such as an ARN.
    let target_of = |family: &str| {
        context
            .machine
            .variable(&format!("ANTHROPIC_DEFAULT_{}_MODEL", family.to_uppercase()))
            .map(str::to_lowercase)
    };
    let alias = match model.trim_end_matches("[1m]") {
        "best" | "opusplan" => "opus",
        other => other,
    };
    let real = FAMILIES
        .contains(&alias)
        .then(|| target_of(alias))
        .flatten()
        .unwrap_or_else(|| alias.to_owned());
    let named = FAMILIES.into_iter().find(|family| {
        real.contains(family)
            || *family == alias && !FAMILIES.iter().any(|other| real.contains(other))
    });
    let family = named.or_else(|| {
        FAMILIES.into_iter().rev().find(|family| target_of(family).as_ref() == Some(&real))
    });
    context.options.premium_models.iter().map(|listed| listed.to_lowercase()).any(|listed| {
        real.contains(&listed)
            || family
                .is_some_and(|family| family == listed || family == real && listed.contains(family))
    })
}

/// The `model:` of an agent that a project, the user or a plugin defines. Empty if it names none.
fn defined_model(machine: &Machine, cwd: &Path, agent: &str) -> Option<String> {
    let (name, folders) = match agent.split_once(':') {
        _ if agent.is_empty() => return None,
        Some((plugin, path)) => (path.rsplit(':').next()?, plugin_folders(machine, plugin)?),
        None => {
            let start =
                machine.path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| cwd.to_owned());
            let projects = start
                .ancestors()
                .take_while(|dir| *dir != machine.home)
                .map(|dir| dir.join(".claude"));
            (agent, projects.chain([machine.config_dir()]).collect())
        }
    };
    let model_in = |file: &Path| {
        let front = Frontmatter::parse(&file::read_text(file, FILE_LIMIT).ok()?);
        let defines = front.field("name").map_or(file.file_stem()?.to_str()?, |field| &field.value);
        // An unquoted description often holds lines that look like fields, but indented.
        let model = front.fields.iter().find(|field| field.key == "model" && field.indent == 0);
        defines.eq_ignore_ascii_case(name).then(|| {
            model
                .map_or("", |field| field.value.split(" #").next().unwrap_or_default())
                .trim()
                .to_owned()
        })
    };
    folders.iter().map(|folder| folder.join("agents")).find_map(|folder| {
        let files = WalkDir::new(&folder)
            .follow_links(true)
            .max_depth(4)
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        let definitions =
            files.filter(|file| file.extension().is_some_and(|ending| ending == "md"));
        [folder.join(format!("{name}.md"))]
            .into_iter()
            .chain(definitions)
            .find_map(|file| model_in(&file))
    })
}

fn plugin_folders(machine: &Machine, plugin: &str) -> Option<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Installed {
        plugins: BTreeMap<String, Vec<Install>>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Install {
        install_path: PathBuf,
    }
    let file =
        file::read_text(&machine.config_dir().join("plugins/installed_plugins.json"), FILE_LIMIT)
            .ok()?;
    let installed = serde_json::from_str::<Installed>(&file).ok()?.plugins.into_iter();
    let named = installed.filter(|(id, _)| {
        id.split('@').next().is_some_and(|name| name.eq_ignore_ascii_case(plugin))
    });
    Some(named.flat_map(|(_, installs)| installs).map(|install| install.install_path).collect())
}
