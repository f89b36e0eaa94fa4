//! `memory check` and `memory lint`.

use std::fmt::Write;

use anyhow::Result;
use base::text;
use host::view::Tone;
use serde_json::json;

use super::{Outcome, carry_out};
use crate::binds::Hasher;
use crate::changes::Changes;
use crate::lint::{self, Finding, Severity};
use crate::search::{Index, WEAK, search};
use crate::store::{Places, Store};
use crate::{Context, hooks};

const MAX_MATCHES: usize = 8;

pub fn check(
    context: &Context,
    places: &Places,
    plan: &str,
    as_json: bool,
    explains: bool,
) -> Outcome {
    let matches = Index::with_current(context, places, |index| {
        search(index, &context.options.keep_short, plan, WEAK, MAX_MATCHES)
    })?;
    let mut hasher = Hasher::new(context, &places.project);
    let rounded = |score: f32| (f64::from(score) * 100.0).round() / 100.0;
    if as_json {
        let rows = matches.iter().flatten().map(|found| {
            let (note, stale) = (&found.note, found.note.binds.iter().any(|bind| hasher.staleness(bind).is_some()));
            let words: serde_json::Map<_, _> = found.words.iter().map(|(word, share)| (word.clone(), rounded(*share).into())).collect();
            json!({
                "path": note.path, "name": note.name, "type": note.kind, "description": note.description, "store": note.store,
                "decision": note.is_decision(), "stale": stale, "score": rounded(found.score), "words": words,
            })
        });
        return Ok((format!("{:#}\n", json!({"matches": rows.collect::<Vec<_>>()})), true));
    }

    let mut output = String::new();
    for found in matches.iter().flatten() {
        writeln!(
            output,
            "{:5.2} {}",
            found.score,
            hooks::describe(&found.note, places, &mut hasher)
        )?;
        if explains {
            let words: Vec<_> =
                found.words.iter().map(|(word, share)| format!("{word} {share:.2}")).collect();
            writeln!(output, "        {}", text::plain(&words.join(", ")))?;
        }
    }
    let dirs: Vec<_> = places.dirs().map(|(dir, _)| dir.display().to_string()).collect();
    output += &match matches {
        None => format!("There are no notes in {}.\n", dirs.join(" or ")),
        Some(matches) if matches.is_empty() => "No note matches.\n".to_owned(),
        Some(_) => "★ is a decision. A score of 1 or more is a strong match.\n".to_owned(),
    };
    Ok((output, true))
}

/// The findings of the local store and of the team's.
fn findings(context: &Context, places: &Places, [local, team]: &[Store; 2]) -> [Vec<Finding>; 2] {
    let mut hasher = Hasher::new(context, &places.project);
    [lint::lint(local, team, &mut hasher), lint::lint(team, &Store::default(), &mut hasher)]
}

/// `fixing` says whether to repair, and if so whether as a dry run.
pub fn lint(context: &Context, places: &Places, as_json: bool, fixing: Option<bool>) -> Outcome {
    let mut repairs = String::new();
    if let Some(is_dry_run) = fixing {
        let plan = || {
            // The team's store is repaired only when it is the one named, as it is not ours alone.
            let stores = places.read();
            let mut changes = Changes::default();
            lint::repairs(&stores[0], &findings(context, places, &stores)[0], &mut changes);
            Ok(changes)
        };
        repairs = carry_out(context, plan, is_dry_run)?;
    }
    let stores = places.read();
    let findings: Vec<_> = findings(context, places, &stores).into_iter().flatten().collect();
    let counts = [Severity::Error, Severity::Warning, Severity::Advice]
        .map(|severity| findings.iter().filter(|finding| finding.severity == severity).count());
    let notes = stores.iter().flat_map(|store| &store.notes);
    let without_cues: Vec<_> = notes
        .clone()
        .filter(|note| note.front.get("cues").is_empty())
        .map(|note| &note.path)
        .collect();

    let output = if as_json {
        let counts = json!({"notes": notes.count(), "errors": counts[0], "warnings": counts[1], "advice": counts[2]});
        let repairs = fixing.map(|_| anstream::adapter::strip_str(&repairs).to_string());
        format!(
            "{:#}\n",
            json!({"dir": places.local, "team": places.team, "counts": counts, "findings": findings, "without_cues": without_cues, "repairs": repairs})
        )
    } else {
        let fixable = findings
            .iter()
            .filter(|finding| finding.repair.is_some() && finding.file.starts_with(&stores[0].dir))
            .count();
        let [errors, warnings, advice] = counts;
        let mut output = repairs + &listing(&findings, &stores[0])?;
        write!(
            output,
            "{} notes in {}. Errors: {errors}, warnings: {warnings}, advice: {advice}, without cues: {}.",
            notes.count(),
            stores[0].dir.display(),
            without_cues.len()
        )?;
        output + &if fixable > 0 { format!(" --fix repairs {fixable}.\n") } else { "\n".to_owned() }
    };
    Ok((output, counts[0] == 0))
}

fn listing(findings: &[Finding], local: &Store) -> Result<String> {
    let mut output = String::new();
    for Finding { severity, file, line, message, .. } in findings {
        let (word, tone) = match severity {
            Severity::Error => ("error", Tone::Error),
            Severity::Warning => ("warning", Tone::Warning),
            Severity::Advice => ("advice", Tone::Inactive),
        };
        let (style, line) = (tone.style(), line.map(|line| format!(":{line}")).unwrap_or_default());
        writeln!(
            output,
            "{style}{word:7}{style:#} {}{line}: {message}",
            text::plain(&file.strip_prefix(&local.dir).unwrap_or(file).to_string_lossy())
        )?;
    }
    Ok(output)
}
