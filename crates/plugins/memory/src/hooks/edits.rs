//! After an edit: to a note, or to a file that a note binds or names.

use std::path::{Path, PathBuf};

use anyhow::Result;
use base::path::resolve;
use base::repository::Repository;
use base::text;
use host::hook::Reply;

use super::{Conversation, MAX_NOTES, Occasion, actions, remind, session};
use crate::Context;
use crate::binds::Hasher;
use crate::lint::duplicates::{similarity, terms_of};
use crate::search::{Analyser, Index, Summary, WEAK, bind_term, search};
use crate::store::{Note, Places, is_index};

/// How many of the notes that match a saved note's description are compared with it.
const MAX_DUPLICATE_CANDIDATES: usize = 5;

pub fn after_edit(context: &Context, conversation: &Conversation, file: &Path) -> Result<Reply> {
    let places = &conversation.places(context);
    if file.extension().is_some_and(|extension| extension == "md") {
        for (dir, kind) in places.dirs() {
            let Some(id) = id_in(dir, file) else { continue };
            let reply = if is_index(&id, kind) {
                Ok(Reply::default())
            } else {
                advise_on_note(context, conversation, places, &Note::read(dir, &id)?)
            };
            Index::refresh_in_background(context, places)?;
            return reply;
        }
    }
    let notes = notes_that_bind(context, places, file)?;
    if !notes.is_empty() {
        return Ok(remind(context, conversation, places, notes, Occasion::Edit));
    }
    let notes = actions::notes_that_name_file(context, places, file)?;
    Ok(remind(context, conversation, places, notes, Occasion::NamedFile))
}

/// Returns the file's id in the store at `dir`, or `None` if it is not in that store.
fn id_in(dir: &Path, file: &Path) -> Option<String> {
    let file = resolve(file);
    let id = file.strip_prefix(resolve(dir)).ok()?;
    Some(id.to_str()?.to_owned())
}

fn notes_that_bind(context: &Context, places: &Places, file: &Path) -> Result<Vec<Summary>> {
    // The index knows only the names of bound files, so these notes may bind another of that name.
    let candidates = Index::with_latest(context, places, |index| {
        let mut postings = index.postings(bind_term(&file.to_string_lossy()))?;
        postings.dedup_by_key(|posting| posting.note);
        postings.iter().map(|posting| index.summary(posting.note)).collect::<Result<Vec<_>>>()
    })?;
    let hasher = Hasher::new(context, &places.project);
    let binds_file = |note: &Summary| {
        note.binds.iter().any(|bind| shared_path(&hasher.locate(&bind.path)) == shared_path(file))
    };
    let candidates = candidates.unwrap_or_default().into_iter();
    Ok(candidates.filter(|note| note.path.exists() && binds_file(note)).take(MAX_NOTES).collect())
}

/// Returns a path that is the same for a file's copies in all the worktrees of its repository.
fn shared_path(path: &Path) -> PathBuf {
    let path = resolve(path);
    if let Some(repository) = Repository::find(&path)
        && let Ok(within) = path.strip_prefix(&repository.top)
    {
        return repository.common_dir.join(within);
    }
    path
}

fn advise_on_note(
    context: &Context,
    conversation: &Conversation,
    places: &Places,
    note: &Note,
) -> Result<Reply> {
    let mut advice = Vec::new();
    let duplicate =
        Index::with_latest(context, places, |index| duplicate_of(context, index, note))?;
    if let Some(duplicate) = duplicate.flatten() {
        advice.push(format!(
            "{} nearly duplicates {}. If they are one fact, merge them.",
            note.id,
            duplicate.path.display()
        ));
    }
    if context.options.ask_for_cues
        && !note.has_cues()
        && !session::helpers(context, conversation).writes_cues
    {
        advice.push(format!(
            "{} has no cues. Add one frontmatter line, `cues: a, b, c`, with a dozen everyday \
             words that someone would type when it matters and that its name and description \
             lack: symptoms, synonyms, task verbs.",
            note.id
        ));
    }

    let advice = session::untold(context, conversation, advice, String::clone);
    if advice.is_empty() {
        return Ok(Reply::default());
    }
    let for_model = text::plain(&format!("[memory] {}", advice.join(" ")));
    Ok(Reply { for_model: Some(for_model), ..Reply::default() })
}

/// Finds another note whose description says nearly the same as this one's.
fn duplicate_of(context: &Context, index: &mut Index, note: &Note) -> Result<Option<Summary>> {
    let description = note.description();
    let mut analyser = Analyser::new(index.languages(), "");
    let own_terms = terms_of(&mut analyser, description);
    let keep_short = &context.options.keep_short;
    for found in search(index, keep_short, description, WEAK, MAX_DUPLICATE_CANDIDATES)? {
        let other = found.note;
        if other.path == note.path || !other.path.exists() {
            continue;
        }
        if similarity(&own_terms, &terms_of(&mut analyser, &other.description)).is_some() {
            return Ok(Some(other));
        }
    }
    Ok(None)
}
