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

const SCRIPTS: [&str; 6] = [
    "scripts/build.sh",
    "scripts/check.sh",
    "scripts/hook.sh",
    "scripts/launch.sh",
    "scripts/missing.sh",
    "scripts/provision.sh",
];
const MOD_FILES: [&str; 4] =
    ["hooks/binary.ts", "hooks/draw.tsx", "hooks/link.ts", "tests/stand-in.ts"];

struct GeneratedFile {
    path: PathBuf,
    contents: String,
}

impl GeneratedFile {
    fn new(dir: &Path, path: &str, contents: String) -> Self {
        Self { path: dir.join(path), contents }
    }

    fn is_current(&self) -> bool {
        fs::read_to_string(&self.path).is_ok_and(|stored| stored == self.contents)
    }

    fn write(&self) -> Result<()> {
        fs::create_dir_all(self.path.with_file_name(""))?;
        fs::write(&self.path, &self.contents)?;
        if self.contents.starts_with("#!") {
            make_executable(&self.path)?;
        }
        Ok(())
    }
}

pub fn run() -> Result<()> {
    for file in files()? {
        if !file.is_current() {
            file.write()?;
            println!("wrote {}", file.path.strip_prefix(workspace::root())?.display());
        }
    }
    Ok(())
}

pub fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

fn files() -> Result<Vec<GeneratedFile>> {
    let root = workspace::root();
    let plugins = catalogue::all();
    let file = |path: &str, contents| GeneratedFile::new(root, path, contents);
    let mut files = vec![
        file(".claude-plugin/marketplace.json", manifests::catalogue(&plugins)),
        file("plugins/keel/.claude-plugin/plugin.json", manifests::bundle(&plugins)),
        file("plugins/keel/hooks/hooks.json", manifests::bundle_hooks()),
    ];
    for plugin in &plugins {
        files.extend(plugin_files(plugin)?);
    }
    Ok(files)
}

fn plugin_files(plugin: &Entry) -> Result<Vec<GeneratedFile>> {
    let dir = plugin.dir();
    let old_readme = read(&dir.join("README.md"))?;
    let readme = options::with_table(&old_readme, &plugin.options).context(plugin.name())?;
    let launcher = template("bin/command", plugin)?;
    let file = |path: &str, contents| GeneratedFile::new(&dir, path, contents);
    let mut files = vec![
        file(".claude-plugin/plugin.json", manifests::plugin(plugin)),
        file("hooks/hooks.json", manifests::hooks(&plugin.manifest)),
        file("README.md", readme),
        file("release.lock", release_lock(plugin)),
        file(&format!("bin/{}", plugin.name()), launcher.clone()),
        file(&format!("bin/{}.cmd", plugin.name()), template("bin/command.cmd", plugin)?),
    ];
    for (name, subcommand) in plugin.manifest.shortcuts {
        files.push(file(&format!("bin/{name}"), shortcut(&launcher, subcommand)));
    }
    for path in SCRIPTS.iter().chain(&MOD_FILES) {
        files.push(file(path, template(path, plugin)?));
    }
    files.push(file("hooks/protocol.ts", plugin.protocol.clone()));
    Ok(files)
}

/// Returns the launcher with a line after its shebang that puts `subcommand` before the arguments.
fn shortcut(launcher: &str, subcommand: &str) -> String {
    launcher.replacen('\n', &format!("\nset -- {subcommand} \"$@\"\n"), 1)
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
    match read(&plugin.dir().join("release.lock")) {
        Ok(pins) if pins.starts_with(&heading) => pins,
        _ => heading,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_files_are_current() {
        let stale: Vec<_> = files()
            .unwrap()
            .into_iter()
            .filter(|file| !file.is_current())
            .map(|file| file.path)
            .collect();
        assert!(stale.is_empty(), "run `cargo xtask generate` to update {stale:#?}");
    }
}
