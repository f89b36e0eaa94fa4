//! Turns `git push` off for a job, through its environment alone.

use std::path::Path;

use base::Machine;

use crate::workspace::git;

/// Git has no helper for this scheme, and names it in its error.
const NOWHERE: &str = "url.pushes-are-off-in-agentcall://";
/// Not `GIT_CONFIG_KEY_0`: agents drop variables with KEY in their name.
const VARIABLE: &str = "GIT_CONFIG_PARAMETERS";

pub fn turned_off(machine: &Machine, dir: &Path) -> (String, String) {
    // The longest matching rule wins, and a pushurl obeys only insteadOf, so known URLs get their own.
    let known = git(
        dir,
        &["config", "-z", "--get-regexp", r"^(remote\..*\.(push)?url|url\..*\.pushinsteadof)$"],
    )
    .unwrap_or_default();
    let remote_rules =
        known.split('\0').filter_map(|entry| entry.split_once('\n')).map(|(key, url)| {
            (if key.ends_with(".pushurl") { "insteadOf" } else { "pushInsteadOf" }, url)
        });
    let rules = remote_rules.chain([("pushInsteadOf", "")]);
    let rules =
        rules.map(|(rule, url)| format!("'{NOWHERE}.{rule}={}'", url.replace('\'', r"'\''")));
    let inherited = machine.variable(VARIABLE).map(str::to_owned);
    (VARIABLE.to_owned(), inherited.into_iter().chain(rules).collect::<Vec<_>>().join(" "))
}
