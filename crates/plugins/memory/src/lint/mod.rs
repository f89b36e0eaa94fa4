//! What is wrong with a store.

pub mod duplicates;
mod indexes;
mod repairs;

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::indexes::cut_off;
pub use self::repairs::repairs;
use crate::binds::{Hasher, binds_of};
use crate::store::links::{Link, Resolver, Style, links, relative_to};
use crate::store::{Note, Store, is_index, normal_name};

/// Notes about the memory system itself use these as examples.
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
    DanglingLink,
}

#[derive(Debug)]
pub enum Repair {
    Replace(Range<usize>, String),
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

impl Finding {
    fn new(kind: Kind, file: &Path, line: Option<usize>, message: String) -> Self {
        let severity = match kind {
            Kind::NearDuplicate | Kind::TeamConflict => Severity::Warning,
            // Claude Code tells the model that a link may point at a note not yet written.
            Kind::DanglingLink => Severity::Advice,
            _ => Severity::Error,
        };
        Self {
            kind,
            severity,
            file: file.to_owned(),
            line,
            message: base::text::plain(&message),
            repair: None,
        }
    }
}

/// The findings in `store`. Its links may also lead into `team`.
pub fn lint(store: &Store, team: &Store, hasher: &mut Hasher) -> Vec<Finding> {
    let unreadable = store.unreadable.iter().map(|(id, cause)| {
        Finding::new(
            Kind::Unreadable,
            &store.dir.join(id),
            None,
            format!("cannot be read: {cause}"),
        )
    });
    let mut findings: Vec<_> =
        unreadable.chain(indexes::lint(store, hasher)).chain(duplicates::lint(store)).collect();
    let resolver = Resolver::new(store.notes.iter().chain(&team.notes));
    for note in store.files() {
        findings.extend(frontmatter(note));
        findings.extend(binds_of(note).iter().filter_map(|bind| {
            let message =
                format!("{} {} since this was written", bind.path, hasher.staleness(bind)?.verb());
            Some(Finding::new(
                Kind::StaleBind,
                &note.path,
                Some(note.line_at(bind.span.start)),
                message,
            ))
        }));
        // An index's dead Markdown links are reported as broken entries.
        let is_note = !store.indexes.iter().any(|index| index.id == note.id)
            && !indexes::is_subfolder_index(&note);
        let dangles = |link: &Link| {
            (link.style == Style::Wiki || is_note)
                && is_meant_for_a_note(store, note, link)
                && resolver.loosely(&note.id, link).is_none()
        };
        let dangling = links(&note.text).into_iter().filter(dangles);
        findings.extend(dangling.map(|link| {
            Finding::new(
                Kind::DanglingLink,
                &note.path,
                Some(link.line_number),
                format!("no note is called {}", link.target),
            )
        }));
    }

    // Claude Code adds its own metadata to a local copy, so only what was written is compared.
    let content = |note: &'_ Note| {
        (
            note.description().to_owned(),
            note.body().split_whitespace().collect::<Vec<_>>().join(" "),
        )
    };
    for (note, twin) in store
        .notes
        .iter()
        .zip(store.twins_in(team))
        .filter_map(|(note, twin)| Some((note, &team.notes[twin?])))
    {
        let message =
            format!("differs from the team's {}, which is the one recalled", twin.path.display());
        findings.extend(
            (content(note) != content(twin))
                .then(|| Finding::new(Kind::TeamConflict, &note.path, None, message)),
        );
    }
    findings.sort_by(|one, other| {
        (one.severity, &one.file, one.line).cmp(&(other.severity, &other.file, other.line))
    });
    findings
}

/// As opposed to a web page, a file of the project's, an example, or a nested array.
fn is_meant_for_a_note(store: &Store, from: &Note, link: &Link) -> bool {
    let name = normal_name(&link.target);
    match link.style {
        Style::Mention => false,
        _ if is_index(&format!("{name}.md"), true) || PLACEHOLDERS.contains(&name.as_str()) => {
            false
        }
        Style::Wiki => {
            link.target.contains(char::is_alphabetic)
                && !link.target.contains(|c: char| c.is_whitespace() || ",[]:<>$\"'".contains(c))
        }
        Style::Markdown => {
            let path = relative_to(&from.id, &link.target).map(|id| store.dir.join(id));
            link.target.ends_with(".md")
                && path
                    .is_some_and(|path| !path.exists() && path.parent().is_some_and(Path::is_dir))
        }
    }
}

fn frontmatter(note: &Note) -> Vec<Finding> {
    let misread = note.front.fields.iter().filter_map(|field| {
        let message = format!("its {} {}", field.key, field.misreading(&note.text)?);
        // JSON's strings are YAML's too. Several lines are left to a person, who may have meant a map.
        let quoted = Repair::Replace(
            field.span.clone(),
            serde_json::Value::from(field.value.as_str()).to_string(),
        );
        let repair = (!note.text[field.span.clone()].contains('\n') || field.key == "description")
            .then_some(quoted);
        Some(Finding {
            repair,
            ..Finding::new(
                Kind::Frontmatter,
                &note.path,
                Some(note.line_at(field.span.start)),
                message,
            )
        })
    });
    let unclosed = note.front.is_unclosed.then(|| {
        Finding::new(
            Kind::Frontmatter,
            &note.path,
            Some(1),
            "its frontmatter has no closing ---".to_owned(),
        )
    });
    misread.chain(unclosed).collect()
}
