//! `<plugin> hook`: one payload in, one reply or nothing out, and always exit code 0.

use std::io::{self, Write};

use anyhow::{Context as _, Error, Result};
use base::{Machine, stdin};

use super::{catching_panics, input_limit};
use crate::hook::{Event, Fault, Input};
use crate::options::Saved;
use crate::{Context, Plugin, watchdog};

pub fn answer<P: Plugin>() {
    let Ok(machine) = Machine::read() else { return };
    let saved = Saved::for_hook(&machine, P::MANIFEST.name);
    let context = Context::<P>::new(machine, saved);
    if !context.enabled {
        return;
    }

    let mut payload = Vec::new();
    let read = stdin::read_into(&mut payload, input_limit::<P>());
    let parse = || Input::parse(&payload).context("cannot read the hook payload");
    let input = match read.and_then(|()| catching_panics(parse)) {
        Ok(input) => input,
        Err(error) => return print(reply_to_fault(&context, &payload, error)),
    };
    let work = || match catching_panics(|| reply(&context, &input)) {
        Ok(reply) => reply,
        Err(error) => reply_to_fault(&context, &payload, error),
    };
    if !P::IS_GUARD {
        return print(work());
    }
    let stand_in = |overrun| P::on_hook_overrun(&context, &input, overrun).encode(input.event);
    watchdog::answer_and_exit(context.deadline, work, stand_in, |reply| {
        print(reply);
        0
    })
}

fn reply<P: Plugin>(context: &Context<P>, input: &Input) -> Result<Option<String>> {
    let mut reply = P::on_hook(context, input)?;
    match input.event {
        Event::SessionStart => reply.for_person.extend(context.take_notices()),
        // An option may be changed in mid-session. Other hooks run where nobody would see this.
        Event::UserPromptSubmit | Event::PreToolUse => {
            reply.for_person.extend(context.take_complaints(false));
        }
        _ => {}
    }
    Ok(reply.encode(input.event))
}

fn reply_to_fault<P: Plugin>(context: &Context<P>, payload: &[u8], error: Error) -> Option<String> {
    let cause = format!("{error:#}");
    context.tolerate::<()>(Err(error));
    let payload = String::from_utf8_lossy(payload);
    let fault = Fault::new(&payload, &cause);
    P::on_fault(context, &fault).encode(fault.event)
}

fn print(reply: Option<String>) {
    if let Some(reply) = reply {
        // If Claude Code has gone, there is nobody to tell.
        let _ = writeln!(io::stdout(), "{reply}");
    }
}
