//! Reads the providers from the built-in table, the user's file and variables.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base::{Machine, file};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{ACCOUNT_PLACEHOLDER, Provider};
use crate::Options;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Each provider's fields, under its name.
type Tables = Map<String, Value>;

pub struct Setup {
    /// The providers in the order in which they are tried, with or without a key.
    pub providers: Vec<Provider>,
    /// Every key that the user has, even one that is not in use.
    pub keys: Vec<String>,
}

impl Setup {
    pub fn load(machine: &Machine, options: &Options) -> Result<Self> {
        let variables = Variables::read(machine)?;
        let file = machine.home.join(".config/crunch/providers.toml");
        let mut providers = Vec::new();
        let mut keys = Vec::new();
        for (name, table) in read_tables(&file)? {
            let mut provider = Provider::deserialize(table)
                .with_context(|| format!("in {}, [{name}] is wrong", file.display()))?;
            provider.name = name;
            let own_keys = variables.keys_of(&provider);
            provider.key = own_keys.first().cloned();
            keys.extend(own_keys);
            variables.apply_to(&mut provider);
            check(&provider)?;
            providers.push(provider);
        }
        Ok(Self { providers: in_order(providers, &options.providers)?, keys })
    }
}

/// Returns the built-in tables, with the fields in the user's `file` laid over them.
fn read_tables(file: &Path) -> Result<Tables> {
    let mut tables: Tables = toml::from_str(include_str!("built_in.toml"))?;
    let text = match file::read_text(file, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(tables),
        read => read.with_context(|| format!("cannot read {}", file.display()))?,
    };
    // The parser's full message would quote the line, which may hold a key.
    let own: Tables = toml::from_str(&text)
        .map_err(|error| anyhow!("cannot read {}: {}", file.display(), error.message()))?;
    for (name, fields) in own {
        let Value::Object(fields) = fields else {
            bail!("in {}, {name} must be a [table]", file.display())
        };
        let table = tables.entry(name).or_insert(Value::Null);
        for (key, value) in fields {
            table[key] = value;
        }
    }
    Ok(tables)
}

fn check(provider: &Provider) -> Result<()> {
    let Provider { name, base, model, .. } = provider;
    let is_found_later = provider.is_local() && base.is_empty();
    ensure!(
        is_found_later || base.starts_with("http"),
        "the base of {name} must be a URL that starts with http"
    );
    ensure!(provider.is_local() || !model.is_empty(), "{name} needs a model");
    Ok(())
}

/// Returns the `chosen` providers or, if none is chosen, all of them with the local one last.
fn in_order(mut providers: Vec<Provider>, chosen: &[String]) -> Result<Vec<Provider>> {
    providers.sort_by_key(Provider::is_local);
    if chosen.is_empty() {
        return Ok(providers);
    }
    let mut ordered = Vec::new();
    for name in chosen {
        let provider = providers
            .iter()
            .find(|provider| provider.name.eq_ignore_ascii_case(name))
            .with_context(|| format!("there is no provider named {name:?}"))?;
        ordered.push(provider.clone());
    }
    Ok(ordered)
}

/// The environment, then the keys saved as plugin options, then the key files.
struct Variables<'a> {
    machine: &'a Machine,
    stored: Vec<(String, String)>,
}

impl<'a> Variables<'a> {
    fn read(machine: &'a Machine) -> Result<Self> {
        let mut stored = Vec::new();
        for (name, value) in machine.variables_after("KEEL_SAVED_") {
            // An option that is not set can arrive as its unexpanded placeholder.
            if !value.starts_with("${") {
                stored.push((name.to_owned(), value.to_owned()));
            }
        }
        if let Some(file) = machine.path_variable("CRUNCH_ENV_FILE") {
            ensure!(file.exists(), "CRUNCH_ENV_FILE names a file that does not exist");
            stored.extend(base::keys::read(&file)?);
        }
        stored.extend(base::keys::read_usual(machine)?);
        Ok(Self { machine, stored })
    }

    /// Returns every value that `name` has, starting with the one that counts.
    fn all(&self, name: &str) -> Vec<&str> {
        let mut values = Vec::new();
        if let Some(value) = self.machine.variable(name) {
            values.push(value.trim());
        }
        for (stored_name, value) in &self.stored {
            if stored_name == name {
                values.push(value.trim());
            }
        }
        values.retain(|value| !value.is_empty());
        values
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.all(name).first().copied()
    }

    fn keys_of(&self, provider: &Provider) -> Vec<String> {
        let general_name = provider.variable("KEY");
        let names = provider.keys.iter().chain([&general_name]);
        names.flat_map(|name| self.all(name)).map(str::to_owned).collect()
    }

    /// Sets the model and the address that variables choose.
    fn apply_to(&self, provider: &mut Provider) {
        if let Some(model) = self.get(&provider.variable("MODEL")) {
            provider.model = model.to_owned();
        }
        let base = self.get(&provider.variable("BASE")).unwrap_or(&provider.base);
        provider.base = base.trim_end_matches('/').to_owned();
        if let Some(account) = self.get("CLOUDFLARE_ACCOUNT_ID") {
            provider.base = provider.base.replace(ACCOUNT_PLACEHOLDER, account);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const TEAM: &str = "[team]\nbase = 'https://team.invalid/v1/'\nmodel = 'm'";

    fn load(own_file: &str, variables: &[(&str, &str)], chosen: &[&str]) -> Result<Setup> {
        let home = tempfile::tempdir()?;
        fs::create_dir_all(home.path().join(".config/crunch"))?;
        fs::write(home.path().join(".config/crunch/providers.toml"), own_file)?;
        let machine = Machine::new(home.path(), jiff::Timestamp::UNIX_EPOCH, variables);
        let providers = chosen.iter().map(|&name| name.to_owned()).collect();
        Setup::load(&machine, &Options { providers, ..Options::default() })
    }

    fn usable(setup: &Setup) -> Vec<&str> {
        let usable = setup.providers.iter().filter(|provider| provider.is_usable());
        usable.map(|provider| provider.name.as_str()).collect()
    }

    #[test]
    fn built_in_providers_come_first_and_the_local_one_last() {
        let keys = [("GROQ_API_KEY", "g"), ("OPENROUTER_API_KEY", "o"), ("ZAI_API_KEY", " ")];
        assert_eq!(
            usable(&load(TEAM, &keys, &[]).unwrap()),
            ["openrouter", "groq", "team", "local"]
        );
    }

    #[test]
    fn the_user_chooses_the_providers_and_their_order() {
        let setup = load(TEAM, &[("GROQ_API_KEY", "g")], &["Local", "team"]).unwrap();
        assert_eq!(usable(&setup), ["local", "team"]);
        assert_eq!(setup.providers[1].base, "https://team.invalid/v1");
        assert_eq!(setup.keys, ["g"], "a key that is not in use must still be redacted");
        assert!(load("", &[], &["team"]).is_err());
    }

    #[test]
    fn cloudflare_needs_its_account_as_well_as_its_key() {
        let variables = [("CLOUDFLARE_API_KEY", "k"), ("CLOUDFLARE_ACCOUNT_ID", "a")];
        assert_eq!(usable(&load("", &variables[..1], &[]).unwrap()), ["local"]);
        assert_eq!(usable(&load("", &variables, &[]).unwrap()), ["cloudflare", "local"]);
    }

    #[test]
    fn the_environment_wins_over_saved_options_and_the_file() {
        let variables = [
            ("KEEL_SAVED_GROQ_API_KEY", "saved"),
            ("KEEL_SAVED_ZAI_API_KEY", "${user_config.zai_api_key}"),
            ("GROQ_API_KEY", "exported"),
            ("CRUNCH_GROQ_MODEL", "chosen"),
        ];
        let setup = load("[groq]\nmodel = 'own'\nconcurrency = 9", &variables, &["groq"]).unwrap();
        let groq = &setup.providers[0];
        assert_eq!(groq.key.as_deref(), Some("exported"));
        assert_eq!(groq.model, "chosen");
        assert_eq!(groq.concurrency, 9);
        assert_eq!(setup.keys, ["exported", "saved"]);
    }

    #[test]
    fn keys_come_from_crunchs_own_folder_and_then_from_claude_crafts() {
        let home = tempfile::tempdir().unwrap();
        let files =
            [("crunch", "GROQ_API_KEY=new"), ("claude-craft", "GROQ_API_KEY=old\nZAI_API_KEY=z")];
        for (folder, keys) in files {
            let folder = home.path().join(".config").join(folder);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("crunch.env"), keys).unwrap();
        }
        let machine = Machine::new(home.path(), jiff::Timestamp::UNIX_EPOCH, &[]);
        let setup = Setup::load(&machine, &Options::default()).unwrap();
        assert_eq!(usable(&setup), ["groq", "zai", "local"]);
        assert_eq!(setup.keys, ["new", "old", "z"]);
    }

    #[test]
    fn a_wrong_file_is_refused_without_being_quoted() {
        let cases = [
            ("[team]\nkey = hunter22", "cannot read"),
            ("team = 'hunter22'", "must be a [table]"),
            ("[team]\nmodel = 'm'", "must be a URL"),
            ("[team]\nbase = 'https://team.invalid'", "needs a model"),
        ];
        for (file, expected) in cases {
            let message = format!("{:#}", load(file, &[], &[]).err().unwrap());
            assert!(message.contains(expected) && !message.contains("hunter22"), "{message}");
        }
    }
}
