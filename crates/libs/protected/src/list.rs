//! The list as it is read: `[{"slug": "org/repo", "dir": "/path"}]`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base::process::Deadline;
use base::{Machine, file, text};
use host::options::Saved;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Address, Coverage, Lookup, Protection};

const TIME_FOR_GIT: Duration = Duration::from_secs(8);
pub(crate) const FILE_LIMIT: u64 = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Entry {
    pub address: Option<Address>,
    pub dir: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct List {
    pub file: PathBuf,
    pub entries: Vec<Entry>,
    /// Each entry, or part of one, that was passed over.
    pub complaints: Vec<String>,
    /// Why the file could not be read at all. Anything might be in it.
    pub failure: Option<String>,
}

impl Entry {
    /// A repository's name or a folder, as a person gives it in an option.
    pub fn of_text(text: &str, machine: &Machine) -> Result<Self> {
        if text.starts_with(['/', '~', '$']) || Path::new(text).is_absolute() {
            return Ok(Self { dir: Some(dir(text, machine)?), ..Self::default() });
        }
        Ok(Self { address: Some(address(text)?), ..Self::default() })
    }

    /// As much of an entry as is valid, and what is wrong with the rest.
    pub(crate) fn of_json(json: &str, machine: &Machine) -> (Self, Option<anyhow::Error>) {
        let value: Value = serde_json::from_str(json).unwrap_or_default();
        let field = |name: &str| {
            let (_, value) =
                value.as_object()?.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
            (!value.is_null() && value != "").then(|| {
                value.as_str().map(str::trim).with_context(|| format!("its {name} is not text"))
            })
        };
        let mut complaint = None;
        let address = field("slug")
            .and_then(|slug| slug.and_then(address).map_err(|error| complaint = Some(error)).ok());
        let dir = field("dir").and_then(|path| {
            path.and_then(|path| dir(path, machine)).map_err(|error| complaint = Some(error)).ok()
        });
        match value.as_str().map(|text| Self::of_text(text.trim(), machine)) {
            Some(Ok(entry)) => (entry, None),
            Some(Err(error)) => (Self::default(), Some(error)),
            None if address.is_none() && dir.is_none() => (
                Self::default(),
                complaint.or(Some(anyhow::anyhow!("it has neither a slug nor a dir"))),
            ),
            None => (Self { address, dir }, complaint),
        }
    }

    pub fn name(&self) -> String {
        self.address.as_ref().map_or_else(
            || text::plain(&self.dir.clone().unwrap_or_default().to_string_lossy()),
            Address::to_string,
        )
    }
}

fn address(slug: &str) -> Result<Address> {
    let shown = text::excerpt(slug, 60);
    let Some(address) = Address::parse(slug).filter(|_| shell::is_known(slug)) else {
        bail!("\"{shown}\" is not owner/name, owner/* or a URL")
    };
    ensure!(
        !address.path.trim_end_matches('*').contains('*'),
        "\"{shown}\" may have * only at its end"
    );
    Ok(address)
}

fn dir(path: &str, machine: &Machine) -> Result<PathBuf> {
    let in_home = ["$HOME", "${HOME}"]
        .iter()
        .find_map(|home| path.strip_prefix(home))
        .map(|rest| format!("~{rest}"));
    let dir = machine.expand_home(in_home.as_deref().unwrap_or(path).as_ref());
    ensure!(
        dir.is_absolute(),
        "the dir \"{}\" must be absolute or start with ~/",
        text::excerpt(path, 60)
    );
    Ok(dir)
}

/// Each entry's own text, which points into `json`.
pub(crate) fn split_entries(json: &str) -> serde_json::Result<Vec<&str>> {
    if json.trim().is_empty() {
        return Ok(Vec::new());
    }
    Ok(serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().map(RawValue::get).collect())
}

pub(crate) fn read(file: &Path) -> Result<String> {
    match file::read_text(file, FILE_LIMIT) {
        Err(error) if error.kind() == ErrorKind::NotFound && !file.is_symlink() => {
            Ok(String::new())
        }
        read => Ok(read?),
    }
}

impl List {
    /// `file` may be empty for the usual place. `more` are entries from a plugin option.
    pub fn load(machine: &Machine, file: &str, more: &[String]) -> Self {
        let file = if file.is_empty() {
            machine.config_dir().join("protected-repos.json")
        } else {
            machine.expand_home(file.as_ref())
        };
        let mut list = Self { file, ..Self::default() };
        list.failure = list
            .read_entries(machine)
            .err()
            .map(|error| format!("{} cannot be read: {error:#}", list.file.display()));
        for text in more {
            match Entry::of_text(text, machine) {
                Ok(entry) => list.entries.push(entry),
                Err(error) => list.complaints.push(format!("In the option protect, {error}.")),
            }
        }
        list
    }

    /// The list as repo-guard has it, for the plugins that respect it.
    pub fn of_repo_guard(machine: &Machine) -> Self {
        let saved = Saved::from_settings(machine, "repo-guard").unwrap_or_default();
        let file =
            machine.variable("PROTECTED_REPOS_FILE").or(saved.get("list_file")).unwrap_or_default();
        let more = saved
            .get("protect")
            .unwrap_or_default()
            .split(',')
            .map(str::trim)
            .filter(|text| !text.is_empty());
        Self::load(machine, file, &more.map(str::to_owned).collect::<Vec<_>>())
    }

    /// The entry that protects what is in `dir`. See [`Lookup::entry_holding`].
    pub fn entry_for<'a>(&'a self, dir: &Path, machine: &'a Machine) -> Result<Option<&'a Entry>> {
        Lookup::new(self, machine, Deadline::after(TIME_FOR_GIT)).entry_holding(dir)
    }

    /// The entry whose slug takes in this address. This reads no disk.
    pub fn entry_naming(&self, address: &Address) -> Protection<'_> {
        let mut protection = Protection::None;
        for entry in &self.entries {
            match entry.address.as_ref().map(|listed| listed.covers(address)) {
                Some(Coverage::Yes) => return Protection::By(entry),
                Some(Coverage::Unknown) => protection = Protection::Unknown,
                Some(Coverage::No) | None => {}
            }
        }
        protection
    }

    /// The entry whose `dir` is written as exactly this path. This reads no disk.
    pub fn entry_naming_folder(&self, path: &Path) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.dir.as_deref() == Some(path))
    }

    fn read_entries(&mut self, machine: &Machine) -> Result<()> {
        let json = read(&self.file)?;
        for text in split_entries(&json)? {
            let (entry, complaint) = Entry::of_json(text, machine);
            self.entries.extend((entry != Entry::default()).then_some(entry));
            if let Some(error) = complaint {
                let line = 1 + json[..offset_of(text, &json)].matches('\n').count();
                self.complaints.push(format!(
                    "The entry on line {line} of {} is not in full force: {error}.",
                    self.file.display()
                ));
            }
        }
        Ok(())
    }

    pub fn protects_nothing(&self) -> bool {
        self.entries.is_empty() && self.failure.is_none()
    }
}

/// Where a slice starts in the text that it was cut from.
pub(crate) fn offset_of(part: &str, whole: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}
