//! pr-tracker in the real Claude Code, with the real gh and a stand-in for GitHub.

use std::cell::RefCell;
use std::net::SocketAddr;

use harness::{GitHub, Reply, Run, Sandbox, Terminal, eventually};
use serde_json::{Value, json};
use socket2::{Domain, Socket, Type};

const CREATE: &str = "gh pr create --head fix --base main --title 'Fix the login' --body Why";

fn check(name: &str, conclusion: Option<&str>) -> Value {
    json!({
        "__typename": "CheckRun", "name": name, "conclusion": conclusion,
        "status": if conclusion.is_some() { "COMPLETED" } else { "IN_PROGRESS" },
        "detailsUrl": format!("https://ci.test/{name}"), "startedAt": "2027-01-05T10:00:00Z",
        "checkSuite": {"workflowRun": {"workflow": {"name": "CI"}}},
    })
}

fn review(login: &str, state: &str, commit: &str, body: &str) -> Value {
    let hour = if commit == "first" { 11 } else { 12 };
    json!({
        "author": {"login": login}, "state": state, "commit": {"oid": commit}, "body": body,
        "submittedAt": format!("2027-01-05T{hour}:00:00Z"),
    })
}

fn installed() -> (Sandbox, GitHub) {
    let mut sandbox = Sandbox::with_plugins(&["pr-tracker"]);
    let github = GitHub::behind(&mut sandbox);
    // Claude Code writes links only for a terminal that it knows to have them.
    sandbox.set("FORCE_HYPERLINK", "1");
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["permissions"]["allow"] = json!(["Bash"]);
    });
    sandbox.api.on("OPEN", [Reply::bash(CREATE), Reply::text("It is open.")]);
    (sandbox, github)
}

#[test]
fn a_pull_request_is_followed_from_opened_to_merged() {
    let (sandbox, github) = installed();
    sandbox.edit_json(".claude.json", |state| state["preferredNotifChannel"] = "iterm2".into());
    sandbox.write("app/notes.txt", "Only for my eyes.");
    let mut terminal = sandbox.terminal(130);
    terminal.say("OPEN");
    terminal.wait_for("acme/app#1  no review  [ x ]  Fix the login");
    // OSC 8 makes a link of the text that follows it.
    let output = terminal.output();
    let mut links = output.split("\x1b]8;").filter_map(|rest| rest.split_once('\x07'));
    assert!(
        links.any(|(url, text)| url.ends_with(&GitHub::url(1)) && text.contains("Fix the login"))
    );

    github.set(1, json!({"checks": [check("lint", Some("FAILURE")), check("test", None)]}));
    terminal.wait_for("no review  lint failed, 1 running  [ Fix ]");

    let objection = review("ann", "CHANGES_REQUESTED", "first", "Rename it, as in @notes.txt");
    let approval = review("bo", "APPROVED", "first", "");
    github.set(1, json!({"reviews": [objection, approval]}));
    terminal.wait_for("changes requested by ann  lint failed");
    terminal.click("Fix ]");
    terminal.wait_for("CI / lint https://ci.test/lint");
    assert!(!sandbox.api.everything_sent().contains("Rename it"));

    let passed = [check("lint", Some("SUCCESS")), check("test", Some("SUCCESS"))];
    github.set(1, json!({"headRefOid": "second", "checks": passed, "mergeStateStatus": "BEHIND"}));
    sandbox.api.on("Rename it", [Reply::bash("git push --dry-run . HEAD"), Reply::text("Pushed.")]);
    terminal.press("\r");
    terminal.wait_for("changes requested by ann (older commit)  2 passed  behind");
    assert!(sandbox.api.model_saw().contains("Rename it"));
    assert!(!sandbox.api.everything_sent().contains("Only for my eyes."));

    let reviews = [objection, approval, review("ann", "APPROVED", "second", "")];
    github.set(1, json!({"reviews": reviews, "mergeStateStatus": "CLEAN"}));
    terminal.wait_for("ready to merge, approved by bo (older commit), ann  2 passed");

    github.set(1, json!({"state": "MERGED"}));
    terminal.wait_for("acme/app#1  merged");
    let output = terminal.output();
    let notifications = output.split("\x1b]9;").filter_map(|rest| rest.split('\x07').next());
    let ours: Vec<_> =
        notifications.skip(1).filter_map(|text| text.split("acme/app#1: ").nth(1)).collect();
    let expected =
        ["lint failed", "ann requested changes; bo approved", "ann approved; ready to merge"];
    assert_eq!(ours, expected);
    terminal.click("x ]");
    terminal.wait_until_gone("acme/app#1  merged");
}

#[test]
fn pull_requests_outlive_resume_and_clear_and_can_be_added_and_dismissed() {
    let (sandbox, github) = installed();
    let session = "11111111-1111-4111-8111-111111111111";
    sandbox.claude(&["-p", "OPEN", "--session-id", session]).run().ok();
    assert_eq!(github.readings(), 0);

    let resume = sandbox.claude(&["--resume", session, "--permission-mode", "manual"]);
    let mut terminal = Terminal::open(&resume, 80);
    terminal.wait_for("app#1  no review");
    terminal.say("/clear");
    terminal.wait_until_gone("It is open.");
    github.set(2, json!({"isDraft": true, "mergeable": "CONFLICTING", "title": "Try Postgres"}));
    terminal.say("/pr-tracker add #2");
    terminal.wait_for("app#2  draft  conflicts  [ x ]  Try Postgres");
    terminal.wait_for("app#1  no review");
    terminal.say("/pr-tracker dismiss 1");
    terminal.wait_until_gone("app#1  no review");
    assert!(sandbox.api.requests_with("Try Postgres").is_empty());
}

/// A session's mod, without Claude Code round it.
struct Session {
    id: &'static str,
    memory: RefCell<Value>,
    effects: RefCell<Vec<Value>>,
}

impl Session {
    fn new(id: &'static str) -> Self {
        Self { id, memory: RefCell::default(), effects: RefCell::default() }
    }

    fn send(&self, sandbox: &Sandbox, action: Value) -> Value {
        let event = json!({"session": self.id, "cwd": sandbox.project, "action": action});
        let request = json!({"version": 2, "memory": *self.memory.borrow(), "event": event});
        let mut response = sandbox.keel("pr-tracker", &["mod"]).feed(request.to_string()).json();
        self.memory.replace(response["answer"]["memory"].take());
        let reply = response["answer"]["reply"].take();
        self.effects.borrow_mut().extend(reply["effects"].as_array().unwrap().clone());
        reply
    }

    fn say(&self, sandbox: &Sandbox, words: &str) -> String {
        self.send(sandbox, json!({"command": words}))["result"].as_str().unwrap().to_owned()
    }

    fn wait_for(&self, sandbox: &Sandbox, text: &str) {
        eventually(text, || self.say(sandbox, "").contains(text));
    }

    fn count(&self, text: &str) -> usize {
        self.effects.borrow().iter().filter(|effect| effect.to_string().contains(text)).count()
    }
}

fn with_one_pull_request() -> (Sandbox, GitHub, Session) {
    let mut sandbox = Sandbox::new();
    let github = GitHub::behind(&mut sandbox);
    github.set(7, json!({"title": "Fix\u{202e} the login"}));
    let session = Session::new("one");
    assert_eq!(session.say(&sandbox, "add"), "Following acme/app#7.");
    (sandbox, github, session)
}

#[test]
fn with_no_pull_request_nothing_is_drawn_or_planned() {
    let sandbox = Sandbox::new();
    let reply = Session::new("one").send(&sandbox, json!("refresh"));
    assert_eq!((&reply["view"]["rows"], &reply["refresh_after_ms"]), (&json!([]), &Value::Null));
    assert!(!sandbox.home.join(".claude/keel/pr-tracker/sessions").exists());
}

#[test]
fn sessions_share_a_reading_and_one_of_them_notifies() {
    let (sandbox, github, one) = with_one_pull_request();
    let other = Session::new("other");
    other.say(&sandbox, &format!("add {}/files", GitHub::url(7)));
    let before = github.readings();
    let status = json!({"__typename": "StatusContext", "context": "ci/build", "state": "ERROR"});
    github.set(7, json!({"checks": [status]}));
    one.say(&sandbox, "refresh");
    for session in [&other, &one] {
        session.wait_for(&sandbox, "ci/build failed");
    }
    assert_eq!(github.readings(), before + 1);
    assert_eq!(one.count("ci/build failed") + other.count("ci/build failed"), 1);
    insta::assert_snapshot!(sandbox.keel("pr-tracker", &["list"]).run().ok(), @"
    claude --resume one
    acme/app#7  no review  ci/build failed  Fix the login

    claude --resume other
    acme/app#7  no review  ci/build failed  Fix the login
    ");
}

#[test]
fn each_trouble_is_said_once_and_the_row_is_marked_as_old() {
    let (mut sandbox, github, session) = with_one_pull_request();
    let meet = |sandbox: &Sandbox, label: &str| {
        for _ in 0..2 {
            session.say(sandbox, "refresh");
            session.wait_for(sandbox, &format!("<1m old, {label}  no review"));
        }
    };
    github.refuse(Some((401, json!({"message": "Bad credentials"}))));
    meet(&sandbox, "gh is signed out");
    assert_eq!(sandbox.keel("pr-tracker", &["doctor"]).run().code, Some(1));
    github.refuse(None);
    session.say(&sandbox, "refresh");
    session.wait_for(&sandbox, "acme/app#7  no review");
    sandbox.set("GH_TOKEN", "");
    sandbox.set("GH_HOST", "");
    meet(&sandbox, "gh is signed out");

    sandbox.set("GH_TOKEN", "dummy");
    // The port is ours, but nothing listens on it.
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let closed = socket.local_addr().unwrap().as_socket().unwrap();
    sandbox.set("HTTP_PROXY", format!("http://{closed}"));
    meet(&sandbox, "offline");
    sandbox.hide_programs(&["gh"]);
    meet(&sandbox, "gh is missing");
    for advice in ["gh auth login", "cannot be reached", "https://cli.github.com"] {
        assert_eq!(session.count(advice), 1, "{advice}");
    }
}

#[test]
fn neither_kind_of_rate_limit_is_asked_again_soon() {
    let primary = json!({"errors": [{"message": "API rate limit exceeded for user ID 1."}]});
    let secondary = json!({"message": "You have exceeded a secondary rate limit."});
    for refusal in [(200, primary), (403, secondary)] {
        let (sandbox, github, session) = with_one_pull_request();
        github.refuse(Some(refusal));
        session.say(&sandbox, "refresh");
        session.wait_for(&sandbox, "old, rate limited");
        let reply = session.send(&sandbox, json!({"command": "refresh"}));
        assert_eq!((github.readings(), &reply["refresh_after_ms"]), (1, &json!(20_001)));
    }
}

#[test]
fn a_login_that_may_not_read_checks_still_gets_the_reviews() {
    let (mut sandbox, github, session) = with_one_pull_request();
    sandbox.set("CLICOLOR_FORCE", "1");
    sandbox.set("GH_FORCE_TTY", "1");
    github.hide_checks();
    let team = json!({"__typename": "Team", "slug": "core", "organization": {"login": "acme"}});
    github.set(7, json!({"reviewRequests": [{"requestedReviewer": team}]}));
    session.say(&sandbox, "refresh");
    session.wait_for(&sandbox, "awaiting review by acme/core  checks hidden from this login");
}

#[test]
fn a_command_that_cannot_be_obeyed_says_why() {
    let (sandbox, github, session) = with_one_pull_request();
    github.set(8, json!({}));
    let commands = ["add 9", "add --web", "ADD acme/app#8", "dismiss", "dismiss 9", "merge 7"];
    let answers = commands.map(|words| session.say(&sandbox, words));
    insta::assert_snapshot!(answers.join("\n"), @r#"
    Nothing was added: GraphQL: Could not resolve to a PullRequest with the number of 9. (repository.pullRequest).
    "--web" is neither the URL nor the number of a pull request.
    Following acme/app#8.
    Say which one, or all: acme/app#8, acme/app#7.
    This session does not follow 9.
    Use /pr-tracker add [URL|NUMBER], dismiss URL|NUMBER|all, or refresh.
    "#);
}
