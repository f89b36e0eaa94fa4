//! Budgets in the real Claude Code, against a model that never stops calling tools.

use std::thread::sleep;
use std::time::Duration;

use harness::{Reply, Run, Sandbox, Terminal, eventually};
use serde_json::{Value, json};

/// Each reply with this much context costs about three cents.
const CONTEXT: u64 = 300_000;
const STEPS: usize = 8;
const QUESTION: &str = "Go on?";
const STOPPED: &str = "usage-band stopped this turn";
/// A request that was going to be sent would have been sent by then.
const STILLNESS: Duration = Duration::from_millis(1_500);

fn sandbox(options: &Value) -> Sandbox {
    let sandbox = Sandbox::with_plugins(&["usage-band"]);
    sandbox.configure("usage-band", options);
    sandbox.write("app/a.txt", "text");
    sandbox
}

/// Reads a file again and again, while the 5-hour limit fills from 70% by five points a step.
fn runaway(sandbox: &Sandbox, last_words: &str) -> Vec<Reply> {
    let read = Reply::tool("Read", json!({"file_path": sandbox.project.join("a.txt")}));
    let step = |step| read.clone().context(CONTEXT).limits(70.0 + 5.0 * step as f64, 10.0);
    (0..STEPS).map(step).chain([Reply::text(last_words)]).collect()
}

/// The main conversation starts two subagents, which both run away.
fn script_subagents(sandbox: &Sandbox) {
    let job = |prompt| json!({"description": "job", "prompt": prompt, "run_in_background": false});
    let start = Reply::tool("Agent", job("LOOP one")).and_tool("Agent", job("LOOP two"));
    sandbox.api.on("LOOP", runaway(sandbox, "Looped."));
    sandbox.api.on("FAN", [start, Reply::text("All done.")]);
}

fn requests(sandbox: &Sandbox) -> usize {
    sandbox.api.requests_with("LOOP").len()
}

/// Waits for the question, and returns how many requests were sent before it.
#[track_caller]
fn await_pause(sandbox: &Sandbox, terminal: &Terminal) -> usize {
    terminal.wait_for(QUESTION);
    sleep(STILLNESS);
    requests(sandbox)
}

#[test]
fn with_nobody_to_ask_each_budget_stops_a_loop_and_says_why() {
    let cases = [
        (json!({"pause_at": "80"}), 3, "The 5h limit is 80% used, and is set to pause at 80%"),
        (json!({"session_budget": "$0.10"}), 4, "its budget is $0.10"),
        (json!({"daily_budget": "0.05"}), 2, "the day's budget is $0.05"),
    ];
    for (options, sent, cause) in cases {
        let sandbox = sandbox(&options);
        sandbox.api.on("LOOP", runaway(&sandbox, "Looped."));
        let said = sandbox.claude(&["-p", "LOOP"]).run().ok();
        assert!(said.contains(STOPPED) && said.contains(cause), "{said}");
        assert_eq!(requests(&sandbox), sent, "{options}");
    }
}

#[test]
fn the_days_budget_counts_other_sessions_and_a_resumed_one_only_once() {
    let sandbox = sandbox(&json!({}));
    sandbox.api.on("ONCE", [Reply::text("Once.").context(CONTEXT)]);
    sandbox.claude(&["-p", "ONCE"]).run().ok();
    sandbox.claude(&["-p", "ONCE", "--continue"]).run().ok();
    sandbox.configure("usage-band", &json!({"daily_budget": "0.07"}));
    assert_eq!(sandbox.claude(&["-p", "ONCE"]).run().ok().trim(), "Once.");
    let said = sandbox.claude(&["-p", "LOOP"]).run().ok();
    assert!(said.contains("Today's sessions have cost $0.09") && requests(&sandbox) == 0, "{said}");
}

#[test]
fn at_each_budget_one_answer_stops_every_agent_and_one_lets_them_all_go_on() {
    for (budget, enough) in [("pause 80", "50"), ("session 0.10", "5"), ("day 0.10", "5")] {
        let sandbox = sandbox(&json!({}));
        script_subagents(&sandbox);
        let mut terminal = sandbox.terminal(140);
        terminal.say(&format!("/budget {budget}"));
        terminal.wait_for("set one until you quit");
        assert!(sandbox.api.requests().is_empty());

        terminal.say("FAN");
        let sent = await_pause(&sandbox, &terminal);
        assert!((3..STEPS).contains(&sent), "{budget}: {sent}");
        terminal.press("1");
        terminal.wait_for(STOPPED);
        sleep(STILLNESS);
        assert!(requests(&sandbox) == sent && !terminal.screen().contains(QUESTION), "{budget}");

        terminal.say("FAN");
        assert_eq!(await_pause(&sandbox, &terminal), sent);
        terminal.press("2");
        eventually("more is sent", || requests(&sandbox) > sent);
        await_pause(&sandbox, &terminal);
        // The last row of the dialog takes an amount.
        terminal.press(if budget.starts_with("session") { "3" } else { "4" });
        sleep(STILLNESS);
        terminal.press(enough);
        sleep(STILLNESS);
        terminal.press("\r");
        terminal.wait_for("All done.");
    }
}

#[test]
fn agents_wait_for_an_answer_and_for_the_reset_for_longer_than_a_hook_may_run() {
    const HOOK_TIME: Duration = Duration::from_secs(11);
    let sandbox = sandbox(&json!({"pause_at": "80"}));
    script_subagents(&sandbox);
    let mut terminal = sandbox.terminal(140);
    terminal.wait_for("ctx");
    sandbox.api.reset_five_hours_in(3 * HOOK_TIME);
    terminal.say("FAN");
    let sent = await_pause(&sandbox, &terminal);
    sleep(HOOK_TIME);
    terminal.press("3");
    terminal.wait_for("paused for");
    sleep(HOOK_TIME);
    assert_eq!(requests(&sandbox), sent);
    terminal.wait_for("All done.");
    assert!(!sandbox.api.model_saw().contains(STOPPED));
}

#[test]
fn the_band_shows_how_near_each_budget_is() {
    let sandbox = sandbox(&json!({"pause_at": "85", "session_budget": "5"}));
    sandbox.api.on("ONCE", [Reply::text("Once.").context(CONTEXT).limits(72.0, 10.0)]);
    let mut terminal = sandbox.terminal(200);
    terminal.say("ONCE");
    terminal.wait_for("budget 5h 72/85%! · session $0.03/$5");
    terminal.say("/budget");
    terminal.wait_for("Pause at: 85% (5h 72% used, 7d 10% used)");
    terminal.wait_for("Day: off ($0.03 so far, in all sessions)");
    terminal.say("/budget off");
    terminal.wait_until_gone("budget 5h");
}

#[test]
fn a_prompt_that_would_rebuild_a_large_cache_can_go_back_to_the_editor() {
    let sandbox = sandbox(&json!({"ask_before_rebuild": "100k"}));
    sandbox.api.on("ONCE", [Reply::text("Once.").context(CONTEXT)]);
    sandbox.api.on("AGAIN", [Reply::text("Rebuilt.")]);
    let mut terminal = sandbox.terminal(200);
    terminal.say("ONCE");
    terminal.wait_for("ctx 300k");
    terminal.say("/model opus");
    terminal.wait_for("Switch model?");
    sleep(STILLNESS);
    terminal.press("\r");
    terminal.wait_for("cache cold");
    terminal.say("AGAIN");
    terminal.wait_for("sends 300k tokens again, about $2.40 at API prices in place of $0.06");
    sleep(STILLNESS);
    terminal.press("1");
    terminal.wait_for("Nothing was sent.");
    terminal.wait_for("❯ AGAIN");
    assert!(sandbox.api.requests_with("AGAIN").is_empty());
    terminal.press("\r");
    terminal.wait_for("Send it?");
    sleep(STILLNESS);
    terminal.press("2");
    terminal.wait_for("Rebuilt.");
}
