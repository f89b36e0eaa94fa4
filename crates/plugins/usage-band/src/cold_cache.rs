//! The question before a prompt that would rebuild a large cold cache.

use base::text;
use limits::Ttl;
use transcript::requests::{Tokens, Usage};

use crate::Context;
use crate::facts::Facts;
use crate::history::Prices;
use crate::session::Cache;

/// The mod sends the prompt only after the last of these.
pub const CHOICES: [&str; 2] = ["Back to the editor", "Send it"];

/// Returns `None` unless the option is set and the cache that has gone cold is as large.
pub fn question(context: &Context, facts: &Facts) -> Option<String> {
    let threshold = context.options.ask_before_rebuild?;
    let Cache::Cold { rebuild_tokens: Some(tokens) } = Cache::of(&facts.session, facts.now())?
    else {
        return None;
    };
    if tokens < threshold.into() {
        return None;
    }
    let cost = match costs(context, facts, u32::try_from(tokens).ok()?) {
        Some((cold, warm)) => format!(", about ${cold:.2} at API prices in place of ${warm:.2}"),
        None => String::new(),
    };
    let cheaper = if facts.session.is_cache_for_another_model {
        "go back to the last model, or /clear and start afresh"
    } else {
        "/clear and start afresh, or choose a cheaper /model. /compact reads it all once more, but \
         makes every later request smaller"
    };
    Some(format!(
        "The cache is cold, so this prompt sends {} tokens again{cost}. To spend less, {cheaper}. \
         Send it?",
        text::tokens(tokens)
    ))
}

/// Returns what the tokens cost to cache again, and what they would have cost to read.
fn costs(context: &Context, facts: &Facts, count: u32) -> Option<(f64, f64)> {
    let price = context.tolerate(Prices::load(context))?.of(facts.session.model.as_deref()?);
    let at_ms = facts.now().as_millisecond();
    let usd = |tokens| price.usd(&Usage { at_ms, tokens, context: count, ..Usage::default() });
    // A resumed session has not said how long its cache lasts. On a subscription that is an hour.
    let usual = if facts.limits.is_empty() { Ttl::FiveMinutes } else { Ttl::OneHour };
    let written = match facts.session.limits.cache.and_then(|cache| cache.ttl).unwrap_or(usual) {
        Ttl::FiveMinutes => Tokens { cache_write_5m: count, ..Tokens::default() },
        Ttl::OneHour => Tokens { cache_write_1h: count, ..Tokens::default() },
    };
    Some((usd(written)?, usd(Tokens { cache_read: count, ..Tokens::default() })?))
}
