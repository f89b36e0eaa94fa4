//! What a tool call has done to pull requests.

use std::path::Path;

use base::Machine;
use base::process::Deadline;
use serde::Deserialize;
use shell::{Answer, Call, Observer, Start};
use ts_rs::TS;

use crate::Address;

const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const CHANGING_VERBS: &str = "close edit merge ready reopen review update-branch";

/// A tool call that has ended.
#[derive(Deserialize, TS)]
pub struct ToolUse {
    tool: String,
    /// This is empty unless the tool is a shell.
    command: String,
    output: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Deeds {
    pub opened: Vec<Address>,
    /// Whether it may have changed a pull request that was already open, as a push does.
    pub may_have_changed: bool,
}

/// What the programs of a command are.
#[derive(Default)]
struct Programs {
    opens: bool,
    changes: bool,
}

impl Observer for Programs {
    fn on_call(&mut self, call: &Call) -> Answer {
        let words: Vec<_> = call.arguments().iter().map(String::as_str).collect();
        match (call.program(), &gh_command(&words)[..]) {
            ("gh", ["pr", "create" | "new", ..]) => self.opens |= !words.contains(&"--dry-run"),
            ("gh", ["pr", verb, ..]) => self.changes |= shell::is_among(verb, CHANGING_VERBS),
            ("gh", ["run", "rerun" | "cancel", ..]) => self.changes = true,
            ("git" | "jj", _) => self.changes |= words.contains(&"push"),
            _ => {}
        }
        Answer::Unknown
    }

    fn on_unreadable(&mut self, text: &str, _why: &str) {
        // It has run all the same, so it was written for another shell.
        self.opens |= text.contains("gh pr create");
        self.changes |= text.contains("git push");
    }
}

/// gh takes the repository's flag anywhere, even before its subcommand.
fn gh_command<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut command = Vec::new();
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        if matches!(word, "-R" | "--repo") {
            words.next();
        } else if !word.starts_with('-') {
            command.push(word);
        }
    }
    command
}

impl ToolUse {
    pub fn deeds(&self, machine: &Machine, folder: &Path, deadline: Deadline) -> Deeds {
        let mut programs = Programs::default();
        let mut opened = Vec::new();
        if self.tool.starts_with("mcp__") {
            programs.changes = true;
            if self.tool.ends_with("create_pull_request") {
                opened.extend(address_in_record(&self.output));
            }
        } else {
            let start = Start { machine, dir: folder, wrappers: &[], deadline };
            // What was seen before a limit was met still counts.
            let _ = shell::trace(&self.command.as_str().into(), &start, &mut programs);
            if programs.opens {
                opened = addresses_printed_by_gh(&self.output);
            }
        }
        opened.retain(|address| !would_leak_token(machine, address));
        Deeds { opened, may_have_changed: programs.changes }
    }
}

/// The record of a new pull request may mention others in its description.
fn address_in_record(output: &str) -> Option<Address> {
    let record: serde_json::Value = serde_json::from_str(output).unwrap_or_default();
    let mut urls = ["html_url", "url"].iter().filter_map(|field| record[field].as_str());
    urls.find_map(Address::parse).or_else(|| Address::all_in(output).into_iter().next())
}

/// gh prints the address on a line of its own, unless the command put words round it.
fn addresses_printed_by_gh(output: &str) -> Vec<Address> {
    let lines = output.lines().map(str::trim).filter(|line| line.starts_with("http"));
    let mut addresses: Vec<_> = lines.filter_map(Address::parse).collect();
    if addresses.is_empty() {
        addresses.extend(Address::all_in(output).pop());
    }
    addresses
}

/// gh sends an enterprise token from the environment to whichever host it is given, and anybody may
/// have written a command's output.
fn would_leak_token(machine: &Machine, address: &Address) -> bool {
    let own_host = machine.variable("GH_HOST").unwrap_or_default();
    let is_known = address.host == "github.com" || address.host.eq_ignore_ascii_case(own_host);
    !is_known && ENTERPRISE_TOKENS.iter().any(|name| machine.variable(name).is_some())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const URL: &str = "https://github.com/acme/app/pull/7";

    fn deeds_with(variables: &[(&str, &str)], tool: &str, command: &str, output: &str) -> Deeds {
        let nowhere = Path::new("/nowhere");
        let machine = Machine::new(nowhere, jiff::Timestamp::UNIX_EPOCH, variables);
        let call = ToolUse { tool: tool.into(), command: command.into(), output: output.into() };
        call.deeds(&machine, nowhere, Deadline::after(Duration::from_secs(60)))
    }

    fn opened(command: &str, output: &str) -> Vec<u32> {
        let opened = deeds_with(&[], "Bash", command, output).opened;
        opened.iter().map(|address| address.number).collect()
    }

    #[test]
    fn a_pull_request_joins_only_when_it_was_opened() {
        for command in [
            "gh pr create --fill",
            "git push -u origin HEAD && gh pr create -t x -b \"$(cat <<'E'\nWhy\nE\n)\"",
            "timeout 60 gh -R acme/app pr new",
            "bash -c 'gh pr --repo acme/app create' 2>&1 | tail -1",
        ] {
            assert_eq!(opened(command, URL), [7], "{command}");
        }
        for command in ["gh pr view 7", "echo gh pr create", "gh pr create --dry-run", "gh pr list"]
        {
            assert_eq!(opened(command, URL), [0; 0], "{command}");
        }
    }

    #[test]
    fn the_address_that_gh_printed_is_taken() {
        let other = "Follows https://github.com/acme/app/pull/5";
        assert_eq!(opened("gh pr create", &format!("{other}\r\n{URL}\r\n")), [7]);
        assert_eq!(opened("echo Opened $(gh pr create)", &format!("{other}\nOpened {URL}")), [7]);
        assert_eq!(opened("gh pr create; gh pr create", &format!("{URL}\n{URL}1")), [7, 71]);
        let record = format!(r#"{{"body": "{other}", "html_url": "{URL}"}}"#);
        let deeds = deeds_with(&[], "mcp__github__create_pull_request", "", &record);
        assert_eq!(deeds.opened, [Address::parse(URL).unwrap()]);
    }

    #[test]
    fn an_enterprise_token_goes_only_to_the_persons_own_host() {
        let variables = [("GH_ENTERPRISE_TOKEN", "dummy"), ("GH_HOST", "GHE.acme.io")];
        let output = "https://ghe.acme.io/a/b/pull/1\nhttps://other.test/a/b/pull/2";
        let opened = deeds_with(&variables, "Bash", "gh pr create; cat notes", output).opened;
        assert_eq!(opened, [Address::parse("ghe.acme.io/a/b/pull/1").unwrap()]);
    }

    #[test]
    fn pushes_and_edits_may_change_a_pull_request_but_reads_do_not() {
        let changes = |command| deeds_with(&[], "Bash", command, "").may_have_changed;
        assert!(["git -C app push -f", "gh pr merge 7", "gh run rerun 1"].into_iter().all(changes));
        assert!(!["git status", "gh pr checks", "grep push notes"].into_iter().any(changes));
    }
}
