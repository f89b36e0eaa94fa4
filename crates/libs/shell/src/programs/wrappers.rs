//! Programs that run the command in their arguments.

use crate::call::program_name;
use crate::flags::Flags;
use crate::{Answer, Call, Directory, Nested, SKIPPED, UNKNOWN};

/// `(the words that invoke it, its flags that take a value, its operands before the command)`.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("bun x", "-p --package", 0),
    ("bundle exec", "", 0),
    ("bunx", "-p --package", 0),
    ("busybox", "", 0),
    ("caffeinate", "-t -w", 0),
    ("chronic", "", 0),
    ("cross-env", "", 0),
    ("direnv exec", "", 1),
    ("doas", "-u", 0),
    ("dotenv", "-e -f -v", 0),
    ("env", "-C --chdir -u --unset -S --split-string", 0),
    ("flock", "-w --timeout -E", 1),
    ("gtimeout", "-k -s --kill-after --signal", 1),
    ("ionice", "-c -n", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("npm exec", "-p --package", 0),
    ("npx", "-p --package -c --call", 0),
    ("op run", "--env-file", 0),
    ("pipenv run", "", 0),
    ("pnpm dlx", "", 0),
    ("pnpm exec", "", 0),
    ("poetry run", "", 0),
    ("setsid", "", 0),
    ("ssh-agent", "-t -a", 0),
    ("sshpass", "-p -f", 0),
    ("stdbuf", "-i -o -e", 0),
    ("sudo", "-u --user -g --group -h -p -C -D --chdir", 0),
    ("taskset", "", 1),
    ("time", "-f --format -o --output", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("unbuffer", "", 0),
    ("uv run", "--with --python -p --directory --project --group --extra", 0),
    ("yarn dlx", "", 0),
    ("yarn exec", "", 0),
];

/// Programs worth finding among the arguments of a wrapper whose flags are not known.
const FOLLOWED: [&str; 9] = ["git", "gh", "curl", "sh", "bash", "npm", "make", "rm", "kubectl"];
const MAX_ITEMS: usize = 256;

pub fn model(call: &Call, own: &[String]) -> Option<Answer> {
    let arguments = call.arguments();
    let after = |invocation: &str| {
        let mut words = invocation.split_whitespace();
        let own_words = words.clone().count().checked_sub(1)?;
        let is_it =
            words.next() == Some(call.program()) && words.eq(arguments.iter().take(own_words));
        is_it.then(|| &arguments[own_words..])
    };
    if let Some((rest, with_value, operands)) =
        WRAPPERS.iter().find_map(|(name, flags, operands)| Some((after(name)?, flags, operands)))
    {
        return Some(wrapped(call, rest, with_value, *operands).into());
    }
    if let Some(rest) = own.iter().find_map(|name| after(name)) {
        let is_command = |word: &String| {
            !word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && !word.contains('=')
        };
        let start = rest
            .iter()
            .position(|word| FOLLOWED.contains(&program_name(word)))
            .or(rest.iter().position(is_command))?;
        return Some(Nested::words(&rest[start..]).into());
    }
    Some(match call.program() {
        "xargs" => xargs(call),
        "find" => find(call)?,
        "watch" => Nested::text(Flags::leading(arguments, "-n --interval").1.join(" ")).into(),
        "su" | "script" | "nix-shell" => {
            Nested::text(Flags::parse(arguments, "-c --command --run").value("-c --command --run")?)
                .into()
        }
        "ssh" => {
            let command = Flags::leading(arguments, super::SSH_WITH_VALUE).1.get(1..)?;
            let text = if command.is_empty() { call.stdin().to_owned() } else { command.join(" ") };
            Nested { is_remote: true, ..Nested::text(text).in_dir(Directory::Unknown) }.into()
        }
        _ => return None,
    })
}

fn wrapped(call: &Call, words: &[String], with_value: &'static str, operands: usize) -> Nested {
    let (flags, rest) = Flags::leading(words, with_value);
    // flock takes its -c after its operand.
    let (late_flags, mut command) = Flags::leading(rest.get(operands..).unwrap_or_default(), "-c");
    let mut variables: Vec<_> = flags
        .values("--unset")
        .chain(flags.values("-u").filter(|_| call.program() == "env"))
        .map(|name| (name.to_owned(), None))
        .collect();
    while let Some((name, value)) = command
        .first()
        .and_then(|word| word.split_once('='))
        .filter(|(name, _)| !name.contains('/'))
    {
        variables.push((name.to_owned(), Some(value.to_owned())));
        command = &command[1..];
    }
    let text = late_flags.value("-c").or(flags.value(if call.program() == "npx" {
        "-c --call"
    } else {
        "-S --split-string"
    }));
    let nested = text.map_or_else(
        || Nested::words(command),
        |text| Nested::with_arguments(format!("{text} \"$@\""), command),
    );
    let dir =
        flags.value(if call.program() == "env" { "-C --chdir" } else { "-D --chdir --directory" });
    Nested { variables, dir: dir.map(|dir| call.enter([dir])), ..nested }
}

fn xargs(call: &Call) -> Answer {
    let (flags, command) = Flags::leading(
        call.arguments(),
        "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter --arg-file",
    );
    let input =
        flags.value("-a --arg-file").map_or(Some(call.stdin().to_owned()), |file| call.read(file));
    let placeholder = flags
        .value("-I --replace")
        .or(flags.has("-i --replace").then_some("{}"))
        .filter(|text| !text.is_empty());
    let input = match input.as_deref() {
        Some(input) if input.split_whitespace().nth(MAX_ITEMS).is_some() => SKIPPED,
        Some(input) => input,
        None => UNKNOWN,
    };
    let is_by_line = placeholder.is_some() || flags.has("-0 --null -d --delimiter");
    let items: Vec<_> = input
        .split(|c: char| c == '\n' || !is_by_line && c.is_whitespace())
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect();

    if let Some(placeholder) = placeholder {
        let filled = |item: &String| {
            command.iter().map(|word| word.replace(placeholder, item)).collect::<Vec<_>>()
        };
        return Answer::Runs(items.iter().map(|item| Nested::words(&filled(item))).collect());
    }
    let batch = flags
        .value("-n --max-args -L")
        .and_then(|count| count.parse().ok())
        .unwrap_or(MAX_ITEMS)
        .max(1);
    let command = if command.is_empty() { &["echo".to_owned()] } else { command };
    let batches: Vec<&[String]> =
        if items.is_empty() { vec![&[]] } else { items.chunks(batch).collect() };
    Answer::Runs(
        batches.into_iter().map(|items| Nested::words(&[command, items].concat())).collect(),
    )
}

fn find(call: &Call) -> Option<Answer> {
    let actions = call.arguments().split(|word| word == ";" || word == "+").filter_map(|words| {
        let start = words
            .iter()
            .position(|word| matches!(word.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir"))?;
        let command: Vec<_> =
            words[start + 1..].iter().map(|word| word.replace("{}", UNKNOWN)).collect();
        Some(Nested {
            dir: words[start].ends_with("dir").then_some(Directory::Unknown),
            ..Nested::words(&command)
        })
    });
    let actions: Vec<_> = actions.collect();
    Some(if actions.is_empty() { Answer::Harmless } else { Answer::Runs(actions) })
}

/// An unknown program may well be a wrapper if it is given a git or gh command, or `--` and a command.
pub fn guess(call: &Call) -> Option<Answer> {
    let pairs = || call.arguments().windows(2);
    let after_dashes = pairs().position(|pair| {
        pair[0] == "--"
            && (FOLLOWED.contains(&&*pair[1])
                || pair[1].starts_with("./") && pair[1].ends_with(".sh"))
    });
    let start = after_dashes
        .map(|dashes| dashes + 1)
        .or_else(|| pairs().position(|pair| pair[0] == "git" || pair[0] == "gh"))?;
    let command: Vec<_> =
        call.arguments()[start..].iter().map(|word| word.replace("{}", UNKNOWN)).collect();
    Some(Nested { is_guess: true, ..Nested::words(&command) }.into())
}
