//! `<plugin> mod`: one request in and one response out, either once or for each line of stdin.

use std::io::{self, BufRead, Read, Write};

use anyhow::{Context as _, Result, ensure};
use base::{Machine, stdin, text};
use serde::Deserialize;

use super::{catching_panics, exit_status, input_limit};
use crate::mods::{Effect, Reply, Request, Response};
use crate::options::Saved;
use crate::{Context, Plugin, watchdog};

/// What the process does once it has answered.
#[derive(Clone, Copy)]
enum Afterwards {
    Exit,
    AwaitAnother,
}

pub fn answer_once<P: Plugin>() -> Result<()> {
    let mut json = Vec::new();
    stdin::read_into(&mut json, input_limit::<P>())?;
    answer::<P>(Request::parse(&json)?, Afterwards::Exit)
}

/// This serves a mod that holds its binary open. A request that cannot be read ends the process.
pub fn answer_each_line<P: Plugin>() -> Result<()> {
    let limit = input_limit::<P>();
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let length = stdin.by_ref().take(limit + 1).read_until(b'\n', &mut line)? as u64;
        if length == 0 {
            return Ok(());
        }
        ensure!(length <= limit, "the input is larger than the limit of {} MiB", limit >> 20);
        answer::<P>(Request::parse(&line)?, Afterwards::AwaitAnother)?;
    }
}

fn answer<P: Plugin>(request: Request<P::ModEvent>, afterwards: Afterwards) -> Result<()> {
    // The context is made anew for each request, because it holds the time and the options.
    let mut context = Context::<P>::new(Machine::read()?, Ok(Saved::from_json(&request.options)));
    context.is_held = matches!(afterwards, Afterwards::AwaitAnother);
    let work = || {
        let outcome = context.tolerate(catching_panics(|| respond(&context, &request)));
        outcome.with_context(|| format!("stopped by a fault; run {} doctor", P::MANIFEST.name))
    };
    if !P::IS_GUARD {
        return print::<P>(work());
    }

    let stand_in = |overrun| {
        with_memory(&request, |memory| P::on_mod_overrun(&context, &request.event, memory, overrun))
    };
    let deliver = |response| exit_status::<P>(print::<P>(response).map(|()| 0));
    match afterwards {
        Afterwards::Exit => watchdog::answer_and_exit(context.deadline, work, stand_in, deliver),
        Afterwards::AwaitAnother => {
            watchdog::answer_and_go_on(context.deadline, work, stand_in, deliver)
        }
    }
    Ok(())
}

fn respond<P: Plugin>(context: &Context<P>, request: &Request<P::ModEvent>) -> Result<Response> {
    with_memory(request, |memory| {
        if !context.enabled {
            return Ok(Reply::default());
        }
        let mut reply = P::on_mod(context, &request.event, memory)?;
        reply.effects.extend(context.take_notices().into_iter().map(Effect::Log));
        for effect in &mut reply.effects {
            effect.drop_name(P::MANIFEST.name);
        }
        Ok(reply)
    })
}

/// Hands `answer` the memory that came with the request, and sends back what it leaves there.
fn with_memory<Event, Memory>(
    request: &Request<Event>,
    answer: impl FnOnce(&mut Memory) -> Result<Reply>,
) -> Result<Response>
where
    Memory: Default + serde::Serialize + for<'a> Deserialize<'a>,
{
    let mut memory = Memory::deserialize(&request.memory).unwrap_or_default();
    let reply = answer(&mut memory)?;
    Ok(Response::Answer { reply, memory: serde_json::to_value(memory)? })
}

fn print<P: Plugin>(response: Result<Response>) -> Result<()> {
    let response = response.unwrap_or_else(|error| {
        Response::Fault(format!("{}: {}", P::MANIFEST.name, text::plain(&format!("{error:#}"))))
    });
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&response)?)?)
}
