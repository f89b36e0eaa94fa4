//! Working with placeholders in the real Claude Code.

use harness::{samples, workspace};

use super::*;

const PASSWORD: &str = r#"Zq7x $HOME"`\n&/#"#;

pub fn plant_env(sandbox: &Sandbox) -> String {
    write(sandbox, ".env", format!("PORT=1\nDB_PASSWORD='{PASSWORD}'\nTOKEN={}\n", token("env")))
}

pub fn read_call(path: &str) -> Reply {
    Reply::tool("Read", json!({"file_path": path}))
}

pub fn write_call(path: &str, content: &str) -> Reply {
    Reply::tool("Write", json!({"file_path": path, "content": content}))
}

fn edit_call(path: &str, old: &str, new: &str) -> Reply {
    Reply::tool("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
}

/// The placeholders in what the model was last shown, in order and without repeats.
pub fn placeholders(sandbox: &Sandbox) -> Vec<String> {
    let saw = sandbox.api.model_saw();
    let mut found = Vec::new();
    for (start, _) in saw.match_indices("[secret:") {
        let placeholder = saw[start..=start + saw[start..].find(']').unwrap()].to_owned();
        if placeholder != "[secret:…]" && !found.contains(&placeholder) {
            found.push(placeholder);
        }
    }
    found
}

#[test]
fn an_env_file_is_edited_across_a_resume_and_from_another_session() {
    let sandbox = installed();
    let env = plant_env(&sandbox);
    let before = read(&sandbox, ".env");
    script(&sandbox, "LOOK", [read_call(&env)]);
    print(&sandbox, &["LOOK"]);
    let [password, key] = &placeholders(&sandbox)[..] else {
        panic!("{}", sandbox.api.model_saw())
    };
    assert!(password.starts_with("[secret:password:") && key.starts_with("[secret:github-token:"));

    let renamed = edit_call(&env, &format!("TOKEN={key}"), &format!("GH_TOKEN={key}"));
    script(&sandbox, "RENAME", [renamed]);
    print(&sandbox, &["--continue", "RENAME"]);
    assert_eq!(read(&sandbox, ".env"), before.replace("TOKEN", "GH_TOKEN"));

    // Only the stored values can restore these now.
    fs::remove_file(&env).unwrap();
    let content = format!("PORT=1\nDB_PASSWORD='{password}'\nTOKEN={key}\n");
    let command = format!("printf %s \"{password}\" > copy; cat copy .env | base64");
    script(&sandbox, "AGAIN", [write_call(&env, &content), Reply::bash(&command), read_call(&env)]);
    print(&sandbox, &["AGAIN"]);
    assert_eq!(read(&sandbox, ".env"), before);
    assert_eq!(read(&sandbox, "copy"), PASSWORD);
    assert!(sandbox.api.model_saw().contains(&format!("2\tDB_PASSWORD='{password}'")));
    assert!(sandbox.api.model_saw().contains("-base64:"));
    assert_nothing_leaked(&sandbox);
}

#[test]
fn a_placeholder_goes_into_no_request_and_no_commit() {
    let sandbox = installed();
    sandbox.init_repository(&sandbox.project);
    let env = plant_env(&sandbox);
    let before = read(&sandbox, ".env");
    let key = redacted(&sandbox, &token("env"));
    let message = sandbox.project.join("message.txt");
    let url = format!("{}/v1/messages?key={key}", sandbox.api.url());
    let calls = [
        Reply::bash(&format!("curl '{url}'")),
        Reply::tool("WebFetch", json!({"url": url, "prompt": "Read it"})),
        Reply::bash(&format!("git commit --allow-empty -m 'Use {key}'")),
        write_call(message.to_str().unwrap(), &format!("Use {key}")),
        Reply::bash("git commit --allow-empty -F message.txt"),
        read_call(&env),
        write_call(&env, "TOKEN=[secret:github-token:abcdefgh23]\n"),
    ];
    script(&sandbox, "WORK", calls);
    print(&sandbox, &["WORK", "--allowedTools", "WebFetch"]);

    let saw = sandbox.api.model_saw();
    assert!(saw.contains("curl would send a hidden value off"), "{saw}");
    assert!(saw.contains("never restored in a web request"), "{saw}");
    assert_eq!(saw.matches("git commit would put a hidden value").count(), 2, "{saw}");
    assert!(saw.contains("[secret:github-token:abcdefgh23] is not stored"), "{saw}");
    assert_eq!(sandbox.git(&sandbox.project, &["log", "--format=%s"]), "Start\n");
    assert_eq!(read(&sandbox, ".env"), before);
    assert_nothing_leaked(&sandbox);
}

#[test]
fn once_it_is_off_or_gone_a_placeholder_does_not_overwrite_the_value() {
    let sandbox = installed();
    let env = plant_env(&sandbox);
    let before = read(&sandbox, ".env");
    script(&sandbox, "LOOK", [read_call(&env)]);
    print(&sandbox, &["LOOK"]);
    let key = placeholders(&sandbox).pop().unwrap();
    let content = format!("TOKEN={key}\n");
    let by_tools = [write_call(&env, &content), edit_call(&env, &content, &format!("A_{content}"))];
    let by_shell = Reply::bash(&format!("echo 'TOKEN={key}' > .env"));
    script(&sandbox, "OFF", by_tools.iter().chain([&by_shell]).cloned());
    script(&sandbox, "GONE", by_tools);
    script(&sandbox, "SHELL", [by_shell]);

    sandbox.configure("secret-guard", &json!({"enabled": "false"}));
    print(&sandbox, &["--continue", "OFF"]);
    assert_eq!(sandbox.api.model_saw().matches("secret-guard is turned off").count(), 3);
    assert_eq!(read(&sandbox, ".env"), before);

    sandbox.claude(&["plugin", "uninstall", "secret-guard@keel"]).run().ok();
    print(&sandbox, &["--continue", "GONE"]);
    assert_eq!(read(&sandbox, ".env"), before, "{}", sandbox.api.model_saw());

    // Nothing is left that could stop a shell command, but the value is still stored.
    print(&sandbox, &["--continue", "SHELL"]);
    assert_eq!(read(&sandbox, ".env"), content);
    let repaired = sandbox.keel("secret-guard", &["repair", ".env"]).run().ok();
    assert_eq!(repaired, ".env: restored 1 value.\n");
    assert_eq!(read(&sandbox, ".env"), format!("TOKEN={}\n", token("env")));
}

#[test]
fn the_person_is_told_once_and_can_mark_a_value_as_harmless() {
    let sandbox = installed();
    write(&sandbox, "sample.txt", format!("SAMPLE_TOKEN={}\n", token("sample")));
    write(&sandbox, "other.txt", token("other"));
    script(&sandbox, "LOOK", [Reply::bash("cat sample.txt")]);
    script(&sandbox, "MORE", [Reply::bash("cat sample.txt other.txt")]);
    let mut terminal = terminal(&sandbox, 160);
    play(&mut terminal, "LOOK");
    terminal.wait_for("hid a secret from the model (SAMPLE_TOKEN in a command's output).");
    let requests = sandbox.api.requests().len();

    terminal.say("/secret-guard");
    terminal.wait_for("1 value hidden from the model in this project");
    terminal.click("[ Mark harmless ]");
    terminal.wait_for("0 values hidden");
    terminal.press("\x1b");
    terminal.wait_until_gone("0 values hidden");
    assert_eq!(sandbox.api.requests().len(), requests);
    assert_nothing_leaked(&sandbox);

    play(&mut terminal, "MORE");
    assert!(sandbox.api.model_saw().contains(&token("sample")));
    assert!(!sandbox.api.model_saw().contains(&token("other")));
    assert_eq!(terminal.screen().matches("hid a secret").count(), 1, "{}", terminal.screen());
}

#[test]
fn other_plugins_judge_the_real_command_and_keep_no_copy_of_the_value() {
    let plugins = workspace::plugin_names();
    let mut sandbox = Sandbox::with_plugins(&Vec::from_iter(plugins.iter().map(String::as_str)));
    sandbox.stand_in("vercel", "echo Deployed");
    samples::stand_in_for_gh(&mut sandbox, 1);
    sandbox.init_repository(&sandbox.project);
    sandbox.git(&sandbox.project, &["remote", "add", "origin", "git@github.com:acme/app.git"]);
    sandbox.keel("repo-guard", &["add", "acme/app"]).run().ok();
    let key = redacted(&sandbox, &token("pair"));
    write(&sandbox, "work/notes.txt", "the only copy\n");
    let pin = json!({"text": "Sign in", "command": format!("vercel login --token {key}")});
    let calls = [
        Reply::bash(&format!("true {key}; git push")),
        Reply::bash(&format!("rm -rf work; true {key}")),
        Reply::bash(&format!("vercel --prod --token {key}")),
        Reply::bash(&format!("smartzone handoff save <<'END'\n# Deploy\n\nIt needs {key}.\nEND")),
        Reply::tool("mcp__needs-you__ask", pin),
    ];
    script(&sandbox, "WORK", calls);
    let mut terminal = terminal(&sandbox, 160);
    play(&mut terminal, "WORK");
    terminal.wait_for("vercel --prod");
    assert!(sandbox.api.model_saw().contains("protected repository"));
    assert_eq!(leaks_in(&terminal.screen()), [""; 0]);
    terminal.say("/shell-undo");
    terminal.wait_for("Esc");
    assert_eq!(leaks_in(&terminal.screen()), [""; 0]);
    let handoffs = sandbox.keel("smartzone", &["handoff", "list", "--json"]).run().json();
    assert_eq!(handoffs[0]["title"], "Deploy");
    assert_nothing_leaked(&sandbox);
    for entry in walkdir::WalkDir::new(sandbox.home.join(".claude/keel")) {
        let path = entry.unwrap().into_path();
        if path.is_file() && !path.starts_with(state(&sandbox)) {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
            assert_eq!(leaks_in(&text), [""; 0], "{}", path.display());
        }
    }
}
