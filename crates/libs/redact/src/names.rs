//! Names that say that their value is a credential.

/// What a name says about its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The value may be anything that a person would choose.
    Password,
    /// Only a value that is not made of words counts, because these names have other uses.
    Generated,
}

/// A word that ends in one of these means a password, as in `dbpassword`.
const PASSWORD_ENDINGS: [&str; 7] =
    ["password", "passwd", "passphrase", "secret", "pwd", "apikey", "passcode"];
/// The settings in which Java, Redis and OpenLDAP keep passwords.
const PASSWORD_SETTINGS: [&str; 6] =
    ["storepass", "keypass", "requirepass", "masterauth", "rootpw", "bindpw"];
const GENERATED_ENDINGS: [&str; 4] = ["token", "secretkey", "accesskey", "privatekey"];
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
/// After one of these, a `key` or a `token` is no credential, as in `cache_key`.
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

/// Judges a name by its last two words. Returns `None` when it is not a credential's.
pub fn kind_of(name: &[u8]) -> Option<Kind> {
    let mut words = words_backwards(name).skip_while(|word| word.is_any(&TAILS));
    let last = words.next()?;
    let before = words.next().unwrap_or_default();
    if last.is_any(&["pass", "pw"]) {
        // Alone, `pass` is also a verdict or a round of work.
        return Some(if before.0.is_empty() { Kind::Generated } else { Kind::Password });
    }
    if last.is("key") && before.is_any(&["secret", "api"]) {
        return Some(Kind::Password);
    }
    // The `PublicKeyToken` of a .NET assembly is public.
    if last.is("token") && before.is("key") {
        return None;
    }
    if last.is("signature") && before.is("amz") {
        return Some(Kind::Generated);
    }
    if last.is_any(&PASSWORD_SETTINGS) || last.ends_with_any(&PASSWORD_ENDINGS) {
        return Some(Kind::Password);
    }
    let is_generated = last.is_any(&GENERATED) || last.ends_with_any(&GENERATED_ENDINGS);
    if is_generated && !before.is_any(&HARMLESS) { Some(Kind::Generated) } else { None }
}

/// Splits a name at every byte that is not a letter, and where camelCase starts a word.
fn words_backwards(name: &[u8]) -> impl Iterator<Item = Word<'_>> {
    let in_one_word = |left: &u8, right: &u8| match left {
        b'a'..=b'z' => right.is_ascii_lowercase(),
        b'A'..=b'Z' => right.is_ascii_alphabetic(),
        _ => false,
    };
    name.chunk_by(in_one_word).rev().filter(|word| word[0].is_ascii_alphabetic()).map(Word)
}

/// A word of a name, which is compared in any letter case.
#[derive(Clone, Copy, Default)]
struct Word<'a>(&'a [u8]);

impl Word<'_> {
    fn is(self, word: &str) -> bool {
        self.0.eq_ignore_ascii_case(word.as_bytes())
    }

    fn is_any(self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    fn ends_with_any(self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| {
            let start = self.0.len().saturating_sub(ending.len());
            Word(&self.0[start..]).is(ending)
        })
    }
}
