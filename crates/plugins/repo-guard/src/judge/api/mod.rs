//! The policy for requests to a forge's REST and GraphQL APIs.

mod clients;
mod graphql;

use git_model::{Address, Target};
use shell::{Call, UNKNOWN, is_known};

use super::Judge;
use crate::attempt::Action;

/// These words mark an operation as conversation or bookkeeping, which publishes nothing.
const OPEN_TOPICS: &str = "assignee comment discussion fork gist issue label milestone \
    notification project reaction review star subscription viewed";

/// Whether a GraphQL mutation or an MCP tool with this name only touches such a topic.
pub(super) fn is_open_topic(name: &str, is_approval: bool) -> bool {
    let name = name.to_lowercase();
    // An approval can set off an automatic merge, and an issue's linked branch is a branch.
    if is_approval && name.contains("review") || name.contains("branch") {
        return false;
    }
    OPEN_TOPICS.split(' ').any(|topic| name.contains(topic))
}

struct Request<'a> {
    /// Such as `gh api` or `curl`.
    client: &'a str,
    /// It is in upper case.
    method: String,
    host: Option<&'a str>,
    path: &'a str,
    /// What is sent: each field as `key=value`, and any other text as it is.
    fields: Vec<String>,
}

impl Request<'_> {
    fn is_approval(&self) -> bool {
        self.fields.iter().any(|field| field.contains("APPROVE"))
    }
}

/// What a REST path would write to.
#[derive(Debug, PartialEq)]
enum Route {
    /// It names no repository, or only a repository's issues, comments or labels.
    Open,
    /// gh fills in the repository of the current clone.
    CurrentRepository,
    Named(String),
    Unknown,
}

impl Judge<'_> {
    fn request(&mut self, call: &Call, request: &Request) {
        if matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS") {
            return;
        }
        let path = request.path.split(['?', '#']).next().unwrap_or_default();
        let path = path.replace("%2F", "/").replace("%2f", "/");
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let name = format!("{} {} /{}", request.client, request.method, parts.join("/"));
        let action = Action::of(call, name).guessed_if(!is_known(&request.method));
        if parts == ["graphql"] {
            return self.graphql(request, action.certainty);
        }
        match route(&parts, request.is_approval()) {
            Route::Open => {}
            Route::CurrentRepository => self.gh_write(call, action, None),
            Route::Named(slug) => {
                self.reaches(action, Target::Server(Address::new(request.host, &slug)))
            }
            Route::Unknown => self.reaches(action, Target::Unknown),
        }
    }
}

/// GitHub's paths start with `repos` or `repositories`, and GitLab's with `projects`.
fn route(parts: &[&str], is_approval: bool) -> Route {
    let is_open = |rest: &[&str]| is_open_under_repository(rest, is_approval);
    let is_number = |part: &str| part.parse::<u64>().is_ok();
    match *parts {
        // One unknown part may stand for both the owner and the name.
        ["repos" | "projects", slug, ref rest @ ..] if !is_known(slug) && is_open(rest) => {
            Route::Open
        }
        ["repos" | "projects", _, _, ref rest @ ..] if is_open(rest) => Route::Open,
        ["repos", "{owner}" | ":owner", "{repo}" | ":repo", ..] => Route::CurrentRepository,
        ["projects", ":id" | ":fullpath", ..] => Route::CurrentRepository,
        [kind @ ("repos" | "projects"), owner, name, ..]
            if kind == "repos" || !is_number(owner) =>
        {
            Route::Named(
                format!("{owner}/{name}").replace("{owner}", UNKNOWN).replace("{repo}", UNKNOWN),
            )
        }
        ["repositories" | "projects", _, ref rest @ ..] if is_open(rest) => Route::Open,
        ["repos" | "repositories", ..] => Route::Unknown,
        [first, ..] if !is_known(first) => Route::Unknown,
        _ => Route::Open,
    }
}

/// Whether the rest of a repository's path is for issues, comments or labels, or changes nothing.
fn is_open_under_repository(parts: &[&str], is_approval: bool) -> bool {
    if parts.contains(&"..") {
        return false;
    }
    match parts {
        ["issues" | "labels" | "milestones" | "comments", ..]
        | ["forks" | "subscription" | "notifications", ..]
        | ["pulls", "comments", ..]
        | ["releases", "generate-notes"]
        | ["releases", _, "reactions", ..] => true,
        ["pulls", _, "reviews", ..] => !is_approval,
        ["pulls" | "commits" | "merge_requests", _, topic, ..] => {
            matches!(*topic, "comments" | "requested_reviewers" | "notes" | "discussions")
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route_of(path: &str) -> Route {
        route(&path.split('/').collect::<Vec<_>>(), false)
    }

    #[test]
    fn a_path_names_its_repository_unless_it_is_only_conversation() {
        assert_eq!(route_of("repos/acme/app/pulls/1/merge"), Route::Named("acme/app".into()));
        assert_eq!(route_of("repos/acme/app/issues/../git/refs"), Route::Named("acme/app".into()));
        assert_eq!(route_of("repos/{owner}/{repo}/releases"), Route::CurrentRepository);
        assert_eq!(route_of("repositories/42/git/refs"), Route::Unknown);
        for path in ["repos/acme/app/issues/1/comments", "repos/\0/labels", "user/starred"] {
            assert_eq!(route_of(path), Route::Open, "{path}");
        }
    }

    #[test]
    fn a_review_is_conversation_unless_it_approves() {
        let review = ["repos", "acme", "app", "pulls", "1", "reviews"];
        assert_eq!(route(&review, false), Route::Open);
        assert_eq!(route(&review, true), Route::Named("acme/app".into()));
        assert!(is_open_topic("addPullRequestReview", false));
        assert!(!is_open_topic("addPullRequestReview", true));
    }
}
