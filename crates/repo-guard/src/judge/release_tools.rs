//! Programs that push without saying `git push`.

use shell::{Answer, Call, is_known};

use super::Judge;
use super::git::Push;

/// `(the words that invoke it, the flags that keep it from pushing)`. All push to the default remote.
const TOOLS: [(&str, &str); 14] = [
    ("cargo release --execute", "--no-push"),
    ("cargo release -x", "--no-push"),
    ("gh-pages", "--no-push -n"),
    ("goreleaser", "--snapshot --skip=publish build check init healthcheck"),
    ("gt submit", ""),
    ("jj git push", ""),
    ("lerna publish", "--no-push from-package"),
    ("lerna version", "--no-push"),
    ("mkdocs gh-deploy", ""),
    ("mvnw release:prepare", "-DdryRun=true -DpushChanges=false"),
    ("mvn release:prepare", "-DdryRun=true -DpushChanges=false"),
    ("np", "--preview"),
    ("release-it", "--no-git --no-git.push -d --changelog --release-version"),
    ("semantic-release", "-d --noop"),
];

const RUNNERS: [&str; 7] = ["make", "npm", "pnpm", "yarn", "bun", "sh", "bash"];

pub(super) fn sounds_like_publishing(name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric())
        .any(|word| ["release", "publish", "deploy", "push", "ship"].contains(&word))
}

impl Judge<'_> {
    pub(super) fn release_tool(&mut self, call: &Call) -> Answer {
        let has = |word: &str| call.arguments().iter().any(|argument| argument.split(',').next() == Some(word));
        let program = call.program().split('@').next().unwrap_or_default();
        let tool = TOOLS
            .iter()
            .find(|(words, _)| words.split(' ').next() == Some(program) && words.split(' ').skip(1).all(has));
        match tool {
            Some((_, harmless))
                if harmless.split_whitespace().chain(["--dry-run", "--help", "-h", "--version", "-v"]).any(has) => {}
            Some((words, _)) => self.push(words, call, &call.enter([]), &Push::default()),
            // `$GIT push`.
            None if !is_known(program) && call.arguments().first().is_some_and(|word| word == "push") => {
                self.is_guess = true;
                self.push("git push", call, &call.enter([]), &Push::default());
            }
            // Its script cannot be found, so its name is all that there is to go by.
            None if call.dir().is_none()
                && (RUNNERS.contains(&program) || call.words[0].starts_with("./"))
                && call.words.iter().any(|word| sounds_like_publishing(word)) =>
            {
                self.unknown_target(program, "its directory is known only when it runs");
            }
            None => {}
        }
        Answer::Unknown
    }
}
