//! Commits and stashes that a git command would leave without a name.

use anyhow::{Context as _, Result};
use base::text;

use crate::probe::Probe;
use crate::risk::{Commit, FileState, Impact, LostFile};

/// The commits of `tips` that nothing else would reach once `branches` have gone or moved.
fn orphans(probe: &Probe, tips: &[&str], branches: &[&str], kept: &str) -> Result<Vec<Commit>> {
    let excluded: Vec<_> = branches.iter().map(|name| format!("--exclude={name}")).collect();
    let excluded: Vec<_> = excluded.iter().map(String::as_str).collect();
    probe.commits(
        &[tips, &["--not", kept], &excluded, &["--branches", "--tags", "--remotes"]].concat(),
    )
}

fn lose(commits: Vec<Commit>, impact: &mut Impact) {
    impact.summary.push(match commits.len() as u64 {
        0 => "Every commit stays on a branch, a tag or a remote.".to_owned(),
        count => format!("Leaves {} on no branch, tag or remote.", text::counted(count, "commit")),
    });
    impact.lose_commits(commits);
}

/// With no name, HEAD's own branch moves.
pub fn move_branch(probe: &Probe, name: Option<&str>, to: &str, impact: &mut Impact) -> Result<()> {
    let (to, current) = (probe.commit_id(to)?, probe.branch());
    let tip = match name {
        Some(name) => probe.text(&[
            "for-each-ref",
            "--format=%(objectname)",
            &format!("refs/heads/{name}"),
        ])?,
        None => "HEAD".to_owned(),
    };
    let branches = Vec::from_iter(name.or(current.as_deref()));
    lose(
        if tip.is_empty() { Vec::new() } else { orphans(probe, &[&tip], &branches, &to)? },
        impact,
    );
    Ok(())
}

pub fn delete_branches(probe: &Probe, names: &[&str], impact: &mut Impact) -> Result<()> {
    let mut tips = Vec::new();
    for name in names {
        match probe.commit_id(&format!("refs/heads/{name}")) {
            Ok(tip) => tips.push(tip),
            Err(error) => impact.doubt(&format!("{error:#}")),
        }
    }
    if let Some(first) = tips.first() {
        // The command may leave a branch before it deletes it, and then HEAD keeps nothing.
        let is_current = probe.branch().is_some_and(|current| names.contains(&current.as_str()));
        let kept = if is_current { format!("{first}^{{tree}}") } else { "HEAD".to_owned() };
        lose(
            orphans(probe, &Vec::from_iter(tips.iter().map(String::as_str)), names, &kept)?,
            impact,
        );
    }
    Ok(())
}

pub fn drop_stashes(probe: &Probe, which: Option<&str>, impact: &mut Impact) -> Result<()> {
    let has_any = !probe.text(&["for-each-ref", "refs/stash"])?.is_empty();
    let mut stashes =
        if has_any { probe.commits(&["--walk-reflogs", "refs/stash"])? } else { Vec::new() };
    if let Some(which) = which {
        let position = which
            .trim_start_matches("refs/")
            .trim_start_matches("stash@{")
            .trim_end_matches('}')
            .parse();
        let position = position.ok().filter(|&position| position < stashes.len());
        stashes = vec![
            stashes
                .swap_remove(position.with_context(|| format!("there is no stash {which} yet"))?),
        ];
    }
    let mut paths = std::collections::BTreeSet::new();
    for Commit { id, .. } in &stashes {
        let base = format!("{id}^1");
        for changed in [id, &format!("{id}^2")] {
            paths.extend(probe.fields(&[
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                "--no-renames",
                &base,
                changed,
            ])?);
        }
        // Only a stash of untracked files has a third parent.
        paths.extend(
            probe
                .fields(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", &format!("{id}^3")])
                .unwrap_or_default(),
        );
    }
    impact.summary.push(match (stashes.len(), text::counted(paths.len() as u64, "file")) {
        (0, _) => "There is no stash.".to_owned(),
        (1, files) => format!("Drops a stash with changes to {files}."),
        (count, files) => format!("Drops {count} stashes with changes to {files}."),
    });
    impact.lose_files(
        paths.into_iter().map(|path| LostFile { state: FileState::Stashed, path }).collect(),
    );
    impact.lose_commits(stashes);
    Ok(())
}
