//! `cargo xtask version` and `cargo xtask pin`: the two ends of a release.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use harness::workspace::{self, cargo, succeed};
use host::VERSION;

const UNRELEASED: &str = "\n## Unreleased\n";

/// Returns the major, minor and patch numbers, or `None` if `version` has any other form.
fn parse_version(version: &str) -> Option<[u32; 3]> {
    let parts: Vec<_> = version.split('.').collect();
    let [major, minor, patch] = parts[..] else { return None };
    Some([major.parse().ok()?, minor.parse().ok()?, patch.parse().ok()?])
}

pub fn set_version(version: &str) -> Result<()> {
    let numbers = parse_version(version).context("give a version such as 0.2.0")?;
    if let Some(current) = parse_version(VERSION) {
        ensure!(numbers >= current, "{version} is older than {VERSION}");
    }
    let [major, minor, patch] = numbers;
    let version = format!("{major}.{minor}.{patch}");

    let manifest_path = workspace::root().join("Cargo.toml");
    let changelog_path = workspace::root().join("CHANGELOG.md");
    let manifest = fs::read_to_string(&manifest_path)?;
    let changelog = fs::read_to_string(&changelog_path)?;
    // cargo-dist takes a release's notes from the section that has its version.
    ensure!(changelog.contains(UNRELEASED), "CHANGELOG.md has no section called Unreleased");
    fs::write(changelog_path, changelog.replacen(UNRELEASED, &format!("\n## {version}\n"), 1))?;
    let old_line = format!("\nversion = \"{VERSION}\"");
    let new_line = format!("\nversion = \"{version}\"");
    fs::write(manifest_path, manifest.replacen(&old_line, &new_line, 1))?;

    succeed(cargo().args(["update", "--workspace"]))?;
    // The generator has the version compiled in, so it has to be built again.
    succeed(cargo().args(["xtask", "generate"]))?;
    println!(
        "Now: git push && git commit -am 'Release {version}' && git tag v{version} && \
         git push origin v{version}"
    );
    Ok(())
}

pub fn pin(archives: &Path, url: &str) -> Result<()> {
    ensure!(!url.contains(char::is_whitespace), "the URL has a space");
    // No file is written until every plugin's archives have been found.
    let mut locks = Vec::new();
    for plugin in crate::catalogue::all() {
        let pins = workspace::release_lock(archives, plugin.name(), url)?;
        locks.push((plugin.dir().join("release.lock"), pins));
    }
    for (path, pins) in locks {
        fs::write(path, pins)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use harness::Run;
    use serde_json::Value;

    use super::*;

    #[test]
    fn every_crate_manifest_and_launcher_has_the_same_version() {
        let metadata = cargo().args(["metadata", "--no-deps", "--format-version=1"]).run().json();
        for package in metadata["packages"].as_array().unwrap() {
            assert_eq!(package["version"], VERSION, "{}", package["name"]);
        }
        for entry in fs::read_dir(workspace::root().join("plugins")).unwrap() {
            let plugin = entry.unwrap().path();
            let read = |file| fs::read_to_string(plugin.join(file)).unwrap();
            let manifest: Value =
                serde_json::from_str(&read(".claude-plugin/plugin.json")).unwrap();
            assert_eq!(manifest["version"], VERSION, "{plugin:?}");
            let is_bundle = !manifest["dependencies"].is_null();
            if is_bundle {
                continue;
            }
            let first_line = format!("version {VERSION}");
            assert_eq!(read("release.lock").lines().next(), Some(&*first_line), "{plugin:?}");
            assert!(read("scripts/launch.sh").contains(&format!("-{VERSION}\"")), "{plugin:?}");
        }
    }
}
