//! Deployments and migrations by any program, told from the words of the command.

use shell::{Call, is_among};

use super::Tripwire;
use super::words::{is_production, is_rehearsal_stage, mentions};

/// These deploy to production unless they are told otherwise.
const DEPLOYERS: &str = "fly flyctl wrangler firebase kamal convex";
/// Whatever these are given, they work on a service.
const SERVICE_CLIENTS: &str =
    "argocd bq doctl fly flyctl heroku netlify nomad railway supabase vercel wrangler";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun";
const BUNDLERS: &str = "webpack vite rollup esbuild parcel gulp tsc cargo docker";
const DATABASE_ACTIONS: &str = "migrate migration migrations seed db ecto alembic flyway liquibase";
const OTHER_ACTIONS: &str =
    "deploy redeploy release publish promote rollback console runner playbook provision restart";
const LOCAL_WORK: &str = "install i ci add prune audit ls list outdated why licenses build bundle \
    export compile precompile lint serve start dev preview pack";
const TESTS: &str = "test tests spec pytest jest vitest rspec";

/// The flags with which many programs choose an environment.
mod flag {
    shell::flags! {
        style: Exact;
        LOCAL = switch("--local");
        PRODUCTION = switch("--prod --production");
        STAGE = with_value(
            "-e --env --environment --stage --target --stack -a --app --alias --project \
            --destination"
        );
    }
}

/// Says why this call deploys to production or migrates it, if it does.
pub fn label(call: &Call, tripwire: &Tripwire) -> Option<String> {
    let program = call.program();
    if is_among(program, DEPLOYERS)
        && has_word(call, "deploy")
        && !words(call).any(is_rehearsal_stage)
    {
        return Some(format!("{program} deploy"));
    }
    let is_named = words(call).any(is_production) || tripwire.has_production_variable(call);
    if !is_named || does_any_of(call, TESTS) || is_lookalike(call) {
        return None;
    }
    if does_any_of(call, DATABASE_ACTIONS) {
        return Some("migration".to_owned());
    }
    if does_any_of(call, OTHER_ACTIONS) {
        return Some("deployment".to_owned());
    }
    label_from_flags(call)
}

/// Whether the command has the word for an action, but works only on this machine.
fn is_lookalike(call: &Call) -> bool {
    match call.program() {
        // pnpm's own `deploy` only copies a package.
        "pnpm" => has_word(call, "deploy") && !has_word(call, "run"),
        // `mix release` only builds.
        "mix" => call.arguments().first().is_some_and(|task| task == "release"),
        _ => false,
    }
}

/// Judges a command that names production but has no word for an action.
fn label_from_flags(call: &Call) -> Option<String> {
    let program = call.program();
    let flags = flag::SYNTAX.parse(call.arguments());
    let is_bare_install = is_among(program, PACKAGE_MANAGERS) && flags.operands.is_empty();
    if is_bare_install
        || does_any_of(call, LOCAL_WORK)
        || words(call).any(|word| is_among(word, BUNDLERS))
    {
        return None;
    }
    let is_stage = |value: &str| is_production(value) && !value.contains(['=', '/', '.']);
    if flags.has(flag::PRODUCTION) || flags.values(flag::STAGE).any(is_stage) {
        return Some("deploy flag".to_owned());
    }
    if is_among(program, SERVICE_CLIENTS)
        && words(call).any(is_production)
        && !flags.has(flag::LOCAL)
    {
        return Some(program.to_owned());
    }
    None
}

/// The program's name and its arguments.
fn words<'a>(call: &'a Call) -> impl Iterator<Item = &'a str> {
    std::iter::once(call.program()).chain(call.arguments().iter().map(String::as_str))
}

fn has_word(call: &Call, wanted: &str) -> bool {
    words(call).any(|word| word == wanted)
}

/// Whether the name of the program, a task or a file mentions one of these actions. A flag such as
/// a build's `--release` is no action, and nor is a folder.
fn does_any_of(call: &Call, actions: &str) -> bool {
    words(call).any(|word| {
        !word.starts_with('-') && mentions(word.rsplit('/').next().unwrap_or(word), actions)
    })
}
