//! Which commands touch production.

mod clouds;
#[cfg(test)]
mod tests;
mod words;

use git_model::{Git, Push};
use regex_lite::Regex;
use shell::flags::Flags;
use shell::{Call, is_among};

use self::words::{is_production, is_rehearsal_stage, mentions};

/// Whatever these are given, they work on this machine's files.
const FILE_TOOLS: &str = "awk cd chmod code cp find ln mkdir mv nano nvim open rm sed sort tar tee touch unzip vi vim zip \
    eslint prettier ruff yamllint yq";
const DATABASE_CLIENTS: &str =
    "psql pg_dump pg_restore pgcli mysql mysqldump mongo mongosh mongorestore redis-cli sqlcmd";
/// Whatever these are given, they work on a service.
const SERVICE_CLIENTS: &str =
    "argocd bq doctl fly flyctl heroku netlify nomad railway supabase vercel wrangler";
const BUNDLERS: &str = "webpack vite rollup esbuild parcel gulp tsc cargo docker";
const REHEARSALS: &str =
    "--help --version --dryrun --dry-run --syntax-check --check --disable-auto";
const ACTIONS: &str = "deploy redeploy migrate migration migrations release publish promote rollback seed db console runner \
    playbook provision restart ecto alembic flyway liquibase";
const LOCAL_WORK: &str = "install i ci add prune audit ls list outdated why licenses build bundle export compile \
    precompile lint serve start dev preview pack";
const TESTS: &str = "test tests spec pytest jest vitest rspec";
const STAGE_FLAGS: &str =
    "-e --env --environment --stage --target --stack -a --app --alias --project --destination";

pub struct Tripwire {
    own: Vec<(String, Regex)>,
    /// About the patterns that could not be used.
    pub complaints: Vec<String>,
    names_production_variable: bool,
    choices: clouds::Choices,
}

impl Tripwire {
    pub fn new(patterns: &str, command: &str) -> Self {
        let (mut own, mut complaints) = (Vec::new(), Vec::new());
        for entry in patterns.split(";;").map(str::trim).filter(|entry| !entry.is_empty()) {
            let (label, pattern) = entry.split_once('=').unwrap_or(("your pattern", entry));
            match Regex::new(pattern.trim()) {
                Ok(regex) if !regex.is_match("") => own.push((label.trim().to_owned(), regex)),
                Ok(_) => complaints
                    .push(format!("the pattern {entry} matches every command, so it is not used")),
                Err(error) => complaints.push(format!("the pattern {entry} is not used: {error}")),
            }
        }
        let names_production_variable = command.contains(".env.prod")
            || command.split('$').skip(1).any(|rest| {
                is_production(
                    rest.trim_start_matches('{')
                        .split(|c: char| !c.is_alphanumeric() && c != '_')
                        .next()
                        .unwrap_or_default(),
                )
            });
        Self { own, complaints, names_production_variable, choices: clouds::Choices::default() }
    }

    /// Why this program touches production, if it does.
    pub fn label(&mut self, call: &Call) -> Option<String> {
        if shell::only_reads(call.program()) {
            return None;
        }
        let is_rehearsal = |word: &String| {
            is_among(word.split('=').next().unwrap_or(word), REHEARSALS) && !word.ends_with("=none")
        };
        self.own_label(call).or_else(|| {
            (!call.arguments().iter().any(is_rehearsal)).then(|| self.built_in(call))?
        })
    }

    fn own_label(&self, call: &Call) -> Option<String> {
        self.own.first()?;
        // The text in a commit or an issue is a mention, and that in `sh -c` is seen when it runs.
        let has_prose = is_among(call.program(), "git gh glab sh bash zsh");
        let words = call
            .words
            .iter()
            .filter(|word| !has_prose || !word.contains(char::is_whitespace))
            .cloned();
        let line: Vec<_> = call
            .own_variables()
            .map(|(name, value)| format!("{name}={value}"))
            .chain(words)
            .collect();
        let line = line.join(" ");
        self.own.iter().find(|(_, regex)| regex.is_match(&line)).map(|(label, _)| label.clone())
    }

    fn built_in(&mut self, call: &Call) -> Option<String> {
        let (program, arguments) = (call.program(), call.arguments());
        let named = || arguments.iter().find(|word| is_production(word));
        match program {
            "git" => {
                let git = Git::of(call)?;
                let push = Push::of(&git)?;
                let operands = push.remote.into_iter().chain(push.refspecs.iter().copied());
                let is_deploying = |word: &&str| {
                    is_among(word.rsplit(':').next().unwrap_or(word), "prod production heroku")
                };
                operands.into_iter().find(is_deploying).map(|target| format!("push to {target}"))
            }
            "gh" | "glab" => match Flags::parse(arguments, "-R --repo").operands[..] {
                ["pr" | "mr", "merge", ..] => Some("merges a pull request".to_owned()),
                ["workflow", "run", ..] => named().map(|_| "workflow".to_owned()),
                _ => None,
            },
            "neonctl" => Some("Neon database".to_owned()),
            "ssh" | "mosh" => {
                let host = Flags::leading(arguments, shell::SSH_WITH_VALUE).1.first()?;
                is_production(host).then(|| format!("host {host}"))
            }
            "rsync" | "scp" | "sftp" => {
                let mut hosts = arguments.iter().filter_map(|word| Some(word.split_once(':')?.0));
                hosts.find(|host| is_production(host)).map(|host| format!("host {host}"))
            }
            "docker" => {
                let host = Flags::leading(arguments, "-c --context -H --host")
                    .0
                    .value("-c --context -H --host");
                let host = host.or(call.variable("DOCKER_HOST")).filter(|host| is_production(host));
                host.map(|host| format!("Docker on {host}")).or_else(|| self.deployment(call))
            }
            "sh" | "bash" if arguments.first().is_some_and(|flag| flag == "-n") => None,
            "vercel"
                if arguments.first().is_some_and(|verb| is_among(verb, "promote rollback")) =>
            {
                Some("deployment".to_owned())
            }
            _ if is_among(program, DATABASE_CLIENTS) => {
                let flags = Flags::parse(arguments, "-f --file -o --output -c -e");
                let is_address = |word: &&String| {
                    !flags
                        .values("-f --file -o --output")
                        .chain([".sql", ".dump", ".gz"])
                        .any(|file| word.ends_with(file))
                };
                let is_named = arguments.iter().filter(is_address).any(|word| is_production(word));
                (is_named || self.names_production_variable || has_production_variable(call))
                    .then(|| "database".to_owned())
            }
            _ if is_among(program, FILE_TOOLS) => None,
            _ => self.choices.label(call).unwrap_or_else(|| self.deployment(call)),
        }
    }

    fn deployment(&self, call: &Call) -> Option<String> {
        let (program, arguments) = (call.program(), call.arguments());
        let words = || std::iter::once(program).chain(arguments.iter().map(String::as_str));
        let has = |list| {
            words().any(|word| {
                !word.starts_with('-') && mentions(word.rsplit('/').next().unwrap_or(word), list)
            })
        };
        if is_among(program, "fly flyctl wrangler firebase kamal convex")
            && words().any(|word| word == "deploy")
            && !words().any(is_rehearsal_stage)
        {
            return Some(format!("{program} deploy"));
        }
        let is_named = words().any(is_production) || has_production_variable(call);
        // pnpm's own `deploy` only copies a package.
        let is_copy = program == "pnpm"
            && words().any(|word| word == "deploy")
            && !words().any(|word| word == "run");
        let is_build = program == "mix" && arguments.first().is_some_and(|task| task == "release");
        if !is_named && !self.names_production_variable || has(TESTS) || is_copy || is_build {
            return None;
        }
        // A build's `--release` is a flag, so it is no action.
        if has(ACTIONS) {
            let is_database =
                has("migrate migration migrations seed db ecto alembic flyway liquibase");
            return Some(if is_database { "migration" } else { "deployment" }.to_owned());
        }
        let flags = Flags::parse(arguments, STAGE_FLAGS);
        let is_stage = |value: &str| is_production(value) && !value.contains(['=', '/', '.']);
        let is_flagged =
            flags.has("--prod --production") || flags.values(STAGE_FLAGS).any(is_stage);
        let is_bare_install = is_among(program, "npm pnpm yarn bun") && flags.operands.is_empty();
        let is_service = is_among(program, SERVICE_CLIENTS)
            && words().any(is_production)
            && !flags.has("--local");
        let is_local =
            has(LOCAL_WORK) || is_bare_install || words().any(|word| is_among(word, BUNDLERS));
        let label = if is_flagged { "deploy flag" } else { program };
        ((is_flagged || is_service) && !is_local).then(|| label.to_owned())
    }
}

/// Only what the command line itself sets: a shell's NODE_ENV says little about one command.
fn has_production_variable(call: &Call) -> bool {
    call.own_variables().any(|(name, value)| {
        is_production(value)
            && mentions(name, "env environment stage url uri dsn host pghost pgdatabase settings")
    })
}
