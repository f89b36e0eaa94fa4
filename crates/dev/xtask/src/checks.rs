//! `cargo xtask lint`, `test` and `fuzz`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use harness::workspace::{self, cargo, succeed};
use harness::{Run, Sandbox};
use walkdir::WalkDir;

use crate::catalogue;

/// A program that is fetched from npm.
struct NpmTool {
    package: &'static str,
    version: &'static str,
    program: &'static str,
}

const BIOME: NpmTool = NpmTool { package: "@biomejs/biome", version: "2.6.12", program: "biome" };
const TYPESCRIPT: NpmTool = NpmTool { package: "typescript", version: "7.1.2", program: "tsc" };

impl NpmTool {
    fn command(&self) -> Result<Command> {
        let modules = workspace::npm_package(self.package, self.version)?;
        Ok(in_root(modules.join(".bin").join(self.program)))
    }
}

/// The archives that the download tests serve.
#[derive(Clone, Copy, PartialEq)]
pub enum Archives {
    /// The tests pack their own.
    Packed,
    /// A real `dist build` makes them.
    Dist,
}

/// What `lint` does about a badly formatted file.
#[derive(Clone, Copy, PartialEq)]
pub enum Formatting {
    Check,
    Fix,
}

pub fn test(filter: Option<&str>, archives: Archives) -> Result<()> {
    // The tests would fetch and build these themselves, but would show no progress.
    workspace::claude()?;
    workspace::build_for_tests()?;
    if filter.is_none() {
        harness::first_release::sources()?;
    }

    let mut tests = cargo();
    #[expect(clippy::disallowed_methods, reason = "this configures the tests, not a plugin")]
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        // Many tests spend their time waiting, so one thread for each core would leave some idle.
        let cores = std::thread::available_parallelism()?.get();
        tests.env("RUST_TEST_THREADS", (cores + 1).to_string());
    }
    if archives == Archives::Dist {
        let target = format!("--target={}", workspace::host_target());
        succeed(in_root("dist").args(["build", "--artifacts=local", &target]))
            .context("this needs cargo-dist")?;
        tests.env("KEEL_DIST_ARCHIVES", workspace::root().join("target/distrib"));
    }
    succeed(tests.args(["test", "--workspace", "--locked", "--no-fail-fast"]).args(filter))
}

pub fn lint(formatting: Formatting) -> Result<()> {
    let mut rustfmt = cargo();
    rustfmt.args(["fmt", "--all"]);
    if formatting == Formatting::Check {
        rustfmt.arg("--check");
    }
    succeed(&mut rustfmt)?;

    let mut clippy = cargo();
    clippy.args(["clippy", "--workspace", "--all-targets", "--all-features", "--locked"]);
    succeed(clippy.args(["--", "--deny", "warnings"]))?;

    succeed(in_root("shellcheck").arg("--external-sources").args(shell_scripts()))?;

    let mut biome = BIOME.command()?;
    biome.args(["check", "--error-on-warnings"]);
    if formatting == Formatting::Fix {
        biome.arg("--write");
    }
    succeed(&mut biome)?;

    write_mod_api_types()?;
    succeed(&mut TYPESCRIPT.command()?)
}

/// libFuzzer's coverage needs only these flags, which stable Rust has.
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Copt-level=1";

pub fn fuzz(seconds: u32) -> Result<()> {
    let target = workspace::host_target();
    let folder = workspace::root().join("target/fuzz");
    let mut build = cargo();
    build.args(["build", "--locked", "--package=fuzz", "--features=libfuzzer"]);
    build.args(["--target", &target]).arg("--target-dir").arg(&folder);
    succeed(build.env("RUSTFLAGS", COVERAGE))?;

    let mut sandbox = Sandbox::new();
    // With no git to start, the time goes to the parsers.
    sandbox.set("PATH", sandbox.root.join("tmp"));
    let corpus = folder.join("corpus");
    fs::create_dir_all(&corpus)?;
    let cases = workspace::root().join("crates/dev/fuzz/cases/");
    let limits = [
        format!("-max_total_time={seconds}"),
        "-timeout=10".into(),
        // Without this, the few inputs that spend the shell's whole step budget take nearly all the
        // time.
        "-entropic_scale_per_exec_time=1".into(),
        format!("-artifact_prefix={}", cases.display()),
    ];
    let fuzzer = folder.join(target).join("debug/fuzz");
    succeed(sandbox.command(fuzzer).args(limits).arg(corpus).arg(cases))
}

fn in_root(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(workspace::root());
    command
}

fn shell_scripts() -> Vec<PathBuf> {
    let mut scripts = Vec::new();
    for plugin in catalogue::all() {
        for folder in ["bin", "scripts"] {
            let Ok(entries) = fs::read_dir(plugin.dir().join(folder)) else { continue };
            scripts.extend(entries.flatten().map(|entry| entry.path()));
        }
    }
    scripts.retain(|script| script.extension().is_none_or(|extension| extension != "cmd"));
    let others = [
        ".ci/run",
        "tests/e2e/repo_guard/data/fixture.sh",
        "tests/e2e/blast_radius/fixture.sh",
        "plugins/keel/scripts/doctor.sh",
    ];
    scripts.extend(others.map(PathBuf::from));
    scripts
}

/// Claude Code ships the declarations inside a skill, and unpacks them when the skill is used.
fn write_mod_api_types() -> Result<()> {
    let mut sandbox = Sandbox::new();
    sandbox.set("CLAUDE_CODE_TMPDIR", sandbox.root.join("tmp"));
    sandbox.claude(&["-p", "/plugin-authoring"]).run().ok();
    let mut files = WalkDir::new(sandbox.root.join("tmp")).into_iter().flatten();
    let types = files
        .find(|file| file.file_name() == "claude-code.d.ts")
        .context("Claude Code wrote no declarations")?;
    fs::copy(types.path(), workspace::tools_dir().join("claude-code.d.ts"))?;
    Ok(())
}
