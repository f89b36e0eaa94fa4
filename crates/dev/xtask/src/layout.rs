//! The rules for which crate may depend on which.

use std::collections::BTreeMap;
use std::path::Path;

use harness::Run;
use harness::workspace::{self, cargo};

/// A crate of this workspace.
struct Crate {
    /// The folder that it is in: `plugins`, `libs` or `dev`. The harness counts as `dev`.
    group: String,
    /// The workspace's own crates that it is built from, without those that only its tests use.
    dependencies: Vec<String>,
}

fn crates() -> BTreeMap<String, Crate> {
    let metadata = cargo().args(["metadata", "--no-deps", "--format-version=1"]).run().json();
    let mut crates = BTreeMap::new();
    for package in metadata["packages"].as_array().unwrap() {
        let manifest = Path::new(package["manifest_path"].as_str().unwrap());
        let group = match manifest.strip_prefix(workspace::root().join("crates")) {
            Ok(inside) => inside.iter().next().unwrap().to_str().unwrap(),
            Err(_) => "dev",
        };
        let mut dependencies = Vec::new();
        for dependency in package["dependencies"].as_array().unwrap() {
            if dependency["path"].is_string() && dependency["kind"] != "dev" {
                dependencies.push(dependency["name"].as_str().unwrap().to_owned());
            }
        }
        let name = package["name"].as_str().unwrap().to_owned();
        crates.insert(name, Crate { group: group.to_owned(), dependencies });
    }
    crates
}

#[test]
fn plugins_and_libraries_depend_only_on_libraries() {
    let crates = crates();
    for (name, user) in crates.iter().filter(|(_, user)| user.group != "dev") {
        for dependency in &user.dependencies {
            assert_eq!(crates[dependency].group, "libs", "{name} depends on {dependency}");
        }
    }
}

#[test]
fn base_depends_on_nothing_of_ours_and_shell_only_on_base() {
    let crates = crates();
    assert_eq!(crates["base"].dependencies, [""; 0]);
    assert_eq!(crates["shell"].dependencies, ["base"]);
}

#[test]
fn no_library_knows_of_plugins_but_the_one_that_reads_repo_guards_options() {
    let mut users = Vec::new();
    for (name, library) in crates() {
        if library.group == "libs"
            && library.dependencies.iter().any(|dependency| dependency == "host")
        {
            users.push(name);
        }
    }
    assert_eq!(users, ["protected"]);
}

#[test]
fn every_plugin_crate_is_in_the_catalogue() {
    let mut listed = workspace::plugin_names();
    listed.sort();
    let plugins = crates().into_iter().filter(|(_, plugin)| plugin.group == "plugins");
    assert_eq!(plugins.map(|(name, _)| name).collect::<Vec<_>>(), listed);
}
