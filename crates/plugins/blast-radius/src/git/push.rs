//! Commits that a push would take off a remote, as far as the last fetch tells.

use anyhow::{Context as _, Result};
use base::text;
use shell::flags::Flags;

use crate::probe::Probe;
use crate::risk::Impact;

const FORCING: &str = "-f --force --force-with-lease --mirror";
const DELETING: &str = "-d --delete";

pub fn is_destructive(flags: &Flags) -> bool {
    let is_destructive = |refspec: &&str| refspec.starts_with(['+', ':']) && refspec.len() > 1;
    flags.has(FORCING)
        || flags.has(DELETING)
        || flags.has("--prune")
        || flags.operands.iter().skip(1).any(is_destructive)
}

pub fn measure(probe: &Probe, flags: &Flags, impact: &mut Impact) -> Result<()> {
    let setting = |key: &str| probe.text(&["config", "--get", key]).ok();
    let branch = probe.branch();
    let of_branch = |key: &str| setting(&format!("branch.{}.{key}", branch.as_ref()?));
    let remote = flags.operands.first().copied().or(flags.value("--repo")).map(str::to_owned);
    let remote = remote.or_else(|| {
        of_branch("pushRemote")
            .or_else(|| setting("remote.pushDefault"))
            .or_else(|| of_branch("remote"))
    });
    let remote = remote.unwrap_or_else(|| "origin".to_owned());
    let names_under = |prefix: &str| -> Result<Vec<String>> {
        let names = probe.text(&["for-each-ref", "--format=%(refname)", prefix])?;
        Ok(names
            .lines()
            .filter_map(|name| name.strip_prefix(prefix))
            .filter(|name| *name != "HEAD")
            .map(str::to_owned)
            .collect())
    };
    let follows_upstream =
        setting("push.default").is_some_and(|mode| mode == "upstream" || mode == "tracking");
    let destination = |source: &str| {
        let name = if matches!(source, "HEAD" | "@") {
            branch.as_deref().unwrap_or(source)
        } else {
            source
        };
        follows_upstream
            .then(|| setting(&format!("branch.{name}.merge")))
            .flatten()
            .unwrap_or(name.to_owned())
    };

    // Each is a source, which is empty for a deletion, and a branch on the remote.
    let mut updates = Vec::new();
    for refspec in flags.operands.iter().skip(1) {
        let plain = refspec.trim_start_matches('+');
        let (source, target) = match plain.split_once(':') {
            _ if flags.has(DELETING) => ("", plain.to_owned()),
            Some((source, target)) => (source, target.to_owned()),
            None => (plain, destination(plain)),
        };
        if flags.has(FORCING) || refspec.starts_with('+') || source.is_empty() {
            updates.push((source.to_owned(), target));
        }
    }
    if flags.has("--all --branches --mirror") {
        let local = names_under("refs/heads/")?;
        for name in names_under(&format!("refs/remotes/{remote}/"))? {
            match local.contains(&name) {
                true => updates.push((format!("refs/heads/{name}"), name)),
                false if flags.has("--mirror --prune") => updates.push((String::new(), name)),
                false => {}
            }
        }
    } else if flags.operands.len() < 2 && !flags.has("--tags") {
        updates.push((
            "HEAD".to_owned(),
            destination(branch.as_deref().context("HEAD is on no branch")?),
        ));
        let is_plain = setting(&format!("remote.{remote}.push")).is_none()
            && setting("push.default").as_deref() != Some("matching");
        anyhow::ensure!(is_plain, "the repository's settings choose what is pushed");
    }

    for (source, target) in &updates {
        let name = format!("{remote}/{}", target.trim_start_matches("refs/heads/"));
        if let Err(error) = update(probe, source, &remote, &name, impact) {
            impact.doubt(&format!("{error:#}"));
        }
    }
    // A lease makes the push fail if the remote has moved since.
    let is_leased = flags.has("--force-with-lease")
        && flags.value("--force-with-lease").is_none()
        && !flags.has("-f --force --tags");
    if !is_leased || flags.operands.iter().any(|refspec| refspec.starts_with('+')) {
        impact.doubt("what the remote has gained since the last fetch");
    }
    Ok(())
}

fn update(
    probe: &Probe,
    source: &str,
    remote: &str,
    name: &str,
    impact: &mut Impact,
) -> Result<()> {
    let tip = probe
        .commit_id(&format!("refs/remotes/{name}"))
        .ok()
        .with_context(|| format!("{name} is no branch that has been fetched"))?;
    let commits = match source {
        "" => {
            let [own, default] =
                [name, &format!("{remote}/HEAD")].map(|name| format!("--exclude={name}"));
            probe.commits(&[&tip, "--not", &own, &default, &format!("--remotes={remote}")])?
        }
        _ => probe.commits(&[&tip, "--not", &probe.commit_id(source)?])?,
    };
    let count = text::counted(commits.len() as u64, "commit");
    impact.summary.push(match source {
        "" => format!("Deletes {name}, with {count} on no other branch there."),
        _ => format!("Takes {count} off {name}."),
    });
    impact.lose_commits(commits);
    Ok(())
}
