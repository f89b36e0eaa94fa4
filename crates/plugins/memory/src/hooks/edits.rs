//! After an edit: to a note, or to a file that a note binds.

use std::path::Path;

use anyhow::{Context as _, Result};
use base::path::resolve;
use base::repository::Repository;
use base::text;
use host::hook::{Input, Reply};

use super::{MAX_NOTES, own_command, remind, session};
use crate::Context;
use crate::binds::Hasher;
use crate::lint::duplicates::{similarity, terms_of};
use crate::search::{Analyser, Index, WEAK, bind_term, search};
use crate::store::{Note, Places, is_index};

pub fn after_edit(context: &Context, input: &Input, places: &Places, file: &Path) -> Result<Reply> {
    let is_markdown = file.extension().is_some_and(|ending| ending == "md");
    for (dir, is_team) in places.dirs().filter(|_| is_markdown) {
        if let Some(id) = resolve(file).strip_prefix(resolve(dir)).ok().and_then(Path::to_str) {
            let reply = if is_index(id, is_team) {
                Ok(Reply::default())
            } else {
                after_save(context, input, places, &Note::read(dir, id)?)
            };
            // So that the next prompt does not have to wait for it.
            let reindex = base::process::continue_in_background(&[
                "reindex",
                &serde_json::to_string(places)?,
                &context.options.keep_short,
            ]);
            context.tolerate(reindex.context("cannot start indexing"));
            return reply;
        }
    }

    let notes = Index::with_latest(context, places, |index| {
        let mut postings = index.postings(bind_term(&file.to_string_lossy()))?;
        postings.dedup_by_key(|posting| posting.note);
        postings.iter().map(|posting| index.summary(posting.note)).collect::<Result<Vec<_>>>()
    })?;
    let hasher = Hasher::new(context, &places.project);
    let binds_it = |path: &str| is_same_file(&hasher.locate(path), file);
    let notes = notes
        .into_iter()
        .flatten()
        .filter(|note| note.path.exists() && note.binds.iter().any(|bind| binds_it(&bind.path)))
        .take(MAX_NOTES)
        .collect();
    let heading = format!(
        "Saved notes describe the file that you just edited. Keep to them, or correct them; then run {} rebind NOTE",
        own_command(context)
    );
    Ok(remind(context, input, places, &heading, notes, context.options.show_recalls))
}

/// The same path, or the same place in two worktrees of one repository.
fn is_same_file(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| {
        let path = resolve(path);
        let within = Repository::find(&path).and_then(|repository| {
            Some(repository.common_dir.join(path.strip_prefix(&repository.top).ok()?))
        });
        within.unwrap_or(path)
    });
    one == other
}

fn after_save(context: &Context, input: &Input, places: &Places, note: &Note) -> Result<Reply> {
    let twin = Index::with_latest(context, places, |index| {
        let mut analyser = Analyser::new(index.languages, "");
        let own = terms_of(&mut analyser, note.description());
        let related = search(index, &context.options.keep_short, note.description(), WEAK, 5)?;
        let mut others = related
            .into_iter()
            .map(|found| found.note)
            .filter(|other| other.path != note.path && other.path.exists());
        Ok(others
            .find(|other| similarity(&own, &terms_of(&mut analyser, &other.description)).is_some()))
    })?;

    let duplicate = twin.flatten().map(|twin| {
        format!(
            "{} nearly duplicates {}. If they are one fact, merge them.",
            note.id,
            twin.path.display()
        )
    });
    let no_cues = (context.options.ask_for_cues && note.front.get("cues").is_empty()).then(|| {
        format!(
            "{} has no cues. Add one frontmatter line, `cues: a, b, c`, with a dozen everyday words that someone would \
             type when it matters and that its name and description lack: symptoms, synonyms, task verbs.",
            note.id
        )
    });
    let advice = session::untold(
        context,
        input,
        duplicate.into_iter().chain(no_cues).collect(),
        String::clone,
    );
    Ok(Reply {
        for_model: (!advice.is_empty())
            .then(|| text::plain(&format!("[memory] {}", advice.join(" ")))),
        ..Reply::default()
    })
}
