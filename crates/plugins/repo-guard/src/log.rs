//! What the guard has stopped lately.

use std::path::PathBuf;

use anyhow::Result;
use base::log::{Log, LogEntry, Order};
use host::hook::Input;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::finding::Finding;

const FILE: &str = "log.json";

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub at: Timestamp,
    pub session: String,
    pub dir: PathBuf,
    #[serde(flatten)]
    pub finding: Finding,
}

impl LogEntry for Record {
    const VERSION: u32 = 1;
    const MAX_ENTRIES: usize = 100;
    const ORDER: Order = Order::NewestFirst;
}

pub fn record(context: &Context, input: &Input, finding: Finding) -> Result<()> {
    let mut log = context.state.edit::<Log<Record>>(FILE);
    log.add(Record {
        at: context.machine.now,
        session: input.session_id.clone(),
        dir: input.cwd.clone(),
        finding,
    });
    log.save()
}

/// Returns the records, newest first.
pub fn read(context: &Context) -> Vec<Record> {
    context.state.read::<Log<Record>>(FILE).entries
}
