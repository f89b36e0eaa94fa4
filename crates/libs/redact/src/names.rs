//! Names that say that their value is a credential.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// May be anything that a person would choose.
    Password,
    /// Only a value that is not made of words counts, because these names have other uses.
    Generated,
}

const PASSWORDS: [&str; 7] =
    ["password", "passwd", "passphrase", "secret", "pwd", "apikey", "passcode"];
const GENERATED: [&str; 9] =
    ["token", "key", "auth", "authorization", "credential", "credentials", "creds", "pat", "sig"];
/// What may follow the telling word, as in `SECRET_KEY_BASE`.
const TAILS: [&str; 15] = [
    "base",
    "value",
    "prod",
    "production",
    "dev",
    "staging",
    "test",
    "live",
    "old",
    "new",
    "b",
    "string",
    "hex",
    "data",
    "secondary",
];
const HARMLESS: [&str; 25] = [
    "primary",
    "foreign",
    "cache",
    "sort",
    "partition",
    "public",
    "pub",
    "publishable",
    "idempotency",
    "object",
    "s",
    "row",
    "routing",
    "group",
    "dedup",
    "page",
    "next",
    "continuation",
    "cursor",
    "gpg",
    "host",
    "project",
    "issue",
    "site",
    "lock",
];

pub fn kind_of(name: &[u8]) -> Option<Kind> {
    let mut spaced = String::with_capacity(2 * name.len());
    for (at, &byte) in name.iter().enumerate() {
        if byte.is_ascii_uppercase() && at > 0 && name[at - 1].is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if byte.is_ascii_alphabetic() {
            byte.to_ascii_lowercase().into()
        } else {
            ' '
        });
    }
    let mut words = spaced.split_ascii_whitespace().rev().skip_while(|word| TAILS.contains(word));
    let (last, before) = (words.next()?, words.next().unwrap_or_default());
    match last {
        "pass" | "pw" => Some(if before.is_empty() { Kind::Generated } else { Kind::Password }),
        "key" if ["secret", "api"].contains(&before) => Some(Kind::Password),
        "token" if before == "key" => None,
        "storepass" | "keypass" | "requirepass" | "masterauth" | "rootpw" | "bindpw" => {
            Some(Kind::Password)
        }
        "signature" if before == "amz" => Some(Kind::Generated),
        _ if PASSWORDS.iter().any(|word| last.ends_with(word)) => Some(Kind::Password),
        _ if HARMLESS.contains(&before) => None,
        _ => (GENERATED.contains(&last)
            || ["token", "secretkey", "accesskey", "privatekey"]
                .iter()
                .any(|word| last.ends_with(word)))
        .then_some(Kind::Generated),
    }
}
