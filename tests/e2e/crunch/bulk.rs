use std::process::Stdio;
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

fn rows(count: usize) -> (String, String) {
    (0..count).map(|row| (format!("row {row}\n"), format!("row {row}\tROW {row}\n"))).unzip()
}

#[test]
fn a_killed_job_resumes_to_the_same_output_without_paying_twice() {
    let (mut sandbox, (input, output), calls) =
        (Sandbox::new(), rows(1_000), Arc::new(AtomicUsize::new(0)));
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
    child.kill().and_then(|()| child.wait()).unwrap();
    let resumed = command.run();
    assert!(
        resumed.stderr.contains("rows: 1000, failed: 0, reused: 500, requests: 10"),
        "{}",
        resumed.stderr
    );
    assert_eq!((resumed.ok(), provider.bodies().len()), (output, 24));
}

#[test]
fn rows_that_are_missing_doubled_or_shifted_are_asked_again() {
    let tricks: [fn(&mut Vec<Value>); 4] = [
        |results| results.reverse(),
        |results| drop(results.remove(1)),
        |results| results[1]["id"] = 1.into(),
        |results| results.iter_mut().zip(0..).for_each(|(result, id)| result["id"] = id.into()),
    ];
    for trick in tricks {
        let (mut sandbox, (input, output)) = (Sandbox::new(), rows(50));
        let _provider = Provider::answering(move |message| shout(message, trick))
            .acting_as(&mut sandbox, "CLOUDFLARE");
        assert_eq!(crunch(&sandbox, &["Shout.", "--each", "-"]).feed(input).ok(), output);
    }
}

#[test]
fn a_spent_quota_marks_the_rest_and_the_next_run_finishes() {
    let (mut sandbox, (input, output), calls) = (Sandbox::new(), rows(100), AtomicUsize::new(0));
    let once = move |message: &str| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => shout(message, |results| results.truncate(10)),
        _ => status(429, &json!({"error": {"message": "requests per day"}}))
            .with_header("retry-after", "3600"),
    };
    let _spent = Provider::answering(once).acting_as(&mut sandbox, "ZAI");
    let first = crunch(&sandbox, &["Shout.", "--each", "-"]).feed(&input);
    assert_eq!(
        (first.code, first.stdout.lines().count(), first.stdout.matches("\t\tFAILED: ").count()),
        (Some(1), 100, 90)
    );
    let _next = shouting().acting_as(&mut sandbox, "MISTRAL");
    let second = crunch(&sandbox, &["Shout.", "--each", "-"]).feed(&input);
    assert!(second.stderr.contains("reused: 10") && second.ok() == output);
}

#[test]
fn tables_as_people_save_them_give_the_same_rows() {
    let mut sandbox = Sandbox::new();
    let provider = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    let run = |name: &str, contents: &[u8], column: &[&str]| {
        crunch(&sandbox, &["Shout.", "--each"])
            .arg(sandbox.write(name, contents))
            .args(column)
            .run()
    };
    let (clean, column) = ("id,Text\n1,=é()\n2,\"a\nb\"\n3,\n", ["--column", "text"]);
    let expected = "id,Text,result,error\n1,=é(),'=É(),\n2,\"a\nb\",\"A\nB\",\n3,,,\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let titled = "\u{feff}Export of May,\r\n\r\nid,Text\r\n1,=é()\r\n,\r\n2,\"a\nb\"\r\n3\r\n";
    for contents in [clean.as_bytes(), &utf16, titled.as_bytes()] {
        assert_eq!(run("a.CSV", contents, &column).ok(), expected);
    }
    assert_eq!(
        run("a.csv", clean.replace(',', ";").as_bytes(), &column).ok(),
        expected.replace(',', ";")
    );
    assert_eq!(
        run("a.jsonl", b"{\"n\": 1.10, \"text\": \"x\", \"result\": 0}\r\n\n", &column).ok(),
        "{\"n\": 1.10, \"text\": \"x\", \"result\": 0,\"result_2\":\"X\"}\n"
    );
    run("a.tsv", b"user\tpassword\nada\tmy old dog\nbob\thunter22\n", &[]).ok();
    assert!(
        provider.saw().contains("ada")
            && !provider.saw().contains("dog")
            && !provider.saw().contains("hunter")
    );

    assert_eq!(run("a.txt", b"a\rb\r", &[]).ok(), "a\tA\nb\tB\n");

    assert_eq!(
        run("a.csv", b"id,text\n1,a,\n2,b,\n", &[]).ok().lines().next(),
        Some("id,text,result,error")
    );
    assert!(
        run("a.tsv", b"id\ttext\n1\t\"Big\n2\t27\" wide\n", &column)
            .stderr
            .contains("rows: 2, failed: 0")
    );
    assert!(run("a.csv", b",text\n0,a\n1,b\n", &[]).ok().starts_with(",text,result,error\n0,a,"));
    assert!(run("a.csv", b"title\nHome | Acme\nBlog | Acme\n", &[]).stderr.contains("--column"));
    let key = format!("{}-----BEGIN PRIVATE KEY-----\n{}\n", rows(1_999).0, "Zm9vQmFy1".repeat(7));
    run("a.log", key.as_bytes(), &[]).ok();
    assert!(!provider.saw().contains("Zm9v"));

    let before = provider.bodies().len();
    assert!(
        run("a.csv", b"id,text\n1,new\n2,b\n3,c,d\n", &column)
            .stderr
            .contains("line 4 has more cells")
    );
    assert!(
        run("a.csv", clean.as_bytes(), &["--column", "body"])
            .stderr
            .contains("no header has a column")
    );
    assert!(run("a.csv", b"id,text\n1,\"open\n2,b\n", &column).stderr.contains("starts on line 2"));
    assert!(
        run("a.csv", b"id,password\n1,dog\n", &["--column", "password"])
            .stderr
            .contains("use --local")
    );
    assert_eq!(provider.bodies().len(), before);
}
