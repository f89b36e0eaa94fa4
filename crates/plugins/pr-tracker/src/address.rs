//! Where a pull request is.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The parts of `https://HOST/OWNER/REPOSITORY/pull/NUMBER`. None holds a character that a shell
/// or a terminal would act on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Address {
    scheme: String,
    pub host: String,
    pub owner: String,
    pub repository: String,
    pub number: u32,
}

fn is_name(text: &str, marks: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

impl Address {
    /// Reads a URL as a browser shows it, so `/files` or a `#comment` may follow the number.
    pub fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("https", url));
        let scheme = scheme.to_ascii_lowercase();
        let parts: Vec<_> = rest.split(['/', '?', '#']).take(5).collect();
        let [host, owner, repository, "pull", number] = parts[..] else { return None };
        let is_sound = matches!(&*scheme, "http" | "https")
            && is_name(host, ".-:")
            && is_name(owner, "-_.")
            && is_name(repository, "-_.");
        if !is_sound {
            return None;
        }
        Some(Self {
            scheme,
            host: host.to_ascii_lowercase().trim_start_matches("www.").to_owned(),
            owner: owner.to_owned(),
            repository: repository.to_owned(),
            number: number.parse().ok()?,
        })
    }

    /// Returns the addresses in any text, in order.
    pub fn all_in(text: &str) -> Vec<Self> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.:/".contains(c));
        let urls = words.filter_map(|word| word.find("http").map(|start| &word[start..]));
        urls.filter_map(|url| Self::parse(url.trim_end_matches(['.', ':']))).collect()
    }

    pub fn url(&self) -> String {
        let Self { scheme, host, owner, repository, number } = self;
        format!("{scheme}://{host}/{owner}/{repository}/pull/{number}")
    }

    /// This is the same for every spelling of one address.
    pub fn key(&self) -> String {
        format!("{}/{self}", self.host).to_lowercase()
    }

    /// Whether a person who types `name` means this: `7`, `#7`, `app#7`, `acme/app#7` or the URL.
    pub fn is_called(&self, name: &str) -> bool {
        if let Some(other) = Self::parse(name) {
            return other == *self;
        }
        let (place, number) = name.rsplit_once('#').unwrap_or(("", name));
        let slug = format!("{}/{}", self.owner, self.repository);
        let places = ["", &self.repository, &slug];
        number.parse() == Ok(self.number)
            && places.iter().any(|own| own.eq_ignore_ascii_case(place))
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}#{}", self.owner, self.repository, self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "https://github.com/acme/app/pull/7";

    #[test]
    fn every_way_of_copying_an_address_gives_the_same_one() {
        let address = Address::parse(URL).unwrap();
        for spelling in [
            "github.com/acme/app/pull/7",
            "HTTPS://www.GitHub.com/Acme/App/pull/7/files?w=1",
            "https://github.com/acme/app/pull/7#issuecomment-1",
        ] {
            assert_eq!(Address::parse(spelling).as_ref(), Some(&address), "{spelling}");
        }
        for name in ["7", "#7", "app#7", "Acme/app#7", URL] {
            assert!(address.is_called(name), "{name}");
        }
        for name in ["70", "api#7", "https://ghe.acme.io/acme/app/pull/7", ""] {
            assert!(!address.is_called(name), "{name}");
        }
    }

    #[test]
    fn only_pull_requests_are_found_in_text() {
        let text = format!(
            "remote: https://github.com/acme/app/pull/new/fix\r\n\
             https://github.com/acme/app/issues/3 https://me@evil.test/a/b/pull/1\n\
             Opened:{URL}. {{\"html_url\":\"https://ghe.acme.io:8443/a/b.js/pull/12\"}}"
        );
        let urls: Vec<_> = Address::all_in(&text).iter().map(Address::url).collect();
        assert_eq!(urls, [URL, "https://ghe.acme.io:8443/a/b.js/pull/12"]);
        assert!(Address::parse("https://github.com/a/$(id)/pull/7").is_none());
    }
}
