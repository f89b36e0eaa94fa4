//! `/pr-tracker`, which the person types.

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use crate::{Address, Context, band, gh, poll, watchlist};

const USAGE: &str = "Use /pr-tracker add [URL|NUMBER], dismiss URL|NUMBER|all, or refresh.";

/// Returns the answer for the person.
pub fn run(context: &Context, session: &str, folder: &Path, words: &str) -> Result<String> {
    let (verb, name) = words.trim().split_once(char::is_whitespace).unwrap_or((words.trim(), ""));
    let name = name.trim().trim_matches(['"', '\'', '`', '<', '>']);
    match (&*verb.to_lowercase(), name) {
        ("" | "list", "") => Ok(list(context, session)),
        ("add", _) => add(context, session, folder, name),
        ("dismiss" | "remove", _) => dismiss(context, session, name),
        ("refresh", "") => {
            watchlist::hasten_all(context, session)?;
            Ok("The rows are brought up to date as soon as GitHub allows.".to_owned())
        }
        _ => bail!(USAGE),
    }
}

fn list(context: &Context, session: &str) -> String {
    let followed = watchlist::current(context, session);
    if followed.is_empty() {
        return format!("This session follows no pull request. {USAGE}");
    }
    let listing = band::listing(&followed, context.machine.now);
    listing.draw(usize::MAX, false).trim_end().to_owned()
}

/// Returns the arguments by which gh finds what the person has named.
fn selector(name: &str) -> Result<Vec<String>> {
    if name.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(address) = Address::parse(name) {
        return Ok(vec![address.url()]);
    }
    let (repository, number) = name.rsplit_once('#').unwrap_or(("", name));
    let Ok(number) = number.parse::<u32>() else {
        bail!("{name:?} is neither the URL nor the number of a pull request.");
    };
    let mut selector = vec![number.to_string()];
    if !repository.is_empty() {
        selector.push(format!("--repo={repository}"));
    }
    Ok(selector)
}

fn add(context: &Context, session: &str, folder: &Path, name: &str) -> Result<String> {
    let selector = selector(name)?;
    let selector: Vec<_> = selector.iter().map(String::as_str).collect();
    let pull = gh::view(folder, &selector)
        .map_err(|failure| anyhow!("Nothing was added: {}", failure.explain()))?;
    let address = Address::parse(&pull.url).context("gh gave no pull request's address")?;
    poll::record(context, &address, Ok(pull))?;
    watchlist::change(context, session, |list| list.add(&address))?;
    Ok(format!("Following {address}."))
}

fn dismiss(context: &Context, session: &str, name: &str) -> Result<String> {
    let mut unwanted = watchlist::read(context, session).addresses;
    ensure!(!unwanted.is_empty(), "This session follows no pull request.");
    let is_all = name.eq_ignore_ascii_case("all");
    if !is_all && !name.is_empty() {
        unwanted.retain(|address| address.is_called(name));
    }
    ensure!(!unwanted.is_empty(), "This session does not follow {name}.");
    let names = unwanted.iter().map(Address::to_string).collect::<Vec<_>>().join(", ");
    ensure!(is_all || unwanted.len() == 1, "Say which one, or all: {names}.");
    watchlist::dismiss(context, session, &unwanted)?;
    Ok(format!("Dismissed {names}."))
}
