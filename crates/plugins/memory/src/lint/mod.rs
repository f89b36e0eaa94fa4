//! What is wrong with a store.

pub mod duplicates;
mod frontmatter;
mod indexes;
mod repairs;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::indexes::cut_off;
pub use self::repairs::repairs;
use crate::binds::{Hasher, binds_of};
use crate::changes::Edit;
use crate::rot::{self, Losses};
use crate::store::links::{Link, Style, links, relative_to};
use crate::store::{
    LineNumbers, Note, Resolver, Store, StoreKind, Stores, is_index, normal_name, twins,
};

/// Notes about the memory system itself use these link targets as examples.
const PLACEHOLDERS: [&str; 8] =
    ["link", "links", "memory-name", "name", "neighbors", "wikilink", "wikilinks", "target"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Advice,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Unreadable,
    BrokenIndexEntry,
    Orphan,
    IndexTooLong,
    Frontmatter,
    StaleBind,
    NearDuplicate,
    TeamConflict,
    LostName,
    DanglingLink,
}

#[derive(Debug)]
pub enum Repair {
    Replace(Edit),
    AddToIndex,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub file: PathBuf,
    pub line: Option<usize>,
    pub message: String,
    #[serde(rename = "fixable", serialize_with = "is_some")]
    pub repair: Option<Repair>,
}

fn is_some<S: serde::Serializer>(
    repair: &Option<Repair>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(repair.is_some())
}

impl Kind {
    fn severity(self) -> Severity {
        match self {
            Self::NearDuplicate | Self::TeamConflict | Self::LostName => Severity::Warning,
            // Claude Code tells the model that a link may point at a note not yet written.
            Self::DanglingLink => Severity::Advice,
            _ => Severity::Error,
        }
    }
}

impl Finding {
    fn new(kind: Kind, file: &Path, message: &str) -> Self {
        Self {
            kind,
            severity: kind.severity(),
            file: file.to_owned(),
            line: None,
            message: base::text::plain(message),
            repair: None,
        }
    }

    fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

/// Returns the findings in `store`, the most severe first. Its links may also lead into `team`.
pub fn lint(store: &Store, team: &Store, hasher: &mut Hasher) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &store.unreadable {
        let message = format!("cannot be read: {}", file.cause);
        findings.push(Finding::new(Kind::Unreadable, &file.path, &message));
    }
    findings.extend(indexes::lint(store, hasher));
    findings.extend(duplicates::lint(store));
    let resolver = Resolver::new(store.labels().chain(team.labels()));
    for file in store.files() {
        findings.extend(frontmatter::lint(file));
        findings.extend(stale_binds(file, hasher));
        findings.extend(dangling_links(store, file, &resolver));
    }
    findings.extend(team_conflicts(store, team));
    findings.sort_by(|one, other| {
        (one.severity, &one.file, one.line).cmp(&(other.severity, &other.file, other.line))
    });
    findings
}

/// Returns a finding for each path or script that a note names and the repository has lost.
pub fn lost_names(stores: &Stores, losses: &Losses) -> Vec<Finding> {
    let mut findings = Vec::new();
    for note in stores.local.notes.iter().chain(&stores.team.notes) {
        for mention in rot::relied_on(note) {
            if let Some(loss) = losses.of(&mention.text) {
                let finding =
                    Finding::new(Kind::LostName, &note.path, &loss.words_for(&mention.text));
                findings.push(finding.on_line(mention.line_number));
            }
        }
    }
    findings
}

fn stale_binds(file: &Note, hasher: &mut Hasher) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut line_numbers = LineNumbers::of(&file.text);
    for bind in binds_of(file) {
        let Some(staleness) = hasher.staleness(&bind) else { continue };
        let message = format!("{} {} since this was written", bind.path, staleness.verb());
        let line = line_numbers.at(bind.span.start);
        findings.push(Finding::new(Kind::StaleBind, &file.path, &message).on_line(line));
    }
    findings
}

fn dangling_links(store: &Store, file: &Note, resolver: &Resolver) -> Vec<Finding> {
    let is_in_index = store.index(&file.id).is_some() || indexes::is_subfolder_index(file);
    let mut findings = Vec::new();
    for link in links(&file.text) {
        // An index's dead Markdown links are reported as broken entries.
        if is_in_index && link.style != Style::Wiki {
            continue;
        }
        if is_meant_for_a_note(store, file, &link) && resolver.loosely(&file.id, &link).is_none() {
            let message = format!("no note is called {}", link.target);
            let finding = Finding::new(Kind::DanglingLink, &file.path, &message);
            findings.push(finding.on_line(link.line_number));
        }
    }
    findings
}

/// Tells a link to a note from a web page, a project file, an example or a nested array.
fn is_meant_for_a_note(store: &Store, from: &Note, link: &Link) -> bool {
    let name = normal_name(&link.target);
    if is_index(&format!("{name}.md"), StoreKind::Team) || PLACEHOLDERS.contains(&name.as_str()) {
        return false;
    }
    match link.style {
        Style::Mention | Style::Name => false,
        Style::Wiki => {
            link.target.contains(char::is_alphabetic)
                && !link.target.contains(|c: char| c.is_whitespace() || ",[]:<>$\"'".contains(c))
        }
        Style::Markdown => {
            let Some(id) = relative_to(&from.id, &link.target) else { return false };
            let path = store.dir.join(id);
            link.target.ends_with(".md")
                && !path.exists()
                && path.parent().is_some_and(Path::is_dir)
        }
    }
}

fn team_conflicts(store: &Store, team: &Store) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (note, twin) in store.notes.iter().zip(twins(store.labels(), team.labels())) {
        let Some(twin) = twin else { continue };
        let twin = &team.notes[twin];
        if !says_the_same(note, twin) {
            let twin = twin.path.display();
            let message = format!("differs from the team's {twin}, which is the one recalled");
            findings.push(Finding::new(Kind::TeamConflict, &note.path, &message));
        }
    }
    findings
}

/// Claude Code adds its own metadata to a local copy, so only what was written is compared.
fn says_the_same(one: &Note, other: &Note) -> bool {
    one.description() == other.description()
        && one.body().split_whitespace().eq(other.body().split_whitespace())
}
