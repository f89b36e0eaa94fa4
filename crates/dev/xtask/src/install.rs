//! `cargo xtask install`: this checkout as a marketplace in the user's own Claude Code.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base::Machine;
use harness::workspace::{self, succeed};
use host::MARKETPLACE;
use serde_json::Value;

use crate::catalogue::{self, Entry};
use crate::generate::make_executable;

/// The start of every command that we put on PATH, which tells it from somebody else's.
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

/// A script on PATH that runs one of a plugin's launchers.
struct Shortcut {
    path: PathBuf,
    launcher: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut plugins = catalogue::select(&arguments.plugins)?;
    if arguments.list {
        for plugin in &plugins {
            println!("{:14}{}", plugin.name(), plugin.manifest.description);
        }
        return Ok(());
    }
    if arguments.plugins.is_empty() && !arguments.uninstall {
        plugins.retain(|plugin| plugin.is_core);
    }
    let machine = Machine::read()?;
    let bin_dir = arguments.bin_dir.as_deref().unwrap_or(Path::new("~/.local/bin"));
    let installer = Installer {
        claude: which::which("claude")
            .context("Claude Code is not on PATH; `cargo xtask demo` needs no installation")?,
        bin_dir: std::path::absolute(machine.expand_home(bin_dir))?,
        dry_run: arguments.dry_run,
    };
    if arguments.uninstall {
        installer.uninstall(&plugins)
    } else {
        installer.install(&plugins, &machine)
    }
}

/// Builds the plugins' binaries, and puts each where its launcher looks for it.
pub fn build(plugins: &[Entry]) -> Result<()> {
    let names: Vec<_> = plugins.iter().map(|plugin| plugin.name().to_owned()).collect();
    let binaries = workspace::build(&names)?;
    for plugin in plugins {
        let binary = binaries.join(workspace::executable(plugin.name()));
        workspace::stage(&binary, &plugin.dir(), plugin.name())?;
    }
    Ok(())
}

impl Installer {
    fn install(&self, plugins: &[Entry], machine: &Machine) -> Result<()> {
        let shortcuts: Vec<_> = plugins.iter().flat_map(|plugin| self.shortcuts(plugin)).collect();
        for Shortcut { path, .. } in &shortcuts {
            let is_free = path.symlink_metadata().is_err() || is_ours(path);
            ensure!(
                is_free,
                "{} is another program; move it, or choose another --bin-dir",
                path.display()
            );
        }

        let names: Vec<_> = plugins.iter().map(Entry::name).collect();
        self.step(&format!("build {}", names.join(", ")), || build(plugins))?;
        let checkout = workspace::root().to_string_lossy();
        for name in names {
            self.claude(&["plugin", "install", name, "--marketplace", &checkout])?;
        }
        for shortcut in &shortcuts {
            self.write(shortcut)?;
        }
        self.print_next_steps(machine)
    }

    fn write(&self, Shortcut { path, launcher }: &Shortcut) -> Result<()> {
        let launcher = launcher.to_string_lossy();
        let script = format!("{SIGNATURE}exec {} \"$@\"\n", shlex::try_quote(&launcher)?);
        self.step(&format!("write {}", path.display()), || {
            fs::create_dir_all(&self.bin_dir)?;
            fs::write(path, script)?;
            make_executable(path)
        })
    }

    fn print_next_steps(&self, machine: &Machine) -> Result<()> {
        let path = machine.variable("PATH").unwrap_or_default();
        let is_on_path = std::env::split_paths(path).any(|folder| folder == self.bin_dir);
        if !is_on_path {
            let folder = shlex::try_quote(&self.bin_dir.to_string_lossy())?.into_owned();
            println!("\nTo use the commands in a terminal, add this to your shell's profile:");
            println!("  export PATH={folder}:\"$PATH\"");
        }
        if !self.dry_run {
            println!(
                "\nDone, and no option needs setting. Start Claude Code, or run /reload-plugins in \
                 a session.\nThe plugins run from this checkout."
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
            for Shortcut { path, .. } in self.shortcuts(plugin) {
                if is_ours(&path) {
                    let what = format!("remove {}", path.display());
                    self.step(&what, || Ok(fs::remove_file(&path)?))?;
                }
            }
        }
        if !had_any {
            println!("No Keel plugin is installed in Claude Code.");
        } else if installed.is_empty() {
            self.claude(&["plugin", "marketplace", "remove", MARKETPLACE])?;
        }
        Ok(())
    }

    fn shortcuts(&self, plugin: &Entry) -> Vec<Shortcut> {
        let Ok(launchers) = fs::read_dir(plugin.dir().join("bin")) else { return Vec::new() };
        let mut shortcuts = Vec::new();
        for launcher in launchers.flatten() {
            // A shortcut is a shell script, and so has no use for the launcher's `.cmd` twin.
            if launcher.path().extension().is_some() {
                continue;
            }
            let path = self.bin_dir.join(launcher.file_name());
            shortcuts.push(Shortcut { path, launcher: launcher.path() });
        }
        shortcuts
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

    /// Says what it is about to do, and does it unless this is a dry run.
    fn step(&self, what: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.dry_run {
            println!("Would {what}");
            return Ok(());
        }
        println!("==> {what}");
        work().with_context(|| format!("could not {what}"))
    }
}

fn is_ours(command: &Path) -> bool {
    let Ok(mut file) = File::open(command) else { return false };
    let mut start = [0; SIGNATURE.len()];
    file.read_exact(&mut start).is_ok() && start == SIGNATURE.as_bytes()
}
