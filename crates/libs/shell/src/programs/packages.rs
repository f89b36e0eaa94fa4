//! The scripts that npm, pnpm, yarn and bun run from `package.json`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::flags::{Flag, Flags, Style, Syntax};
use crate::{Answer, Call, Directory, Limit, Nested, UNKNOWN, is_known, is_skipped, quote};

const WITH_VALUE: &str = "--prefix -C --dir --cwd --workspace --filter -F --loglevel --registry --tag -m --message --preid";
const STEPS_FOR_A_PACKAGE: usize = 20;
/// No program has this name, so it is taken to do anything to the files.
const OTHER_WORK: &str = "(the package manager)";

struct Package {
    dir: PathBuf,
    manifest: Value,
}

impl Package {
    fn at(call: &Call, dir: &Path) -> Option<Self> {
        call.budget.spend(STEPS_FOR_A_PACKAGE);
        let json = call.read(dir.join("package.json").to_str()?)?;
        if is_skipped(&json) {
            call.budget.note(Limit::SkippedCode);
        }
        let manifest = serde_json::from_str(&json).ok()?;
        Some(Self { dir: dir.to_owned(), manifest })
    }

    fn workspaces(&self, call: &Call) -> Vec<Self> {
        let pnpm =
            call.read(&self.dir.join("pnpm-workspace.yaml").to_string_lossy()).unwrap_or_default();
        let listed = [&self.manifest["workspaces"], &self.manifest["workspaces"]["packages"]]
            .into_iter()
            .filter_map(Value::as_array)
            .flatten();
        let pnpm = pnpm.lines().filter_map(|line| {
            Some(line.trim().strip_prefix("- ")?.trim_matches([' ', '\'', '"']))
        });
        let root = glob::Pattern::escape(&self.dir.to_string_lossy());
        let patterns = listed
            .filter_map(Value::as_str)
            .chain(pnpm)
            .map(|pattern| format!("{root}/{}", pattern.replace("**", "*")));
        let dirs = patterns.filter_map(|pattern| glob::glob(&pattern).ok()).flatten().flatten();
        dirs.take_while(|_| !call.budget.is_spent())
            .filter_map(|dir| Self::at(call, &dir))
            .collect()
    }
}

pub fn model(call: &Call) -> Option<Answer> {
    // To pnpm, -w means the root and takes no value.
    let workspace =
        if call.program() == "npm" { Flag::with_value("-w") } else { Flag::switch("-w") };
    let flags = Syntax { flags: &[Flag::with_value(WITH_VALUE), workspace], style: Style::Exact }
        .parse(call.arguments());
    let mut operands = &flags.operands[..];
    let mut chosen: Vec<_> = flags.values("-w --workspace --filter -F").collect();
    if let ["workspace", name, rest @ ..] = operands {
        (chosen, operands) = (vec![*name], rest);
    }
    let script_names = script_names(call.program(), operands, &flags)?;
    let Directory::Known(dir) = call.enter(flags.value("--prefix -C --dir --cwd")) else {
        return super::in_unknown_directory(call);
    };
    let root = dir.ancestors().find_map(|dir| Package::at(call, dir))?;

    let packages = if flags.has("-r --recursive --workspaces") || !chosen.is_empty() {
        let is_chosen = |package: &Package, choice: &&str| {
            package.manifest["name"] == **choice
                || package.dir.ends_with(choice.trim_start_matches("./"))
                || choice.contains(['*', '\0'])
        };
        root.workspaces(call)
            .into_iter()
            .filter(|package| {
                chosen.is_empty() || chosen.iter().any(|choice| is_chosen(package, choice))
            })
            .collect()
    } else {
        vec![root]
    };

    let main_script = operands
        .iter()
        .find(|operand| !matches!(**operand, "run" | "run-script"))
        .copied()
        .unwrap_or_default();
    let after_script = call.arguments().iter().skip_while(|word| *word != main_script).skip(1);
    // npm keeps the flags before `--` for itself.
    let passed: Vec<_> = match call.program() {
        "npm" => operands
            .iter()
            .skip_while(|operand| **operand != main_script)
            .skip(1)
            .map(|word| quote(word))
            .collect(),
        _ => after_script.filter(|word| *word != "--").map(|word| quote(word)).collect(),
    };
    let mut commands = Vec::new();
    for (package, name) in
        packages.iter().flat_map(|package| script_names.iter().map(move |name| (package, name)))
    {
        let scripts = package.manifest["scripts"].as_object().into_iter().flatten();
        for (_, text) in scripts.filter(|(known, _)| *known == name || name == UNKNOWN) {
            let arguments = if name == main_script && name != "version" {
                passed.join(" ")
            } else {
                String::new()
            };
            let nested = Nested::text(format!("{} {arguments}", text.as_str()?))
                .in_dir(Directory::Known(package.dir.clone()));
            commands.push(Nested { is_guess: name == UNKNOWN, ..nested });
        }
    }
    // A package manager does much else besides, such as making folders.
    commands.push(Nested::words(&[OTHER_WORK.to_owned()]));
    (commands.len() > 1).then_some(Answer::Runs(commands))
}

/// yarn, pnpm and bun run an installed program when no script has its name.
pub fn installed_program(call: &Call) -> Option<Answer> {
    let (_, command) = Flags::leading(call.arguments(), WITH_VALUE);
    let is_built_in =
        call.program() == "npm" || command.first().is_none_or(|name| name == "deploy");
    (!is_built_in).then(|| Nested::words(command).into())
}

/// Programs whose operands are the scripts to run. Those of `concurrently` are whole commands.
pub fn runner(call: &Call) -> Option<Answer> {
    let script = |name: &str| Nested::words(&["npm", "run", name].map(str::to_owned));
    let nested = |operand: &&str| match operand.strip_prefix("npm:") {
        None if call.program() == "concurrently" => Nested::text(*operand),
        name => script(name.unwrap_or(operand)),
    };
    Some(Answer::Runs(
        Flags::parse(call.arguments(), "--names --prefix-colors")
            .operands
            .iter()
            .map(nested)
            .collect(),
    ))
}

/// The scripts that a subcommand runs, in order.
fn script_names(program: &str, operands: &[&str], flags: &Flags) -> Option<Vec<String>> {
    let runs_hooks = !flags.has("--ignore-scripts");
    let lifecycle = |names: &str| runs_hooks.then(|| names.split(' ').map(str::to_owned).collect());
    let name = match *operands {
        ["run" | "run-script", name, ..] | [name @ ("test" | "start" | "stop" | "restart"), ..] => {
            name
        }
        ["t", ..] => "test",
        ["version"] if !flags.has("--patch --minor --major --new-version") => return None,
        ["version", ..] => return lifecycle("preversion version postversion"),
        ["publish", ..] => {
            return lifecycle("prepublishOnly prepack prepare postpack publish postpublish");
        }
        ["install" | "i" | "ci"] => return lifecycle("preinstall install postinstall prepare"),
        [name, ..] if program != "npm" => name,
        _ => return None,
    };
    Some(match (is_known(name), runs_hooks) {
        (false, _) => vec![UNKNOWN.to_owned()],
        (true, false) => vec![name.to_owned()],
        (true, true) => vec![format!("pre{name}"), name.to_owned(), format!("post{name}")],
    })
}
