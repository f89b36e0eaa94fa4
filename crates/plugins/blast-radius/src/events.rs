//! What the mod tells the binary, and what it gets back.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use host::mods::{Effect, Reply};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::analysis::Analysis;
use crate::record::{Outcome, Record};
use crate::recovery::Session;
use crate::{Context, allowed, page, reason_to_ask, restored};

/// The mod holds its binary open and may send an event twice, so each is safe to repeat.
#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModEvent {
    /// The mod has loaded, or wants its band again.
    Refresh,
    /// The reply's `result` is JSON with the preview in one line, and the question to put before
    /// the call runs, if any.
    Check(Check),
    /// The person has answered that question with "always".
    Allow { call: String },
    /// A flagged call has been approved, and runs.
    Start { call: String },
    /// A flagged call has ended, or was refused.
    End { call: String, outcome: Outcome },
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
    /// A person is there who could be asked.
    pub can_ask: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    record: Record,
    /// When the mod was loaded. A file that is newer is the session's own.
    started: Option<Timestamp>,
    /// For each call that is to be asked about, its folder and its unrecoverable steps.
    questions: BTreeMap<String, (PathBuf, Vec<allowed::Step>)>,
}

pub fn answer(
    context: &Context,
    event: &ModEvent,
    memory: &mut Memory,
    analyse: impl FnOnce(&Check, &Session) -> Analysis,
) -> Result<Reply> {
    let Memory { record, started, questions } = memory;
    let started = *started.get_or_insert(context.machine.now);
    let mut reply = Reply::default();
    match event {
        ModEvent::Refresh => {}
        ModEvent::Check(check) => {
            let session =
                Session { id: context.machine.session_id(), started: Some(started.into()) };
            let mut analysis = analyse(check, &session);
            restored::hide(&mut analysis, &context.machine, &check.command);
            record.expect(&check.call, &analysis.production);
            if check.can_ask && context.options.ask_on_unrecoverable {
                let steps = allowed::missing(context, &analysis, &check.cwd);
                if !steps.is_empty() {
                    questions.insert(check.call.clone(), (check.cwd.clone(), steps));
                }
            }
            reply = preview(context, check, &analysis, questions.contains_key(&check.call));
        }
        ModEvent::Allow { call } => {
            if let Some((dir, steps)) = questions.remove(call) {
                allowed::add(context, &dir, &steps)?;
                let line = "that is allowed in this project from now on. \
                    `blast-radius allowed --clear` takes it back.";
                reply.effects.push(Effect::Log(line.to_owned()));
            }
        }
        ModEvent::Start { call } => record.start(call, context.machine.now),
        ModEvent::End { call, outcome } => {
            questions.remove(call);
            record.end(call, outcome, &context.machine);
        }
        ModEvent::Prompt => record.forget_ended(),
    }
    reply.view = record.band();
    Ok(reply)
}

fn preview(context: &Context, check: &Check, analysis: &Analysis, is_unrecoverable: bool) -> Reply {
    let question = if is_unrecoverable { Some(page::question(analysis)) } else { None };
    let mut reply = Reply {
        result: Some(
            serde_json::json!({"headline": page::headline(analysis), "question": question})
                .to_string(),
        ),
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
