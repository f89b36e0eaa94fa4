use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use harness::server::Answer;
use harness::{Run, Sandbox, eventually};
use serde_json::{Value, json};

use super::{Provider, crunch, said, status};

/// Answers a pack or a lone row in upper case, after `tamper` has had its way with the pack.
fn shout(message: &str, tamper: impl Fn(&mut Vec<Value>)) -> Answer {
    let rows = message.lines().map(serde_json::from_str::<Value>).collect::<Result<Vec<_>, _>>();
    let Some(rows) = rows.ok().filter(|rows| rows[0]["id"] == 1) else {
        return said(&message.to_uppercase());
    };
    let mut results = rows
        .iter()
        .map(|row| json!({"id": row["id"], "result": row["text"].as_str().unwrap().to_uppercase()}))
        .collect();
    tamper(&mut results);
    said(&json!({"results": results}).to_string())
}

pub fn shouting() -> Provider {
    Provider::answering(|message| shout(message, |_| ()))
}

/// Returns an input of `count` lines, and the output that shouting makes of it.
fn rows(count: usize) -> (String, String) {
    (0..count).map(|row| (format!("row {row}\n"), format!("row {row}\tROW {row}\n"))).unzip()
}

#[test]
fn a_killed_job_resumes_to_the_same_output_without_paying_twice() {
    let mut sandbox = Sandbox::new();
    let (input, output) = rows(1_000);
    let calls = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&calls);
    let stalling = move |message: &str| {
        if (10..14).contains(&count.fetch_add(1, Ordering::SeqCst)) {
            std::thread::sleep(Duration::from_secs(60));
        }
        shout(message, |_| ())
    };
    let provider = Provider::answering(stalling).acting_as(&mut sandbox, "CLOUDFLARE");
    sandbox.write("app/rows.txt", input);
    let mut command = crunch(&sandbox, &["Shout.", "--each", "rows.txt"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("all four workers stall", || calls.load(Ordering::SeqCst) == 14);
    child.kill().unwrap();
    child.wait().unwrap();
    let resumed = command.run();
    assert!(
        resumed.stderr.contains("rows: 1000, failed: 0, reused: 500, requests: 10"),
        "{}",
        resumed.stderr
    );
    assert_eq!(resumed.ok(), output);
    assert_eq!(provider.bodies().len(), 24);
}

#[test]
fn rows_that_are_missing_doubled_or_shifted_are_asked_again() {
    let tricks: [fn(&mut Vec<Value>); 4] = [
        |results| results.reverse(),
        |results| {
            results.remove(1);
        },
        |results| results[1]["id"] = 1.into(),
        |results| {
            for (id, result) in results.iter_mut().enumerate() {
                result["id"] = id.into();
            }
        },
    ];
    for trick in tricks {
        let mut sandbox = Sandbox::new();
        let (input, output) = rows(50);
        let _provider = Provider::answering(move |message| shout(message, trick))
            .acting_as(&mut sandbox, "CLOUDFLARE");
        assert_eq!(crunch(&sandbox, &["Shout.", "--each", "-"]).feed(input).ok(), output);
    }
}

#[test]
fn a_spent_quota_marks_the_rest_and_the_next_run_finishes() {
    let mut sandbox = Sandbox::new();
    let (input, output) = rows(100);
    let calls = AtomicUsize::new(0);
    let once = move |message: &str| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => shout(message, |results| results.truncate(10)),
        _ => status(429, &json!({"error": {"message": "requests per day"}}))
            .with_header("retry-after", "3600"),
    };
    let _spent = Provider::answering(once).acting_as(&mut sandbox, "ZAI");
    let first = crunch(&sandbox, &["Shout.", "--each", "-"]).feed(&input);
    assert_eq!(first.code, Some(1));
    assert_eq!(first.stdout.lines().count(), 100);
    assert_eq!(first.stdout.matches("\t\tFAILED: ").count(), 90);
    let _next = shouting().acting_as(&mut sandbox, "MISTRAL");
    let second = crunch(&sandbox, &["Shout.", "--each", "-"]).feed(&input);
    assert!(second.stderr.contains("reused: 10") && second.ok() == output);
}

const TEXT_COLUMN: [&str; 2] = ["--column", "text"];

/// Saves `contents` as the file `name`, and returns the command that shouts each of its rows.
fn shout_file(sandbox: &Sandbox, name: &str, contents: impl AsRef<[u8]>) -> Command {
    let mut command = crunch(sandbox, &["Shout.", "--each"]);
    command.arg(sandbox.write(name, contents));
    command
}

#[test]
fn tables_as_people_save_them_give_the_same_rows() {
    let mut sandbox = Sandbox::new();
    let _provider = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    let run =
        |name: &str, contents: &[u8]| shout_file(&sandbox, name, contents).args(TEXT_COLUMN).run();
    let clean = "id,Text\n1,=é()\n2,\"a\nb\"\n3,\n";
    let expected = "id,Text,result,error\n1,=é(),'=É(),\n2,\"a\nb\",\"A\nB\",\n3,,,\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let titled = "\u{feff}Export of May,\r\n\r\nid,Text\r\n1,=é()\r\n,\r\n2,\"a\nb\"\r\n3\r\n";
    assert_eq!(run("a.CSV", clean.as_bytes()).ok(), expected);
    for marked in [&utf16, titled.as_bytes()] {
        assert_eq!(run("a.CSV", marked).ok(), format!("\u{feff}{expected}"));
    }
    assert_eq!(run("a.csv", clean.replace(',', ";").as_bytes()).ok(), expected.replace(',', ";"));
    assert_eq!(
        run("a.jsonl", b"{\"n\": 1.10, \"text\": \"x\", \"result\": 0}\r\n\n").ok(),
        "{\"n\": 1.10, \"text\": \"x\", \"result\": 0,\"result_2\":\"X\"}\n"
    );
    let with_quotes = run("a.tsv", b"id\ttext\n1\t\"Big\n2\t27\" wide\n");
    assert!(with_quotes.stderr.contains("rows: 2, failed: 0"));
}

#[test]
fn whole_rows_are_read_despite_odd_line_ends_and_headers() {
    let mut sandbox = Sandbox::new();
    let _provider = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    let run = |name: &str, contents: &str| shout_file(&sandbox, name, contents).run();
    assert_eq!(run("a.txt", "a\rb\r").ok(), "a\tA\nb\tB\n");
    assert!(run("a.csv", "id,text\n1,a,\n2,b,\n").ok().starts_with("id,text,result,error\n"));
    assert!(run("a.csv", ",text\n0,a\n1,b\n").ok().starts_with(",text,result,error\n0,a,"));
    let one_column = run("a.csv", "title\nHome | Acme\nBlog | Acme\n").ok();
    assert_eq!(
        one_column,
        "title,result,error\nHome | Acme,HOME | ACME,\nBlog | Acme,BLOG | ACME,\n"
    );
}

#[test]
fn credentials_that_a_row_alone_does_not_show_are_not_sent() {
    let mut sandbox = Sandbox::new();
    let provider = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    shout_file(&sandbox, "a.tsv", "user\tpassword\nada\tmy old dog\nbob\thunter22\n").run().ok();
    let saw = provider.saw();
    assert!(saw.contains("ada") && !saw.contains("dog") && !saw.contains("hunter"), "{saw}");

    // The key's first line is the last row of one window, and its body is in the next.
    let (log, _) = rows(1_999);
    let key = format!("{log}-----BEGIN PRIVATE KEY-----\n{}\n", "Zm9vQmFy1".repeat(7));
    shout_file(&sandbox, "a.log", key).run().ok();
    assert!(!provider.saw().contains("Zm9v"));
}

#[test]
fn a_bad_table_is_refused_before_anything_is_sent() {
    let mut sandbox = Sandbox::new();
    let provider = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    let cases = [
        ("id,text\n1,new\n2,b\n3,c,d\n", "text", "line 4 has more cells"),
        ("id,text\n1,a\n", "body", "no header has a column"),
        ("id,text\n1,\"open\n2,b\n", "text", "starts on line 2"),
        ("id,password\n1,dog\n", "password", "use --local"),
    ];
    for (contents, column, cause) in cases {
        let ran = shout_file(&sandbox, "a.csv", contents).args(["--column", column]).run();
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
    assert!(provider.bodies().is_empty());
}
