//! The file that the tool writes. It replaces none but its own unfinished output.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::state::StateDir;
use sha2::{Digest, Sha256};

use crate::Context;

pub struct Destination {
    pub path: PathBuf,
    /// Where the outputs with failed rows are remembered, by their paths and their contents.
    unfinished: StateDir,
}

impl Destination {
    /// Fails if `path`, which is inside `project`, may not be written.
    pub fn new(context: &Context, project: &Path, path: PathBuf) -> Result<Self> {
        // A new file under .git or .claude can run code.
        let mut parts = path.strip_prefix(project)?.iter();
        let is_hidden = parts.any(|part| part.as_encoded_bytes().starts_with(b"."));
        ensure!(!is_hidden, "the output may not be a hidden file or in a hidden folder");
        let destination = Self { path, unfinished: context.state.child("unfinished") };
        destination.check_is_free()?;
        Ok(destination)
    }

    /// Returns a file to write to. It has no name, so no interruption leaves its rows behind.
    pub fn draft(&self) -> Result<File> {
        let folder = self.path.parent().context("the output is not in a folder")?;
        fs::create_dir_all(folder)?;
        Ok(tempfile::tempfile_in(folder)?)
    }

    /// Copies the draft to a new file that only the user can read.
    pub fn publish(&self, mut draft: File) -> Result<()> {
        self.check_is_free()?;
        if self.path.exists() {
            fs::remove_file(&self.path)?;
        }
        draft.rewind()?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(&self.path)?;
        if let Err(error) = io::copy(&mut draft, &mut file) {
            fs::remove_file(&self.path)?;
            return Err(error.into());
        }
        Ok(())
    }

    /// Lets a later call replace the file, as long as nobody changes it.
    pub fn mark_as_unfinished(&self) -> Result<()> {
        self.unfinished.sweep(jiff::Timestamp::now());
        self.unfinished.claim(&self.fingerprint()?);
        Ok(())
    }

    fn check_is_free(&self) -> Result<()> {
        let Ok(existing) = self.path.symlink_metadata() else { return Ok(()) };
        ensure!(
            existing.is_file() && self.unfinished.is_claimed(&self.fingerprint()?),
            "{} exists, and is never overwritten",
            self.path.display()
        );
        Ok(())
    }

    fn fingerprint(&self) -> io::Result<String> {
        let mut hasher = Sha256::new_with_prefix(self.path.as_os_str().as_encoded_bytes());
        io::copy(&mut File::open(&self.path)?, &mut hasher)?;
        Ok(format!("{:x}", hasher.finalize()))
    }
}
