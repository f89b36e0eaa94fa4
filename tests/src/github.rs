//! A stand-in for GitHub's GraphQL API on loopback, for the real gh to talk to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::Sandbox;
use crate::server::{Answer, Request, Server};

/// gh speaks plain HTTP to this one host, so a proxy can answer in its place.
const HOST: &str = "github.localhost";

#[derive(Default)]
struct Data {
    pulls: HashMap<u64, Value>,
    /// A status and a body that every query gets in place of its answer.
    refusal: Option<(u16, Value)>,
    are_checks_hidden: bool,
    readings: usize,
}

pub struct GitHub {
    data: Arc<Mutex<Data>>,
    _server: Server,
}

impl GitHub {
    /// Signs the sandbox's gh in, and makes its project a clone of `acme/app` on the branch `fix`.
    pub fn behind(sandbox: &mut Sandbox) -> Self {
        let data = Arc::<Mutex<Data>>::default();
        let shared = Arc::clone(&data);
        let server = Server::start(move |request| shared.lock().unwrap().answer(&request));
        sandbox.set("HTTP_PROXY", server.url());
        sandbox.set("NO_PROXY", "127.0.0.1");
        sandbox.set("GH_HOST", HOST);
        sandbox.set("GH_TOKEN", "dummy");
        sandbox.git(&sandbox.project, &["init", "--initial-branch=fix"]);
        sandbox.git(&sandbox.project, &["commit", "--allow-empty", "--message=Fix"]);
        let remote = format!("http://{HOST}/acme/app.git");
        sandbox.git(&sandbox.project, &["remote", "add", "origin", &remote]);
        Self { data, _server: server }
    }

    pub fn url(number: u64) -> String {
        format!("http://{HOST}/acme/app/pull/{number}")
    }

    fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock().unwrap()
    }

    /// Changes these fields of a pull request, which is opened if it is new. `checks`, `reviews`
    /// and `reviewRequests` are plain lists.
    pub fn set(&self, number: u64, fields: Value) {
        let mut data = self.data();
        let pull = data.pulls.entry(number).or_insert_with(|| opened(number, "Fix the login"));
        for (name, value) in fields.as_object().unwrap() {
            match &**name {
                "checks" => pull["statusCheckRollup"] = rollup(value),
                "reviews" | "reviewRequests" => pull[name] = json!({"nodes": value}),
                _ => pull[name] = value.clone(),
            }
        }
    }

    pub fn refuse(&self, refusal: Option<(u16, Value)>) {
        self.data().refusal = refusal;
    }

    /// Answers as GitHub does for a fine-grained token.
    pub fn hide_checks(&self) {
        self.data().are_checks_hidden = true;
    }

    /// How often a pull request has been asked for by its number.
    pub fn readings(&self) -> usize {
        self.data().readings
    }
}

fn rollup(checks: &Value) -> Value {
    json!({"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]})
}

fn opened(number: u64, title: &str) -> Value {
    json!({
        "id": format!("PR_{number}"), "number": number, "url": GitHub::url(number), "title": title,
        "state": "OPEN", "isDraft": false, "author": {"login": "dev", "id": "U_1"},
        "headRefName": "fix", "baseRefName": "main", "headRefOid": "first",
        "mergeable": "MERGEABLE", "mergeStateStatus": "BLOCKED", "reviewDecision": null,
        "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": null}}]},
    })
}

fn error(kind: &str, path: &[&str], message: &str) -> Value {
    json!({"errors": [{"type": kind, "path": path, "message": message}]})
}

impl Data {
    fn answer(&mut self, request: &Request) -> Answer {
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let query = body["query"].as_str().unwrap_or_default();
        self.readings += usize::from(query.contains("query PullRequestByNumber"));
        let (status, answer) = match &self.refusal {
            Some(refusal) => refusal.clone(),
            None => (200, self.resolve(query, &body["variables"])),
        };
        Answer { status, ..Answer::new("application/json", answer.to_string()) }
    }

    fn resolve(&mut self, query: &str, variables: &Value) -> Value {
        if query.contains("query PullRequestByNumber") {
            self.by_number(query, variables["pr_number"].as_u64().unwrap())
        } else if query.contains("query PullRequestForBranch") {
            let pulls: Vec<_> = self.pulls.values().collect();
            json!({"data": {"repository": {"pullRequests": {"nodes": pulls}}}})
        } else if query.contains("mutation PullRequestCreate") {
            let number = self.pulls.len() as u64 + 1;
            let pull = opened(number, variables["input"]["title"].as_str().unwrap());
            self.pulls.insert(number, pull.clone());
            json!({"data": {"createPullRequest": {"pullRequest": pull}}})
        } else {
            let repository = json!({
                "id": "R_1", "name": "app", "owner": {"login": "acme"},
                "defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE",
            });
            // gh asks for the repository under this alias when it looks at the remotes.
            let name = if query.contains("repo_000") { "repo_000" } else { "repository" };
            json!({"data": {name: repository}})
        }
    }

    fn by_number(&self, query: &str, number: u64) -> Value {
        let Some(mut pull) = self.pulls.get(&number).cloned() else {
            let message =
                format!("Could not resolve to a PullRequest with the number of {number}.");
            return error("NOT_FOUND", &["repository", "pullRequest"], &message);
        };
        if !query.contains("statusCheckRollup") {
            pull["statusCheckRollup"].take();
        } else if self.are_checks_hidden {
            let path = ["repository", "pullRequest", "statusCheckRollup"];
            return error("FORBIDDEN", &path, "Resource not accessible by personal access token");
        }
        json!({"data": {"repository": {"pullRequest": pull}}})
    }
}
