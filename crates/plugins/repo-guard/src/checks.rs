//! What `repo-guard doctor` tries.

use anyhow::{Result, anyhow, bail};
use base::repository::git_version;
use host::doctor::Check;
use protected::List;

use crate::{Context, load_list};

pub fn all(context: &Context) -> Vec<Check> {
    let list = load_list(context);
    let fix = "Correct the file. Until then, every publishing command asks.";
    let mut checks = vec![Check::new("list", summary(&list), fix)];

    let mut complaints = list.complaints.clone();
    for entry in &list.entries {
        if let (None, Some(dir)) = (&entry.address, &entry.dir)
            && !dir.is_dir()
        {
            complaints.push(format!("{} does not exist, so it protects nothing.", dir.display()));
        }
    }
    for complaint in complaints {
        let fix = r#"Write it as {"slug": "org/repo", "dir": "/path"}."#;
        checks.push(Check::new("entry", Err(anyhow!(complaint)), fix));
    }

    checks.push(Check::new("git", git_version(), "Put git on PATH. Until then, every push asks."));
    checks
}

fn summary(list: &List) -> Result<String> {
    if let Some(failure) = &list.failure {
        bail!("{failure}");
    }
    let file = list.file.display();
    Ok(match list.entries.len() {
        0 => format!("nothing is protected; `repo-guard add` writes {file}"),
        count => format!("{count} protected, from {file} and the options"),
    })
}
