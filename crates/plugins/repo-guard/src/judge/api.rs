//! Requests to a forge's REST and GraphQL APIs, by `gh api`, curl or wget.

use protected::{Address, Target};
use serde_json::Value;
use shell::flags::{Flag, Flags, Given, Style, Syntax};
use shell::{Answer, Call, UNKNOWN, is_known};

use super::Judge;
use crate::attempt::Action;

const GH_WITH_VALUE: &str = "-X --method -f --raw-field -F --field --input -H --header -q --jq -t --template --hostname --cache -p --preview";
const CURL_BODY: &str = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form -T --upload-file";
const CURL_WITH_VALUE: &str = "-X --request -H --header -u --user -o --output -w --write-out -A --user-agent -e --referer \
    -b --cookie -c --cookie-jar -m --max-time --connect-timeout --retry -x --proxy -D --dump-header --oauth2-bearer --url";
const WGET_BODY: &str = "--post-data --post-file --body-data --body-file";

/// Words that mark an operation as conversation or bookkeeping, which publishes nothing.
const OPEN_TOPICS: [&str; 15] = [
    "issue",
    "comment",
    "label",
    "reaction",
    "review",
    "discussion",
    "project",
    "assignee",
    "milestone",
    "star",
    "subscription",
    "notification",
    "fork",
    "gist",
    "viewed",
];

/// Whether a GraphQL mutation or an MCP tool with this name only touches such a topic.
pub(super) fn is_open_topic(name: &str, is_approval: bool) -> bool {
    let name = name.to_lowercase();
    OPEN_TOPICS.iter().any(|topic| name.contains(topic))
        && !(is_approval && name.contains("review"))
        && !name.contains("branch")
}

struct Request<'a> {
    client: &'a str,
    method: String,
    host: Option<&'a str>,
    path: &'a str,
    /// Every field and file that is sent, one after another.
    body: String,
}

impl Judge<'_> {
    pub(super) fn gh_api(&mut self, call: &Call, arguments: &[String]) {
        let flags = Flags::parse(arguments, GH_WITH_VALUE);
        let Some(endpoint) = flags.operands.first().filter(|_| !flags.has("--help")) else {
            return;
        };
        let file = |name: &str| call.read(name).unwrap_or(UNKNOWN.to_owned());
        let typed = flags.values("-F --field").map(|field| {
            field
                .split_once("=@")
                .map_or(field.to_owned(), |(key, name)| format!("{key}={}", file(name)))
        });
        let input = flags.values("--input").map(|name| json_fields(&file(name)));
        let fields: Vec<_> =
            flags.values("-f --raw-field").map(str::to_owned).chain(typed).chain(input).collect();
        let method =
            flags.value("-X --method").unwrap_or(if fields.is_empty() { "GET" } else { "POST" });
        let (host, path) = split_url(endpoint)
            .map_or((flags.value("--hostname"), *endpoint), |(host, path)| (Some(host), path));
        self.request(
            call,
            &Request {
                client: "gh api",
                method: method.to_uppercase(),
                host,
                path,
                body: fields.join(FIELD_END),
            },
        );
    }

    pub(super) fn http(&mut self, call: &Call) -> Answer {
        let is_curl = call.program() == "curl";
        let (body_flags, others) = if is_curl {
            (CURL_BODY, CURL_WITH_VALUE)
        } else {
            (WGET_BODY, "--method --header -O -o")
        };
        let flags =
            Syntax { flags: &[body_flags, others].map(Flag::with_value), style: Style::Exact }
                .parse(call.arguments());
        let text_of = |Given { spelling: flag, value, .. }: &Given| {
            let value = value.filter(|_| shell::is_among(flag, body_flags))?;
            let file = value.strip_prefix('@').or(flag.ends_with("-file").then_some(value));
            Some(
                file.map_or(Some(value.to_owned()), |name| call.read(name))
                    .unwrap_or(UNKNOWN.to_owned()),
            )
        };
        let has_body = flags.has(body_flags) && !(is_curl && flags.has("-G --get"));
        let method = flags
            .value("-X --request --method")
            .unwrap_or(if has_body { "POST" } else { "GET" })
            .to_uppercase();
        for url in
            flags.operands.iter().copied().chain(flags.values("--url")).filter(|_| method != "GET")
        {
            if url.starts_with(shell::SKIPPED) {
                return Answer::runs_skipped_code();
            }
            let Some((host, path)) = split_url(url).or_else(|| url.split_once('/')) else {
                continue;
            };
            let api_path = ["api/v3/", "api/v1/", "api/v4/", "api/"]
                .iter()
                .find_map(|prefix| path.strip_prefix(prefix));
            let is_github = host.to_lowercase().ends_with("github.com");
            let is_listed_host = self.list.entries.iter().any(|entry| {
                entry
                    .address
                    .as_ref()
                    .is_some_and(|listed| listed.host == Address::new(Some(host), "").host)
            });
            // Elsewhere, only a path that names a repository shows that this is a forge at all.
            let names_repository = (api_path.is_some() || !is_known(host))
                && ["repos/", "projects/"]
                    .iter()
                    .any(|start| api_path.unwrap_or(path).starts_with(start));
            if is_github
                || is_listed_host
                || names_repository
                    && api_path
                        .unwrap_or(path)
                        .to_lowercase()
                        .replace("%2f", "/")
                        .matches('/')
                        .count()
                        >= 2
            {
                let body = flags
                    .given
                    .iter()
                    .filter_map(text_of)
                    .map(|text| json_fields(&text))
                    .collect::<Vec<_>>()
                    .join(FIELD_END);
                self.request(
                    call,
                    &Request {
                        client: call.program(),
                        method: method.clone(),
                        host: Some(host),
                        path: api_path.unwrap_or(path),
                        body,
                    },
                );
            }
        }
        Answer::EditsFiles
    }

    fn request(&mut self, call: &Call, request: &Request) {
        let path = request
            .path
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .replace("%2F", "/")
            .replace("%2f", "/");
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let name = format!("{} {} /{}", request.client, request.method, parts.join("/"));
        let action = Action::of(call, name).guessed_if(!is_known(&request.method));
        match parts[..] {
            _ if matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS") => {}
            ["graphql"] => self.graphql(request, action),
            ["repos" | "projects", name, ref rest @ ..]
                if !is_known(name) && is_open_route(rest, &request.body) => {}
            ["repos" | "projects", _, _, ref rest @ ..] if is_open_route(rest, &request.body) => {}
            ["repos", "{owner}" | ":owner", "{repo}" | ":repo", ..]
            | ["projects", ":id" | ":fullpath", ..] => self.gh_write(call, action, None),
            ["repos" | "projects", owner, name, ..]
                if owner.parse::<u64>().is_err() || parts[0] == "repos" =>
            {
                let slug = format!("{owner}/{name}")
                    .replace("{owner}", UNKNOWN)
                    .replace("{repo}", UNKNOWN);
                self.reaches(action, Target::Server(Address::new(request.host, &slug)));
            }
            ["repositories" | "projects", _, ref rest @ ..]
                if is_open_route(rest, &request.body) => {}
            [first, ..] if !is_known(first) || matches!(first, "repos" | "repositories") => {
                self.reaches(action, Target::Unknown)
            }
            _ => {}
        }
    }

    fn graphql(&mut self, request: &Request, action: Action) {
        let fields: Vec<_> = request.body.split(FIELD_END).collect();
        let query =
            fields.iter().find_map(|field| field.strip_prefix("query=")).unwrap_or(&request.body);
        if query.trim_start().starts_with(UNKNOWN) {
            let action = Action { name: format!("{} graphql", request.client), ..action };
            return self.unknown_target(action, "its query is known only when it runs");
        }
        for name in mutations(query)
            .into_iter()
            .filter(|name| !is_open_topic(name, request.body.contains("APPROVE")))
        {
            let action = Action {
                name: format!("The GraphQL mutation {name}"),
                certainty: action.certainty,
            };
            let after_key = request
                .body
                .split_once("repositoryNameWithOwner")
                .map(|(_, rest)| rest.trim_start_matches([':', '=', ']', ' ', '"', '\\']));
            let value =
                after_key.and_then(|rest| rest.split(['"', '\\', ',', '}', ' ', '\u{1e}']).next());
            let value = value.and_then(|value| match value.strip_prefix('$') {
                Some(variable) => {
                    fields.iter().find_map(|field| field.strip_prefix(variable)?.strip_prefix('='))
                }
                None => Some(value),
            });
            match value {
                Some(slug) => self.reaches(action, Target::of_name(slug)),
                None => {
                    self.unknown_target(action, "a node id does not say which repository it is in")
                }
            }
        }
    }
}

const FIELD_END: &str = "\u{1e}";

fn split_url(url: &str) -> Option<(&str, &str)> {
    url.split_once("://")?.1.split_once('/')
}

/// A JSON body as `key=value` fields, its GraphQL variables among them. Other text is kept as it is.
fn json_fields(body: &str) -> String {
    let Ok(Value::Object(fields)) = serde_json::from_str(&body.replace(UNKNOWN, "\\u0000")) else {
        return body.to_owned();
    };
    let variables = fields.get("variables").and_then(Value::as_object).into_iter().flatten();
    fields
        .iter()
        .chain(variables)
        .map(|(key, value)| format!("{key}={}", base::json::as_text(value)))
        .collect::<Vec<_>>()
        .join(FIELD_END)
}

/// Whether a route under a repository is for issues, comments or labels, or changes nothing.
fn is_open_route(route: &[&str], body: &str) -> bool {
    match route {
        _ if route.contains(&"..") => false,
        [
            "issues" | "labels" | "milestones" | "comments" | "forks" | "subscription"
            | "notifications",
            ..,
        ]
        | ["pulls", "comments", ..]
        | [
            "pulls" | "commits" | "merge_requests",
            _,
            "comments" | "requested_reviewers" | "notes" | "discussions",
            ..,
        ]
        | ["releases", "generate-notes"]
        | ["releases", _, "reactions", ..] => true,
        ["pulls", _, "reviews", ..] => !body.contains("APPROVE"),
        _ => false,
    }
}

/// The top-level fields of every mutation in a GraphQL document.
fn mutations(document: &str) -> Vec<&str> {
    let (mut names, mut rest) = (Vec::new(), document);
    let (mut braces, mut brackets, mut is_mutation) = (0_usize, 0_usize, false);
    while let Some(first) = rest.chars().next() {
        let word_length =
            rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (token, after) = rest.split_at(word_length.max(first.len_utf8()));
        rest = after;
        match token {
            "\"" => {
                rest = rest
                    .match_indices('"')
                    .find(|(at, _)| !rest[..*at].ends_with('\\'))
                    .map_or("", |(at, _)| &rest[at + 1..])
            }
            "#" => rest = rest.split_once('\n').map_or("", |(_, next)| next),
            "(" => brackets += 1,
            ")" => brackets = brackets.saturating_sub(1),
            _ if brackets > 0 => {}
            "{" => braces += 1,
            "}" => {
                braces = braces.saturating_sub(1);
                is_mutation &= braces > 0;
            }
            "mutation" if braces == 0 => is_mutation = true,
            // A name before a colon is only an alias.
            _ if is_mutation
                && braces == 1
                && (word_length > 0 || first == '\0')
                && !rest.trim_start().starts_with(':') =>
            {
                names.push(token)
            }
            _ => {}
        }
    }
    names
}
