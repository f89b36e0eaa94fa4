//! The programs that write no file. A program that is not known here costs a scan, and no more.

use git_model::Git;
use shell::flags::Syntax;
use shell::{Call, is_among, is_known};

const MORE_READERS: &str = "arch cal cksum expand expr fold free getconf hexdump hostname id \
    join lsof md5 nproc paste pgrep printenv rev seq sha1sum sha512sum strings uptime zcat zgrep";
/// These write nothing, and the command that they run is looked at by itself.
const PLAIN_WRAPPERS: &str = "env nice sudo timeout xargs";
const GIT_READERS: &str = "cat-file check-ignore for-each-ref ls-remote ls-tree merge-base \
    rev-list shortlog show-ref version";
const GIT_LISTS: &str = "branch reflog remote tag";
const LISTING_FLAGS: &str = "-a --all -r --remotes -v -vv --verbose --list --show-current";
/// The letters that can follow `s/old/new/`, besides `w`.
const SED_FLAGS: [char; 7] = ['g', 'p', 'i', 'I', 'm', 'M', 'e'];

pub mod sed {
    shell::flags! {
        style: Gnu;
        IN_PLACE = switch("-i -I --in-place");
        SCRIPT = with_value("-e --expression");
        SCRIPT_FILE = with_value("-f --file");
    }
}

pub fn writes_nothing_itself(call: &Call) -> bool {
    let arguments = call.arguments();
    let has_any = |starts: &[&str]| {
        arguments.iter().any(|word| starts.iter().any(|start| word.starts_with(start)))
    };
    let all_are_known = || arguments.iter().all(|word| is_known(word));
    let has_short_flag = |letter| {
        let is_short = |word: &&String| word.starts_with('-') && !word.starts_with("--");
        arguments.iter().filter(is_short).any(|word| word.contains(letter))
    };
    match call.program() {
        // A second operand is where these write.
        "uniq" | "xxd" => Syntax::ONLY_SWITCHES.parse(arguments).operands.len() < 2,
        "sort" | "tree" => !has_short_flag('o') && !has_any(&["--o"]),
        "rg" => !has_any(&["--pre"]),
        "find" => !has_any(&["-delete", "-fprint", "-fls"]) && !runs_a_writer(arguments),
        "sed" => !sed::SYNTAX.parse(arguments).has(sed::IN_PLACE) && sed_only_edits(call),
        "awk" | "gawk" => {
            let may_write =
                |word: &String| word.contains(['>', '|', '@']) || word.contains("system");
            all_are_known() && !has_any(&["-i", "-f", "--"]) && !arguments.iter().any(may_write)
        }
        program => {
            shell::only_reads(program)
                || is_among(program, MORE_READERS)
                || is_among(program, PLAIN_WRAPPERS)
        }
    }
}

/// Whether `find` hands its files to a program that may write.
fn runs_a_writer(arguments: &[String]) -> bool {
    arguments
        .windows(2)
        .any(|pair| is_among(&pair[0], "-exec -execdir -ok -okdir") && !shell::only_reads(&pair[1]))
}

/// Whether sed's script surely has neither `w`, which writes a file, nor `e`, which runs a command.
pub fn sed_only_edits(call: &Call) -> bool {
    let flags = sed::SYNTAX.parse(call.arguments());
    let mut scripts: Vec<_> = flags.values(sed::SCRIPT).collect();
    if scripts.is_empty() {
        // The sed of macOS takes an empty word after `-i`.
        scripts.extend(flags.operands.iter().find(|word| !word.is_empty()));
    }
    let may_be_command = |letters: &str| {
        let rest = letters.trim_start_matches(SED_FLAGS);
        rest.starts_with(['w', 'W']) || rest.is_empty() && letters.contains('e')
    };
    let is_plain = |script: &&str| {
        is_known(script) && !script.split(|c: char| !c.is_alphabetic()).any(may_be_command)
    };
    !flags.has(sed::SCRIPT_FILE) && scripts.iter().all(is_plain)
}

pub fn git_only_reads(git: &Git) -> bool {
    if git.arguments.iter().any(|word| word.starts_with("--output")) {
        return false;
    }
    let first = git.arguments.first().map_or("", String::as_str);
    let only_lists = git.arguments.iter().all(|word| is_among(word, LISTING_FLAGS));
    git.only_reads()
        || is_among(git.subcommand, GIT_READERS)
        || is_among(git.subcommand, GIT_LISTS) && only_lists
        || is_among(git.subcommand, "stash worktree") && is_among(first, "list show")
}
