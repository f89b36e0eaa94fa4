//! The recipes that make would run, taking every target to be out of date.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;

use crate::flags::Flags;
use crate::{Answer, Call, Directory, Nested, TEXT_LIMIT, UNKNOWN, is_known};

const MOST_LEVELS: usize = 16;
const MOST_TARGETS: usize = 2_000;
const MOST_FILES: usize = 32;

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
    files_read: usize,
    /// Variables that refer to each other can grow without end.
    expanded_bytes: Cell<usize>,
}

pub fn model(call: &Call) -> Option<Answer> {
    let flags = Flags::parse(call.arguments(), "-C --directory -f --file --makefile -I -o -W");
    if flags.has("-n --dry-run --just-print --recon -q --question -v --version -h --help") {
        return Some(Answer::Harmless);
    }
    let Directory::Known(dir) = call.enter(flags.values("-C --directory")) else { return None };
    let (assignments, goals): (Vec<&str>, Vec<&str>) = flags.operands.iter().partition(|operand| operand.contains('='));
    let overrides: HashMap<_, _> = assignments
        .iter()
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    let variables =
        [("MAKE", "make"), ("CURDIR", dir.to_str()?)].map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let mut makefile = Makefile {
        call,
        dir: &dir,
        overrides,
        variables,
        rules: Vec::new(),
        files_read: 0,
        expanded_bytes: Cell::new(0),
    };
    let names =
        flags.value("-f --file --makefile").map_or(vec!["GNUmakefile", "makefile", "Makefile"], |name| vec![name]);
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
    let is_guess = !goals.iter().all(|goal| is_known(goal));
    if is_guess {
        goals = makefile.rules.iter().flat_map(|rule| &rule.targets).map(String::as_str).collect();
    } else if goals.is_empty() {
        goals.extend(default_goal());
    }
    let (mut visited, mut lines) = (Vec::new(), Vec::new());
    goals.iter().for_each(|goal| makefile.build(goal, 0, &mut visited, &mut lines));

    let variables: Vec<_> =
        makefile.overrides.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect();
    let nested = |line| Nested {
        variables: variables.clone(),
        is_guess,
        ..Nested::text(line).in_dir(Directory::Known(dir.clone()))
    };
    Some(Answer::Runs(lines.into_iter().map(nested).collect()))
}

impl Makefile<'_> {
    fn include(&mut self, name: &str) -> Option<()> {
        self.files_read += 1;
        let text = self.call.read(self.dir.join(name).to_str().filter(|_| self.files_read <= MOST_FILES)?)?;
        self.variables.entry("MAKEFILE_LIST".to_owned()).or_default().extend([" ", name]);
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        // For each open conditional, whether its present branch is taken. Unknown ones are read.
        let mut conditions: Vec<Option<bool>> = Vec::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let is_active = !conditions.contains(&Some(false));
            if let (Some(command), Some(rule)) = (line.strip_prefix('\t'), self.rules.last_mut()) {
                rule.recipe.extend(is_active.then(|| command.to_owned()));
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (directive, rest) =
                line.split_once([' ', '\t']).map_or((line, ""), |(directive, rest)| (directive, rest.trim()));
            match directive {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditions.push(self.holds(directive, rest)),
                "else" => conditions
                    .last_mut()
                    .into_iter()
                    .for_each(|taken| *taken = taken.map(|taken| !taken).filter(|&taken| !taken || rest.is_empty())),
                "endif" => drop(conditions.pop()),
                "define" => {
                    let body: Vec<_> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    self.variables.insert(rest.trim_end_matches(['=', ':', ' ']).to_owned(), body.join("\n"));
                }
                _ if !is_active => {}
                "include" | "-include" | "sinclude" => {
                    self.expand(rest, &[], 0).split_whitespace().for_each(|name| _ = self.include(name))
                }
                "export" | "override" => self.statement(rest),
                _ => self.statement(line),
            }
        }
        Some(())
    }

    fn holds(&self, directive: &str, operands: &str) -> Option<bool> {
        let holds = if directive.ends_with("def") {
            self.variable(operands).is_some_and(|value| !value.is_empty())
        } else {
            let operands = self.expand(operands.strip_prefix('(')?.strip_suffix(')')?, &[], 0);
            let (one, other) = operands.split_once(',').filter(|_| !operands.contains(['\0', '$']))?;
            one.trim() == other.trim()
        };
        Some(holds != directive.starts_with("ifn"))
    }

    /// An assignment or a rule.
    fn statement(&mut self, line: &str) {
        let colon = line.find(':').filter(|&at| !line[at..].trim_start_matches(':').starts_with('='));
        match (line.find('='), colon) {
            (Some(equals), colon) if colon.is_none_or(|colon| equals < colon) => {
                let (target, value) = (&line[..equals], line[equals + 1..].trim());
                let name = target.trim_end_matches([':', '?', '+', '!', ' ', '\t']);
                let value = match (target.chars().last(), self.variable(name)) {
                    (Some('?'), Some(_)) => return,
                    (Some('+'), Some(earlier)) if earlier.len() < TEXT_LIMIT / 64 => format!("{earlier} {value}"),
                    (Some('!'), _) => format!("$(shell {value})"),
                    (Some(':'), _) => self.expand(value, &[], 0).replace('$', "$$"),
                    _ => value.to_owned(),
                };
                self.variables.insert(name.to_owned(), value);
            }
            (_, Some(colon)) => {
                let after = line[colon..].trim_start_matches(':');
                let (prerequisites, command) =
                    after.split_once(';').map_or((after, None), |(before, command)| (before, Some(command)));
                if prerequisites.contains('=') {
                    return self.statement(prerequisites.trim());
                }
                let words = |text| self.expand(text, &[], 0).split_whitespace().map(str::to_owned).collect();
                let recipe = Vec::from_iter(command.map(str::to_owned));
                self.rules.push(Rule { targets: words(&line[..colon]), prerequisites: words(prerequisites), recipe });
            }
            _ => {}
        }
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.overrides.get(name).or(self.variables.get(name)).map(String::as_str).or_else(|| self.call.variable(name))
    }

    /// `locals` are the automatic variables, or the arguments of a `$(call …)`.
    fn expand(&self, text: &str, locals: &[(String, String)], level: usize) -> String {
        self.expanded_bytes.set(self.expanded_bytes.get() + text.len() + 1);
        if level > MOST_LEVELS || level > 0 && self.expanded_bytes.get() > 8 * TEXT_LIMIT {
            return UNKNOWN.to_owned();
        }
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let (reference, after) = split_reference(after);
            expanded += &if reference == "$" { "$".to_owned() } else { self.reference(reference, locals, level + 1) };
            rest = after;
        }
        expanded + rest
    }

    fn reference(&self, reference: &str, locals: &[(String, String)], level: usize) -> String {
        let value_of = |name: &str, locals: &[(String, String)]| match locals.iter().find(|(local, _)| local == name) {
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
            Some(("firstword", words)) => words.split_whitespace().next().unwrap_or_default().to_owned(),
            Some(("lastword", words)) => words.split_whitespace().last().unwrap_or_default().to_owned(),
            Some(("abspath" | "realpath", path)) => self.dir.join(path.trim()).to_string_lossy().into_owned(),
            Some(("dir", path)) => {
                path.trim().rsplit_once('/').map_or("./".to_owned(), |(folder, _)| format!("{folder}/"))
            }
            // Only for the names of other makefiles, as sources can number thousands.
            Some(("wildcard", pattern)) if pattern.ends_with(".mk") => {
                crate::trace::glob(pattern.trim(), Some(self.dir)).0.unwrap_or_default().join(" ")
            }
            None if !reference.contains(':') => value_of(&reference, locals),
            _ => UNKNOWN.to_owned(),
        }
    }

    fn build(&self, target: &str, level: usize, visited: &mut Vec<String>, lines: &mut Vec<String>) {
        if level > MOST_LEVELS || visited.len() > MOST_TARGETS || visited.iter().any(|done| done == target) {
            return;
        }
        visited.push(target.to_owned());
        let has_own_recipe =
            self.rules.iter().any(|rule| !rule.recipe.is_empty() && rule.targets.iter().any(|name| name == target));
        let stem_for = |name: &String| match name.split_once('%') {
            Some((start, end)) if !has_own_recipe => target.strip_prefix(start)?.strip_suffix(end),
            _ => (name == target).then_some(""),
        };
        let is_one_shell = self.rules.iter().any(|rule| rule.targets == [".ONESHELL"]);
        for (rule, stem) in self.rules.iter().filter_map(|rule| Some((rule, rule.targets.iter().find_map(stem_for)?))) {
            let prerequisites: Vec<_> = rule.prerequisites.iter().map(|name| name.replace('%', stem)).collect();
            prerequisites.iter().for_each(|name| self.build(name, level + 1, visited, lines));
            let automatic = [
                ("@", target),
                ("*", stem),
                ("<", prerequisites.first().map_or("", String::as_str)),
                ("^", &prerequisites.join(" ")),
            ]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
            let recipe = self.expand(&rule.recipe.join("\n"), &automatic, 0);
            let recipe: Vec<_> =
                recipe.lines().map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned()).collect();
            if is_one_shell { lines.push(recipe.join("\n")) } else { lines.extend(recipe) }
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
