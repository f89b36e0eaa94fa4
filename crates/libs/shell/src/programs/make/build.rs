//! From goals, through their prerequisites, to the lines that are run.

use std::collections::{HashMap, HashSet};

use super::MAX_DEPTH;
use super::makefile::{Makefile, Rule};
use crate::Limit;

/// Make never uses a pattern rule twice for one chain of files, so real chains are shorter.
const MAX_PATTERN_RULES_IN_A_CHAIN: usize = 4;

/// The recipe lines that these goals need, in order.
pub fn recipe_lines(makefile: &Makefile, goals: &[&str]) -> Vec<String> {
    let mut build = Build::new(makefile);
    for goal in goals {
        build.target(goal, Depth::default());
    }
    build.lines
}

/// How far a target is from the goal.
#[derive(Clone, Copy, Default)]
struct Depth {
    rules: usize,
    pattern_rules: usize,
}

/// A walk through the targets, which visits each once.
struct Build<'a> {
    makefile: &'a Makefile<'a>,
    rules_by_target: HashMap<&'a str, Vec<&'a Rule>>,
    pattern_rules: Vec<&'a Rule>,
    visited: HashSet<String>,
    lines: Vec<String>,
}

impl<'a> Build<'a> {
    fn new(makefile: &'a Makefile<'a>) -> Self {
        let mut rules_by_target: HashMap<_, Vec<_>> = HashMap::new();
        let mut pattern_rules = Vec::new();
        for rule in &makefile.rules {
            if rule.targets.iter().any(|target| target.contains('%')) {
                pattern_rules.push(rule);
            }
            for target in &rule.targets {
                rules_by_target.entry(target.as_str()).or_default().push(rule);
            }
        }
        Self {
            makefile,
            rules_by_target,
            pattern_rules,
            visited: HashSet::new(),
            lines: Vec::new(),
        }
    }

    fn target(&mut self, target: &str, depth: Depth) {
        let budget = self.makefile.call.budget;
        if budget.is_spent() || !self.visited.insert(target.to_owned()) {
            return;
        }
        budget.spend(1);
        if depth.rules > MAX_DEPTH {
            budget.note(Limit::Calls);
            return;
        }
        let own_rules = self.rules_by_target.get(target).cloned().unwrap_or_default();
        let deeper = Depth { rules: depth.rules + 1, ..depth };
        for rule in &own_rules {
            self.rule(rule, target, "", deeper);
        }

        let has_own_recipe = own_rules.iter().any(|rule| !rule.recipe.is_empty());
        if has_own_recipe || depth.pattern_rules >= MAX_PATTERN_RULES_IN_A_CHAIN {
            return;
        }
        let deeper = Depth { pattern_rules: depth.pattern_rules + 1, ..deeper };
        for rule in self.pattern_rules.clone() {
            if let Some(stem) = rule.targets.iter().find_map(|pattern| stem_of(target, pattern)) {
                self.rule(rule, target, stem, deeper);
            }
        }
    }

    fn rule(&mut self, rule: &Rule, target: &str, stem: &str, depth: Depth) {
        let prerequisites: Vec<_> =
            rule.prerequisites.iter().map(|name| name.replace('%', stem)).collect();
        for name in &prerequisites {
            self.target(name, depth);
        }
        if rule.recipe.is_empty() {
            return;
        }
        let automatic = [
            ("@", target),
            ("*", stem),
            ("<", prerequisites.first().map_or("", String::as_str)),
            ("^", &prerequisites.join(" ")),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let recipe = self.makefile.expand(&rule.recipe.join("\n"), &automatic);
        self.makefile.call.budget.spend_on_bytes(recipe.len());
        let recipe: Vec<_> = recipe
            .lines()
            .map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned())
            .collect();
        if self.rules_by_target.contains_key(".ONESHELL") {
            self.lines.push(recipe.join("\n"));
        } else {
            self.lines.extend(recipe);
        }
    }
}

/// The part of `target` that the `%` in `pattern` stands for, if the two match.
fn stem_of<'t>(target: &'t str, pattern: &str) -> Option<&'t str> {
    let (start, end) = pattern.split_once('%')?;
    target.strip_prefix(start)?.strip_suffix(end)
}
