//! An analysis as the pane and `explain` show it.

use std::collections::BTreeMap;
use std::path::Path;

use base::text;
use host::view::{Group, Row, Tone, View};

use crate::analysis::{Analysis, Touch};
use crate::risk::{Impact, LostFile, MAX_NAMED, Risk, Verdict};

/// Shared by all of a command's risks.
const ITEM_ROWS: usize = 12;

pub fn banner(touch: &Touch) -> Row {
    let parts = [
        (Tone::Alarm, " PRODUCTION "),
        (Tone::Error, &format!("{}:", touch.label)),
        (Tone::Text, &touch.command),
    ];
    Row::join(parts.map(|(tone, text)| Group::of(0, tone, text)), " ")
}

pub fn draw(analysis: &Analysis, start: &Path) -> View {
    let mut rows: Vec<_> =
        analysis.production.iter().map(|touch| Row { wraps: true, ..banner(touch) }).collect();
    let item_rows = (ITEM_ROWS / analysis.risks.len().max(1)).max(2);
    for Risk { command, directory, impact } in &analysis.risks {
        rows.extend((!rows.is_empty()).then(Row::blank));
        let place = directory.as_ref().and_then(|dir| place(dir, start));
        rows.push(Row::prose([(Tone::Heading, command.clone())].into_iter().chain(place)));
        let tone = match impact.verdict {
            Verdict::NothingLost => Tone::Success,
            Verdict::Unknown => Tone::Warning,
            Verdict::Loss => Tone::Error,
        };
        let tone_of =
            |sentence: &str| if sentence.starts_with("Unknown") { Tone::Warning } else { tone };
        rows.extend(
            impact.summary.iter().map(|sentence| Row::prose([(tone_of(sentence), sentence)])),
        );
        rows.extend(items(impact, item_rows));
    }
    View { rows }
}

/// Says where a step runs, unless that is where the command starts.
fn place(dir: &Path, start: &Path) -> Option<(Tone, String)> {
    let start = base::path::resolve(start);
    if dir == start {
        return None;
    }
    Some((Tone::Inactive, format!("in {}", crate::shown::shown_from(Some(&start), dir))))
}

/// One line for a dialog or a hook's reason: the worst of it first.
pub fn headline(analysis: &Analysis) -> String {
    let mut risks = Vec::from_iter(&analysis.risks);
    risks.sort_by_key(|risk| std::cmp::Reverse(risk.impact.verdict));
    let touches = analysis.production.iter().map(|touch| format!("PRODUCTION: {}.", touch.label));
    let risks = risks.iter().map(|risk| {
        format!("{}: {}", text::clip(&risk.command, 40), risk.impact.summary.join(" "))
    });
    text::excerpt(&touches.chain(risks).collect::<Vec<_>>().join(" "), 400)
}

fn items(impact: &Impact, most: usize) -> Vec<Row> {
    let commits = impact
        .lost_commits
        .iter()
        .map(|commit| (commit.id.chars().take(7).collect(), commit.subject.clone(), 1));
    let mut lines: Vec<(String, String, u64)> =
        commits.take(if impact.lost_files.is_empty() { most } else { most / 2 }).collect();
    lines.extend(folded(impact, most - lines.len()));
    let more = (impact.lost_commit_count + impact.lost_file_count)
        - lines.iter().map(|(.., count)| count).sum::<u64>();
    let line = |(mark, name, _): &(String, String, u64)| {
        Row::join(
            [Group::of(0, Tone::Inactive, format!("  {mark}")), Group::of(0, Tone::Text, name)],
            " ",
        )
    };
    let more = (more > 0)
        .then(|| Row::prose([(Tone::Inactive, format!("  and {} more", text::thousands(more)))]));
    lines.iter().map(line).chain(more).collect()
}

/// Too many files are shown by their folders, the most crowded first, so that a lone `.env` is still named.
fn folded(impact: &Impact, most: usize) -> Vec<(String, String, u64)> {
    let mut lines: BTreeMap<_, u64> = impact
        .lost_files
        .iter()
        .map(|LostFile { state, path }| ((*state, Path::new(path)), 1))
        .collect();
    while lines.len() > most {
        let mut crowds = BTreeMap::new();
        for (state, path) in lines.keys() {
            let folders = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
            folders.for_each(|folder| *crowds.entry((*state, folder)).or_insert(0) += 1);
        }
        // The deepest folder that makes enough room, or else the one that makes the most.
        let needed = lines.len() - most + 1;
        let best = crowds
            .into_iter()
            .filter(|(_, crowd)| *crowd > 1)
            .max_by_key(|((_, folder), crowd)| ((*crowd).min(needed), folder.iter().count()));
        let Some(((state, folder), _)) = best else { break };
        let inside: BTreeMap<_, _>;
        (inside, lines) = lines
            .into_iter()
            .partition(|((own, path), _)| *own == state && path.starts_with(folder));
        lines.insert((state, folder), inside.values().sum());
    }
    let or_more =
        if impact.lost_files.len() == MAX_NAMED || !impact.is_complete { "+" } else { "" };
    let line = |((state, path), count): ((crate::risk::FileState, &Path), u64)| {
        let files = if count > 1 {
            format!("/ ({}{or_more} files)", text::thousands(count))
        } else {
            String::new()
        };
        (state.label().to_owned(), format!("{}{files}", path.display()), count)
    };
    lines.into_iter().take(most).map(line).collect()
}
