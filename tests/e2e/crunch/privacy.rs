use harness::server::Answer;
use harness::{Run, Sandbox};
use serde_json::json;

use super::{Provider, crunch, status};

const TEXT: &str = "Ada Lovelace of 12 High Street has DB_PASS=hunter22 and dummy-GROQ";

fn cloud_and_local(sandbox: &mut Sandbox) -> (Provider, Provider) {
    let cloud = Provider::saying("cloud").acting_as(sandbox, "GROQ");
    let local = Provider::saying("local").acting_as(sandbox, "LOCAL");
    (cloud, local)
}

#[test]
fn the_cloud_gets_no_credential_but_does_get_personal_data() {
    let mut sandbox = Sandbox::new();
    let (cloud, local) = cloud_and_local(&mut sandbox);
    crunch(&sandbox, &["--system", TEXT, "--task", TEXT, TEXT]).feed(TEXT).ok();
    let clean = crunch(&sandbox, &["redact"]).feed(TEXT).ok();
    assert_eq!(
        clean,
        "Ada Lovelace of 12 High Street has DB_PASS=[REDACTED:credential] and [REDACTED:key]"
    );
    assert_eq!(cloud.saw().matches(&clean).count(), 4);

    for flag in ["--locl", "-local", "—local"] {
        assert_ne!(crunch(&sandbox, &[flag]).feed(TEXT).code, Some(0));
    }
    assert_eq!(crunch(&sandbox, &["--local"]).feed(TEXT).ok(), "local\n");
    assert!(local.saw().contains(TEXT) && cloud.bodies().len() == 1);
}

#[test]
fn work_in_or_on_a_protected_repository_stays_local() {
    let mut sandbox = Sandbox::new();
    let (cloud, _local) = cloud_and_local(&mut sandbox);
    sandbox.init_repository(&sandbox.project);
    let file = sandbox.write("app/rows.txt", "one\n");
    sandbox.write(".claude/protected-repos.json", r#"[{"dir": "~/app"}]"#);
    assert_eq!(crunch(&sandbox, &["text"]).run().ok(), "local\n");
    let mut by_name = crunch(&sandbox, &["Do it.", "--each"]);
    by_name.arg(&file).current_dir(&sandbox.home);
    assert_eq!(by_name.run().ok(), "one\tlocal\n");
    let mut as_stdin = crunch(&sandbox, &[]);
    as_stdin.stdin(std::fs::File::open(file).unwrap()).current_dir(&sandbox.home);
    assert_eq!(as_stdin.output().unwrap().stdout, b"local\n");
    assert!(cloud.bodies().is_empty());
    let saved = json!({"crunch@keel": {"options": {"cloud_in_protected": true}}});
    sandbox.edit_json(".claude/settings.json", |settings| settings["pluginConfigs"] = saved);
    assert_eq!(crunch(&sandbox, &["text"]).run().ok(), "cloud\n");
}

#[test]
fn another_redactor_can_stand_in_and_its_failure_keeps_the_text_local() {
    let mut sandbox = Sandbox::new();
    let (cloud, _local) = cloud_and_local(&mut sandbox);
    sandbox.prepend_to_path(which::which("node").unwrap().parent().unwrap());
    let module = sandbox.write(
        "scrub.mjs",
        "export const scrub = text => ({ text: text.replace('Ada', 'Anon'), redactions: 1 })",
    );
    sandbox.set("CRUNCH_SCRUB_MODULE", module);
    assert_eq!(crunch(&sandbox, &[]).feed(TEXT).ok(), "cloud\n");
    for broken in ["cat; exit 1", "true"] {
        sandbox.set("CRUNCH_SCRUB_COMMAND", broken);
        assert_eq!(crunch(&sandbox, &[]).feed(TEXT).ok(), "local\n");
    }
    assert_eq!(cloud.bodies().len(), 1);
    assert!(cloud.saw().contains("Anon Lovelace") && !cloud.saw().contains("dummy"));
}

#[test]
fn local_means_no_proxy_no_redirect_and_no_other_host() {
    let mut sandbox = Sandbox::new();
    let elsewhere = Provider::saying("elsewhere");
    let target = format!("{}/v1/chat/completions", elsewhere.server.url());
    let redirect = move |_: &str| Answer {
        status: 307,
        headers: vec![("location".into(), target.clone())],
        body: Vec::new(),
    };
    let local = Provider::answering(redirect).acting_as(&mut sandbox, "LOCAL");
    sandbox.set("NO_PROXY", "");
    sandbox.set("ALL_PROXY", elsewhere.server.url());
    assert!(crunch(&sandbox, &["--local", "text"]).run().stderr.contains("HTTP 307"));
    sandbox.set("CRUNCH_LOCAL_BASE", "http://localhost:1@gpu.invalid/v1");
    assert!(crunch(&sandbox, &["--local", "text"]).run().stderr.contains("own_hosts"));
    assert_eq!([local.bodies().len(), elsewhere.bodies().len()], [1, 0]);
}

#[test]
fn a_server_is_found_and_identified_before_it_gets_text() {
    let ollama = Provider::serving(|path, _| match path {
        "/v1/models" => status(200, &json!({"data": [{"id": "far"}]})),
        "/api/tags" => {
            let far = json!({"name": "far", "remote_host": "https://ollama.invalid"});
            status(200, &json!({"models": [far, {"name": "a-embed"}, {"name": "near"}]}))
        }
        "/api/chat" => status(200, &json!({"message": {"content": "here"}, "done_reason": "stop"})),
        _ => Answer::not_found(),
    });
    let mut sandbox = Sandbox::new();
    let stranger = Provider::saying("stranger");
    let ports = [&stranger, &ollama]
        .map(|provider| provider.server.url().rsplit(':').next().unwrap().to_owned());
    sandbox.set("CRUNCH_LOCAL_BASE", "");
    sandbox.set("CRUNCH_LOCAL_PORTS", ports.join(","));
    let refused = crunch(&sandbox, &["--local", "--model", "far", "text"]).run();
    assert!(refused.stderr.contains("Ollama's cloud"));
    assert_eq!(crunch(&sandbox, &["--local", "text"]).run().ok(), "here\n");
    let [body] = &ollama.bodies()[..] else { panic!("{}", ollama.saw()) };
    assert_eq!(
        json!([body["model"], body["truncate"], body["shift"]]),
        json!(["near", false, false])
    );
    assert!(stranger.bodies().is_empty());
}
