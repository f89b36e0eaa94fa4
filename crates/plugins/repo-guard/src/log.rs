//! What the guard has stopped lately.

use std::path::PathBuf;

use anyhow::Result;
use host::hook::Input;
use host::state::Rebuildable;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::finding::Finding;

const FILE: &str = "log.json";
const MOST_RECORDS: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub at: Timestamp,
    pub session: String,
    pub dir: PathBuf,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Default, Serialize, Deserialize)]
struct Log(Vec<Record>);

impl Rebuildable for Log {
    const VERSION: u32 = 1;
}

pub fn record(context: &Context, input: &Input, finding: Finding) -> Result<()> {
    let mut log = context.state.edit::<Log>(FILE);
    log.0.insert(
        0,
        Record { at: context.machine.now, session: input.session_id.clone(), dir: input.cwd.clone(), finding },
    );
    log.0.truncate(MOST_RECORDS);
    log.save()
}

/// Newest first.
pub fn read(context: &Context) -> Vec<Record> {
    context.state.read::<Log>(FILE).0
}
