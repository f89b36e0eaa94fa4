//! The one notice that greets a person, however many plugins they have just installed.

use base::Machine;
use base::state::StateDir;

use crate::options::Saved;
use crate::{Context, MARKETPLACE, Plugin, VERSION, clashes};

const FIRST_RUN: &str = "first run";
/// Only these plugins themselves can tell whether they have anything to work with, so no other
/// calls them "on".
const NEED_SETTING_UP: [&str; 2] = ["crunch", "rotate"];

/// Returns the welcome to exactly one of the new plugins, once.
pub fn take<P: Plugin>(context: &Context<P>) -> Option<String> {
    let machine = &context.machine;
    let own_name = P::MANIFEST.name;
    if told(machine, own_name).is_claimed(FIRST_RUN) || is_still_building(machine) {
        return None;
    }
    // The plugins of a bundle all start at once.
    let _lock = StateDir::shared(machine).lock("welcome.lock").ok()?;
    let mut others = clashes::enabled_own_plugins(machine);
    let has_doctor = others.iter().any(|name| name == MARKETPLACE);
    others.retain(|name| name != own_name && name != MARKETPLACE);
    others.retain(|name| !told(machine, name).is_claimed(FIRST_RUN));
    let mut named = others.clone();
    named.retain(|name| !NEED_SETTING_UP.contains(&name.as_str()) && is_switched_on(machine, name));
    let is_set_up = P::is_set_up(context);
    if named.is_empty() && !is_set_up || !told(machine, own_name).claim(FIRST_RUN) {
        return None;
    }
    for name in &others {
        told(machine, name).claim(FIRST_RUN);
    }
    if named.is_empty() {
        let active = P::what_is_active(context);
        return Some(format!(
            "{own_name} is on: {active}. Change it with /plugin configure {own_name}."
        ));
    }
    if is_set_up {
        named.push(own_name.to_owned());
    }
    named.sort();
    let doctor = if has_doctor { "/keel:doctor says what each does; " } else { "" };
    Some(format!("Keel is on: {}. {doctor}/plugin configure NAME changes one.", named.join(", ")))
}

fn told(machine: &Machine, plugin: &str) -> StateDir {
    StateDir::shared(machine).child(plugin).child("told")
}

fn is_switched_on(machine: &Machine, plugin: &str) -> bool {
    let saved = Saved::from_settings(machine, plugin).unwrap_or_default();
    saved.get("enabled") != Some("false")
}

/// The launcher holds this lock while it builds, and has said that it is installing.
fn is_still_building(machine: &Machine) -> bool {
    let cache =
        machine.path_variable("XDG_CACHE_HOME").unwrap_or_else(|| machine.home.join(".cache"));
    cache.join(format!("keel/build-{VERSION}/lock")).exists()
}
