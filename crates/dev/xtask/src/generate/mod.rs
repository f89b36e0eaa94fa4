//! The files that are derived from the plugins' Rust types and from `templates/`.

mod manifests;
mod options;
pub mod protocol;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use harness::workspace;
use host::VERSION;

use crate::catalogue::{self, Entry};

const SCRIPTS: [&str; 5] = [
    "scripts/check.sh",
    "scripts/hook.sh",
    "scripts/launch.sh",
    "scripts/missing.sh",
    "scripts/provision.sh",
];
const MOD_FILES: [&str; 4] =
    ["hooks/binary.ts", "hooks/draw.tsx", "hooks/link.ts", "tests/stand-in.ts"];

pub fn run() -> Result<()> {
    for (path, contents) in files()? {
        if is_current(&path, &contents) {
            continue;
        }
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(&path, &contents)?;
        if contents.starts_with("#!") {
            make_executable(&path)?;
        }
        println!("wrote {}", path.strip_prefix(workspace::root())?.display());
    }
    Ok(())
}

pub fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

fn is_current(path: &Path, contents: &str) -> bool {
    fs::read_to_string(path).is_ok_and(|stored| stored == contents)
}

fn files() -> Result<Vec<(PathBuf, String)>> {
    let plugins = catalogue::all();
    let names = plugins.iter().map(Entry::name).collect::<Vec<_>>().join(" ");
    let doctor =
        read(&workspace::root().join("templates/scripts/doctor.sh"))?.replace("@PLUGINS@", &names);
    let shared = [
        (".claude-plugin/marketplace.json", manifests::catalogue(&plugins)),
        ("plugins/keel/.claude-plugin/plugin.json", manifests::bundle(&plugins)),
        ("plugins/keel/scripts/doctor.sh", doctor),
    ];
    let mut files =
        Vec::from(shared.map(|(path, contents)| (workspace::root().join(path), contents)));
    for plugin in &plugins {
        files.extend(
            plugin_files(plugin)?
                .into_iter()
                .map(|(path, contents)| (plugin.dir().join(path), contents)),
        );
    }
    Ok(files)
}

fn plugin_files(plugin: &Entry) -> Result<Vec<(String, String)>> {
    let readme = read(&plugin.dir().join("README.md"))?;
    let mut files = vec![
        (".claude-plugin/plugin.json".to_owned(), manifests::plugin(plugin)),
        ("hooks/hooks.json".to_owned(), manifests::hooks(&plugin.manifest)),
        (
            "README.md".to_owned(),
            options::with_table(&readme, &plugin.options).context(plugin.name())?,
        ),
        ("release.lock".to_owned(), release_lock(plugin)),
        (format!("bin/{}", plugin.name()), template("bin/command", plugin)?),
    ];
    for (name, subcommand) in plugin.manifest.shortcuts {
        let launcher = template("bin/command", plugin)?.replacen(
            '\n',
            &format!("\nset -- {subcommand} \"$@\"\n"),
            1,
        );
        files.push((format!("bin/{name}"), launcher));
    }
    for script in SCRIPTS {
        files.push((script.to_owned(), template(script, plugin)?));
    }
    if plugin.manifest.has_mod {
        for path in MOD_FILES {
            files.push((path.to_owned(), template(path, plugin)?));
        }
        files.push(("hooks/protocol.ts".to_owned(), plugin.protocol.clone()));
    }
    Ok(files)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn template(path: &str, plugin: &Entry) -> Result<String> {
    let text = read(&workspace::root().join("templates").join(path))?;
    Ok(text.replace("@NAME@", plugin.name()).replace("@VERSION@", VERSION))
}

/// Pins hold for one version only. A new version has none until its release exists.
fn release_lock(plugin: &Entry) -> String {
    let heading = format!("version {VERSION}\n");
    read(&plugin.dir().join("release.lock"))
        .ok()
        .filter(|pins| pins.starts_with(&heading))
        .unwrap_or(heading)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_files_are_current() {
        let stale: Vec<_> = files()
            .unwrap()
            .into_iter()
            .filter(|(path, contents)| !is_current(path, contents))
            .map(|(path, _)| path)
            .collect();
        assert!(stale.is_empty(), "run `cargo xtask generate` to update {stale:#?}");
    }
}
