//! What the mod tells the binary, and what it gets back.

use std::path::PathBuf;

use host::mods::{Effect, Reply};
use serde::Deserialize;
use ts_rs::TS;

use crate::analysis::Analysis;
use crate::record::{Outcome, Record};
use crate::{Context, page, reason_to_ask};

/// The mod holds its binary open and may send an event twice, so each is safe to repeat.
#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModEvent {
    /// The mod has loaded, or wants its band again.
    Refresh,
    Check(Check),
    /// A flagged call has been approved, and runs.
    Start {
        call: String,
    },
    /// A flagged call has ended, or was refused.
    End {
        call: String,
        outcome: Outcome,
    },
    /// The person has sent a new prompt.
    Prompt,
}

/// A shell call that is about to be allowed or asked about.
#[derive(Deserialize, TS)]
pub struct Check {
    /// The call's id.
    pub call: String,
    #[ts(type = "string")]
    pub command: shell::Text,
    pub cwd: PathBuf,
    /// The person is being asked anyway, and so will see what is measured.
    pub is_asked: bool,
}

pub fn answer(
    context: &Context,
    event: &ModEvent,
    record: &mut Record,
    analyse: impl FnOnce(&Check) -> Analysis,
) -> Reply {
    let mut reply = Reply::default();
    match event {
        ModEvent::Refresh => {}
        ModEvent::Check(check) => {
            let analysis = analyse(check);
            record.expect(&check.call, &analysis.production);
            reply = preview(context, check, &analysis);
        }
        ModEvent::Start { call } => record.start(call, context.machine.now),
        ModEvent::End { call, outcome } => record.end(call, outcome, &context.machine),
        ModEvent::Prompt => record.forget_ended(),
    }
    reply.view = record.band();
    reply
}

fn preview(context: &Context, check: &Check, analysis: &Analysis) -> Reply {
    let mut reply = Reply {
        result: Some(page::headline(analysis)),
        denial: reason_to_ask(&context.options, analysis),
        ..Reply::default()
    };
    for complaint in &analysis.complaints {
        if context.is_news(complaint) {
            reply.effects.push(Effect::Log(complaint.clone()));
        }
    }
    let pane = page::draw(analysis, &check.cwd);
    if !pane.rows.is_empty() {
        reply.pane = Some(pane);
    }
    reply
}
