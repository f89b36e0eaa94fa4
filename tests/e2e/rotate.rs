use std::{fs, thread};

use harness::{Reply, Run, Sandbox};
use serde_json::{Value, json};

const SWAPPY: &str = r#"case $1 in
ls) [ ! -e ~/garbled ] || { echo 'no profiles yet'; exit; }
    if [ -e ~/used ]; then printf '  home ?\n* work ?\n'; else printf '* home dev@example.com\n  work ?\n'; fi ;;
use) [ ! -e ~/refuse ] || { echo 'swappy: busy' >&2; exit 1; }; echo "$*" >>~/used ;;
esac"#;

fn with_swappy(mut sandbox: Sandbox) -> Sandbox {
    sandbox.stand_in("swappy", SWAPPY);
    sandbox.stand_in("notify-send", r#"echo "$*" >>~/notified"#);
    sandbox
}

fn snapshot(sandbox: &Sandbox, percent: f64) {
    let now = jiff::Timestamp::now();
    let five_hour = json!({"used_percentage": percent, "resets_at": now.as_second() + 3_600});
    let snapshot = json!({"ts": now.as_millisecond(), "acct": "account-1", "rate_limits": {"five_hour": five_hour, "seven_day": null}});
    sandbox.write(".claude/usage-snapshot.json", snapshot.to_string());
}

fn lines(sandbox: &Sandbox, file: &str) -> Vec<String> {
    fs::read_to_string(sandbox.home.join(file)).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn stop(sandbox: &Sandbox) -> String {
    sandbox.hook("rotate", "Stop", json!({}))["systemMessage"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn sixteen_simultaneous_hooks_switch_once() {
    let sandbox = with_swappy(Sandbox::new());
    snapshot(&sandbox, 96.0);
    thread::scope(|scope| {
        (0..16).for_each(|_| {
            drop(scope.spawn(|| assert_eq!(sandbox.hook("rotate", "PostToolUse", json!({})), Value::Null)))
        })
    });
    assert_eq!(lines(&sandbox, "used"), ["use work"]);
    assert_eq!(lines(&sandbox, "notified").len(), 1);
    assert!(stop(&sandbox).contains("Switched from home") && stop(&sandbox).is_empty());
    assert!(sandbox.keel("rotate", &["log"]).run().ok().contains("to work"));
    assert!(sandbox.keel("rotate", &["status"]).run().ok().contains("  home             5h 96%"));
}

#[test]
fn trouble_is_reported_once_and_nothing_is_guessed() {
    type Trouble = fn(&mut Sandbox);
    let cases: [(Trouble, &str); 4] = [
        (|sandbox| drop(sandbox.write("garbled", "")), "no single active profile"),
        (|sandbox| drop(sandbox.write("refuse", "")), "swappy: busy"),
        (|sandbox| sandbox.set("SWAPPY_BIN", "absent"), "absent is not installed"),
        (
            |sandbox| {
                sandbox
                    .edit_json(".claude.json", |state| state["oauthAccount"]["emailAddress"] = "new@example.com".into())
            },
            "swappy save",
        ),
    ];
    for (trouble, cause) in cases {
        let mut sandbox = with_swappy(Sandbox::new());
        trouble(&mut sandbox);
        snapshot(&sandbox, 96.0);
        assert!(stop(&sandbox).contains(cause) && stop(&sandbox).is_empty(), "{cause}");
        assert!(lines(&sandbox, "used").is_empty());
    }
}

#[test]
fn a_hanging_swappy_is_given_up_on() {
    let mut sandbox = Sandbox::new();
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
    assert_eq!(fs::read_dir(sandbox.home.join(".claude")).unwrap().count(), 2);
}

#[test]
fn claude_code_at_96_percent_switches_once_in_mid_turn() {
    let sandbox = with_swappy(Sandbox::with_plugins(&["rotate"]));
    sandbox.edit_json(".claude/settings.json", |settings| settings["permissions"] = json!({"allow": ["Bash"]}));
    let wait = Reply::bash("until [ -e ~/used ]; do sleep 0.1; done").limits(96.0, 40.0);
    sandbox.api.on("GO", [wait, Reply::bash("true").limits(97.0, 40.0), Reply::text("All done.").limits(98.0, 40.0)]);
    let mut terminal = sandbox.terminal(120);
    terminal.say("GO");
    terminal.wait_for("All done.");
    terminal.wait_for("Switched from home");
    assert_eq!(lines(&sandbox, "used"), ["use work"]);
}
