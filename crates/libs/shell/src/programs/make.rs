//! The recipes that make would run, taking every target to be out of date.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::flags::Flags;
use crate::{Answer, Call, Directory, Limit, Nested, SKIPPED, TEXT_LIMIT, UNKNOWN, is_known};

/// Variables inside one another.
const MAX_LEVELS: usize = 32;
/// Includes, and prerequisites, inside one another.
const MAX_DEPTH: usize = 200;
/// Make never uses a pattern rule twice for one chain of files, so real chains are shorter.
const MAX_PATTERN_RULES_IN_A_CHAIN: usize = 4;
/// Generated makefiles that list every header are far larger than any script.
const MAX_FILE_BYTES: usize = 8 * TEXT_LIMIT;
const MAX_EXPANDED_BYTES: usize = 32 * TEXT_LIMIT;

#[derive(Default)]
struct Rule {
    targets: Vec<String>,
    prerequisites: Vec<String>,
    recipe: Vec<String>,
}

struct Makefile<'a> {
    call: &'a Call<'a>,
    dir: &'a Path,
    /// From the command line, so no assignment changes them.
    overrides: HashMap<String, String>,
    variables: HashMap<String, String>,
    rules: Vec<Rule>,
    /// The files that are being read, each inside the one before.
    open_files: Vec<String>,
    /// Variables that refer to each other can grow without end.
    expanded_bytes: Cell<usize>,
}

pub fn model(call: &Call) -> Option<Answer> {
    let flags = Flags::parse(call.arguments(), "-C --directory -f --file --makefile -I -o -W");
    if flags.has("-n --dry-run --just-print --recon -q --question -v --version -h --help") {
        return Some(Answer::Harmless);
    }
    let Directory::Known(dir) = call.enter(flags.values("-C --directory")) else {
        return super::in_unknown_directory(call);
    };
    let (assignments, goals): (Vec<&str>, Vec<&str>) =
        flags.operands.iter().partition(|operand| operand.contains('='));
    let overrides: HashMap<_, _> = assignments
        .iter()
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    let variables = [("MAKE", "make"), ("CURDIR", dir.to_str()?)]
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .into();
    let mut makefile = Makefile {
        call,
        dir: &dir,
        overrides,
        variables,
        rules: Vec::new(),
        open_files: Vec::new(),
        expanded_bytes: Cell::new(0),
    };
    if flags.value("-f --file --makefile").is_some_and(crate::is_skipped) {
        return Some(Answer::runs_skipped_code());
    }
    let has_unknown_goal = !goals.iter().all(|goal| is_known(goal));
    // A recursive build comes back to each makefile for every target, and a guess can show nothing new.
    let identity = dir.join(flags.value("-f --file --makefile").unwrap_or_default());
    if (has_unknown_goal || call.is_guess())
        && call.files.exhausted_makefiles.borrow().contains(&identity)
    {
        return Some(Answer::Unknown);
    }
    let names = flags
        .value("-f --file --makefile")
        .map_or(vec!["GNUmakefile", "makefile", "Makefile"], |name| vec![name]);
    names.into_iter().find_map(|name| makefile.include(name))?;

    let default_goal = || {
        let first = makefile
            .rules
            .iter()
            .flat_map(|rule| &rule.targets)
            .find(|target| !target.starts_with('.') && !target.contains('%'));
        makefile.variables.get(".DEFAULT_GOAL").or(first).map(String::as_str)
    };
    // The number after -j is no goal.
    let mut goals: Vec<_> = goals.into_iter().filter(|goal| goal.parse::<u32>().is_err()).collect();
    if has_unknown_goal {
        call.files.exhausted_makefiles.borrow_mut().insert(identity);
        goals = makefile.rules.iter().flat_map(|rule| &rule.targets).map(String::as_str).collect();
    } else if goals.is_empty() {
        goals.extend(default_goal());
    }
    let mut build = Build::new(&makefile);
    for goal in goals {
        build.target(goal, Depth::default());
    }
    let lines = build.lines;

    let variables: Vec<_> = makefile
        .overrides
        .iter()
        .map(|(name, value)| (name.clone(), Some(value.clone())))
        .collect();
    let nested = |line| Nested {
        variables: variables.clone(),
        is_guess: has_unknown_goal,
        ..Nested::text(line).in_dir(Directory::Known(dir.clone()))
    };
    Some(Answer::Runs(lines.into_iter().map(nested).collect()))
}

impl Makefile<'_> {
    fn include(&mut self, name: &str) -> Option<()> {
        if !is_known(name) || self.open_files.iter().any(|open| open == name) {
            return None;
        }
        let text = self.call.files.read(&self.dir.join(name), MAX_FILE_BYTES, self.call.budget)?;
        if text == SKIPPED || self.open_files.len() > MAX_DEPTH {
            self.call.budget.note(Limit::SkippedCode);
            return Some(());
        }
        self.open_files.push(name.to_owned());
        self.read(name, &text);
        self.open_files.pop();
        Some(())
    }

    fn read(&mut self, name: &str, text: &str) {
        self.variables.entry("MAKEFILE_LIST".to_owned()).or_default().extend([" ", name]);
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        // For each open conditional, whether its present branch is taken. Unknown ones are read.
        let mut conditions: Vec<Option<bool>> = Vec::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            self.call.budget.spend(1);
            if self.call.budget.is_spent() {
                return;
            }
            let is_active = !conditions.contains(&Some(false));
            if let (Some(command), Some(rule)) = (line.strip_prefix('\t'), self.rules.last_mut()) {
                rule.recipe.extend(is_active.then(|| command.to_owned()));
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (directive, rest) = line
                .split_once([' ', '\t'])
                .map_or((line, ""), |(directive, rest)| (directive, rest.trim()));
            match directive {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    conditions.push(self.holds(directive, rest))
                }
                "else" => conditions.last_mut().into_iter().for_each(|taken| {
                    *taken = taken.map(|taken| !taken).filter(|&taken| !taken || rest.is_empty())
                }),
                "endif" => drop(conditions.pop()),
                "define" => {
                    let body: Vec<_> =
                        lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    self.variables
                        .insert(rest.trim_end_matches(['=', ':', ' ']).to_owned(), body.join("\n"));
                }
                _ if !is_active => {}
                "include" | "-include" | "sinclude" => self
                    .expand(rest, &[], 0)
                    .split_whitespace()
                    .for_each(|name| _ = self.include(name)),
                "export" | "override" => self.statement(rest),
                _ => self.statement(line),
            }
        }
    }

    fn holds(&self, directive: &str, operands: &str) -> Option<bool> {
        let holds = if directive.ends_with("def") {
            self.variable(operands).is_some_and(|value| !value.is_empty())
        } else {
            let operands = self.expand(operands.strip_prefix('(')?.strip_suffix(')')?, &[], 0);
            let (one, other) =
                operands.split_once(',').filter(|_| !operands.contains(['\0', '$']))?;
            one.trim() == other.trim()
        };
        Some(holds != directive.starts_with("ifn"))
    }

    /// An assignment or a rule.
    fn statement(&mut self, line: &str) {
        let colon =
            line.find(':').filter(|&at| !line[at..].trim_start_matches(':').starts_with('='));
        match (line.find('='), colon) {
            (Some(equals), colon) if colon.is_none_or(|colon| equals < colon) => {
                let (target, value) = (&line[..equals], line[equals + 1..].trim());
                let name = target.trim_end_matches([':', '?', '+', '!', ' ', '\t']);
                if target.ends_with('+')
                    && let Some(earlier) = self.variables.get_mut(name)
                {
                    earlier.extend([" ", value]);
                    return;
                }
                let value = match (target.chars().last(), self.variable(name)) {
                    (Some('?'), Some(_)) => return,
                    (Some('+'), Some(earlier)) => format!("{earlier} {value}"),
                    (Some('!'), _) => format!("$(shell {value})"),
                    (Some(':'), _) => self.expand(value, &[], 0).replace('$', "$$"),
                    _ => value.to_owned(),
                };
                self.variables.insert(name.to_owned(), value);
            }
            (_, Some(colon)) => {
                let after = line[colon..].trim_start_matches(':');
                let (prerequisites, command) = after
                    .split_once(';')
                    .map_or((after, None), |(before, command)| (before, Some(command)));
                if prerequisites.contains('=') {
                    return self.statement(prerequisites.trim());
                }
                let words = |text| {
                    self.expand(text, &[], 0).split_whitespace().map(str::to_owned).collect()
                };
                let recipe = Vec::from_iter(command.map(str::to_owned));
                self.rules.push(Rule {
                    targets: words(&line[..colon]),
                    prerequisites: words(prerequisites),
                    recipe,
                });
            }
            _ => {}
        }
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.overrides
            .get(name)
            .or(self.variables.get(name))
            .map(String::as_str)
            .or_else(|| self.call.variable(name))
    }

    /// `locals` are the automatic variables, or the arguments of a `$(call …)`.
    fn expand(&self, text: &str, locals: &[(String, String)], level: usize) -> String {
        self.expanded_bytes.set(self.expanded_bytes.get() + text.len() + 1);
        if level > MAX_LEVELS || level > 0 && self.expanded_bytes.get() > MAX_EXPANDED_BYTES {
            return SKIPPED.to_owned();
        }
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let (reference, after) = split_reference(after);
            expanded += &if reference == "$" {
                "$".to_owned()
            } else {
                self.reference(reference, locals, level + 1)
            };
            rest = after;
        }
        expanded + rest
    }

    fn reference(&self, reference: &str, locals: &[(String, String)], level: usize) -> String {
        let value_of = |name: &str, locals: &[(String, String)]| match locals
            .iter()
            .find(|(local, _)| local == name)
        {
            Some((_, value)) => value.clone(),
            None => self.expand(self.variable(name).unwrap_or_default(), locals, level),
        };
        let reference = self.expand(reference, locals, level);
        match reference.split_once(' ') {
            // Left for the shell tracer, which finds both what it runs and what it prints.
            Some(("shell", command)) => format!("$({command})"),
            Some(("call", arguments)) => {
                let numbered: Vec<_> = arguments
                    .split(',')
                    .enumerate()
                    .map(|(index, value)| (index.to_string(), value.trim().to_owned()))
                    .collect();
                value_of(&numbered[0].1, &[&numbered, locals].concat())
            }
            Some(("strip", words)) => words.trim().to_owned(),
            Some(("firstword", words)) => {
                words.split_whitespace().next().unwrap_or_default().to_owned()
            }
            Some(("lastword", words)) => {
                words.split_whitespace().last().unwrap_or_default().to_owned()
            }
            Some(("abspath" | "realpath", path)) => {
                self.dir.join(path.trim()).to_string_lossy().into_owned()
            }
            Some(("dir", path)) => path
                .trim()
                .rsplit_once('/')
                .map_or("./".to_owned(), |(folder, _)| format!("{folder}/")),
            // Only for the names of other makefiles, as sources can number thousands.
            Some(("wildcard", pattern)) if pattern.ends_with(".mk") => {
                crate::trace::glob(pattern.trim(), Some(self.dir)).0.unwrap_or_default().join(" ")
            }
            None if !reference.contains(':') => value_of(&reference, locals),
            _ => UNKNOWN.to_owned(),
        }
    }
}

/// How far a target is from the goal.
#[derive(Clone, Copy, Default)]
struct Depth {
    rules: usize,
    pattern_rules: usize,
}

/// The recipe lines that some goals need, in order.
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
            return budget.note(Limit::Calls);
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
            let stem = rule.targets.iter().find_map(|pattern| {
                let (start, end) = pattern.split_once('%')?;
                target.strip_prefix(start)?.strip_suffix(end)
            });
            if let Some(stem) = stem {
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
        let recipe = self.makefile.expand(&rule.recipe.join("\n"), &automatic, 0);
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

/// The inside of the `(…)` or `{…}` that starts the text, or its first character; and the rest.
fn split_reference(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.chars().next().map_or(0, char::len_utf8));
    }
    let mut open = 0;
    let end = text.bytes().position(|byte| {
        open += i32::from(matches!(byte, b'(' | b'{')) - i32::from(matches!(byte, b')' | b'}'));
        open == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}
