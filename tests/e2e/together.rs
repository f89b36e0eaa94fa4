//! All the plugins in one session.

use harness::{Reply, Sandbox, Terminal, samples, workspace};
use serde_json::json;

const SOURCES: [&str; 4] = ["src/cart.js", "src/order.js", "src/login.js", "src/admin.js"];
const NOTE: &str = "---
name: stripe
description: The Stripe webhook fails until its signing secret is rotated
---
Rotate it.
";

/// Installs every plugin, in a home that gives each of them something to say.
fn workplace() -> Sandbox {
    let names = workspace::plugin_names();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let mut sandbox = Sandbox::with_plugins(&names);
    sandbox.stand_in("vercel", "echo Deployed");
    sandbox.stand_in("codex", "true");
    samples::stand_in_for_gh(&mut sandbox, 6);
    for file in SOURCES {
        sandbox.write(sandbox.project.join(file), "const user = await fetchUser(id)\n");
    }
    sandbox.init_repository(&sandbox.project);
    sandbox.init_repository(&sandbox.home.join("pay"));
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/pay"}]"#);
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["autoMemoryDirectory"] = "~/notes".into()
    });
    sandbox.write("notes/stripe.md", NOTE);
    sandbox.write("notes/MEMORY.md", "- [Stripe](stripe.md)\n");
    sandbox
}

/// Returns the calls that make the same edit to each source file.
fn sweep(sandbox: &Sandbox) -> Vec<Reply> {
    let mut calls = Vec::new();
    for file in SOURCES {
        let file = sandbox.project.join(file);
        let edit = json!({
            "file_path": file,
            "old_string": "await fetchUser(id)",
            "new_string": "await loadUser(id, session)",
        });
        calls.push(Reply::tool("Read", json!({"file_path": file})));
        calls.push(Reply::tool("Edit", edit));
    }
    calls
}

fn three_premium_agents() -> Reply {
    let agent = json!({
        "description": "Look", "prompt": "Look around", "subagent_type": "Explore", "model": "opus",
    });
    Reply::tool("Agent", agent.clone()).and_tool("Agent", agent.clone()).and_tool("Agent", agent)
}

#[test]
fn in_a_working_session_each_thing_is_said_once() {
    let sandbox = workplace();
    let claude = sandbox.claude(&["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]);
    let mut terminal = Terminal::open(&claude, 130);
    let mut number = 0;
    let mut turn = |prompt: &str, mut replies: Vec<Reply>, tokens: u64, five_hour: f64| {
        let end = format!("End of turn {number}.");
        number += 1;
        replies.push(Reply::text(&end));
        let with_usage = |reply: Reply| reply.context(tokens).limits(five_hour, 41.0);
        sandbox.api.on(prompt, replies.into_iter().map(with_usage));
        terminal.say(prompt);
        terminal.wait_for(&end);
    };

    let question = "Why does the Stripe webhook fail on its signing secret?";
    turn(question, vec![Reply::bash("git status")], 30_000, 20.0);
    let ask = Reply::tool("mcp__needs-you__ask", json!({"text": "Which account?"}));
    turn("Rotate that Stripe webhook signing secret", vec![ask], 40_000, 30.0);
    turn("Rename the call everywhere", sweep(&sandbox), 80_000, 72.0);
    turn("Search widely", vec![three_premium_agents()], 85_000, 74.0);
    let push = Reply::bash("git commit -qam Rename && git -C ../pay push");
    turn("Ship it", vec![push, Reply::bash("vercel --prod")], 90_000, 92.0);
    turn("Go on", vec![Reply::bash("ls")], 92_000, 96.0);
    turn("And again", vec![Reply::bash("ls")], 93_000, 97.0);

    let seen = sandbox.api.model_saw();
    for said in [
        "[memory]",
        "[smart-zone]",
        "alike edits",
        "premium subagents",
        "protected repository acme/app",
    ] {
        assert_eq!(seen.lines().filter(|line| line.contains(said)).count(), 1, "{said}");
    }
    assert!(!seen.contains("/plugin configure"));
}

#[test]
fn with_every_row_showing_a_small_terminal_still_has_room_to_work() {
    let sandbox = workplace();
    sandbox.write("app/drafts/plan.md", "The only copy.\n");
    let ask = |input| Reply::tool("mcp__needs-you__ask", input);
    let replies = [
        ask(json!({"text": "Should refunds older than 90 days be refused, or sent to support?"})),
        ask(json!({"text": "Sign in, so that I can deploy.", "command": "vercel login"})),
        ask(json!({"text": "Which account pays?"})),
        Reply::bash("gh pr create --fill --repo acme/shop"),
        Reply::bash("rm -rf drafts"),
        three_premium_agents(),
        Reply::bash("vercel --prod"),
        Reply::text("First line of the answer.\n\nSecond line.\n\nThird line.\n\nLast line."),
    ];
    sandbox.api.on("WORK", replies.map(|reply| reply.context(120_000).limits(93.0, 41.0)));
    let claude = sandbox.claude(&["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]);
    let mut terminal = Terminal::open(&claude, 200);
    for number in 13..17 {
        terminal.say(&format!("/pr-tracker add https://github.com/acme/shop/pull/{number}"));
    }
    terminal.say("/budget session 50");
    terminal.say("WORK");
    terminal.wait_for("Last line.");
    let pull_request = terminal.wait_for("shop#12");
    assert!(pull_request.contains("lint failed, 5 passed"), "{pull_request}");
    terminal.wait_for("#1 Should refunds");
    terminal.wait_for("budget session");
    assert_eq!(terminal.screen().matches("this subagent is premium").count(), 1);
    assert!(rows_above_the_prompt(&terminal) <= 12, "{}", terminal.screen());

    terminal.reshape(80, 24);
    // This says how many rows Claude Code has put out of sight.
    terminal.wait_for("↓ ");
    terminal.wait_for("7%!! left");
    terminal.wait_for("#3 Which account pays?");
    assert!(rows_above_the_prompt(&terminal) <= 8, "{}", terminal.screen());
}

/// Counts from usage-band's row, which is the first of the plugins'.
fn rows_above_the_prompt(terminal: &Terminal) -> usize {
    let screen = terminal.screen();
    let rows = screen.lines().skip_while(|row| !row.starts_with("5h "));
    rows.take_while(|row| !row.starts_with("───")).count()
}
