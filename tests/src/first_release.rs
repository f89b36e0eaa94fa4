//! Keel 0.1.0, taken from this repository's history and built, for the test of upgrading.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{self, cargo, succeed};

pub const VERSION: &str = "0.1.0";
const COMMIT: &str = "8b099f6b562f72355b849b5c669e2e0ccc69fa60";

/// Returns the folder of its sources. They are unpacked and built on first use.
pub fn sources() -> Result<PathBuf> {
    let folder = workspace::tools_dir().join(format!("keel-{VERSION}"));
    if folder.join("built").exists() {
        return Ok(folder);
    }
    fs::create_dir_all(&folder)?;
    let archive = folder.join("sources.tar");
    let mut git = Command::new("git");
    git.current_dir(workspace::root()).args(["archive", COMMIT, "--output"]).arg(&archive);
    succeed(&mut git).context("this needs the whole history: run `git fetch --unshallow`")?;
    succeed(Command::new("tar").current_dir(&folder).arg("-xf").arg(&archive))?;

    let mut build = cargo();
    build.current_dir(&folder).env("CARGO_PROFILE_DEV_DEBUG", "false");
    // From version 1.91, cargo then reuses the libraries that it has built for this checkout.
    build.env("CARGO_BUILD_BUILD_DIR", workspace::root().join("target"));
    build.args(["build", "--locked", "--target-dir", "target", "--workspace", "--bins"]);
    succeed(build.args(["--exclude", "xtask", "--exclude", "harness", "--exclude", "fuzz"]))?;
    fs::write(folder.join("built"), "")?;
    Ok(folder)
}

pub fn binary(name: &str) -> Result<PathBuf> {
    Ok(sources()?.join("target/debug").join(workspace::executable(name)))
}
