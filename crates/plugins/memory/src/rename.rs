//! Renaming a note, with every link to it.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use base::frontmatter::Field;

use crate::changes::{Changes, Edit, replaced};
use crate::store::links::{Link, Style, links, names, path_between, relative_to, starts_an_item};
use crate::store::{Note, Resolver, Store, StoreKind, is_index, normal_name};

/// Plans the rename of `old`. A bare new name stays in the note's folder, and one with a `/` is a
/// path within the store.
pub fn rename(store: &Store, old: &Note, new_name: &str, project: &Path) -> Result<Changes> {
    let renaming = Renaming::new(store, old, new_name, project)?;
    renaming.check()?;

    let mut changes = Changes::default();
    for file in store.files() {
        let text = renaming.new_text(file);
        if file.id == old.id {
            changes.rename(file, store.dir.join(&renaming.new_id), text);
        } else {
            changes.edit(file, text);
        }
    }
    Ok(changes)
}

/// Plans the repair of the links to `old` that were written while it was being renamed. `before` is
/// the store that the rename was planned from, and `now` is the same store read afterwards.
pub fn repair_late_links(
    before: &Store,
    now: &Store,
    old: &Note,
    new_name: &str,
    project: &Path,
) -> Result<Changes> {
    let renaming = Renaming::new(before, old, new_name, project)?;
    let resolver = Resolver::new(now.labels());
    // A note that has taken the old name since then keeps the links that lead to it.
    let is_newcomer = |position: usize| {
        let id = &now.notes[position].id;
        *id == old.id || (*id != renaming.new_id && before.notes.iter().all(|note| note.id != *id))
    };

    let mut changes = Changes::default();
    for file in now.files() {
        let mut edits = Vec::new();
        for link in links_and_names(file) {
            if renaming.leads_to_old(file, &link)
                && !resolver.loosely(&file.id, &link).is_some_and(is_newcomer)
                && let Some(target) = renaming.target_of_renamed(&file.id, &link)
            {
                edits.push(Edit { span: link.span, text: target });
            }
        }
        changes.edit(file, replaced(&file.text, edits));
    }
    Ok(changes)
}

fn links_and_names(file: &Note) -> Vec<Link> {
    let mut found = links(&file.text);
    // The frontmatter's own `name` is changed by itself.
    found.extend(
        names(&file.text).into_iter().filter(|name| name.span.start >= file.front.body_start),
    );
    found.sort_by_key(|link| link.span.start);
    found
}

fn new_id(old: &Note, new_name: &str) -> Result<String> {
    let file = format!("{}.md", new_name.strip_suffix(".md").unwrap_or(new_name));
    let from = if new_name.contains('/') { "" } else { &old.id };
    let id = relative_to(from, &file).context("the new name must stay inside the store")?;
    let is_linkable = !stem_of(&id).is_empty()
        && !id.contains(|c: char| c.is_control() || "[]()|#<>:\"`%".contains(c))
        && !id.split('/').any(|part| part.starts_with('.'));
    ensure!(
        is_linkable && !is_index(&id, StoreKind::Local),
        "\"{new_name}\" cannot be a note's name"
    );
    Ok(id)
}

fn stem_of(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id).trim_end_matches(".md")
}

/// Returns the note's `name` if it changes with the file's. A name in prose is a title, and stays.
fn changing_name_field(note: &Note) -> Option<&Field> {
    let field = note.front.field("name")?;
    let is_title =
        field.value.contains(' ') && normal_name(&field.value) != normal_name(note.stem());
    if is_title { None } else { Some(field) }
}

struct Renaming<'a> {
    store: &'a Store,
    project: &'a Path,
    resolver: Resolver<'a>,
    old: &'a Note,
    new_id: String,
    /// The note's `name`, unless it has none or keeps the one that it has.
    name_field: Option<&'a Field>,
}

impl<'a> Renaming<'a> {
    fn new(store: &'a Store, old: &'a Note, new_name: &str, project: &'a Path) -> Result<Self> {
        Ok(Self {
            store,
            project,
            resolver: Resolver::new(store.labels()),
            old,
            new_id: new_id(old, new_name)?,
            name_field: changing_name_field(old),
        })
    }

    fn new_stem(&self) -> &str {
        stem_of(&self.new_id)
    }

    fn changes_folder(&self) -> bool {
        Path::new(&self.old.id).parent() != Path::new(&self.new_id).parent()
    }

    fn is_old(&self, position: usize) -> bool {
        self.store.notes[position].id == self.old.id
    }

    fn check(&self) -> Result<()> {
        if self.changes_folder() && self.old.path.is_symlink() {
            bail!("{} is a symbolic link, so it must stay in its folder", self.old.id);
        }
        let new_stem = self.new_stem();
        if let Some(other) = self.resolver.named(new_stem)
            && !self.is_old(other)
        {
            bail!("links to \"{new_stem}\" already lead to {}", self.store.notes[other].id);
        }
        Ok(())
    }

    fn new_text(&self, file: &Note) -> String {
        let mut edits = Vec::new();
        for link in links_and_names(file) {
            if let Some(target) = self.new_target(file, &link) {
                edits.push(Edit { span: link.span, text: target });
            }
        }
        if file.id == self.old.id
            && let Some(field) = self.name_field
        {
            edits.push(Edit { span: field.span.clone(), text: self.new_stem().to_owned() });
        }
        replaced(&file.text, edits)
    }

    /// Returns the new target of a link in `file`, or `None` if the link stays as it is.
    fn new_target(&self, file: &Note, link: &Link) -> Option<String> {
        let is_in_old = file.id == self.old.id;
        let from = if is_in_old { &self.new_id } else { &file.id };
        if self.leads_to_old(file, link) {
            return self.target_of_renamed(from, link);
        }
        // The note's own links to other notes must now start from its new folder.
        if is_in_old
            && link.style == Style::Markdown
            && self.changes_folder()
            && !self.is_project_file(link)
        {
            return Some(path_between(from, &relative_to(&file.id, &link.target)?));
        }
        None
    }

    /// Returns how a link from the file at `from` must now name the note, or `None` if it can stay.
    fn target_of_renamed(&self, from: &str, link: &Link) -> Option<String> {
        match link.style {
            Style::Wiki | Style::Name if self.is_lasting_title(&link.target) => None,
            Style::Wiki if link.target.ends_with(".md") => Some(format!("{}.md", self.new_stem())),
            Style::Wiki | Style::Name => Some(self.new_stem().to_owned()),
            Style::Markdown | Style::Mention => Some(path_between(from, &self.new_id)),
        }
    }

    fn leads_to_old(&self, file: &Note, link: &Link) -> bool {
        let is_old = |position| self.is_old(position);
        if self.resolver.exactly(&file.id, link).is_some_and(is_old) {
            return link.style != Style::Mention || !self.is_project_file(link);
        }
        let is_meant = self.resolver.loosely(&file.id, link).is_some_and(is_old)
            && !self.resolver.is_ambiguous(&link.target);
        match link.style {
            Style::Wiki => is_meant,
            Style::Name => is_meant && self.is_surely_a_name(file, link),
            // A path may as well be a project file's, so a mere likeness does not count.
            Style::Markdown | Style::Mention => {
                is_meant
                    && Path::new(&self.old.id).ends_with(&link.target)
                    && !self.is_project_file(link)
            }
        }
    }

    /// A word that a note is named after is often a command or an identifier too. So it must stand
    /// alone in backticks after a word such as "note", or else be all that lists it in an index.
    fn is_surely_a_name(&self, file: &Note, name: &Link) -> bool {
        const LEADS: &str = "memories memory note notes related see";
        let before = &file.text[name.line.start..name.span.start];
        let after = &file.text[name.span.end..name.line.end];
        let is_quoted = before.ends_with('`') && after.starts_with('`');
        let last_word = before.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        let has_lead = last_word.is_some_and(|word| shell::is_among(&word.to_lowercase(), LEADS));
        // `feedback_deploy_slots` can only be a note, while `user_id` is a column too.
        let has_own_type = normal_name(&name.target)
            .strip_prefix(&format!("{}-", self.old.kind()))
            .is_some_and(|topic| topic.contains('-'));

        let is_linked_there = || {
            let on_line = links(&file.text[name.line.clone()]);
            on_line.iter().any(|link| link.style == Style::Wiki || link.target.ends_with(".md"))
        };
        let is_entry = self.store.index(&file.id).is_some()
            && (is_quoted || starts_an_item(before, after))
            && !is_linked_there();
        let is_exact = name.target == self.old.stem() || name.target == self.old.name();
        is_exact
            && (is_entry || is_quoted && (has_lead || has_own_type))
            && !self.is_project_file(name)
    }

    fn is_project_file(&self, link: &Link) -> bool {
        self.project.join(&link.target).exists()
    }

    fn is_lasting_title(&self, target: &str) -> bool {
        self.name_field.is_none() && normal_name(target) == normal_name(self.old.front.get("name"))
    }
}
