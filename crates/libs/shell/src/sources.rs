//! Where the text that reaches a program comes from.
//!
//! Every program whose output is used is written down, in order. A pipe, a variable or a written
//! file then needs to remember only which stretch of that log made its text.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::Call;
use crate::files::{self, Files};

/// A longer word is text, and cannot name a file.
const MAX_PATH_BYTES: usize = 4_096;

/// The program of a source that is a redirection, or the items of a loop.
pub const NO_PROGRAM: &str = "";

/// Positions in the log.
pub type Stretch = Range<usize>;

/// A program whose output, or a file whose text, reaches another program.
#[derive(Debug)]
pub struct Source {
    /// The program's name. It is empty for a redirection and for the items of a loop.
    pub program: String,
    /// Its arguments, any of which may name a file that it reads.
    pub arguments: Vec<String>,
    /// Where it runs, or `None` when that cannot be known.
    pub dir: Option<Rc<Path>>,
}

enum Entry {
    Source(Source),
    /// A variable was expanded whose value this stretch made.
    Reuse(Stretch),
}

/// A file or folder that a program fills by itself, as `cp` and `sort -o` do.
struct Output {
    path: PathBuf,
    made_by: Stretch,
}

#[derive(Default)]
pub struct Sources {
    log: Vec<Entry>,
    /// What made the input and the arguments of the commands that are being walked.
    feeding: Vec<Stretch>,
    of_variables: HashMap<String, Stretch>,
    outputs: Vec<Output>,
}

/// The shortest stretch that holds both. It may hold more, which errs towards caution.
pub fn span(one: Stretch, other: Stretch) -> Stretch {
    if one.is_empty() {
        return other;
    }
    if other.is_empty() {
        return one;
    }
    one.start.min(other.start)..one.end.max(other.end)
}

impl Sources {
    /// The position of the next entry.
    pub fn position(&self) -> usize {
        self.log.len()
    }

    pub fn add(
        &mut self,
        program: &str,
        words: impl IntoIterator<Item = impl AsRef<str>>,
        dir: Option<&Rc<Path>>,
    ) {
        let mut arguments = Vec::new();
        for word in words {
            if word.as_ref().len() <= MAX_PATH_BYTES {
                arguments.push(word.as_ref().to_owned());
            }
        }
        self.log.push(Entry::Source(Source {
            program: program.to_owned(),
            arguments,
            dir: dir.cloned(),
        }));
    }

    /// Notes that what was added from `start` on has filled a file or a folder.
    pub fn add_output(&mut self, path: &Path, start: usize) {
        self.outputs.push(Output { path: files::logical(path), made_by: self.since(start) });
    }

    /// Until [`Self::stop_feeding`], all that was added from `start` on reaches every program.
    pub fn start_feeding(&mut self, start: usize) {
        self.feeding.push(start..self.position());
    }

    pub fn stop_feeding(&mut self) {
        self.feeding.pop();
    }

    /// All that was added from `start` on, and all that feeds the present command.
    pub fn since(&self, start: usize) -> Stretch {
        self.feeding.iter().cloned().fold(start..self.position(), span)
    }

    /// Notes that a variable was given a value which was made from `start` on.
    pub fn assign(&mut self, name: &str, start: usize) {
        let stretch = self.since(start);
        if !stretch.is_empty() {
            // Another branch of the command may have set it too, so its earlier sources stay.
            let known = self.of_variables.entry(name.to_owned()).or_default();
            *known = span(known.clone(), stretch);
        }
    }

    /// Notes that a variable's value is being used.
    pub fn expand(&mut self, name: &str) {
        if let Some(stretch) = self.of_variables.get(name) {
            self.log.push(Entry::Reuse(stretch.clone()));
        }
    }

    /// Every source of the present command, through variables and files that it wrote earlier.
    pub fn of_present_command(&self, call: &Call) -> Vec<&Source> {
        let mut found = Vec::new();
        let mut is_visited = vec![false; self.log.len()];
        let mut waiting = self.feeding.clone();
        waiting.extend(self.of_files_named(call.arguments(), call.dir(), call.files));
        while let Some(stretch) = waiting.pop() {
            for position in stretch {
                if is_visited[position] {
                    continue;
                }
                is_visited[position] = true;
                match &self.log[position] {
                    Entry::Reuse(earlier) => waiting.push(earlier.clone()),
                    Entry::Source(source) => {
                        let dir = source.dir.as_deref();
                        waiting.extend(self.of_files_named(&source.arguments, dir, call.files));
                        found.push(source);
                    }
                }
            }
        }
        found
    }

    /// What made those of the named files that the command itself has written.
    fn of_files_named(&self, words: &[String], dir: Option<&Path>, files: &Files) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for word in words.iter().filter(|word| word.len() <= MAX_PATH_BYTES) {
            let Some(path) = files::join(dir, word) else { continue };
            stretches.extend(files.sources_of(&path));
            let path = files::logical(&path);
            for output in &self.outputs {
                if path.starts_with(&output.path) || output.path.starts_with(&path) {
                    stretches.push(output.made_by.clone());
                }
            }
        }
        stretches
    }
}
