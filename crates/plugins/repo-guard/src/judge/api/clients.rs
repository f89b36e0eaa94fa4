//! The requests that `gh api`, curl and wget would make.

use base::json::as_text;
use git_model::Address;
use serde_json::Value;
use shell::flags::{Flag, Flags};
use shell::{Answer, Call, SKIPPED, UNKNOWN, is_known};

use super::Request;
use crate::judge::Judge;

/// Self-hosted forges serve their API under one of these.
const API_PREFIXES: [&str; 4] = ["api/v3/", "api/v1/", "api/v4/", "api/"];

mod gh_api {
    shell::flags! {
        style: Exact;
        HELP = switch("--help");
        HOST = with_value("--hostname");
        INPUT = with_value("--input");
        METHOD = with_value("-X --method");
        RAW_FIELD = with_value("-f --raw-field");
        TYPED_FIELD = with_value("-F --field");
        OTHERS = with_value("-H --header -p --preview -q --jq -t --template --cache");
    }
}

mod curl {
    shell::flags! {
        style: Exact;
        BODY = with_value("-d --data --data-raw --data-binary --data-ascii \
            --data-urlencode --json -F --form");
        BODY_FILE = with_value("-T --upload-file");
        GET = switch("-G --get");
        METHOD = with_value("-X --request");
        URL = with_value("--url");
        OTHERS = with_value("-A --user-agent -b --cookie -c --cookie-jar -D --dump-header \
            -e --referer -H --header -m --max-time -o --output -u --user -w --write-out \
            -x --proxy --connect-timeout --oauth2-bearer --retry");
    }
}

mod wget {
    shell::flags! {
        style: Exact;
        BODY = with_value("--post-data --body-data");
        BODY_FILE = with_value("--post-file --body-file");
        METHOD = with_value("--method");
        OTHERS = with_value("-O -o --header");
    }
}

/// A run of curl or wget.
struct Transfer<'a> {
    flags: Flags<'a>,
    method: String,
    /// The flags that give the body as text, and as a file.
    body: Flag,
    body_file: Flag,
}

impl<'a> Transfer<'a> {
    fn of(call: &'a Call) -> Self {
        if call.program() == "curl" {
            let flags = curl::SYNTAX.parse(call.arguments());
            let has_body = flags.has(curl::BODY) || flags.has(curl::BODY_FILE);
            let method = method(flags.value(curl::METHOD), has_body && !flags.has(curl::GET));
            return Self { flags, method, body: curl::BODY, body_file: curl::BODY_FILE };
        }
        let flags = wget::SYNTAX.parse(call.arguments());
        let has_body = flags.has(wget::BODY) || flags.has(wget::BODY_FILE);
        let method = method(flags.value(wget::METHOD), has_body);
        Self { flags, method, body: wget::BODY, body_file: wget::BODY_FILE }
    }

    fn fields(&self, call: &Call) -> Vec<String> {
        let mut fields = Vec::new();
        for value in self.flags.values(self.body) {
            match value.strip_prefix('@') {
                Some(file) => fields.extend(fields_of(&text_of(call, file))),
                None => fields.extend(fields_of(value)),
            }
        }
        for file in self.flags.values(self.body_file) {
            fields.extend(fields_of(&text_of(call, file)));
        }
        fields
    }
}

impl Judge<'_> {
    pub(in crate::judge) fn gh_api(&mut self, call: &Call, arguments: &[String]) {
        let flags = gh_api::SYNTAX.parse(arguments);
        let Some(endpoint) = flags.operands.first() else { return };
        if flags.has(gh_api::HELP) {
            return;
        }
        let mut fields: Vec<_> = flags.values(gh_api::RAW_FIELD).map(str::to_owned).collect();
        for field in flags.values(gh_api::TYPED_FIELD) {
            match field.split_once("=@") {
                Some((key, file)) => fields.push(format!("{key}={}", text_of(call, file))),
                None => fields.push(field.to_owned()),
            }
        }
        for file in flags.values(gh_api::INPUT) {
            fields.extend(fields_of(&text_of(call, file)));
        }

        let has_body = !fields.is_empty() || flags.has(gh_api::INPUT);
        let method = method(flags.value(gh_api::METHOD), has_body);
        let (host, path) = match split_url(endpoint) {
            Some((host, path)) => (Some(host), path),
            None => (flags.value(gh_api::HOST), *endpoint),
        };
        self.request(call, &Request { client: "gh api", method, host, path, fields });
    }

    pub(in crate::judge) fn http(&mut self, call: &Call) -> Answer {
        let transfer = Transfer::of(call);
        if transfer.method == "GET" {
            return Answer::EditsFiles;
        }
        for url in transfer.flags.operands.iter().copied().chain(transfer.flags.values(curl::URL)) {
            if url.starts_with(SKIPPED) {
                return Answer::runs_skipped_code();
            }
            let Some((host, path)) = split_url(url).or_else(|| url.split_once('/')) else {
                continue;
            };
            let Some(path) = self.path_in_forge_api(host, path) else { continue };
            let request = Request {
                client: call.program(),
                method: transfer.method.clone(),
                host: Some(host),
                path,
                fields: transfer.fields(call),
            };
            self.request(call, &request);
        }
        Answer::EditsFiles
    }

    /// The path without its API prefix, or `None` if the server is no forge.
    fn path_in_forge_api<'a>(&self, host: &str, path: &'a str) -> Option<&'a str> {
        let after_prefix = API_PREFIXES.iter().find_map(|prefix| path.strip_prefix(prefix));
        let path = after_prefix.unwrap_or(path);
        let normal_host = Address::new(Some(host), "").host;
        let mut listed = self.list.entries.iter().filter_map(|entry| entry.address.as_ref());
        if host.to_lowercase().ends_with("github.com")
            || listed.any(|address| address.host == normal_host)
        {
            return Some(path);
        }
        // Elsewhere, only a path that names a repository shows that this is a forge at all.
        let may_be_api = after_prefix.is_some() || !is_known(host);
        let starts_as_repository = path.starts_with("repos/") || path.starts_with("projects/");
        let has_owner_and_name = path.to_lowercase().replace("%2f", "/").matches('/').count() >= 2;
        if may_be_api && starts_as_repository && has_owner_and_name { Some(path) } else { None }
    }
}

fn method(chosen: Option<&str>, has_body: bool) -> String {
    chosen.unwrap_or(if has_body { "POST" } else { "GET" }).to_uppercase()
}

fn text_of(call: &Call, file: &str) -> String {
    call.read(file).unwrap_or(UNKNOWN.to_owned())
}

/// The host and the path.
fn split_url(url: &str) -> Option<(&str, &str)> {
    let (_, rest) = url.split_once("://")?;
    rest.split_once('/')
}

/// A JSON body as `key=value` fields, its GraphQL variables among them. Other text is one field.
fn fields_of(body: &str) -> Vec<String> {
    let json = body.replace(SKIPPED, UNKNOWN).replace(UNKNOWN, "\\u0000");
    let Ok(Value::Object(fields)) = serde_json::from_str(&json) else {
        return vec![body.to_owned()];
    };
    let variables = fields.get("variables").and_then(Value::as_object).into_iter().flatten();
    fields.iter().chain(variables).map(|(key, value)| format!("{key}={}", as_text(value))).collect()
}
