//! `cargo xtask demo`: the plugins in the real Claude Code, with a script in place of the model.

use anyhow::Result;
use harness::workspace::{self, succeed};
use harness::{Reply, Sandbox, samples};
use host::Machine;

/// `(what to type, what it shows, the scripted replies)`.
fn scenes() -> Vec<(&'static str, &'static str, Vec<Reply>)> {
    let say = |text: &str, context, five_hour| Reply::text(text).context(context).limits(five_hour, 41.0);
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
    ]
}

pub fn run() -> Result<()> {
    workspace::claude()?;
    let names = Vec::from_iter(
        crate::catalogue::all().iter().filter(|plugin| plugin.is_core).map(|plugin| plugin.name().to_owned()),
    );
    workspace::build(&names)?;
    let mut sandbox = Sandbox::with_plugins(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let machine = Machine::read()?;
    for name in ["TERM", "COLORTERM", "TZ"] {
        if let Some(value) = machine.variable(name) {
            sandbox.set(name, value);
        }
    }
    sandbox.write(".codex/sessions/2027/01/01/rollout-demo.jsonl", samples::codex_limits(12.0, 40.0));

    sandbox.init_repository(&sandbox.project);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);

    let mut menu = "This is a scripted stand-in for the model. Try:\n\n".to_owned();
    for (cue, shows, replies) in scenes() {
        menu += &format!("- `{cue}`: {shows}\n");
        sandbox.api.on(cue, replies);
    }
    menu += "- `/compact` and `/clear`\n- `/exit`, which deletes this scratch home";
    sandbox.api.otherwise(Reply::text(&menu).context(38_000).limits(23.0, 41.0));
    succeed(&mut sandbox.claude(&["--permission-mode", "manual", "What can I try here?"]))
}
