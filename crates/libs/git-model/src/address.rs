//! The many spellings of one repository.

use std::fmt;
use std::path::{Path, PathBuf};

use base::path::resolve;
use base::{file, text};
use percent_encoding::percent_decode_str;

/// A repository on a server, or with `*` as its last part, all of an owner's.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    /// `None` stands for any host.
    pub host: Option<String>,
    /// `owner/name`, or longer where a host has subgroups.
    pub path: String,
}

/// Where something would be published.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    /// A repository on a server.
    Server(Address),
    /// A repository on this machine.
    Folder(PathBuf),
    /// It is known only when the command runs.
    Unknown,
}

/// Whether one name of a repository takes in another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    /// It does.
    Yes,
    /// It does not.
    No,
    /// That depends on a value which is known only when the command runs.
    Unknown,
}

impl Address {
    /// Brings a host and a path into their one spelling. An unknown host is any host.
    pub fn new(host: Option<&str>, path: &str) -> Self {
        let host = host.map(normal_host).filter(|host| shell::is_known(host));
        let mut parts = Vec::new();
        for part in path.split(['?', '#']).next().unwrap_or(path).split('/') {
            match part {
                "" | "." => {}
                ".." => parts.truncate(parts.len().saturating_sub(1)),
                part => parts.push(part),
            }
        }
        // What follows the name in a web address, such as /pull/7, is not part of it. GitLab has
        // subgroups, and marks the name's end with a hyphen.
        if host.as_deref() == Some("github.com") {
            parts.truncate(2);
        } else if let Some(end) = parts.iter().position(|part| *part == "-") {
            parts.truncate(end);
        }
        let mut path = parts.join("/");
        if path.to_ascii_lowercase().ends_with(".git") {
            path.truncate(path.len() - ".git".len());
        }
        Self { host, path }
    }

    /// A URL that git would take as naming a server.
    pub fn from_url(url: &str) -> Option<Self> {
        let (host, path) = match url.split_once("://") {
            Some(("file", _)) => return None,
            Some((_, rest)) => rest.split_once('/')?,
            // One letter before the colon is a Windows drive.
            None => {
                url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?
            }
        };
        Some(Self::new(Some(host), path))
    }

    /// A URL, `owner/name` or `host/owner/name`, as people and gh write them.
    pub fn parse(name: &str) -> Option<Self> {
        let address = Self::from_url(name).unwrap_or_else(|| match name.split_once('/') {
            Some((host, path))
                if host.contains('.') && path.trim_end_matches('/').contains('/') =>
            {
                Self::new(Some(host), path)
            }
            _ => Self::new(None, name),
        });
        let is_slug = address.path.contains('/') && !address.path.contains(char::is_whitespace);
        if is_slug { Some(address) } else { None }
    }

    /// Whether `other` is, or is among, the repositories that this names.
    pub fn covers(&self, other: &Self) -> Coverage {
        // A host with no dot is an alias that could not be resolved, and may stand for any.
        if let (Some(mine), Some(theirs)) = (&self.host, &other.host)
            && mine != theirs
            && theirs.contains('.')
        {
            return Coverage::No;
        }
        let mine = self.path.to_lowercase();
        let theirs = other.path.to_lowercase();
        let known_start = theirs.split(shell::UNKNOWN).next().unwrap_or_default();
        let fixed_start = mine.split('*').next().unwrap_or_default();
        if mine.ends_with('*') && known_start.starts_with(fixed_start) {
            return Coverage::Yes;
        }
        if !shell::is_known(&theirs) {
            let may_match =
                fixed_start.starts_with(known_start) || known_start.starts_with(fixed_start);
            return if may_match { Coverage::Unknown } else { Coverage::No };
        }
        // Some servers put a prefix such as /scm before the owner.
        if theirs == mine || theirs.ends_with(&format!("/{mine}")) {
            Coverage::Yes
        } else {
            Coverage::No
        }
    }

    /// Replaces an alias from `~/.ssh/config` with the host that it stands for.
    pub fn through_ssh_config(mut self, home: &Path) -> Self {
        let Some(host) = &self.host else { return self };
        let config = file::read_text(&home.join(".ssh/config"), 1 << 20).unwrap_or_default();
        if let Some(real_host) = host_name_for(host, &config) {
            self.host = Some(normal_host(&real_host));
        }
        self
    }
}

/// A host without its user, its port, or a prefix such as `api.` that names one of its services.
fn normal_host(host: &str) -> String {
    let after_user = host.rsplit('@').next().unwrap_or(host);
    let before_port = after_user.split(':').next().unwrap_or(after_user);
    let host = before_port.trim_end_matches('.').to_lowercase();
    for prefix in ["www.", "api.", "uploads.", "ssh.", "altssh."] {
        if let Some(rest) = host.strip_prefix(prefix)
            && rest.contains('.')
        {
            return rest.to_owned();
        }
    }
    host
}

/// The first `HostName` that an ssh configuration gives for this host.
fn host_name_for(host: &str, config: &str) -> Option<String> {
    let matches =
        |pattern: &str| glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(host));
    let mut is_in_matching_block = false;
    for line in config.to_lowercase().lines() {
        let Some((keyword, value)) = line.trim().split_once([' ', '\t', '=']) else { continue };
        let value = value.trim_matches([' ', '\t', '=', '"']);
        if keyword == "host" {
            is_in_matching_block = value.split_whitespace().any(matches);
        } else if keyword == "hostname" && is_in_matching_block && !value.contains('%') {
            return Some(value.to_owned());
        }
    }
    None
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = match self.host.as_deref() {
            None | Some("github.com") => self.path.clone(),
            Some(host) => format!("{host}/{}", self.path),
        };
        formatter.write_str(&text::plain(&name.replace(shell::UNKNOWN, "…")))
    }
}

impl Target {
    /// Where a git URL leads. A relative path starts at `top`.
    pub fn of_url(url: &str, top: &Path) -> Self {
        if let Some(address) = Address::from_url(url) {
            return Self::Server(address);
        }
        if !shell::is_known(url) {
            return Self::Unknown;
        }
        let path = match url.strip_prefix("file://") {
            // Git ignores a host here, as in `file://localhost/srv/app`.
            Some(rest) => percent_decode_str(&rest[rest.find('/').unwrap_or(0)..])
                .decode_utf8_lossy()
                .into_owned(),
            None => url.to_owned(),
        };
        // Git expands a leading `~` itself, and only the caller knows the home directory.
        if path.starts_with("~/") {
            Self::Folder(path.into())
        } else {
            Self::Folder(resolve(&top.join(path)))
        }
    }

    /// Whether `other` is the same place.
    pub fn covers(&self, other: &Self) -> Coverage {
        match (self, other) {
            (Self::Server(mine), Self::Server(theirs)) => mine.covers(theirs),
            (Self::Folder(mine), Self::Folder(theirs)) if mine == theirs => Coverage::Yes,
            (Self::Unknown, _) | (_, Self::Unknown) => Coverage::Unknown,
            _ => Coverage::No,
        }
    }

    /// What gh and its kind mean by a repository's name.
    pub fn of_name(name: &str) -> Self {
        Address::parse(name).map_or(Self::Unknown, Self::Server)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Server(address) => address.fmt(formatter),
            Self::Folder(path) => formatter.write_str(&text::plain(&path.to_string_lossy())),
            Self::Unknown => formatter.write_str("an unknown repository"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(listed: &str, other: &str) -> Coverage {
        Address::parse(listed).unwrap().covers(&Address::parse(other).unwrap())
    }

    #[test]
    fn every_spelling_is_the_same_repository() {
        let spellings = [
            "acme/pay",
            "github.com/ACME/Pay/",
            "git@github.com:acme/pay.git",
            "ssh://git@ssh.github.com:443/acme/pay.git/",
            "https://user:token@www.github.com/acme/other/../pay/pull/7?x=1",
        ];
        for (listed, other) in
            spellings.iter().flat_map(|listed| spellings.map(|other| (listed, other)))
        {
            assert_eq!(covers(listed, other), Coverage::Yes, "{listed} {other}");
        }
        assert_eq!(Address::parse(spellings[4]).unwrap().to_string(), "acme/pay");
    }

    #[test]
    fn look_alikes_and_other_hosts_differ() {
        for other in ["acme/pay-docs", "not-acme/pay", "https://gitlab.com/acme/pay"] {
            assert_eq!(covers("https://github.com/acme/pay", other), Coverage::No, "{other}");
        }
        assert_eq!(covers("acme/pay", "https://git.example.com/scm/acme/pay.git"), Coverage::Yes);
        assert_eq!(
            covers("gitlab.com/acme/*", "https://gitlab.com/acme/team/app/-/merge_requests/1"),
            Coverage::Yes
        );
        assert_eq!(covers("acme/*", "acme-labs/app"), Coverage::No);
    }

    #[test]
    fn an_unknown_part_matters_only_where_it_could_match() {
        assert_eq!(
            ["dev/\0", "acme/\0", "\0/pay"].map(|other| covers("acme/pay", other)),
            [Coverage::No, Coverage::Unknown, Coverage::Unknown]
        );
        assert_eq!(covers("acme/*", "acme/\0"), Coverage::Yes);
    }
}
