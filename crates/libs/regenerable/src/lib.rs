//! Which files and folders a build, an install or a test run makes again, so that losing them is
//! no loss.
//!
//! A wrong "yes" loses somebody's work and a wrong "no" only costs disk space. So a name that
//! people also give to their own folders, such as `build`, counts only with further evidence.

#![warn(missing_docs)]

mod gitignore;
mod table;
mod tracked;

use std::ffi::OsStr;
use std::path::Path;

use glob::{MatchOptions, Pattern};

use crate::gitignore::Gitignores;
use crate::table::{Evidence, Rule};

/// Tools put this file in a folder to say that it is a cache: <https://bford.info/cachedir/>.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// The definition, with a person's own additions. It remembers each `.gitignore` that it reads.
#[derive(Default)]
pub struct Regenerable {
    own: Vec<OwnPattern>,
    gitignores: Gitignores,
}

struct OwnPattern {
    pattern: Pattern,
    /// What the pattern matches is not regenerable, whatever else says so.
    is_exception: bool,
}

impl Regenerable {
    /// Each of `own_patterns` is a name or the end of a path, and may have wildcards. One that
    /// starts with `!` is an exception. The last that matches decides.
    pub fn new(own_patterns: &[String]) -> Self {
        let own = own_patterns.iter().filter_map(|text| OwnPattern::parse(text)).collect();
        Self { own, gitignores: Gitignores::default() }
    }

    /// The patterns that [`Self::new`] cannot use.
    pub fn invalid_patterns(own_patterns: &[String]) -> Vec<&str> {
        let patterns = own_patterns.iter().map(String::as_str);
        patterns.filter(|text| OwnPattern::parse(text).is_none()).collect()
    }

    /// Whether this folder and all that is in it can be made again. The path must be absolute.
    pub fn is_folder(&self, path: &Path) -> bool {
        match self.own_verdict(path) {
            Some(verdict) => verdict,
            None => self.fits_any(table::FOLDERS, path),
        }
    }

    /// Whether this folder has declared itself a cache, which makes it regenerable too.
    ///
    /// This is apart from [`Self::is_folder`] because it costs a look at the disk for any folder.
    pub fn is_tagged_as_cache(&self, folder: &Path) -> bool {
        folder.join(CACHE_TAG).exists() && self.own_verdict(folder) != Some(false)
    }

    /// Whether this file can be made again, wherever it is. The path must be absolute.
    pub fn is_file(&self, path: &Path) -> bool {
        match self.own_verdict(path) {
            Some(verdict) => verdict,
            None => self.fits_any(table::FILES, path) && !is_numbered_log(path),
        }
    }

    /// Whether `path`, or a folder between it and `top`, can be made again.
    pub fn covers(&self, top: &Path, path: &Path) -> bool {
        if path.symlink_metadata().is_ok_and(|found| found.is_file()) && self.is_file(path) {
            return true;
        }
        let mut below_top = path.ancestors().take_while(|folder| *folder != top);
        below_top.any(|folder| {
            folder.is_dir() && (self.is_folder(folder) || self.is_tagged_as_cache(folder))
        })
    }

    fn own_verdict(&self, path: &Path) -> Option<bool> {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let last = self.own.iter().rfind(|own| own.pattern.matches_path_with(path, options))?;
        Some(!last.is_exception)
    }

    fn fits_any(&self, rules: &[Rule], path: &Path) -> bool {
        let Some(name) = path.file_name().and_then(OsStr::to_str) else { return false };
        rules.iter().any(|rule| {
            rule.is_named(name) && rule.needs.iter().all(|evidence| self.holds(evidence, path))
        })
    }

    fn holds(&self, evidence: &Evidence, path: &Path) -> bool {
        match evidence {
            Evidence::Ignored => self.gitignores.ignores(path) && !tracked::may_be_tracked(path),
            Evidence::Beside(names) => names.iter().any(|name| path.with_file_name(name).exists()),
            Evidence::Holding(names) => names.iter().any(|name| path.join(name).exists()),
            Evidence::Inside(name) => path.parent().is_some_and(|parent| parent.ends_with(name)),
        }
    }
}

impl OwnPattern {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let is_exception = text.starts_with('!');
        let text = text.trim_start_matches('!').trim_start_matches("./").trim_matches('/');
        if text.is_empty() {
            return None;
        }
        Some(Self { pattern: Pattern::new(&format!("**/{text}")).ok()?, is_exception })
    }
}

/// LevelDB, RocksDB and Kafka keep their data in files such as `000003.log`.
fn is_numbered_log(path: &Path) -> bool {
    let stem = path.file_name().and_then(OsStr::to_str).and_then(|name| name.strip_suffix(".log"));
    stem.is_some_and(|stem| stem.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests;
