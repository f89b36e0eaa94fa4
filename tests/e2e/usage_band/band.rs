//! The band in the real Claude Code.

use harness::{Marketplace, Reply, Run, Sandbox, Terminal, samples};
use serde_json::json;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_plugins(&["usage-band"]);
    sandbox.api.on("HELLO", [Reply::text("Hi.").limits(23.5, 41.0).context(82_210)]);
    sandbox
}

fn after_hello(sandbox: &Sandbox, columns: u16) -> Terminal {
    let mut terminal = sandbox.terminal(columns);
    terminal.say("HELLO");
    terminal.wait_for("ctx 82k");
    terminal
}

#[track_caller]
fn assert_has(line: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| line.contains(part)), "{parts:?} are not all in: {line}");
}

#[test]
fn shows_every_figure_and_stays_one_row_from_200_columns_to_40() {
    let sandbox = sandbox();
    sandbox.write(".codex/sessions/2027/01/01/rollout-a.jsonl", samples::codex_limits(12.0, 40.0));
    let mut terminal = after_hello(&sandbox, 200);
    let parts = [
        "5h ■■■■□ 76% left (resets 1h5",
        "7d ■■■□□ 59% (resets 3d11h)",
        "Codex 5h ■■■■□ 88%",
        "cache 59m",
        "~$0.01",
    ];
    // The limits come with the end of the turn, which may be a moment after the context's size.
    terminal.wait_for("76% left");
    assert_has(&terminal.wait_for("ctx 82k/367k 78% left"), &parts);
    assert_eq!(terminal.words().matches("your limits, context and cache").count(), 1);
    assert!(!sandbox.api.model_saw().contains("your limits, context and cache"));

    terminal.resize(80);
    assert_has(&terminal.wait_for("Codex 5h 88% · 7d 60% │ ctx 82k 78%"), &["5h 76% left (1h5"]);
    terminal.resize(40);
    terminal.wait_for("5h 76% left · 7d 59% │ ctx 82k 78%");
}

#[test]
fn no_ceiling_is_shown_until_a_reply_has_settled_it() {
    let line = sandbox().terminal(160).wait_for("ctx ~");
    assert!(!line.contains('/') && !line.contains('%'), "{line}");
}

#[test]
fn the_context_is_right_after_compact_and_clear() {
    let sandbox = sandbox();
    let mut terminal = after_hello(&sandbox, 160);
    terminal.say("/compact");
    let line = terminal.wait_for("ctx ~");
    assert_has(&line, &["/367k 9", "76% left"]);
    assert!(!line.contains("cache"), "{line}");
    terminal.say("HELLO");
    terminal.wait_for("ctx 82k");
    terminal.say("/clear");
    let line = terminal.wait_for("~$0.00");
    assert_has(&line, &["ctx ~", "76% left"]);
    assert!(!line.contains("cache"), "{line}");
}

#[test]
fn turning_amber_and_red_changes_the_colour_and_toasts() {
    let sandbox = sandbox();
    sandbox.api.on("AMBER", [Reply::text("Busy.").limits(72.0, 41.0)]);
    sandbox.api.on("CAPPED", [Reply::rate_limited()]);
    let mut terminal = after_hello(&sandbox, 160);
    terminal.wait_for("76%");
    let green = terminal.colour_of("76%");
    terminal.say("AMBER");
    terminal.wait_for("Claude 5h: 28% left");
    assert_has(&terminal.wait_for("28%! left"), &["out in"]);
    let amber = terminal.colour_of("28%!");
    terminal.say("CAPPED");
    terminal.wait_for("Claude 5h: 0% left");
    if terminal.screen().contains("Esc") {
        terminal.press("\x1b");
    }
    terminal.wait_for("0%!! left");
    assert!(green != amber && ![green, amber].contains(&terminal.colour_of("0%!!")));
}

#[test]
fn a_new_session_shows_its_own_accounts_limits_before_its_first_reply() {
    let sandbox = sandbox();
    sandbox.claude(&["-p", "HELLO"]).run().ok();
    assert_has(&sandbox.terminal(120).wait_for("ctx ~"), &["76% left", "59%", "/367k"]);

    sandbox.edit_json(".claude.json", |state| {
        state["oauthAccount"]["accountUuid"] = "another account".into()
    });
    assert!(sandbox.terminal(120).wait_for("ctx ~").starts_with("ctx"));
}

#[test]
fn an_api_key_user_sees_cost_and_no_limits() {
    let mut sandbox = sandbox();
    sandbox.claude(&["-p", "HELLO"]).run().ok();
    sandbox.use_api_key();
    assert!(sandbox.terminal(120).wait_for("ctx ~").starts_with("ctx"));
    let line = after_hello(&sandbox, 120).wait_for("~$0.0");
    assert!(line.starts_with("ctx 82k") && !line.contains("$0.00"), "{line}");
}

#[test]
fn saved_options_change_the_band_and_the_status_line_alike() {
    let sandbox = sandbox();
    sandbox.write("next.json", r#"{"next_date": "soon", "next_text": "Demo"}"#);
    let options = json!({
        "segments": "next,context,5h",
        "show": "used",
        "ascii": "true",
        "amber_at": "80",
        "next_file": "~/next.json",
    });
    sandbox.configure("usage-band", &options);
    let line = after_hello(&sandbox, 120).wait_for("5h #---- 24%! used");
    assert!(line.starts_with("soon Demo | ctx 82k/367k 22%! used | 5h"), "{line}");

    let status_line = sandbox
        .keel("usage-band", &["statusline"])
        .env("NO_COLOR", "1")
        .feed(samples::status_line("s", 23.5).to_string());
    assert!(status_line.ok().starts_with("soon Demo | ctx 82k 21%! used | 5h #---- 24%! used"));
}

#[test]
fn a_value_edited_out_of_range_is_reported() {
    let sandbox = sandbox();
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["pluginConfigs"]["usage-band@keel"]["options"]["red_at"] = 400.into()
    });
    let terminal = sandbox.terminal(200);
    terminal.wait_for("The option red_at is \"400\", but must be a whole number from 0 to 100");
    terminal.wait_for("will not load usage-band's mod until you correct that");
}

#[test]
fn a_mistyped_segment_takes_the_default_and_is_told_once() {
    let sandbox = sandbox();
    sandbox.configure("usage-band", &json!({"segments": "5h,contxt"}));
    for times_told in [1, 0] {
        assert_eq!(
            after_hello(&sandbox, 200).words().matches("The option segments is").count(),
            times_told
        );
    }
}

#[test]
fn it_shares_the_space_with_another_band_and_a_status_line() {
    let sandbox = Sandbox::new();
    let marketplace = Marketplace::built(&sandbox, &["usage-band"]);
    sandbox.install("usage-band", &marketplace.path);
    let launcher = marketplace.plugin("usage-band").join("bin/usage-band");
    let command = format!("'{}' statusline", launcher.display());
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["statusLine"] = json!({"type": "command", "command": command});
    });
    sandbox.write("other/.claude-plugin/plugin.json", r#"{"name": "other"}"#);
    sandbox.write("other/hooks/hooks.json", r#"{"modules": ["./register.tsx"]}"#);
    let module =
        "export const register = on => on('ui.render', { component: 'AbovePrompt' }, ($, e) => {
        const { Text } = $.ui.resolve(e)
        return <Text>Another band</Text>
    })";
    sandbox.write("other/hooks/register.tsx", module);
    sandbox.api.on("HELLO", [Reply::text("Hi.").limits(23.5, 41.0).context(82_210)]);

    let mut terminal = Terminal::open(
        &sandbox.claude(&["--plugin-dir", "../other", "--permission-mode", "manual"]),
        160,
    );
    terminal.say("HELLO");
    terminal.wait_for("Another band");
    for context in ["ctx 82k/367k 78% left", "ctx 82k 79% left"] {
        let has_limits = || terminal.wait_for(context).contains("76% left");
        harness::eventually("the limits show beside the context", has_limits);
    }
}

#[test]
fn installed_in_mid_session_it_shows_at_once() {
    let sandbox = Sandbox::new();
    let marketplace = Marketplace::built(&sandbox, &["usage-band"]);
    sandbox.api.on("HELLO", [Reply::text("Hi.").limits(23.5, 41.0)]);
    let mut terminal = sandbox.terminal(120);
    terminal.say("HELLO");
    terminal.wait_for("Hi.");
    sandbox.install("usage-band", &marketplace.path);
    terminal.say("/reload-plugins");
    terminal.wait_for("76% left");
    terminal.wait_for("your limits, context and cache");
}

#[test]
fn a_resumed_session_counts_to_the_real_compaction_point_at_once() {
    let sandbox = sandbox();
    sandbox.claude(&["-p", "HELLO"]).run().ok();
    let result = sandbox.claude(&["-p", "HELLO", "--output-format", "json"]).run().json();
    let id = result["session_id"].as_str().unwrap();
    let terminal =
        Terminal::open(&sandbox.claude(&["--resume", id, "--permission-mode", "manual"]), 160);
    assert_has(&terminal.wait_for("ctx 82k"), &["82k/367k 78% left"]);
}

#[test]
fn another_model_has_a_cold_cache() {
    let sandbox = sandbox();
    let mut terminal = after_hello(&sandbox, 200);
    terminal.say("/model haiku");
    terminal.wait_for("re-read");
    terminal.press("\r");
    terminal.wait_for("cache cold 82k to rebuild");
    terminal.say("HELLO");
    terminal.wait_for("cache 59m");
}
