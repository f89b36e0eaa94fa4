//! Keeps a credential that secret-guard has put into a command out of all that is shown.

use base::{Machine, text};

use crate::analysis::{Analysis, COMMAND_COLUMNS};

/// A part of a credential is recognised by this much of its start, since it may have been cut.
const TELLTALE_LENGTH: usize = 6;

pub fn hide(analysis: &mut Analysis, machine: &Machine, real: &str) {
    if analysis.risks.is_empty() && analysis.production.is_empty() {
        return;
    }
    if let Some(written) = host::as_written::of(machine, real) {
        show_as_written(analysis, real, &written);
    }
}

fn show_as_written(analysis: &mut Analysis, real: &str, written: &str) {
    let touched = analysis.production.iter_mut().map(|touch| &mut touch.command);
    let risked = analysis.risks.iter_mut().map(|risk| &mut risk.command);
    for step in touched.chain(risked) {
        if !written.contains(step.as_str()) {
            *step = text::excerpt(written, COMMAND_COLUMNS);
        }
    }

    let mut telltales = Vec::new();
    for word in real.split(|character: char| !character.is_alphanumeric()) {
        if !written.contains(word) {
            telltales.push(word.chars().take(TELLTALE_LENGTH).collect::<String>());
        }
    }
    let is_secret = |word: &str| telltales.iter().any(|telltale| word.contains(telltale));
    for sentence in analysis.risks.iter_mut().flat_map(|risk| &mut risk.impact.summary) {
        let words = sentence.split(' ').map(|word| if is_secret(word) { "[secret]" } else { word });
        *sentence = words.collect::<Vec<_>>().join(" ");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_steps_and_words_that_hold_the_value_change() {
        let written = "rm -rf a; aws s3 rb s3://[secret:key:k3j9]";
        let mut analysis = Analysis::default();
        analysis.add_unknown("rm -rf a", "what a holds");
        analysis.add_unknown("aws s3 rb s3://Zq7x4Rt9Km2", "what s3://Zq7x4Rt… holds");
        show_as_written(&mut analysis, "rm -rf a; aws s3 rb s3://Zq7x4Rt9Km2", written);
        let [plain, restored] = &analysis.risks[..] else { panic!() };
        assert_eq!(plain.command, "rm -rf a");
        assert!(plain.impact.summary[0].contains("what a holds"));
        assert_eq!(restored.command, written);
        assert!(restored.impact.summary[0].contains("what [secret] holds"));
    }
}
