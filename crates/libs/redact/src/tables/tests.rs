use std::io::{self, Read};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::stream::BLOCK;
use crate::{MAX_ROW_BYTES, Redactor, Scope, is_credential};

/// In both files, a line that starts with `@@ ` names the sample below it.
const WITH_CREDENTIALS: &str = include_str!("samples/with_credentials.txt");
const WITHOUT_CREDENTIALS: &str = include_str!("samples/without_credentials.txt");

fn samples(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("@@ ").filter_map(|sample| sample.split_once('\n'))
}

fn redacted(text: &str) -> String {
    Redactor::new([]).redact(text).0
}

fn streamed(text: &str) -> String {
    let mut output = Vec::new();
    Redactor::new([]).filter(text.as_bytes(), &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn as_people_paste(text: &str) -> [String; 7] {
    [
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.trim_end().to_owned(),
        text.lines().map(|line| format!("    {line}\n")).collect(),
        text.lines().zip(1..).map(|(line, number)| format!("{number:6}\t{line}\n")).collect(),
        format!("Here is the export:\n\n{text}\nThat is all, keep it safe, and keep well.\n"),
        format!("```\n{text}```\nkeep, keep, keep\n"),
    ]
}

/// Every word of a credential starts with `Zq`, and every word that must stay with `keep`.
fn is_right(text: &str, clean: &str) -> bool {
    !clean.contains("Zq") && clean.matches("keep").count() == text.matches("keep").count()
}

#[test]
fn credential_columns_go_and_the_others_stay() {
    let mut wrong = Vec::new();
    for (name, table) in samples(WITH_CREDENTIALS) {
        for text in as_people_paste(table) {
            let clean = redacted(&text);
            if !is_right(&text, &clean) {
                wrong.push(format!("{name}:\n{clean}"));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each `%` stands for a number that changes from line to line.
const LOG_PREFIXES: [&str; 11] = [
    "[INFO] ",
    "2027-01-04T10:00:00.%Z ",
    "2027-01-04 10:00:00,% INFO ",
    "10:00:00.% [pool-1 thread-%] DEBUG com.example.Export - ",
    "2027-01-04 10:00:00.% | INFO     | app:run:% - ",
    "Jan  4 10:00:00 host app[%]: ",
    "I0104 10:00:00.% 1 main.go:%] ",
    "db-1  | ",
    "\u{1b}[36mdb-1  |\u{1b}[0m ",
    "db-1  | 2027-01-04T10:00:00.%Z ",
    "build\tRun tests\t2027-01-04T10:00:00.%Z ",
];

fn as_logged(text: &str, prefix: &str) -> String {
    let mut log = String::new();
    for (line, number) in text.lines().zip(98..) {
        log += &prefix.replace('%', &number.to_string());
        log += line;
        log.push('\n');
    }
    log
}

#[test]
fn a_table_may_have_a_log_prefix_on_every_line() {
    // With no separator, these read as a log's ordinary messages.
    let unmarked = ["one column", "single spaces"];
    let mut wrong = Vec::new();
    for (name, table) in samples(WITH_CREDENTIALS).filter(|(name, _)| !unmarked.contains(name)) {
        for prefix in LOG_PREFIXES {
            let text = as_logged(table, prefix);
            let clean = redacted(&text);
            if !is_right(&text, &clean) {
                wrong.push(format!("{name}:\n{clean}"));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn logged_text_that_only_mentions_credentials_stays() {
    let mut wrong = Vec::new();
    let messages = "checking user, password\ndone, with 2 warnings\n\
                    missing fields: user, password\nretrying: 1, 2\n\
                    invalid token, retrying\nconnected, waiting\n";
    // Before a tab or a bar, the prefix itself reads as a cell.
    let others = samples(WITHOUT_CREDENTIALS).filter(|(name, _)| !["Go", "Rust"].contains(name));
    for (name, text) in others.chain([("messages", messages)]) {
        let mut logs = LOG_PREFIXES.iter().map(|prefix| as_logged(text, prefix));
        if let Some(log) = logs.find(|log| redacted(log) != *log) {
            wrong.push(format!("{name}:\n{}", redacted(&log)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn other_lines_of_a_log_may_come_between_the_rows() {
    let text = "db-1  | password,name\nweb-1 | keep going\ndb-1  | Zq,keep\n\
                web-1 | keep going\ndb-1  | Zq,keep\n";
    let clean = redacted(text);
    assert!(is_right(text, &clean), "{clean}");
}

#[test]
fn a_header_may_start_after_some_words() {
    let leads = [
        "here are the users: ",
        "Hi, could you sort these, please, by name: ",
        "Here are the passwords: ",
        "2027-01-04 10:00:00,123 INFO ",
        "[main] export - ",
    ];
    let separated = ["name,password\nkeep,Zq\n", "password;name\nZq;keep\n"];
    let others = [
        "name, password\nkeep, Zq\n",
        "\"name\",\"password\"\n\"keep\",\"Zq\"\n",
        "| name | password |\n|--|--|\n| keep | Zq |\n",
        "NAME   PASSWORD\nkeep   Zq\n",
        "   name password\n0  keep       Zq\n",
        "['name', 'password']\n['keep', 'Zq']\n",
    ];
    let mut texts = Vec::new();
    for table in separated.iter().chain(&others) {
        texts.extend(leads.map(|lead| format!("{lead}{table}")));
    }
    texts.extend(separated.map(|table| format!("Hi, please sort all of these for me {table}")));
    let wrong: Vec<_> = texts.iter().filter(|text| !is_right(text, &redacted(text))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn any_table_may_follow_any_other() {
    let mut wrong = Vec::new();
    for (first_name, first) in samples(WITH_CREDENTIALS) {
        for (second_name, second) in samples(WITH_CREDENTIALS) {
            if redacted(&format!("{first}\n{second}")).contains("Zq") {
                wrong.push(format!("{first_name}, then {second_name}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn text_that_only_mentions_credentials_stays() {
    let changed = samples(WITHOUT_CREDENTIALS).filter(|(_, text)| redacted(text) != *text);
    let changed: Vec<_> =
        changed.map(|(name, text)| format!("{name}:\n{}", redacted(text))).collect();
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn headings_are_known_in_any_spelling() {
    let credentials = "Password|PASSWORD|PaSsWoRd|user_password|userPassword|passwd|pwd|pass|\
        API Key|api-key|apikey|client secret|password_hash|PasswordHash|hashed_password|\
        Password (plain)|**Password**|Password 2|Password for VPN|u.password|access_token|\
        Password/PIN|Password / PIN|Password or PIN|PIN or password|Password/Token/Key|\
        Initial password [passwordProfile] Required|Password (8 or more) *|Enter password:|\
        What is your password?|Enter your password:|Please choose a new password for the VPN|\
        authentication_string|AuthenticationString|\
        Secret access key|login_totp|Passwort|Kennwort|Mot de passe|\
        Contraseña|Senha|Wachtwoord|Hasło|Lösenord|\
        Пароль|ПАРОЛЬ|密码|パスワード|비밀번호";
    for heading in credentials.split('|') {
        let clean = redacted(&format!("name,{heading}\nann,dog\n"));
        assert_eq!(clean, format!("name,{heading}\nann,[REDACTED:credential]\n"));
    }
    for heading in [
        "tokens",
        "key",
        "has_password",
        "password_policy",
        "password_changed_at",
        "passenger",
        "Pass/Fail",
        "password/reset",
        "Invalid username or password",
        "What is your password policy?",
        "Password changed [lastChange] Required",
        "authentication_method",
        "token",
    ] {
        for value in ["strict", "1200", "2026-01-02T10:00:00Z"] {
            assert!(!is_credential(heading, value), "{heading} {value}");
        }
    }
    assert_eq!(redacted("name,PIN\rann,4711\r"), "name,PIN\rann,[REDACTED:credential]\r");
}

#[test]
fn a_table_keeps_its_columns_across_the_blocks_of_a_stream() {
    let note = "keep".repeat(100);
    let tables = [
        ("name,note,password\n", format!("ann,\"{note}\n,\",Zq\n")),
        ("INSERT INTO t (note, password) VALUES ", format!("('{note}','Zq'),")),
        ("{\"columns\":[\"note\",\"password\"],\"rows\":[", format!("[\"{note}\",\"Zq\"],")),
        ("<table><tr><th>note<th>password", format!("<tr><td>{note}<td>Zq")),
    ];
    for (header, row) in tables {
        let long_row = row.replace(&note, &"keep ".repeat(BLOCK / 4));
        let text = format!("{header}{}{long_row}{row}", row.repeat(BLOCK / 400));
        let clean = streamed(&text);
        assert!(is_right(&text, &clean), "{header}");
        assert!(clean == redacted(&text), "{header}");
    }
}

#[test]
fn a_table_may_be_cut_off_anywhere() {
    for (name, table) in samples(WITH_CREDENTIALS) {
        for (end, _) in table.char_indices() {
            assert!(!redacted(&table[..end]).contains('\u{fffd}'), "{name} at {end}");
        }
    }
}

#[test]
fn a_wide_title_is_not_taken_for_the_header() {
    let title = "Made by,Ann,2026\nwho,where,password\n";
    assert_eq!(
        redacted(&format!("{title}ann,here,dog")),
        format!("{title}ann,here,[REDACTED:credential]")
    );
}

#[test]
fn a_row_that_cannot_be_held_is_refused() {
    let endless =
        "name,note,password\nann,".as_bytes().chain(io::repeat(0).take(2 * MAX_ROW_BYTES as u64));
    let error = Redactor::new([]).scan(endless, Scope::Tables, |_| Ok(())).unwrap_err();
    assert_eq!(error.to_string(), "a table's row is over the limit of 64 MiB");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 1_500,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_quoted_table_loses_exactly_its_passwords(
        separator in "[,;\t|]",
        column in 0..3_usize,
        rows in prop::collection::vec(
            ["keep[a-c,;|\t\"\n é]{0,6}x", "keep[a-c,;\"é]{0,6}", "Zq[a-c,;|\t\"\n é]{0,6}Zq"],
            1..5,
        ),
    ) {
        let mut text = String::new();
        for mut row in [["name", "note", "password"].map(str::to_owned)].into_iter().chain(rows) {
            row.swap(2, column);
            text += &row.map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).join(&separator);
            text.push('\n');
        }
        let clean = redacted(&text);
        prop_assert!(is_right(&text, &clean), "{text}\n{clean}");
    }

    #[test]
    fn a_damaged_table_is_never_garbled(
        sample in prop::sample::select(samples(WITH_CREDENTIALS).collect::<Vec<_>>()),
        prefix in prop::sample::select(&LOG_PREFIXES[..]),
        edits in prop::collection::vec(
            (
                any::<prop::sample::Index>(),
                0..12_usize,
                "[\"'\\\\,|│\n\r\t <>()\\[\\]é\u{1b}]{0,3}",
            ),
            1..5,
        ),
    ) {
        let mut letters: Vec<char> = sample.1.chars().collect();
        for (place, length, insertion) in edits {
            let start = place.index(letters.len() + 1);
            letters.splice(start..letters.len().min(start + length), insertion.chars());
        }
        let text = as_logged(&String::from_iter(&letters), prefix);
        prop_assert_eq!(streamed(&text), redacted(&text));
        let text = String::from_iter(letters);
        prop_assert_eq!(streamed(&text), redacted(&text));
    }
}
