//! `cargo xtask demo`: the plugins in the real Claude Code, with a script in place of the model.

use anyhow::Result;
use base::Machine;
use harness::history::History;
use harness::workspace::{self, succeed};
use harness::{Reply, Sandbox, samples};
use serde_json::json;

const ASK: &str = "mcp__needs-you__ask";
const NOTE: &str = "---\nname: stripe-webhook-secret\ndescription: The Stripe webhook fails after each deploy until its signing secret is rotated\n---\nRun `make rotate-secret`.\n";

/// `(what to type, what it shows, the scripted replies)`.
fn scenes() -> Vec<(&'static str, &'static str, Vec<Reply>)> {
    let say =
        |text: &str, context, five_hour| Reply::text(text).context(context).limits(five_hour, 41.0);
    vec![
        ("demo amber", "a limit turns amber", vec![say("That used a good part of the 5-hour window.", 52_000, 74.0)]),
        ("demo red", "a limit turns red", vec![say("The 5-hour window is nearly spent.", 61_000, 93.0)]),
        (
            "demo long",
            "the context passes smartzone's threshold; then send any prompt",
            vec![say("That was a lot to read.", 104_000, 35.0)],
        ),
        (
            "demo push",
            "repo-guard stops a push from this protected clone",
            vec![
                Reply::bash("git push origin main"),
                say("The push is yours to run: `git push origin main`.", 40_000, 25.0),
            ],
        ),
        (
            "why is the stripe webhook failing?",
            "memory brings up a note",
            vec![say("A saved note has the answer: run `make rotate-secret` after a deploy.", 40_000, 25.0)],
        ),
        (
            "demo tidy",
            "blast-radius shows what a command would destroy",
            vec![
                Reply::bash("rm -rf build .env && git reset --hard && vercel --prod"),
                say("That is tidy now.", 40_000, 25.0),
            ],
        ),
        (
            "demo ask",
            "needs-you pins a question and a command",
            vec![
                Reply::tool(
                    ASK,
                    json!({"text": "Sign in, so that I can open the pull request.", "command": "gh auth login"}),
                )
                .and_tool(ASK, json!({"text": "Should refunds older than 90 days be refused, or sent to support?"})),
                say("I need two things from you.", 40_000, 25.0),
            ],
        ),
    ]
}

pub fn run() -> Result<()> {
    workspace::claude()?;
    // rotate would need saved logins.
    let names =
        Vec::from_iter(workspace::plugin_names().into_iter().filter(|name| name != "rotate"));
    workspace::use_release_binaries()?;
    let mut sandbox = Sandbox::with_plugins(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let machine = Machine::read()?;
    for name in ["TERM", "COLORTERM", "TZ"] {
        if let Some(value) = machine.variable(name) {
            sandbox.set(name, value);
        }
    }
    sandbox
        .write(".codex/sessions/2027/01/01/rollout-demo.jsonl", samples::codex_limits(12.0, 40.0));

    sandbox.init_repository(&sandbox.project);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);

    sandbox.write("app/.gitignore", ".env\nbuild/\n");
    sandbox.write("app/README.md", "# App\n\nAn edit that was never committed.\n");
    sandbox.write("app/.env", "PORT=3000\n");
    (0..240).for_each(|chunk| {
        drop(sandbox.write(format!("app/build/chunk-{chunk}.js"), "0".repeat(9_000)))
    });
    sandbox.stand_in("vercel", "echo Nothing was deployed.");
    let folder =
        format!(".claude/projects/{}/memory", base::projects::folder_name(&sandbox.project));
    sandbox.write(format!("{folder}/stripe-webhook-secret.md"), NOTE);
    sandbox.write(
        format!("{folder}/MEMORY.md"),
        "- [Stripe webhook](stripe-webhook-secret.md) — rotate the secret\n",
    );
    sandbox.configure("memory", &json!({"show_recalls": "true"}));
    History::new(&sandbox.home.join(".claude"), 1).ending_now(600).grow(9_000_000, 40);

    let mut menu = "This is a scripted stand-in for the model. Try:\n\n".to_owned();
    for (cue, shows, replies) in scenes() {
        menu += &format!("- `{cue}`: {shows}\n");
        sandbox.api.on(cue, replies);
    }
    menu += "- `/usage-why`: where the quota went\n- `/compact` and `/clear`\n- `/exit`, which deletes this scratch home";
    sandbox.api.otherwise(Reply::text(&menu).context(38_000).limits(23.0, 41.0));
    succeed(&mut sandbox.claude(&["--permission-mode", "manual", "What can I try here?"]))
}
