use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Also protect
    /// Repositories to protect besides those in the list: owner/name, owner/*, a URL or a clone's
    /// folder.
    pub protect: Vec<String>,
    /// # Wrappers
    /// Your own programs that run the command in their arguments, as sudo does.
    pub wrappers: Vec<String>,
    /// # List file
    /// The protected list, if it is not protected-repos.json in Claude Code's config directory.
    pub list_file: String,
}

impl host::options::Options for Options {
    const VARIABLES: &'static [(&'static str, &'static str)] =
        &[("list_file", "PROTECTED_REPOS_FILE")];
}
