//! A repository's git configuration, and the remotes that it chooses.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use base::process::{self, Deadline};
use base::repository::git_command;

use crate::Target;

/// A change that an earlier part of the same command makes.
#[derive(Debug, Clone)]
pub enum Edit {
    Set(String, String),
    Add(String, String),
    Unset(String),
    AddRemote {
        name: String,
        url: String,
    },
    /// Has no effect unless the remote exists, as the name may be a local branch's.
    Track {
        branch: String,
        remote: String,
    },
    /// `gh repo set-default`, with a remote's or a repository's name.
    ChooseForGh(String),
    /// With no new name, the remote is removed.
    RenameRemote {
        name: String,
        new_name: Option<String>,
    },
}

/// Every setting in the order that git reads them, includes resolved.
#[derive(Debug, Clone)]
pub struct Config {
    settings: Vec<(String, String)>,
    /// Where a relative URL starts.
    pub(crate) top: PathBuf,
    deadline: Deadline,
}

/// Git ignores case in a key's first and last parts only.
fn normal(key: &str) -> String {
    match (key.split_once('.'), key.rsplit_once('.')) {
        (Some((section, _)), Some((start, name))) => {
            section.to_lowercase() + &start[section.len()..] + "." + &name.to_lowercase()
        }
        _ => key.to_owned(),
    }
}

fn ask_git(command: &mut std::process::Command, deadline: Deadline) -> Result<String> {
    ensure!(!deadline.has_passed(), "git took too long");
    let output = process::stdout_within(command, deadline.left());
    ensure!(output.is_ok() || !deadline.has_passed(), "git took too long");
    output
}

impl Config {
    /// Asks git. Without a git directory, only the user's and the system's files count.
    pub(crate) fn load(
        git_dir: Option<&Path>,
        variables: &[(String, String)],
        includes: &[String],
        deadline: Deadline,
    ) -> Result<Self> {
        let mut command = Self::git(git_dir);
        command
            .envs(variables.iter().cloned())
            .args(includes.iter().flat_map(|include| ["-c", include]));
        let listing = ask_git(command.args(["config", "--null", "--list"]), deadline)?;
        let settings = listing
            .split_terminator('\0')
            .map(|setting| setting.split_once('\n').unwrap_or((setting, "true")));
        Ok(Self {
            settings: settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            top: PathBuf::new(),
            deadline,
        })
    }

    fn git(git_dir: Option<&Path>) -> std::process::Command {
        let mut command = git_command(Path::new("/"));
        command.env("GIT_DIR", git_dir.unwrap_or(Path::new("/no repository")));
        command
    }

    pub fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Set(key, value) => {
                self.apply(&Edit::Unset(key.clone()));
                self.settings.push((normal(key), value.clone()));
            }
            Edit::Add(key, value) => self.settings.push((normal(key), value.clone())),
            Edit::Unset(key) => self.settings.retain(|(known, _)| *known != normal(key)),
            Edit::Track { branch, remote } if self.remotes().contains(&remote.as_str()) => {
                self.apply(&Edit::Set(format!("branch.{branch}.remote"), remote.clone()));
            }
            Edit::Track { .. } => {}
            Edit::ChooseForGh(name) => {
                self.settings.retain(|(key, _)| !key.ends_with(".gh-resolved"));
                let (remote, choice) = if name.contains('/') {
                    (self.remotes().first().copied().unwrap_or_default(), name.as_str())
                } else {
                    (name.as_str(), "base")
                };
                self.settings.push((format!("remote.{remote}.gh-resolved"), choice.to_owned()));
            }
            // Git refuses to add a remote that exists.
            Edit::AddRemote { name, .. } if self.remotes().contains(&name.as_str()) => {}
            Edit::AddRemote { name, url } => {
                self.settings.push((format!("remote.{name}.url"), url.clone()))
            }
            Edit::RenameRemote { name, new_name } => self.settings.retain_mut(|(key, value)| {
                let own_setting = key.strip_prefix(&format!("remote.{name}.")).map(str::to_owned);
                let refers_to_it =
                    value == name && (key.ends_with("remote") || key == "remote.pushdefault");
                match (new_name, own_setting) {
                    (Some(new_name), Some(setting)) => {
                        *key = format!("remote.{new_name}.{setting}")
                    }
                    (Some(new_name), None) if refers_to_it => value.clone_from(new_name),
                    (None, own_setting) => return own_setting.is_none() && !refers_to_it,
                    _ => {}
                }
                true
            }),
        }
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let key = normal(key);
        self.settings
            .iter()
            .filter(move |(known, _)| *known == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last()
    }

    /// A setting whose very name is unknown could be any of them.
    fn is_uncertain(&self) -> bool {
        self.settings.iter().any(|(key, _)| !shell::is_known(key) && !key.starts_with("branch."))
    }

    pub fn remotes(&self) -> Vec<&str> {
        let names = self
            .settings
            .iter()
            .filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"));
        names.fold(Vec::new(), |mut names, name| {
            names.extend((!names.contains(&name)).then_some(name));
            names
        })
    }

    /// The remotes that a plain `git push` could choose on this branch.
    pub fn default_remotes(&self, branch: &str) -> Vec<&str> {
        let for_branch = |branch: &str| {
            let keys = [
                format!("branch.{branch}.pushremote"),
                "remote.pushdefault".to_owned(),
                format!("branch.{branch}.remote"),
            ];
            let only =
                Some(self.remotes()).filter(|remotes| remotes.len() == 1).map(|remotes| remotes[0]);
            keys.iter().find_map(|key| self.get(key)).or(only).unwrap_or("origin")
        };
        let configured = self
            .settings
            .iter()
            .filter_map(|(key, _)| Some(key.strip_prefix("branch.")?.rsplit_once('.')?.0));
        let mut remotes: Vec<_> = configured
            .filter(|_| !shell::is_known(branch))
            .chain([branch])
            .map(for_branch)
            .collect();
        remotes.sort_unstable();
        remotes.dedup();
        remotes
    }

    /// Where a push to a remote, or to a URL, would go.
    pub fn push_targets(&self, remote: &str) -> Result<Vec<Target>> {
        let mut targets: Vec<_> =
            self.urls(remote, true)?.iter().map(|url| Target::of_url(url, &self.top)).collect();
        // A rewrite to a local mirror still stands for the repository that was named.
        if targets.iter().any(|target| matches!(target, Target::Folder(_))) {
            targets.extend(
                self.configured_urls(remote)
                    .into_iter()
                    .map(|(_, url)| Target::of_url(url, &self.top)),
            );
        }
        targets.extend(self.is_uncertain().then_some(Target::Unknown));
        Ok(targets)
    }

    fn configured_urls<'a>(&'a self, remote: &'a str) -> Vec<(&'static str, &'a str)> {
        let urls = ["url", "pushurl"].into_iter().flat_map(|kind| {
            let values: Vec<_> = self.all(&format!("remote.{remote}.{kind}")).collect();
            // An empty value clears the ones before it.
            values
                .rsplit(|url| url.is_empty())
                .next()
                .unwrap_or_default()
                .iter()
                .map(|url| (kind, *url))
                .collect::<Vec<_>>()
        });
        let urls: Vec<_> = urls.collect();
        if urls.is_empty() { vec![("url", remote)] } else { urls }
    }

    /// A remote's URLs after git has applied `insteadOf` and `pushInsteadOf`.
    pub fn urls(&self, remote: &str, for_push: bool) -> Result<Vec<String>> {
        let mut urls = self.configured_urls(remote);
        let is_rewrite = |key: &str| key.starts_with("url.") && key.ends_with("insteadof");
        let rewrites: Vec<_> = self.settings.iter().filter(|(key, _)| is_rewrite(key)).collect();
        let is_rewritten = |(_, url): &(_, &str)| {
            rewrites.iter().any(|(_, prefix)| url.starts_with(prefix.as_str()))
        };
        if !urls.iter().any(is_rewritten) {
            let wanted = if for_push && urls.iter().any(|(kind, _)| *kind == "pushurl") {
                "pushurl"
            } else {
                "url"
            };
            urls.retain(|(kind, _)| *kind == wanted);
            return Ok(urls.into_iter().map(|(_, url)| url.to_owned()).collect());
        }

        // Git is shown only these settings, so the command's own earlier edits count too.
        let urls =
            urls.into_iter().map(|(kind, url)| (format!("remote.judged.{kind}"), url.to_owned()));
        let settings: Vec<_> = urls.chain(rewrites.into_iter().cloned()).collect();
        let empty_repository = tempfile::tempdir()?;
        ["objects", "refs"]
            .iter()
            .try_for_each(|folder| std::fs::create_dir(empty_repository.path().join(folder)))?;
        std::fs::write(empty_repository.path().join("HEAD"), "ref: refs/heads/main\n")?;
        let mut command = Self::git(Some(empty_repository.path()));
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let listing = ask_git(command.args(["remote", "--verbose"]), self.deadline)?;
        let ending = if for_push { " (push)" } else { " (fetch)" };
        Ok(listing
            .lines()
            .filter_map(|line| {
                Some(line.strip_prefix("judged\t")?.strip_suffix(ending)?.to_owned())
            })
            .collect())
    }

    /// The repository that gh works on when it is not told one.
    pub fn base_repository(&self) -> Result<Option<Target>> {
        let mut remotes = self.remotes();
        remotes.sort_by_key(|name| {
            ["upstream", "github", "origin"]
                .iter()
                .position(|preferred| preferred == name)
                .unwrap_or(usize::MAX)
        });
        let chosen = remotes
            .iter()
            .find_map(|name| Some((*name, self.get(&format!("remote.{name}.gh-resolved"))?)));
        match chosen.or(remotes.first().map(|name| (*name, "base"))) {
            _ if self.is_uncertain() => Ok(Some(Target::Unknown)),
            Some((name, "base")) => Ok(self.fetch_targets(name)?.into_iter().next()),
            chosen => Ok(chosen.map(|(_, slug)| Target::of_name(slug))),
        }
    }

    /// Where a remote fetches from, with servers first.
    pub fn fetch_targets(&self, remote: &str) -> Result<Vec<Target>> {
        let mut targets: Vec<_> =
            self.urls(remote, false)?.iter().map(|url| Target::of_url(url, &self.top)).collect();
        // A rewrite to a local mirror still stands for the repository that was named.
        let is_server = |target: &Target| matches!(target, Target::Server(_));
        if !targets.iter().any(is_server) {
            let named = Target::of_url(self.configured_urls(remote)[0].1, &self.top);
            if is_server(&named) {
                targets.push(named);
            }
        }
        targets.sort_by_key(|target| !is_server(target));
        Ok(targets)
    }
}
