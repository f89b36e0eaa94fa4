//! `cargo xtask demo`: the plugins in the real Claude Code, with a script in place of the model.

use anyhow::Result;
use base::Machine;
use harness::history::History;
use harness::workspace::{self, succeed};
use harness::{Reply, Sandbox, samples};
use serde_json::json;

const ASK: &str = "mcp__needs-you__ask";
const NOTE: &str = "---
name: stripe-webhook-secret
description: The Stripe webhook fails after each deploy until its signing secret is rotated
---
Run `make rotate-secret`.
";

struct Scene {
    /// What the person types.
    cue: &'static str,
    /// What the menu says will happen.
    shows: &'static str,
    replies: Vec<Reply>,
}

fn reply(text: &str, context_tokens: u64, five_hour_percent: f64) -> Reply {
    Reply::text(text).context(context_tokens).limits(five_hour_percent, 41.0)
}

/// Returns a reply that is far from every limit.
fn calm_reply(text: &str) -> Reply {
    reply(text, 40_000, 25.0)
}

fn scenes() -> Vec<Scene> {
    let sign_in = json!({
        "text": "Sign in, so that I can open the pull request.",
        "command": "gh auth login",
    });
    let question =
        json!({"text": "Should refunds older than 90 days be refused, or sent to support?"});
    vec![
        Scene {
            cue: "demo amber",
            shows: "a limit turns amber",
            replies: vec![reply("That used a good part of the 5-hour window.", 52_000, 74.0)],
        },
        Scene {
            cue: "demo red",
            shows: "a limit turns red",
            replies: vec![reply("The 5-hour window is nearly spent.", 61_000, 93.0)],
        },
        Scene {
            cue: "demo long",
            shows: "the context passes smartzone's threshold; then send any prompt",
            replies: vec![reply("That was a lot to read.", 104_000, 35.0)],
        },
        Scene {
            cue: "demo push",
            shows: "repo-guard stops a push from this protected clone",
            replies: vec![
                Reply::bash("git push origin main"),
                calm_reply("The push is yours to run: `git push origin main`."),
            ],
        },
        Scene {
            cue: "why is the stripe webhook failing?",
            shows: "memory brings up a note",
            replies: vec![calm_reply(
                "A saved note has the answer: run `make rotate-secret` after a deploy.",
            )],
        },
        Scene {
            cue: "demo tidy",
            shows: "blast-radius shows what a command would destroy",
            replies: vec![
                Reply::bash("rm -rf build .env && git reset --hard && vercel --prod"),
                calm_reply("That is tidy now."),
            ],
        },
        Scene {
            cue: "demo oops",
            shows: "a command destroys work; then try `/shell-undo`, or `/rewind`",
            replies: vec![
                Reply::bash("echo 'Run it with npm start.' > README.md"),
                Reply::bash("rm -rf src"),
                calm_reply("I have cleared the way for the rewrite."),
            ],
        },
        Scene {
            cue: "demo env",
            shows: "the model reads .env and gets a placeholder; then try `/secret-guard`",
            replies: vec![Reply::bash("cat .env"), calm_reply("The port is 3000.")],
        },
        Scene {
            cue: "demo pr",
            shows: "pr-tracker follows a pull request in another repository",
            replies: vec![
                Reply::bash("cd ~/shop && gh pr create --fill --repo acme/shop"),
                calm_reply("The pull request is open."),
            ],
        },
        Scene {
            cue: "demo ask",
            shows: "needs-you pins a question and a command",
            replies: vec![
                Reply::tool(ASK, sign_in).and_tool(ASK, question),
                calm_reply("I need two things from you."),
            ],
        },
    ]
}

pub fn run() -> Result<()> {
    workspace::use_release_binaries()?;
    let mut sandbox = sandbox()?;
    let machine = Machine::read()?;
    for name in ["TERM", "COLORTERM", "TZ"] {
        if let Some(value) = machine.variable(name) {
            sandbox.set(name, value);
        }
    }
    succeed(&mut sandbox.claude(&["--permission-mode", "manual", "What can I try here?"]))
}

/// Makes a scratch home with the plugins, a project, and the scenes.
pub fn sandbox() -> Result<Sandbox> {
    workspace::claude()?;
    let names = workspace::plugin_names();
    // rotate would need saved logins.
    let names: Vec<_> = names.iter().map(String::as_str).filter(|name| *name != "rotate").collect();
    let mut sandbox = Sandbox::with_plugins(&names);
    add_project(&mut sandbox);
    add_memory(&sandbox);
    add_usage(&sandbox);
    script_scenes(&sandbox);
    Ok(sandbox)
}

/// Makes a protected clone in which there is something to lose.
fn add_project(sandbox: &mut Sandbox) {
    sandbox.init_repository(&sandbox.project);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);
    sandbox.write("app/.gitignore", ".env\nbuild/\n");
    sandbox.write("app/README.md", "# App\n\nAn edit that was never committed.\n");
    sandbox.write("app/.env", "PORT=3000\nDB_PASSWORD=made-up-7Kq2\n");
    for name in ["cart", "checkout", "price"] {
        sandbox.write(format!("app/src/{name}.js"), format!("export const {name} = {{}}\n"));
    }
    for chunk in 0..240 {
        sandbox.write(format!("app/build/chunk-{chunk}.js"), "0".repeat(9_000));
    }
    sandbox.stand_in("vercel", "echo Nothing was deployed.");
    sandbox.write("shop/README.md", "# Shop\n");
    samples::stand_in_for_gh(sandbox, 6);
}

fn add_memory(sandbox: &Sandbox) {
    let project = base::projects::folder_name(&sandbox.project);
    let folder = format!(".claude/projects/{project}/memory");
    let index = "- [Stripe webhook](stripe-webhook-secret.md) — rotate the secret\n";
    sandbox.write(format!("{folder}/stripe-webhook-secret.md"), NOTE);
    sandbox.write(format!("{folder}/MEMORY.md"), index);
    sandbox.configure("memory", &json!({"show_recalls": "true"}));
}

fn add_usage(sandbox: &Sandbox) {
    let codex_log = ".codex/sessions/2027/01/01/rollout-demo.jsonl";
    sandbox.write(codex_log, samples::codex_limits(12.0, 40.0));
    History::new(&sandbox.home.join(".claude"), 1).ending_now(600).grow(9_000_000, 40);
}

/// Scripts each scene, and a menu as the reply to anything else.
fn script_scenes(sandbox: &Sandbox) {
    let mut menu = "This is a scripted stand-in for the model. Try:\n\n".to_owned();
    for Scene { cue, shows, replies } in scenes() {
        menu += &format!("- `{cue}`: {shows}\n");
        sandbox.api.on(cue, replies);
    }
    menu += "- `/usage-why`: where the quota went\n\
             - `/budget session 0.01`, then any scene: the turn pauses at a budget\n\
             - `/compact` and `/clear`\n\
             - `/exit`, which deletes this scratch home";
    sandbox.api.otherwise(reply(&menu, 38_000, 23.0));
}
