//! Turns `git push` off for a job, through its environment alone.

use std::path::Path;

use base::Machine;

use crate::workspace::git;

/// The config section that rewrites a URL to a scheme for which git has no helper. Git names the
/// scheme in its error.
const NOWHERE: &str = "url.pushes-are-off-in-agentcall://";
/// This is used in place of `GIT_CONFIG_KEY_0`, as agents drop variables with KEY in their name.
pub const VARIABLE: &str = "GIT_CONFIG_PARAMETERS";
/// The config keys whose values are URLs that a push could go to.
const URL_KEYS: &str = r"^(remote\..*\.(push)?url|url\..*\.pushinsteadof)$";

/// Returns the value of [`VARIABLE`] that makes every push from `dir` fail.
pub fn turned_off(machine: &Machine, dir: &Path) -> String {
    let mut settings = Vec::new();
    if let Some(inherited) = machine.variable(VARIABLE) {
        settings.push(inherited.to_owned());
    }
    // Each known URL needs a rule of its own, because the longest matching rule wins, and because
    // a pushurl obeys only insteadOf.
    let known = git(dir, &["config", "-z", "--get-regexp", URL_KEYS]).unwrap_or_default();
    for (key, url) in known.split('\0').filter_map(|entry| entry.split_once('\n')) {
        let rule = if key.ends_with(".pushurl") { "insteadOf" } else { "pushInsteadOf" };
        settings.push(setting(rule, url));
    }
    // The empty prefix matches every other URL.
    settings.push(setting("pushInsteadOf", ""));
    settings.join(" ")
}

fn setting(rule: &str, url_prefix: &str) -> String {
    format!("'{NOWHERE}.{rule}={}'", url_prefix.replace('\'', r"'\''"))
}
