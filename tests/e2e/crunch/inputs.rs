//! The files that people really have, and the command lines that they really type.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;

use harness::{Run, Sandbox, eventually, workspace};
use serde_json::json;

use super::bulk::shouting;
use super::{Provider, crunch, tool_call};

fn with_provider() -> (Sandbox, Provider) {
    let mut sandbox = Sandbox::new();
    let provider = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    (sandbox, provider)
}

/// The workbooks were saved by openpyxl, and each log is two compressed streams in a row.
fn saved(name: &str) -> PathBuf {
    workspace::root().join("tests/e2e/crunch/files").join(name)
}

#[test]
fn windows_1252_gives_the_same_text_on_every_route() {
    let (sandbox, _provider) = with_provider();
    let bytes = b"Nr;Descripci\xf3n\r\n1;M\xfcller zahlt 5 \x80\r\n";
    let shouted = "NR;DESCRIPCIÓN\r\n1;MÜLLER ZAHLT 5 €\n";
    sandbox.write("app/t.csv", bytes);
    assert_eq!(crunch(&sandbox, &["Shout."]).feed(bytes).ok(), shouted);
    assert_eq!(crunch(&sandbox, &["Shout.", "t.csv"]).run().ok(), shouted);
    assert_eq!(
        crunch(&sandbox, &["redact"]).feed(bytes).ok(),
        "Nr;Descripción\r\n1;Müller zahlt 5 €\r\n"
    );
    let call = tool_call(&json!({"input": "t.csv", "task": "Shout."}));
    let reply = crunch(&sandbox, &["mcp"]).feed(call).json();
    assert_eq!(reply["result"]["content"][0]["text"], shouted.trim());
    for file in ["t.csv", "-"] {
        let arguments = ["Shout.", "--each", file, "--column", "Descripción"];
        assert_eq!(
            crunch(&sandbox, &arguments).feed(bytes).ok(),
            "\u{feff}Nr;Descripción;result;error\n1;Müller zahlt 5 €;MÜLLER ZAHLT 5 €;\n"
        );
    }
}

#[test]
fn compressed_logs_are_read_whole_and_a_cut_one_is_refused() {
    let (sandbox, _provider) = with_provider();
    for kind in ["gz", "bz2", "xz", "zst"] {
        let file = saved(&format!("two-parts.log.{kind}"));
        let bytes = fs::read(&file).unwrap();
        assert_eq!(crunch(&sandbox, &["Shout."]).feed(&bytes).ok(), "FIRST\nSECOND\n");
        let rows = crunch(&sandbox, &["Shout.", "--each"]).arg(file).run().ok();
        assert_eq!(rows, "first\tFIRST\nsecond\tSECOND\n");
        let cut = crunch(&sandbox, &["Shout."]).feed(&bytes[..bytes.len() - 5]);
        assert!(cut.code == Some(1) && cut.stderr.contains("cannot read stdin"), "{cut:?}");
    }
}

#[test]
fn a_workbook_comes_out_as_csv_in_which_text_stays_text() {
    let (sandbox, _provider) = with_provider();
    let run = |name: &str, more: &[&str]| {
        crunch(&sandbox, &["Shout.", "--each"]).arg(saved(name)).args(more).run()
    };
    assert_eq!(
        run("one-sheet.xlsx", &["--column", "body"]).ok(),
        "\u{feff}id,body,opened,paid,result,error\n\
         1,\"It crashes\non start\",2026-05-03,12.5,\"IT CRASHES\nON START\",\n\
         2,'=cmd(),2026-05-04 09:30:00,TRUE,'=CMD(),\n"
    );
    assert!(run("two-sheets.xlsx", &[]).stderr.contains("name one with --sheet: Tickets, Notes"));
    let notes = run("two-sheets.xlsx", &["--sheet", "notes"]).ok();
    assert_eq!(notes, "\u{feff}note,result,error\ncafé,CAFÉ,\n");
}

#[test]
fn a_folder_gives_one_result_for_each_file_that_git_does_not_ignore() {
    let (sandbox, provider) = with_provider();
    sandbox.write("app/.gitignore", "*.log\n");
    sandbox.write("app/docs/a.txt", "one\ntwo\n");
    sandbox.write("app/docs/more/b.md", "three");
    sandbox.write("app/docs/private.log", "private");
    sandbox.write("app/docs/.env", "private");
    sandbox.write("app/docs/z.png", b"\x89PNG\r\n\x1a\n\0\0");
    let outside = sandbox.write("outside", "private");
    std::os::unix::fs::symlink(outside, sandbox.project.join("docs/link")).unwrap();
    let texts = "file,result,error\ndocs/a.txt,\"ONE\nTWO\",\ndocs/more/b.md,THREE,\n";
    assert_eq!(
        crunch(&sandbox, &["Shout.", "--each", "docs"]).run().ok(),
        format!("{texts}docs/z.png,,\"it is a binary file (png), not text\"\n")
    );
    assert_eq!(
        crunch(&sandbox, &["--each", "docs/a.txt", "docs/more/b.md", "Shout."]).run().ok(),
        texts
    );
    assert!(!provider.saw().contains("private"));
}

#[test]
fn a_folder_with_a_protected_clone_in_it_stays_local() {
    let (sandbox, cloud) = with_provider();
    sandbox.init_repository(&sandbox.project);
    sandbox.write("app/notes/a.txt", "private");
    sandbox.write(".claude/protected-repos.json", r#"[{"dir": "~/app"}]"#);
    for arguments in [&["Shout.", "--each", "."][..], &["Shout.", "app/notes/a.txt"]] {
        let ran = crunch(&sandbox, arguments).current_dir(&sandbox.home).run();
        assert!(ran.code == Some(1) && ran.stderr.contains("is protected"), "{ran:?}");
    }
    assert!(cloud.bodies().is_empty());
}

#[test]
fn only_the_named_columns_and_fields_are_sent() {
    let (sandbox, provider) = with_provider();
    let rows = json!([{"message": {"text": "late", "from": "private"}, "n": 1}]);
    sandbox.write("app/t.json", format!("{rows:#}"));
    let arguments = ["Shout.", "--each", "t.json", "--column", "message.text"];
    let answered = crunch(&sandbox, &arguments).run().json();
    assert_eq!(answered, json!([{"message": rows[0]["message"], "n": 1, "result": "LATE"}]));

    sandbox.write("app/a.csv", "subject,from,body\na,private,b\n");
    sandbox.write("app/b.csv", "subject,from,body\nc,private,d\n");
    let arguments = ["Shout.", "--each", "a.csv", "b.csv", "--column", "subject,body"];
    let answered = crunch(&sandbox, &arguments).run().ok();
    assert!(
        answered.ends_with("\nc,private,d,\"SUBJECT: \"\"C\"\"\nBODY: \"\"D\"\"\",\n"),
        "{answered}"
    );
    assert!(!provider.saw().contains("private"));
}

#[test]
fn a_mistake_is_refused_before_anything_is_sent() {
    let (sandbox, provider) = with_provider();
    sandbox.write("app/t.csv", "id,body\n1,late\n");
    sandbox.write("app/other.csv", "body\nlate\n");
    sandbox.write("app/empty.txt", "\n");
    sandbox.write("app/a.pdf", b"%PDF-1.7\n\0");
    let cases: [(&[&str], i32, &str); 9] = [
        (&["--task", "summarize", "my notes.txt"], 1, "there is no file"),
        (&["--schema", r#"{"total": "number"}"#, "t.csv"], 2, "looks like an example"),
        (&["--each", "t.csv", "--labels", "bug,", "billing,", "other"], 2, "end in a comma"),
        (&["--each", "t.csv", "--labels", "bug", "billing"], 2, "the only label"),
        (&["--each", "t.csv", "--labels", "labels.txt"], 2, "cannot read labels.txt"),
        (&["--task", "summarize", "missing.txt"], 2, "there is no file missing.txt"),
        (&["--task", "summarize", "empty.txt"], 1, "empty.txt is empty"),
        (&["--task", "summarize", "a.pdf"], 1, "a binary file (pdf)"),
        (&["Shout.", "--each", "t.csv", "other.csv", "--column", "body"], 1, "differ in their"),
    ];
    for (arguments, code, cause) in cases {
        let ran = crunch(&sandbox, arguments).run();
        assert!(ran.code == Some(code) && ran.stderr.contains(cause), "{ran:?}");
    }
    let empty_file = File::open(sandbox.write("app/build.log", "")).unwrap();
    for stdin in [Stdio::from(empty_file), Stdio::piped()] {
        let mut command = crunch(&sandbox, &["--task", "summarize", "Only the errors."]);
        let stderr = command.stdin(stdin).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&stderr).contains("the input is empty"));
    }
    assert!(provider.bodies().is_empty());
}

#[test]
fn an_idle_stdin_is_pointed_out_and_still_waited_for() {
    let (sandbox, _provider) = with_provider();
    let log = sandbox.write("stderr", "");
    let mut command = crunch(&sandbox, &["hello"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log).unwrap());
    let child = command.spawn().unwrap();
    eventually("it speaks", || fs::read_to_string(&log).unwrap().contains("add < /dev/null"));
    assert_eq!(child.wait_with_output().unwrap().stdout, b"HELLO\n");
}
