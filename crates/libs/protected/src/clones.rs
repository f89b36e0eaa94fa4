//! Clones on disk, and those that an earlier part of the same command makes or changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::file;
use base::path::resolve;
use base::process::Deadline;
use base::repository::Repository;

use crate::{Config, Edit, Target};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Checkout {
    pub top: PathBuf,
    /// Shared by a clone's worktrees, so it identifies the clone.
    pub common_dir: PathBuf,
    /// Nothing for a clone that does not exist yet.
    git_dir: Option<PathBuf>,
}

impl Checkout {
    /// The working trees of its checked-out submodules.
    pub fn submodules(&self) -> Vec<PathBuf> {
        let modules = file::read_text(&self.top.join(".gitmodules"), 1 << 20).unwrap_or_default();
        let paths = modules
            .lines()
            .filter_map(|line| line.split_once('='))
            .filter(|(key, _)| key.trim() == "path");
        let dirs = paths.map(|(_, path)| resolve(&self.top.join(path.trim().trim_matches('"'))));
        dirs.filter(|dir| {
            dir.starts_with(&self.top) && *dir != self.top && Repository::at(dir).is_some()
        })
        .collect()
    }
}

type ConfigKey = (Option<PathBuf>, Vec<(String, String)>, Vec<String>);

pub struct Clones {
    coming: Vec<Checkout>,
    /// With the clone that each is for, or nothing for all.
    edits: Vec<(Option<PathBuf>, Edit)>,
    branches: HashMap<PathBuf, String>,
    loaded: HashMap<ConfigKey, Config>,
    deadline: Deadline,
}

impl Clones {
    /// Git is given until `deadline` for all the questions that are put to it.
    pub fn new(deadline: Deadline) -> Self {
        Self {
            coming: Vec::new(),
            edits: Vec::new(),
            branches: HashMap::new(),
            loaded: HashMap::new(),
            deadline,
        }
    }

    pub fn find(&self, dir: &Path) -> Option<Checkout> {
        let dir = resolve(dir);
        let real = Repository::find(&dir).map(|found| Checkout {
            top: found.top,
            common_dir: found.common_dir,
            git_dir: Some(found.git_dir),
        });
        let coming = self.coming.iter().filter(|clone| dir.starts_with(&clone.top)).cloned();
        coming.chain(real).max_by_key(|clone| clone.top.as_os_str().len())
    }

    pub fn create(&mut self, top: &Path) -> Checkout {
        let top = resolve(top);
        self.coming.push(Checkout { common_dir: top.join(".git"), top, git_dir: None });
        self.coming[self.coming.len() - 1].clone()
    }

    pub fn add_worktree(&mut self, clone: &Checkout, top: &Path) -> Checkout {
        self.coming.push(Checkout { top: resolve(top), ..clone.clone() });
        self.coming[self.coming.len() - 1].clone()
    }

    pub fn edit(&mut self, clone: Option<&Checkout>, edit: Edit) {
        self.edits.push((clone.map(|clone| clone.common_dir.clone()), edit));
    }

    pub fn switch(&mut self, clone: &Checkout, branch: &str) {
        self.branches.insert(clone.top.clone(), branch.to_owned());
    }

    pub fn branch(&self, clone: &Checkout) -> String {
        let head = || file::read_text(&clone.git_dir.as_ref()?.join("HEAD"), 4_096).ok();
        match self
            .branches
            .get(&clone.top)
            .cloned()
            .or_else(|| Some(head()?.trim().strip_prefix("ref: refs/heads/")?.to_owned()))
        {
            // A reftable repository keeps the real name elsewhere.
            Some(branch) if branch == ".invalid" => shell::UNKNOWN.to_owned(),
            branch => branch.unwrap_or_default(),
        }
    }

    /// Where a clone came from, with servers first. There are several if a rewrite leads to a mirror.
    pub fn origins(&mut self, clone: &Checkout) -> Result<Vec<Target>> {
        let config = self.config(Some(clone), std::iter::empty(), &[])?;
        let remotes = config.remotes();
        match remotes.iter().find(|name| **name == "origin").or(remotes.first()) {
            Some(remote) => config.fetch_targets(remote),
            None => Ok(Vec::new()),
        }
    }

    /// The configuration that git would see, given these variables and `-c` settings.
    pub fn config<'a>(
        &mut self,
        clone: Option<&Checkout>,
        variables: impl Iterator<Item = (&'a str, &'a str)>,
        settings: &[(String, String)],
    ) -> Result<Config> {
        // Nothing else is passed on: other variables and settings can make git run or write things.
        let variables = variables.filter(|(name, _)| {
            name.starts_with("GIT_CONFIG") || matches!(*name, "HOME" | "XDG_CONFIG_HOME")
        });
        let includes = settings
            .iter()
            .filter(|(key, _)| key.to_lowercase().starts_with("include"))
            .map(|(key, path)| format!("{key}={path}"));
        let variables =
            variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let key: ConfigKey =
            (clone.and_then(|clone| clone.git_dir.clone()), variables, includes.collect());
        if !self.loaded.contains_key(&key) {
            self.loaded.insert(
                key.clone(),
                Config::load(key.0.as_deref(), &key.1, &key.2, self.deadline)?,
            );
        }

        let mut config = self.loaded[&key].clone();
        config.top = clone.map(|clone| clone.top.clone()).unwrap_or_default();
        let own_edits = self.edits.iter().filter(|(owner, _)| {
            owner.is_none() || owner.as_ref() == clone.map(|clone| &clone.common_dir)
        });
        own_edits.for_each(|(_, edit)| config.apply(edit));
        settings
            .iter()
            .for_each(|(key, value)| config.apply(&Edit::Add(key.clone(), value.clone())));
        Ok(config)
    }
}
