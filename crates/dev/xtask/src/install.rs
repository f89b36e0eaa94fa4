//! `cargo xtask install`: this checkout as a marketplace in the user's own Claude Code.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base::Machine;
use harness::workspace::{self, succeed};
use host::MARKETPLACE;
use serde_json::Value;

use crate::catalogue::{self, Entry};
use crate::generate::make_executable;

/// How a command that we put on PATH is told from somebody else's.
const SIGNATURE: &str = "#!/bin/sh\n# Written by Keel's `cargo xtask install`.\n";

#[derive(clap::Args)]
pub struct Arguments {
    /// [default: the core plugins, or all with --uninstall]
    plugins: Vec<String>,
    /// List the plugins and stop
    #[arg(long, conflicts_with = "uninstall")]
    list: bool,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the plugins and their commands. Their state in <config>/keel stays
    #[arg(long)]
    uninstall: bool,
    /// Where the commands go [default: ~/.local/bin]
    #[arg(long, value_name = "DIR")]
    bin_dir: Option<PathBuf>,
}

struct Installer {
    claude: PathBuf,
    bin_dir: PathBuf,
    dry_run: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut plugins = catalogue::select(&arguments.plugins)?;
    if arguments.list {
        plugins
            .iter()
            .for_each(|plugin| println!("{:14}{}", plugin.name(), plugin.manifest.description));
        return Ok(());
    }
    plugins.retain(|plugin| plugin.is_core || arguments.uninstall || !arguments.plugins.is_empty());
    let machine = Machine::read()?;
    let installer = Installer {
        claude: which::which("claude")
            .context("Claude Code is not on PATH; `cargo xtask demo` needs no installation")?,
        bin_dir: std::path::absolute(
            machine.expand_home(arguments.bin_dir.as_deref().unwrap_or(Path::new("~/.local/bin"))),
        )?,
        dry_run: arguments.dry_run,
    };
    if arguments.uninstall {
        installer.uninstall(&plugins)
    } else {
        installer.install(&plugins, &machine)
    }
}

pub fn build(plugins: &[Entry]) -> Result<()> {
    let binaries = workspace::build(
        &plugins.iter().map(|plugin| plugin.name().to_owned()).collect::<Vec<_>>(),
    )?;
    for plugin in plugins {
        workspace::stage(
            &binaries.join(workspace::executable(plugin.name())),
            &plugin.dir(),
            plugin.name(),
        )?;
    }
    Ok(())
}

impl Installer {
    fn install(&self, plugins: &[Entry], machine: &Machine) -> Result<()> {
        let commands: Vec<_> = plugins.iter().flat_map(|plugin| self.commands(plugin)).collect();
        for (path, _) in &commands {
            let is_free = path.symlink_metadata().is_err() || is_ours(path);
            ensure!(
                is_free,
                "{} is another program; move it, or choose another --bin-dir",
                path.display()
            );
        }

        let names: Vec<_> = plugins.iter().map(Entry::name).collect();
        self.step(&format!("build {}", names.join(", ")), || build(plugins))?;
        for name in names {
            self.claude(&[
                "plugin",
                "install",
                name,
                "--marketplace",
                &workspace::root().to_string_lossy(),
            ])?;
        }
        for (path, launcher) in &commands {
            let script = format!(
                "{SIGNATURE}exec {} \"$@\"\n",
                shlex::try_quote(&launcher.to_string_lossy())?
            );
            self.step(&format!("write {}", path.display()), || {
                fs::create_dir_all(&self.bin_dir)?;
                fs::write(path, script)?;
                make_executable(path)
            })?;
        }

        if !std::env::split_paths(machine.variable("PATH").unwrap_or_default())
            .any(|folder| folder == self.bin_dir)
        {
            let folder = shlex::try_quote(&self.bin_dir.to_string_lossy())?.into_owned();
            println!(
                "\nTo use the commands in a terminal, add this to your shell's profile:\n  export PATH={folder}:\"$PATH\""
            );
        }
        if !self.dry_run {
            println!(
                "\nDone, and no option needs setting. Start Claude Code, or run /reload-plugins in a session.\n\
                 The plugins run from this checkout."
            );
        }
        Ok(())
    }

    fn uninstall(&self, plugins: &[Entry]) -> Result<()> {
        let mut installed = self.installed_plugins()?;
        let had_any = !installed.is_empty();
        for plugin in plugins {
            let id = format!("{}@{MARKETPLACE}", plugin.name());
            if installed.contains(&id) {
                self.claude(&["plugin", "uninstall", &id])?;
                installed.retain(|other| *other != id);
            }
            for (path, _) in self.commands(plugin).into_iter().filter(|(path, _)| is_ours(path)) {
                self.step(&format!("remove {}", path.display()), || Ok(fs::remove_file(&path)?))?;
            }
        }
        if !had_any {
            println!("No Keel plugin is installed in Claude Code.");
        } else if installed.is_empty() {
            self.claude(&["plugin", "marketplace", "remove", MARKETPLACE])?;
        }
        Ok(())
    }

    /// Each of a plugin's commands, as `(its place on PATH, its launcher)`.
    fn commands(&self, plugin: &Entry) -> Vec<(PathBuf, PathBuf)> {
        let launchers = fs::read_dir(plugin.dir().join("bin")).into_iter().flatten().flatten();
        launchers
            .map(|launcher| (self.bin_dir.join(launcher.file_name()), launcher.path()))
            .collect()
    }

    fn installed_plugins(&self) -> Result<Vec<String>> {
        let output = Command::new(&self.claude).args(["plugin", "list", "--json"]).output()?;
        let plugins: Vec<Value> =
            serde_json::from_slice(&output.stdout).context("cannot list Claude Code's plugins")?;
        let ids = plugins.iter().filter_map(|plugin| plugin["id"].as_str());
        Ok(ids.filter(|id| id.ends_with(&format!("@{MARKETPLACE}"))).map(str::to_owned).collect())
    }

    fn claude(&self, arguments: &[&str]) -> Result<()> {
        let line = shlex::try_join(arguments.iter().copied())?;
        self.step(&format!("run claude {line}"), || {
            succeed(Command::new(&self.claude).args(arguments))
        })
    }

    fn step(&self, what: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
        println!("{} {what}", if self.dry_run { "Would" } else { "==>" });
        if self.dry_run { Ok(()) } else { work().with_context(|| format!("could not {what}")) }
    }
}

fn is_ours(command: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    fs::File::open(command).and_then(|mut file| io::Read::read_exact(&mut file, &mut start)).is_ok()
        && start == SIGNATURE.as_bytes()
}
