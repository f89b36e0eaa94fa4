//! No way of giving crunch a table sends its passwords to the cloud.
//!
//! Each password here starts with `Zq`.

use std::path::Path;

use harness::{Run, Sandbox};
use serde_json::json;

use super::bulk::shouting;
use super::{Provider, crunch, tool_call};

const TABLES: [&str; 9] = [
    "Users export\n,name,Created (UTC),Passwort,\n\
     0,ann,2026,Zq,\n\n1,bob,2026,\"Zq, \"\"Zq\"\"\nZq\",\n",
    "sep=;\r\nname;password_hash;note\r\nann;Zq old Zq\r\nbob;Zq;x\r\n",
    "name,city\nann,Rome\n\nname,password\nbob,Zq\n",
    " id | name | password \n----+------+----------\n  \
     1 | ann  | Zq,Zq\n  2 | bob  | Zq|Zq\n(2 rows)\n",
    "  name   password\n0  ann  Zq Zq, Zq\n1  bob         Zq\n",
    "-[ RECORD 1 ]--\nname     | ann\npassword | Zq Zq\n\
     -[ RECORD 2 ]--\nname     | bob\npassword | Zq\n",
    "CREATE TABLE t (name text, password text);\n\
     INSERT INTO t VALUES\n('ann','Zq'),\n('bob','Zq');\n",
    "<table>\n<tr><th>name<th>API Key\n<tr><td>ann<td>Zq\n<tr><td>bob<td>Zq\n</table>\n",
    "{\"name\":\"ann\",\"Contraseña\":\"Zq\"}\n{\"name\":\"bob\",\"password\":\"Zq Zq\"}\n",
];

fn with_cloud() -> (Sandbox, Provider) {
    let mut sandbox = Sandbox::new();
    let cloud = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    (sandbox, cloud)
}

fn call_tool(sandbox: &Sandbox, input: &Path, output: Option<&str>) {
    let arguments =
        json!({"input": input, "task": "tldr", "each": output.is_some(), "output": output});
    let reply = crunch(sandbox, &["mcp"]).feed(tool_call(&arguments)).json();
    assert_eq!(reply["result"]["isError"], false, "{reply}");
}

#[test]
fn no_way_in_sends_a_password_column() {
    for table in TABLES {
        let (sandbox, cloud) = with_cloud();
        let text_file = sandbox.write("app/table.txt", table);
        let shown = crunch(&sandbox, &["redact"]).feed(table).ok();
        assert!(!shown.contains("Zq") && shown.contains("bob"), "{shown}");
        crunch(&sandbox, &["--task", "tldr"]).feed(table).ok();
        let rows = crunch(&sandbox, &["Shout.", "--each", "-"]).feed(table).ok();
        assert!(rows.contains("Zq") && rows.contains("BOB"), "{rows}");
        call_tool(&sandbox, &text_file, None);
        call_tool(&sandbox, &text_file, Some("out.txt"));
        // Read as CSV, some of these are refused and some are split in the wrong places.
        crunch(&sandbox, &["Shout.", "--each"]).arg(sandbox.write("app/table.csv", table)).run();
        crunch(&sandbox, &["Shout.", "--each", "-", "--column", "name"]).feed(table);
        assert!(!cloud.saw().contains("Zq"), "{table}\n{}", cloud.saw());
    }
}

#[test]
fn a_long_table_loses_every_password_in_parts_in_rows_and_in_a_stream() {
    let table = |rows: usize| {
        let rows: String =
            (0..rows).map(|row| format!("user{row},someone{row}@example.com,Zq{row}\n")).collect();
        format!("Users export\nname,email,password\n{rows}")
    };
    let mut sandbox = Sandbox::new();
    let shown = crunch(&sandbox, &["redact"]).feed(table(60_000)).ok();
    assert_eq!(shown.matches("@example.com,[REDACTED:credential]\n").count(), 60_000);

    let cloud = Provider::saying("Users.").acting_as(&mut sandbox, "CLOUDFLARE");
    assert!(crunch(&sandbox, &["--task", "tldr"]).feed(table(5_000)).stderr.contains("split into"));
    assert!(cloud.saw().contains("user4999") && !cloud.saw().contains("Zq"));

    let cloud = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    let ran = crunch(&sandbox, &["Shout.", "--each", "-"]).feed(table(2_500));
    assert!(ran.stderr.contains("credentials redacted: 2500"), "{}", ran.stderr);
    assert!(cloud.saw().contains("user2499") && !cloud.saw().contains("Zq"));
}

#[test]
fn utf16_is_redacted_with_or_without_its_mark() {
    let (sandbox, cloud) = with_cloud();
    for mark in ["", "\u{feff}"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let text = format!("{mark}name\tpassword\r\nann\tZq\r\n");
            let bytes: Vec<u8> = text.encode_utf16().flat_map(to_bytes).collect();
            assert_eq!(
                crunch(&sandbox, &["redact"]).feed(&bytes).ok(),
                "name\tpassword\r\nann\t[REDACTED:credential]\r\n"
            );
            crunch(&sandbox, &["--task", "tldr"]).feed(&bytes).ok();
            crunch(&sandbox, &["Shout.", "--each", "-"]).feed(&bytes).ok();
            call_tool(&sandbox, &sandbox.write("app/wide.txt", &bytes), None);
        }
    }
    let saw = cloud.saw();
    assert!(saw.contains("ann") && !saw.contains("Zq") && !saw.contains("u0000"), "{saw}");
}
