//! The programs that must never get a hidden value, because they send it off or publish it.

use git_model::Git;
use shell::{Call, is_among, is_known};

use super::Refusal;
use super::command::MARKER;
use super::programs::{self, INTERPRETERS};
use crate::keeper::Keeper;

const WEB_CLIENTS: &str = "ab aria2c curl curlie grpcurl hey http httpie https links lynx mail nc \
    ncat netcat open sendmail socat telnet w3m websocat wget wrk wscat xdg-open xh";
/// These send their text to a model, where the placeholder would not be put back.
const MODEL_CLIENTS: &str = "agentcall claude codex crunch gemini";
/// These write commit messages, pull requests and comments.
const PUBLISHERS: &str = "gh glab gt hg jj sl svn tea";
const GIT_REQUESTS: &str = "clone fetch ls-remote pull push remote submodule";
const GIT_MESSAGES: &str = "commit commit-tree merge notes pull-request revert stash tag";
/// These only pass text on or put it into files, so a URL in it is not called.
const TEXT_TOOLS: &str = "awk cat echo egrep grep jq perl printf rg sed tee test yq";
/// What these print is known. The empty name is that of a redirection.
pub const COPIERS: &str = " cat echo printf";
/// Inline code that has one of these makes a request.
const REQUESTS_IN_CODE: [&str; 12] = [
    "aiohttp",
    "axios",
    "curl_init",
    "fetch(",
    "http.client",
    "httpx",
    "LWP",
    "Net::HTTP",
    "requests.",
    ".request(",
    "urllib.request",
    "urlopen",
];
/// The flags with which the publishers and the web clients take their text from a file.
const FILE_FLAGS: &str = "--body-file --config --description-file --file --input --logfile \
    --notes-file --post-file --upload-file";
const SHORT_FILE_FLAGS: [char; 3] = ['F', 'K', 'T'];

/// `has_markers` says whether the whole command has any placeholder.
pub fn refusal(call: &Call, keeper: &Keeper, has_markers: bool) -> Option<Refusal> {
    let git = Git::of(call);
    let subcommand = git.as_ref().map_or("", |git| git.subcommand);
    let name = format!("{} {subcommand}", call.program()).trim().to_owned();
    let may_get_value = has_markers && may_get_marker(call);

    let is_publisher = is_among(call.program(), PUBLISHERS) || is_among(subcommand, GIT_MESSAGES);
    let is_setting = call.arguments().first().is_some_and(|word| is_among(word, "auth secret"));
    if is_publisher && !is_setting {
        // A Write has restored the placeholders in a message that was put in a file first.
        let has_value = || texts_of(call).iter().any(|text| keeper.has_known_value(text));
        return if may_get_value || has_value() { Some(Refusal::Published(name)) } else { None };
    }
    let is_client = is_publisher
        || is_among(call.program(), WEB_CLIENTS)
        || is_among(call.program(), MODEL_CLIENTS)
        || is_among(subcommand, GIT_REQUESTS);
    if (is_client && may_get_value) || (git.is_none() && has_markers && is_request(call)) {
        return Some(Refusal::Outward(name));
    }
    None
}

/// What another program prints may be a value in another form, such as its base64.
fn may_get_marker(call: &Call) -> bool {
    let is_marked = |text: &str| text.contains(MARKER);
    let sources = call.sources();
    // git prints only what the repository holds.
    let is_fed_by_a_program =
        sources.iter().any(|source| !is_among(&source.program, COPIERS) && source.program != "git");
    texts_of(call).iter().any(|text| is_marked(text))
        || call.own_variables().any(|(_, value)| is_marked(value))
        || is_fed_by_a_program
        || (!sources.is_empty() && !call.words.iter().all(|word| is_known(word)))
}

/// A call's arguments, its input, and the files whose text it would send.
fn texts_of(call: &Call) -> Vec<String> {
    let mut texts = call.words.to_vec();
    texts.push(call.stdin().to_owned());
    let mut previous = "";
    for word in call.arguments() {
        let (flag, value) = word.split_once('=').unwrap_or(("", word));
        let is_short = |word: &str| word.starts_with('-') && !word.starts_with("--");
        let file = if let Some(file) = value.strip_prefix('@') {
            Some(file)
        } else if is_among(flag, FILE_FLAGS) {
            Some(value)
        } else if is_among(previous, FILE_FLAGS)
            || (is_short(previous) && previous.ends_with(SHORT_FILE_FLAGS))
        {
            Some(word.as_str())
        } else if is_short(word) {
            word.split_once(SHORT_FILE_FLAGS).map(|(_, file)| file)
        } else {
            None
        };
        texts.extend(file.and_then(|file| call.read(file)));
        previous = word;
    }
    texts
}

/// Whether some other program has a marker in a web address, or in code that makes a request.
fn is_request(call: &Call) -> bool {
    let mut marked: Vec<&str> = call.words.iter().map(String::as_str).collect();
    marked.push(call.stdin());
    let has_marker = marked.iter().any(|text| text.contains(MARKER))
        || call.own_variables().any(|(_, value)| value.contains(MARKER));
    if has_marker && is_among(programs::name(call.program()), INTERPRETERS) {
        let makes_request = |text: &&str| REQUESTS_IN_CODE.iter().any(|sign| text.contains(sign));
        if marked.iter().any(makes_request) {
            return true;
        }
    }
    // A client may be started by a program that is not followed, as in `docker exec app curl`.
    let starts_client = call.arguments().iter().any(|word| is_among(word, "curl wget"));
    let is_address = |word: &String| word.starts_with("http") && word.contains("://");
    let has_marked_address =
        call.words.iter().any(|word| is_address(word) && word.contains(MARKER));
    !is_among(call.program(), TEXT_TOOLS) && (has_marked_address || (has_marker && starts_client))
}
