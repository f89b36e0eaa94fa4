use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::{fs, thread};

use harness::{Reply, Run, Sandbox, eventually, samples};
use serde_json::json;

const SWAPPY: &str = r#"case $1 in
ls) [ ! -e ~/garbled ] || { echo 'no profiles yet'; exit; }
    if [ -e ~/used ]; then printf '  home ?\n* work ?\n'
    else printf '* home dev@example.com\n  work ?\n'; fi ;;
use) [ ! -e ~/refuse ] || { echo 'swappy: busy' >&2; exit 1; }; echo "$*" >>~/used ;;
esac"#;

/// A swappy that stops in mid-switch until `~/dialog` exists, and prints to both streams after.
const SLOW_SWAPPY: &str = r#"case $1 in
ls) if [ -e ~/used ]; then printf '  home ?\n* work ?\n'
    else printf '* home dev@example.com\n  work ?\n'; fi ;;
use) echo $PPID >>~/started
    until [ -e ~/dialog ]; do [ -d ~ ] || exit; sleep 0.05; done
    echo switched; echo note >&2; echo "$*" >>~/used ;;
esac"#;

fn with_swappy(mut sandbox: Sandbox) -> Sandbox {
    sandbox.use_saved_login();
    sandbox.stand_in("swappy", SWAPPY);
    sandbox.stand_in("notify-send", r#"echo "$*" >>~/notified"#);
    sandbox
}

fn snapshot(sandbox: &Sandbox, percent: f64) {
    let now = jiff::Timestamp::now();
    let five_hour = json!({"used_percentage": percent, "resets_at": now.as_second() + 3_600});
    let limits = json!({"five_hour": five_hour, "seven_day": null});
    let snapshot = json!({"ts": now.as_millisecond(), "acct": "account-1", "rate_limits": limits});
    sandbox.write(".claude/usage-snapshot.json", snapshot.to_string());
}

fn lines(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let text = fs::read_to_string(sandbox.home.join(file)).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}

/// Runs the Stop hook, and returns what it tells the person.
fn stop(sandbox: &Sandbox) -> String {
    let reply = sandbox.hook("rotate", "Stop", json!({}));
    reply["systemMessage"].as_str().unwrap_or_default().to_owned()
}

#[track_caller]
fn assert_told_once(sandbox: &Sandbox, text: &str) {
    let told = stop(sandbox);
    assert!(told.contains(text), "{text:?} is not in {told:?}");
    assert_eq!(stop(sandbox), "");
}

#[test]
fn sixteen_simultaneous_hooks_switch_once() {
    let sandbox = with_swappy(Sandbox::new());
    snapshot(&sandbox, 96.0);
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| assert!(sandbox.hook("rotate", "PostToolUse", json!({})).is_null()));
        }
    });
    assert_eq!(lines(&sandbox, "used"), ["use work"]);
    assert_eq!(lines(&sandbox, "notified").len(), 1);
    assert_told_once(&sandbox, "Switched from home");
    assert!(log(&sandbox).contains("to work"));
    assert!(sandbox.keel("rotate", &["status"]).run().ok().contains("  home             5h 96%"));
}

#[test]
fn trouble_is_reported_once_and_nothing_is_guessed() {
    #[track_caller]
    fn check(cause: &str, make_trouble: fn(&mut Sandbox)) {
        let mut sandbox = with_swappy(Sandbox::new());
        make_trouble(&mut sandbox);
        snapshot(&sandbox, 96.0);
        assert_told_once(&sandbox, cause);
        assert!(lines(&sandbox, "used").is_empty());
    }
    check("no single active profile", |sandbox| {
        sandbox.write("garbled", "");
    });
    check("swappy: busy", |sandbox| {
        sandbox.write("refuse", "");
    });
    check("absent is not installed", |sandbox| sandbox.set("SWAPPY_BIN", "absent"));
    check("swappy save", |sandbox| {
        sandbox.edit_json(".claude.json", |state| {
            state["oauthAccount"]["emailAddress"] = "new@example.com".into()
        })
    });
}

#[test]
fn a_hanging_listing_is_given_up_on() {
    let mut sandbox = Sandbox::new();
    sandbox.use_saved_login();
    sandbox.stand_in("swappy", "exec sleep 600");
    snapshot(&sandbox, 96.0);
    assert!(stop(&sandbox).contains("did not finish within"));
}

#[test]
fn a_dry_run_or_a_malformed_snapshot_changes_nothing() {
    let mut sandbox = with_swappy(Sandbox::new());
    for malformed in ["{\"ts\":", "[]", r#"{"ts": "now", "rate_limits": {}}"#] {
        sandbox.write(".claude/usage-snapshot.json", malformed);
        assert_eq!(stop(&sandbox), "");
    }
    sandbox.set("SWAPPY_GUARD_DRYRUN", "1");
    snapshot(&sandbox, 96.0);
    assert!(stop(&sandbox).contains("would switch to work"));
    assert!(lines(&sandbox, "used").is_empty());
    assert_eq!(fs::read_dir(sandbox.home.join(".claude")).unwrap().count(), 3);
}

#[test]
fn claude_code_at_96_percent_switches_once_in_mid_turn() {
    let sandbox = with_swappy(Sandbox::with_plugins(&["rotate"]));
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["permissions"] = json!({"allow": ["Bash"]})
    });
    let wait = Reply::bash("until [ -e ~/used ]; do sleep 0.1; done").limits(96.0, 40.0);
    sandbox.api.on(
        "GO",
        [wait, Reply::bash("true").limits(97.0, 40.0), Reply::text("All done.").limits(98.0, 40.0)],
    );
    let mut terminal = sandbox.terminal(120);
    terminal.say("GO");
    terminal.wait_for("All done.");
    terminal.wait_for("Switched from home");
    assert_eq!(lines(&sandbox, "used"), ["use work"]);
}

fn at_the_limit_with_slow_swappy() -> Sandbox {
    let mut sandbox = with_swappy(Sandbox::new());
    sandbox.stand_in("swappy", SLOW_SWAPPY);
    sandbox.set("SWAPPY_GUARD_COOLDOWN_MIN", "0");
    snapshot(&sandbox, 96.0);
    sandbox
}

/// Starts a hook in a process group of its own, and waits until it has started swappy.
fn hook_in_mid_switch(sandbox: &Sandbox) -> Child {
    let mut command = sandbox.keel("rotate", &["hook"]);
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut hook = command.spawn().unwrap();
    let payload = samples::hook("Stop", sandbox, json!({})).to_string();
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    eventually("swappy has started", || !lines(sandbox, "started").is_empty());
    hook
}

fn kill(sandbox: &Sandbox, target: &str) {
    sandbox.command("sh").args(["-c", &format!("kill -s KILL -- {target}")]).run().ok();
}

fn log(sandbox: &Sandbox) -> String {
    sandbox.keel("rotate", &["log"]).run().ok()
}

#[test]
fn a_slow_switch_is_left_to_finish_and_no_second_one_starts() {
    let sandbox = at_the_limit_with_slow_swappy();
    assert_told_once(&sandbox, "still switching from home to work");
    assert!(sandbox.keel("rotate", &["status"]).run().ok().contains("still switching"));
    assert!(sandbox.keel("rotate", &["doctor"]).run().stdout.contains("still switching"));

    sandbox.write("dialog", "");
    eventually("the outcome is recorded", || log(&sandbox).contains("Switched from home"));
    assert!(stop(&sandbox).contains("Switched from home"));
    assert_eq!(lines(&sandbox, "started").len(), 1);
    assert!(!log(&sandbox).contains("Could not"));
}

#[test]
fn ending_the_hook_with_its_group_and_pipes_does_not_end_the_switch() {
    let sandbox = at_the_limit_with_slow_swappy();
    let mut hook = hook_in_mid_switch(&sandbox);
    kill(&sandbox, &format!("-{}", hook.id()));
    hook.wait().unwrap();
    drop(hook);

    sandbox.write("dialog", "");
    eventually("the outcome is recorded", || log(&sandbox).contains("Switched from home"));
    assert_eq!(lines(&sandbox, "used"), ["use work"]);
}

#[test]
fn a_switch_outlives_its_supervisor_and_is_recorded_at_the_next_look() {
    let sandbox = at_the_limit_with_slow_swappy();
    let mut hook = hook_in_mid_switch(&sandbox);
    kill(&sandbox, &format!("{} {}", hook.id(), lines(&sandbox, "started")[0]));
    hook.wait().unwrap();
    stop(&sandbox);
    assert_eq!(lines(&sandbox, "started").len(), 1);

    sandbox.write("dialog", "");
    eventually("the outcome is told", || stop(&sandbox).contains("Switched from home"));
    assert_eq!(lines(&sandbox, "used"), ["use work"]);
}

#[test]
fn a_login_that_the_session_does_not_use_is_not_switched() {
    let cases = [
        ("CLAUDE_CONFIG_DIR", "~/other", "CLAUDE_CONFIG_DIR"),
        ("CLAUDE_CODE_OAUTH_TOKEN", "dummy", "CLAUDE_CODE_OAUTH_TOKEN"),
        ("ANTHROPIC_API_KEY", "dummy", "API key"),
        ("CLAUDE_CODE_USE_BEDROCK", "1", "cloud provider"),
    ];
    for (variable, value, cause) in cases {
        let mut sandbox = with_swappy(Sandbox::new());
        sandbox.write("other/.claude.json", fs::read(sandbox.home.join(".claude.json")).unwrap());
        sandbox.set("SWAPPY_GUARD_SNAPSHOT", "~/.claude/usage-snapshot.json");
        sandbox.set(variable, value);
        snapshot(&sandbox, 96.0);
        assert_told_once(&sandbox, cause);
        assert!(lines(&sandbox, "used").is_empty());
        assert!(!sandbox.home.join(".claude/swappy-guard-stamp.json").exists());

        let doctor = sandbox.keel("rotate", &["doctor"]).run();
        assert_eq!(doctor.code, Some(1));
        assert!(doctor.stdout.contains(cause), "{}", doctor.stdout);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_folder_may_be_named_in_any_way_while_both_identities_agree() {
    for spelling in [".claude", ".claude/", "app/../.claude/.", "link"] {
        let mut sandbox = with_swappy(Sandbox::new());
        std::os::unix::fs::symlink(".claude", sandbox.home.join("link")).unwrap();
        sandbox.set("CLAUDE_CONFIG_DIR", sandbox.home.join(spelling));
        snapshot(&sandbox, 96.0);
        sandbox.write(".claude/.claude.json", r#"{"oauthAccount": {"accountUuid": "account-2"}}"#);
        assert!(stop(&sandbox).contains("swappy finds another"), "{spelling}");
        sandbox.write(".claude/.claude.json", r#"{"oauthAccount": {"accountUuid": "account-1"}}"#);
        assert!(stop(&sandbox).contains("Switched from home"), "{spelling}");
    }
}

#[test]
fn after_a_login_to_another_saved_profile_the_stale_star_is_passed_over() {
    let mut sandbox = with_swappy(Sandbox::new());
    let script = r#"case $1 in
        ls) printf '* home a@example.com\n  work DEV@example.com\n' ;;
        use) echo "$*" >>~/used ;;
    esac"#;
    sandbox.stand_in("swappy", script);
    snapshot(&sandbox, 96.0);
    assert!(stop(&sandbox).contains("Switched from work"));
    assert_eq!(lines(&sandbox, "used"), ["use home"]);
}

#[test]
fn claude_code_with_a_token_of_its_own_switches_nothing() {
    let mut sandbox = with_swappy(Sandbox::with_plugins(&["rotate"]));
    sandbox.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
    sandbox.api.on("GO", [Reply::text("All done.").limits(98.0, 40.0)]);
    sandbox.api.on("AGAIN", [Reply::text("Done again.").limits(98.0, 40.0)]);
    let mut terminal = sandbox.terminal(160);
    terminal.say("GO");
    terminal.wait_for("No login will be switched");

    // The hooks cannot see the token, and must not act on a snapshot either.
    snapshot(&sandbox, 98.0);
    terminal.say("AGAIN");
    terminal.wait_for("A limit is near, but no login was switched");
    assert!(lines(&sandbox, "used").is_empty());
}

#[test]
fn without_swappy_the_doctor_says_how_to_set_it_up() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["swappy"]);
    let report = sandbox.keel("rotate", &["doctor"]).run().ok();
    assert!(report.contains("swappy: not set up yet. Install"), "{report}");

    sandbox.set("SWAPPY_BIN", "absent");
    let ran = sandbox.keel("rotate", &["doctor"]).run();
    assert_eq!(ran.code, Some(1));
    assert!(ran.stdout.contains("absent is not installed"), "{}", ran.stdout);
}
