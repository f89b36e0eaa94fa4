//! Programs that push without saying `git push`.

use shell::flags::{Flag, Syntax};
use shell::{Answer, Call, is_known};

use super::Judge;
use super::git::PushRequest;
use crate::attempt::Action;

/// A tool that pushes to the default remote.
struct Tool {
    /// Its program, and then the subcommands and flags that must all be there for it to push.
    invocation: &'static str,
    /// Any one of these words keeps it from pushing.
    harmless: &'static str,
}

const TOOLS: [Tool; 14] = [
    Tool { invocation: "cargo release --execute", harmless: "--no-push" },
    Tool { invocation: "cargo release -x", harmless: "--no-push" },
    Tool { invocation: "gh-pages", harmless: "--no-push -n -V" },
    Tool {
        invocation: "goreleaser",
        harmless: "--snapshot --skip=publish build check init healthcheck",
    },
    Tool { invocation: "gt submit", harmless: "" },
    Tool { invocation: "jj git push", harmless: "" },
    Tool { invocation: "lerna publish", harmless: "--no-push from-package" },
    Tool { invocation: "lerna version", harmless: "--no-push" },
    Tool { invocation: "mkdocs gh-deploy", harmless: "" },
    Tool { invocation: "mvnw release:prepare", harmless: "-DdryRun=true -DpushChanges=false -v" },
    Tool { invocation: "mvn release:prepare", harmless: "-DdryRun=true -DpushChanges=false -v" },
    Tool { invocation: "np", harmless: "--preview" },
    Tool {
        invocation: "release-it",
        harmless: "--no-git --no-git.push -d --changelog --release-version -v",
    },
    Tool { invocation: "semantic-release", harmless: "-d --noop" },
];

/// No tool pushes when it is given one of these.
const ALWAYS_HARMLESS: &str = "--dry-run --help -h --version";

impl Tool {
    fn is_invoked_by(&self, program: &str, arguments: &[String]) -> bool {
        let mut words = self.invocation.split(' ');
        if words.next() != Some(program) {
            return false;
        }
        // Short flags may be joined, as in `-xv`.
        let flags = Syntax::ONLY_SWITCHES.parse(arguments);
        words.all(|word| flags.has(Flag::switch(word)) || has_word(arguments, word))
    }

    fn is_harmless(&self, arguments: &[String]) -> bool {
        // Alone, `-v` asks for the version. Beside anything else, most tools take it for "verbose".
        if arguments == ["-v"] {
            return true;
        }
        // Some tools let a switch be turned off by the word after it.
        if arguments.windows(2).any(|pair| pair[0].starts_with('-') && pair[1] == "false") {
            return false;
        }
        let mut words = self.harmless.split_whitespace().chain(ALWAYS_HARMLESS.split(' '));
        words.any(|word| has_word(arguments, word))
    }
}

/// A list counts by its first item, as in `--skip=publish,sign`.
fn has_word(arguments: &[String], word: &str) -> bool {
    arguments.iter().any(|argument| argument.split(',').next() == Some(word))
}

const RUNNERS: [&str; 7] = ["make", "npm", "pnpm", "yarn", "bun", "sh", "bash"];

pub(super) fn sounds_like_publishing(name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric())
        .any(|word| ["release", "publish", "deploy", "push", "ship"].contains(&word))
}

impl Judge<'_> {
    pub(super) fn release_tool(&mut self, call: &Call) -> Answer {
        let program = call.program().split('@').next().unwrap_or_default();
        let arguments = call.arguments();
        if let Some(tool) = TOOLS.iter().find(|tool| tool.is_invoked_by(program, arguments)) {
            if !tool.is_harmless(arguments) {
                self.push(
                    Action::of(call, tool.invocation),
                    call,
                    &call.enter([]),
                    &PushRequest::default(),
                );
            }
        } else if !is_known(program) && arguments.first().is_some_and(|word| word == "push") {
            // This is `$GIT push`.
            self.push(
                Action::certain("git push").guessed(),
                call,
                &call.enter([]),
                &PushRequest::default(),
            );
        } else if call.dir().is_none()
            && (RUNNERS.contains(&program) || call.words[0].starts_with("./"))
            && call.words.iter().any(|word| sounds_like_publishing(word))
        {
            // Its script cannot be found, so its name is all that there is to go by.
            self.unknown_target(
                Action::of(call, program),
                "its directory is known only when it runs",
            );
        }
        Answer::Unknown
    }
}
