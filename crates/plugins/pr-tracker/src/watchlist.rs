//! The pull requests that one session follows.

use anyhow::{Result, ensure};
use base::state::{self, StateDir, StateFile};
use serde::{Deserialize, Serialize};

use crate::poll::{self, Poll};
use crate::pull::State;
use crate::{Address, Context};

const MAX_PULL_REQUESTS: usize = 30;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Watchlist {
    pub session: String,
    /// The newest comes first.
    pub addresses: Vec<Address>,
}

impl StateFile for Watchlist {
    const VERSION: u32 = 1;
    const IS_ONLY_COPY: bool = true;
}

/// A pull request, with what is known about it.
pub struct Followed {
    pub address: Address,
    pub poll: Poll,
}

impl Watchlist {
    pub fn add(&mut self, address: &Address) -> Result<()> {
        if self.addresses.contains(address) {
            return Ok(());
        }
        ensure!(
            self.addresses.len() < MAX_PULL_REQUESTS,
            "{address} was not added, as a session follows at most {MAX_PULL_REQUESTS} pull \
             requests. Dismiss some first."
        );
        self.addresses.insert(0, address.clone());
        Ok(())
    }

    /// Returns the pull requests that have not left yet.
    pub fn followed(&self, context: &Context) -> Vec<Followed> {
        let mut followed = Vec::new();
        for address in &self.addresses {
            let poll = poll::read(context, address);
            if !poll.is_over(context.machine.now) {
                followed.push(Followed { address: address.clone(), poll });
            }
        }
        followed
    }
}

pub fn folder(context: &Context) -> StateDir {
    context.state.child("sessions")
}

fn file_of(session: &str) -> String {
    format!("{}.json", state::file_name_for(session))
}

pub fn read(context: &Context, session: &str) -> Watchlist {
    folder(context).read(&file_of(session))
}

/// Runs `work` on the session's list under its lock, and saves the list.
pub fn change<T>(
    context: &Context,
    session: &str,
    work: impl FnOnce(&mut Watchlist) -> Result<T>,
) -> Result<T> {
    let mut list = folder(context).edit::<Watchlist>(&file_of(session));
    session.clone_into(&mut list.session);
    let outcome = work(&mut list)?;
    list.save()?;
    Ok(outcome)
}

/// Returns the pull requests to show, and forgets those that have left.
pub fn current(context: &Context, session: &str) -> Vec<Followed> {
    let list = read(context, session);
    let followed = list.followed(context);
    let mut gone = list.addresses;
    gone.retain(|address| followed.iter().all(|one| one.address != *address));
    if !gone.is_empty() {
        context.tolerate(dismiss(context, session, &gone));
    }
    followed
}

pub fn dismiss(context: &Context, session: &str, unwanted: &[Address]) -> Result<()> {
    change(context, session, |list| {
        list.addresses.retain(|address| !unwanted.contains(address));
        Ok(())
    })
}

pub fn hasten_all(context: &Context, session: &str) -> Result<()> {
    for Followed { address, poll } in current(context, session) {
        // A closed pull request may have been reopened, but a merged one never changes.
        if poll.pull.is_none_or(|pull| pull.state != State::Merged) {
            poll::hasten(context, &address)?;
        }
    }
    Ok(())
}
