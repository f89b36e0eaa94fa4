//! `cargo xtask version` and `cargo xtask pin`: the two ends of a release.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use harness::workspace::{self, cargo, succeed};
use host::VERSION;

pub fn set_version(version: &str) -> Result<()> {
    let numbers = |version: &str| {
        version.split('.').map(|number| number.parse::<u32>().ok()).collect::<Option<Vec<_>>>()
    };
    let new = numbers(version)
        .filter(|numbers| numbers.len() == 3)
        .context("give a version such as 0.2.0")?;
    ensure!(Some(&new) >= numbers(VERSION).as_ref(), "{version} is older than {VERSION}");
    let version = format!("{}.{}.{}", new[0], new[1], new[2]);

    let [manifest, changelog] =
        ["Cargo.toml", "CHANGELOG.md"].map(|name| workspace::root().join(name));
    let (settings, notes) = (fs::read_to_string(&manifest)?, fs::read_to_string(&changelog)?);
    // cargo-dist takes a release's notes from the section that has its version.
    ensure!(notes.contains("\n## Unreleased\n"), "CHANGELOG.md has no section called Unreleased");
    fs::write(changelog, notes.replacen("\n## Unreleased\n", &format!("\n## {version}\n"), 1))?;
    fs::write(
        manifest,
        settings.replacen(
            &format!("\nversion = \"{VERSION}\""),
            &format!("\nversion = \"{version}\""),
            1,
        ),
    )?;
    succeed(cargo().args(["update", "--workspace"]))?;
    // The generator has the version compiled in.
    succeed(cargo().args(["xtask", "generate"]))?;
    println!(
        "Now: git commit -am 'Release {version}' && git tag v{version} && git push origin v{version}"
    );
    Ok(())
}

pub fn pin(archives: &Path, url: &str) -> Result<()> {
    ensure!(!url.contains(char::is_whitespace), "the URL has a space");
    let locks: Result<Vec<_>> = crate::catalogue::all()
        .iter()
        .map(|plugin| {
            Ok((
                plugin.dir().join("release.lock"),
                workspace::release_lock(archives, plugin.name(), url)?,
            ))
        })
        .collect();
    locks?.into_iter().try_for_each(|(path, pins)| Ok(fs::write(path, pins)?))
}

#[cfg(test)]
mod tests {
    use harness::Run;
    use serde_json::Value;

    use super::*;

    #[test]
    fn every_crate_manifest_and_launcher_has_the_same_version() {
        let workspace = cargo().args(["metadata", "--no-deps", "--format-version=1"]).run().json();
        assert!(
            workspace["packages"]
                .as_array()
                .unwrap()
                .iter()
                .all(|package| package["version"] == VERSION)
        );
        for plugin in fs::read_dir(workspace::root().join("plugins"))
            .unwrap()
            .flatten()
            .map(|entry| entry.path())
        {
            let read = |file| fs::read_to_string(plugin.join(file)).unwrap();
            let manifest: Value =
                serde_json::from_str(&read(".claude-plugin/plugin.json")).unwrap();
            assert_eq!(manifest["version"], VERSION, "{plugin:?}");
            if manifest["dependencies"].is_null() {
                assert_eq!(
                    read("release.lock").lines().next(),
                    Some(&*format!("version {VERSION}")),
                    "{plugin:?}"
                );
                assert!(read("scripts/launch.sh").contains(&format!("-{VERSION}\"")), "{plugin:?}");
            }
        }
    }
}
