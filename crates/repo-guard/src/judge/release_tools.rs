//! Programs that push without saying `git push`.

use shell::{Answer, Call, is_known};

use super::Judge;
use super::git::Push;

/// `(the words that invoke it, the flags that keep it from pushing)`. All push to the default remote.
const TOOLS: [(&str, &str); 13] = [
    ("cargo release --execute", "--no-push"),
    ("cargo release -x", "--no-push"),
    ("gh-pages", "--no-push -n"),
    ("goreleaser release", "--snapshot --skip=publish"),
    ("gt submit", ""),
    ("jj git push", ""),
    ("lerna publish", "--no-push from-package"),
    ("lerna version", "--no-push"),
    ("mkdocs gh-deploy", ""),
    ("mvn release:prepare", "-DdryRun=true -DpushChanges=false"),
    ("np", "--preview"),
    ("release-it", "--no-git --no-git.push -d"),
    ("semantic-release", "-d --noop"),
];

impl Judge<'_> {
    pub(super) fn release_tool(&mut self, call: &Call) -> Answer {
        let has = |word: &str| call.arguments().iter().any(|argument| argument == word);
        let program = call.program().split('@').next().unwrap_or_default();
        let tool = TOOLS
            .iter()
            .find(|(words, _)| words.split(' ').next() == Some(program) && words.split(' ').skip(1).all(has));
        match tool {
            Some((_, harmless))
                if harmless.split_whitespace().chain(["--dry-run", "--help", "-h", "--version"]).any(has) => {}
            Some((words, _)) => self.push(words, call, &call.enter([]), &Push::default()),
            // `$GIT push`.
            None if !is_known(program) && call.arguments().first().is_some_and(|word| word == "push") => {
                self.is_guess = true;
                self.push("git push", call, &call.enter([]), &Push::default());
            }
            None => {}
        }
        Answer::Unknown
    }
}
