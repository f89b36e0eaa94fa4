//! `cargo xtask lint`, `test` and `fuzz`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use harness::workspace::{self, cargo, succeed};
use harness::{Run, Sandbox};
use walkdir::WalkDir;

use crate::catalogue;

const BIOME: (&str, &str) = ("@biomejs/biome", "2.6.12");
const TYPESCRIPT: (&str, &str) = ("typescript", "7.1.2");

pub fn test(filter: Option<&str>, with_dist: bool) -> Result<()> {
    // The tests would do these two themselves, but out of sight.
    workspace::claude()?;
    workspace::build_for_tests()?;

    let mut tests = cargo();
    if with_dist {
        let target = format!("--target={}", workspace::host_target());
        succeed(in_root("dist").args(["build", "--artifacts=local", &target]))
            .context("this needs cargo-dist")?;
        tests.env("KEEL_DIST_ARCHIVES", workspace::root().join("target/distrib"));
    }
    succeed(tests.args(["test", "--workspace", "--locked", "--no-fail-fast"]).args(filter))
}

pub fn lint(fix: bool) -> Result<()> {
    succeed(cargo().args(["fmt", "--all"]).args((!fix).then_some("--check")))?;
    succeed(cargo().args([
        "clippy",
        "--workspace",
        "--all-targets",
        "--all-features",
        "--locked",
        "--",
        "--deny",
        "warnings",
    ]))?;
    succeed(in_root("shellcheck").arg("--external-sources").args(shell_scripts()))?;
    succeed(
        npm_tool(BIOME, "biome")?
            .args(["check", "--error-on-warnings"])
            .args(fix.then_some("--write")),
    )?;
    write_mod_api_types()?;
    succeed(&mut npm_tool(TYPESCRIPT, "tsc")?)
}

/// libFuzzer's coverage needs only these flags, which stable Rust has.
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Copt-level=1";

pub fn fuzz(seconds: u32) -> Result<()> {
    let (target, folder) = (workspace::host_target(), workspace::root().join("target/fuzz"));
    let mut build = cargo();
    build.args([
        "build",
        "--locked",
        "--package=fuzz",
        "--features=libfuzzer",
        "--target",
        &target,
    ]);
    succeed(build.arg("--target-dir").arg(&folder).env("RUSTFLAGS", COVERAGE))?;

    let (mut sandbox, corpus) = (Sandbox::new(), folder.join("corpus"));
    // With no git to start, the time goes to the parsers.
    sandbox.set("PATH", sandbox.root.join("tmp"));
    fs::create_dir_all(&corpus)?;
    let cases = workspace::root().join("crates/dev/fuzz/cases/");
    let limits = [
        format!("-max_total_time={seconds}"),
        "-timeout=10".into(),
        // Otherwise the few inputs that spend the shell's whole step budget take nearly all the time.
        "-entropic_scale_per_exec_time=1".into(),
        format!("-artifact_prefix={}", cases.display()),
    ];
    succeed(
        sandbox.command(folder.join(target).join("debug/fuzz")).args(limits).arg(corpus).arg(cases),
    )
}

fn in_root(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(workspace::root());
    command
}

fn npm_tool((package, version): (&str, &str), program: &str) -> Result<Command> {
    Ok(in_root(workspace::npm_package(package, version)?.join(".bin").join(program)))
}

fn shell_scripts() -> Vec<PathBuf> {
    let folders = catalogue::all()
        .into_iter()
        .flat_map(|plugin| ["bin", "scripts"].map(|folder| plugin.dir().join(folder)));
    let scripts = folders.flat_map(fs::read_dir).flatten().flatten().map(|script| script.path());
    scripts
        .chain(
            [
                ".ci/run",
                "tests/e2e/repo_guard/data/fixture.sh",
                "tests/e2e/blast_radius/fixture.sh",
                "plugins/keel/scripts/doctor.sh",
            ]
            .map(PathBuf::from),
        )
        .collect()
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
