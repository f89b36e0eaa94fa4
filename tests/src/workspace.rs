//! This checkout, its binaries and the tools that it fetches into `target/`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Run;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const CLAUDE_CODE_VERSION: &str = "2.1.358";
const CODEX_VERSION: &str = "0.177.4";

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn tools_dir() -> PathBuf {
    root().join("target/tools")
}

pub fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root());
    // `cargo run` and `cargo test` set these, and build scripts that watch them would run again.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

pub fn host_target() -> String {
    let about = cargo().arg("-vV").run().ok();
    about.lines().find_map(|line| line.strip_prefix("host: ")).unwrap().to_owned()
}

/// Runs a command with its output shown, and returns an error if it fails.
pub fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// Returns the plugins that have a binary. That is all of them but the bundle, which shares the
/// catalogue's name.
pub fn plugin_names() -> Vec<String> {
    let json = fs::read(root().join(".claude-plugin/marketplace.json")).unwrap();
    let catalogue: Value = serde_json::from_slice(&json).unwrap();
    let mut names = Vec::new();
    for plugin in catalogue["plugins"].as_array().unwrap() {
        if plugin["name"] != catalogue["name"] {
            names.push(plugin["name"].as_str().unwrap().to_owned());
        }
    }
    names
}

/// Builds these plugins for release, and returns the folder that holds their binaries.
pub fn build(names: &[String]) -> Result<PathBuf> {
    let mut command = cargo();
    // The whole workspace's features let any choice of plugins share its libraries.
    command.args(["build", "--release", "--locked", "--workspace"]);
    for name in names {
        command.args(["--bin", name]);
    }
    binaries_built_by(&mut command)
}

/// Builds every plugin without optimisation, and returns the folder that holds their binaries.
pub fn build_for_tests() -> Result<PathBuf> {
    // Naming a test makes cargo choose the features that `cargo test` does, so the two share their
    // work.
    binaries_built_by(cargo().args(["build", "--locked", "--workspace", "--bins", "--test", "e2e"]))
}

fn binaries_built_by(build: &mut Command) -> Result<PathBuf> {
    let output =
        build.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the build failed");
    for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let message = message?;
        if message["target"]["kind"][0] == "bin"
            && let Some(binary) = message["executable"].as_str()
        {
            return Ok(Path::new(binary).with_file_name(""));
        }
    }
    bail!("cargo built no binary")
}

static BINARIES: OnceLock<PathBuf> = OnceLock::new();

/// Makes [`binary`] return release builds, which benchmarks and the demo need.
pub fn use_release_binaries() -> Result<()> {
    use_binaries(build(&plugin_names())?)
}

/// Makes [`binary`] return the binaries in this folder.
pub fn use_binaries(folder: PathBuf) -> Result<()> {
    ensure!(BINARIES.set(folder).is_ok(), "other binaries are already in use");
    Ok(())
}

/// Returns the path of one of our binaries. They are all built on first use, unless
/// `KEEL_BINARIES` names a folder that has them.
pub fn binary(name: &str) -> PathBuf {
    let folder = BINARIES.get_or_init(|| {
        #[expect(clippy::disallowed_methods, reason = "this configures the tests, not a plugin")]
        match std::env::var_os("KEEL_BINARIES") {
            Some(folder) => root().join(folder),
            None => build_for_tests().unwrap(),
        }
    });
    folder.join(executable(name))
}

pub fn executable(name: &str) -> String {
    format!("{name}{}", std::env::consts::EXE_SUFFIX)
}

/// Puts `binary` where the launcher in `plugin_dir` looks for it.
pub fn stage(binary: &Path, plugin_dir: &Path, name: &str) -> Result<()> {
    let native = plugin_dir.join(".native");
    fs::create_dir_all(&native)?;
    // The copy is renamed into place, because a session may be running the old one. `cp` makes it,
    // because a file that this process had open for writing could not be run while another thread
    // forks.
    let incoming = native.join("incoming");
    succeed(Command::new("cp").arg(binary).arg(&incoming))?;
    Ok(fs::rename(incoming, native.join(executable(&format!("{name}-{VERSION}"))))?)
}

/// Installs one exact npm package under `target/tools`, once, and returns its `node_modules`.
pub fn npm_package(name: &str, version: &str) -> Result<PathBuf> {
    let prefix = tools_dir().join(format!("{}-{version}", name.rsplit('/').next().unwrap_or(name)));
    fs::create_dir_all(&prefix)?;
    let lock = File::create(prefix.join("lock"))?;
    lock.lock()?;
    if !prefix.join("installed").exists() {
        let npm = which::which("npm").with_context(|| format!("npm is needed to fetch {name}"))?;
        let flags =
            ["install", "--no-save", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"];
        succeed(Command::new(npm).args(flags).arg(&prefix).arg(format!("{name}@{version}")))?;
        File::create(prefix.join("installed"))?;
    }
    Ok(prefix.join("node_modules"))
}

/// Returns the path of the pinned Claude Code, which is fetched on first use.
pub fn claude() -> Result<PathBuf> {
    #[expect(clippy::disallowed_methods, reason = "this configures the tests, not a plugin")]
    let version = std::env::var("KEEL_CLAUDE_VERSION").unwrap_or(CLAUDE_CODE_VERSION.to_owned());
    let packages = npm_package("@anthropic-ai/claude-code", &version)?.join("@anthropic-ai");
    let mut candidates =
        fs::read_dir(packages)?.flatten().map(|package| package.path().join(executable("claude")));
    candidates
        .find(|path| path.is_file())
        .context("npm installed no Claude Code binary for this platform")
}

/// Returns the path of the pinned Codex, which is fetched on first use.
pub fn codex() -> Result<PathBuf> {
    let pattern =
        npm_package("@openai/codex", CODEX_VERSION)?.join("@openai/codex-*/vendor/*/bin/codex");
    glob::glob(&pattern.to_string_lossy())?
        .flatten()
        .next()
        .context("Codex's package has no program")
}

/// Returns the text of a plugin's `release.lock` for the archives in a folder.
pub fn release_lock(archives: &Path, name: &str, url: &str) -> Result<String> {
    let entries =
        fs::read_dir(archives).with_context(|| format!("cannot read {}", archives.display()))?;
    let prefix = format!("{name}-");
    let mut pins = Vec::new();
    for archive in entries.flatten() {
        let file = archive.file_name().to_string_lossy().into_owned();
        let Some(rest) = file.strip_prefix(&prefix) else { continue };
        let Some(target) = rest.strip_suffix(".tar.gz") else { continue };
        let checksum = Sha256::digest(fs::read(archive.path())?);
        pins.push((target.to_owned(), checksum));
    }
    ensure!(!pins.is_empty(), "{} has no archive of {name}", archives.display());
    // The launcher takes the first line that fits, and musl runs on every Linux, so glibc is last.
    pins.sort_by_key(|(target, _)| (target.ends_with("-gnu"), target.clone()));

    let mut lock = format!("version {VERSION}\nurl {url}\n");
    for (target, checksum) in pins {
        lock += &format!("{target} {checksum:x}\n");
    }
    Ok(lock)
}
