//! Sessions' titles. The ledger keeps only where each stands in its transcript.

use anyhow::Result;
use foldhash::HashMap;
use transcript::requests::Agent;

use super::ledger::Ledger;
use super::sums::Names;

pub type Titles = HashMap<String, String>;

/// Returns the title of each wanted session that has one, by the session's id.
pub fn read(ledger: &Ledger, names: &Names, is_wanted: impl Fn(&str) -> bool) -> Result<Titles> {
    let mut titles = Titles::default();
    for (&log, source) in &names.sources {
        let owner = &source.owner;
        if source.agent != Agent::Claude || !owner.subagent.is_empty() || !is_wanted(&owner.session)
        {
            continue;
        }
        let (path, bookmark) = ledger.place_of(log)?;
        if let Some(title) = bookmark.title.and_then(|place| place.read(&path)) {
            titles.insert(owner.session.clone(), title);
        }
    }
    Ok(titles)
}
