//! agentcall, with shell scripts standing in for the agents.

use std::fs;
use std::process::Stdio;

use harness::{Run, Sandbox, eventually};

use super::agentcall;

fn repository_with(agent: &str, script: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.stand_in(agent, script);
    sandbox
}

#[test]
fn every_built_in_adapter_loads() {
    let listed = agentcall(&Sandbox::new(), &["--list", "--json"]).run().json();
    let statuses: Vec<_> = listed.as_array().unwrap().iter().map(|row| &row["status"]).collect();
    assert_eq!(statuses, ["not installed"; 11]);
}

#[test]
fn stdout_is_only_the_answer_and_a_large_prompt_arrives_whole() {
    let sandbox = repository_with("codex", "echo trace >&2; wc -c | tr -d ' '");
    assert_eq!(
        agentcall(&sandbox, &["codex", "two", "words"]).feed("x".repeat(5_000_000)).ok(),
        "5000011\n"
    );
}

#[test]
fn a_job_without_a_whole_answer_fails_with_its_cause() {
    #[track_caller]
    fn assert_fails(sandbox: &Sandbox, agent: &str, cause: &str) {
        let ran = agentcall(sandbox, &[agent, "task"]).run();
        assert_eq!(ran.code, Some(1), "{ran:?}");
        assert!(ran.stdout.is_empty() && ran.stderr.contains(cause), "{ran:?}");
    }
    let cases = [
        ("codex", "echo partial; echo 401 Unauthorized >&2; exit 3", "401 Unauthorized"),
        ("codex", "echo", "empty answer"),
        ("grok", r#"echo '{"type":"result","stop_reason":"cancelled"}'"#, "the reason cancelled"),
        (
            "gemini",
            r#"echo '{"response":"half","error":{"message":"quota"}}'"#,
            "did not finish: quota",
        ),
        (
            "coderabbit",
            r#"echo '{"type":"error","message":"rate limit"}'"#,
            "did not finish: rate limit",
        ),
    ];
    for (agent, script, cause) in cases {
        assert_fails(&repository_with(agent, script), agent, cause);
    }
    assert_fails(&repository_with("other", ""), "codex", "codex is not installed");
}

#[test]
fn a_mistake_in_the_call_exits_2() {
    for arguments in [
        &["nobody", "task"][..],
        &["codex"],
        &["vibe", "-M", "x", "task"],
        &["coderabbit", "-m", "rw"],
    ] {
        assert_eq!(agentcall(&Sandbox::new(), arguments).run().code, Some(2), "{arguments:?}");
    }
}

#[test]
fn an_agent_that_cannot_promise_to_read_only_gets_a_copy() {
    let script = r#"
        for prompt_file; do :; done
        read -r file <"$prompt_file"; cat "$file"; git status --short
        echo no >"$file"; echo no >link; git add -A; git commit -qm no
        pwd"#;
    let sandbox = repository_with("vibe", script);
    let file = sandbox.write("app/draft.txt", "uncommitted\n");
    std::os::unix::fs::symlink(&file, sandbox.project.join("link")).unwrap();
    std::os::unix::fs::symlink("app", sandbox.home.join("alias")).unwrap();
    sandbox.git(&sandbox.project, &["add", "draft.txt"]);
    let answer = agentcall(&sandbox, &["vibe"]).feed("~/alias/draft.txt\n").ok();
    assert_eq!(
        answer,
        format!("uncommitted\nA  draft.txt\n?? link\n{}\n", sandbox.project.display())
    );
    assert_eq!(fs::read_to_string(file).unwrap(), "uncommitted\n");
    assert_eq!(sandbox.git(&sandbox.project, &["rev-list", "--count", "HEAD"]).trim(), "1");
    assert_eq!(fs::read_dir(sandbox.root.join("tmp")).unwrap().count(), 0);
}

#[test]
fn writing_cannot_push_and_is_refused_in_a_protected_repository() {
    let script = r#"
        for to in origin mirror ~/server.git; do
            git push -q "$to" main 2>/dev/null || echo stopped
        done
        git fetch -q origin && echo fetched"#;
    let sandbox = repository_with("codex", script);
    let server = sandbox.home.join("server.git").display().to_string();
    sandbox.git(&sandbox.home, &["init", "--bare", "server.git"]);
    sandbox.git(&sandbox.project, &["remote", "add", "origin", &server]);
    let url = format!("file://{server}");
    sandbox.git(&sandbox.project, &["config", "remote.mirror.pushurl", &url]);
    assert_eq!(
        agentcall(&sandbox, &["codex", "-m", "rw", "task"]).run().ok(),
        "stopped\nstopped\nstopped\nfetched\n"
    );

    sandbox.write(".claude/protected-repos.json", r#"[{"dir": "~/app"}]"#);
    for flag in ["-mrw", "--worktree"] {
        let ran = agentcall(&sandbox, &["codex", flag, "task"]).run();
        assert!(ran.stderr.contains("is protected"), "{ran:?}");
    }
    agentcall(&sandbox, &["codex", "task"]).run().ok();
}

#[test]
fn a_worktree_keeps_the_work_apart_and_reports_the_diff() {
    let sandbox = repository_with("codex", "grep -q write && echo hello >new.txt; echo done");
    let report = agentcall(&sandbox, &["codex", "--worktree", "--json", "write"]).run().json();
    let diff = report["worktree"]["diff"].as_str().unwrap();
    assert!(diff.contains("+++ b/new.txt\n@@ -0,0 +1 @@\n+hello"), "{diff}");
    assert!(!sandbox.project.join("new.txt").exists());
    agentcall(&sandbox, &["codex", "--worktree", "look"]).run().ok();
    assert_eq!(sandbox.git(&sandbox.project, &["worktree", "list"]).lines().count(), 2);
}

#[test]
fn a_timeout_or_an_interrupt_ends_the_whole_tree() {
    // The script leaves an orphan, in a session of its own, that ignores SIGTERM.
    let script = r#"(setsid sh -c 'trap "" TERM; echo $$ >~/pid; sleep 600' &); sleep 600"#;
    for (timeout, code) in [("2", 124), ("0", 130)] {
        let sandbox = repository_with("codex", script);
        let mut command = agentcall(&sandbox, &["codex", "--timeout", timeout, "task"]);
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let pid =
            || fs::read_to_string(sandbox.home.join("pid")).unwrap_or_default().trim().to_owned();
        eventually("the orphan starts", || !pid().is_empty());
        if code == 130 {
            sandbox.command("sh").args(["-c", &format!("kill -INT {}", child.id())]).run().ok();
        }
        assert_eq!(child.wait().unwrap().code(), Some(code));
        assert_eq!(fs::read(format!("/proc/{}/cmdline", pid())).unwrap_or_default(), b"");
    }
}

#[test]
fn a_users_file_adds_or_overrides_an_agent() {
    let mut sandbox = repository_with("mine", r#"echo "$@""#);
    agentcall(&sandbox, &["--new", "mine"]).run().ok();
    assert!(agentcall(&sandbox, &["--new", "mine"]).run().stderr.contains("already exists"));
    assert_eq!(agentcall(&sandbox, &["mine", "-M", "{dir}", "task"]).run().ok(), "--model {dir}\n");
    assert_eq!(
        agentcall(&sandbox, &["--print-command", "mine", "-M", "big"]).run().ok(),
        "'mine' '--model' 'big'\n"
    );

    sandbox.write(
        ".config/agentcall/agents.d/codex.sh",
        r#"run_codex() { _run echo "$mode" "$model" "$prompt"; }"#,
    );
    assert_eq!(agentcall(&sandbox, &["codex", "-M", "m", "$(it's)"]).run().ok(), "ro m $(it's)\n");

    sandbox.stand_in("vibe", "echo $MISTRAL_API_KEY");
    sandbox.write(
        ".config/claude-craft/crunch.env",
        "MISTRAL_API_KEY=\r\nexport VIBE_API_KEY=\"dummy\"\r\n",
    );
    assert_eq!(agentcall(&sandbox, &["vibe", "task"]).run().ok(), "dummy\n");
}

#[test]
fn a_probe_prefers_the_status_command() {
    let mut sandbox = repository_with("codex", r#"[ "$*" = "login status" ]"#);
    sandbox.stand_in("kimi", r#"echo '{"role":"assistant","content":"BAD TOKEN"}'"#);
    sandbox.stand_in("glm", "echo 'quota exceeded' >&2; exit 1");
    sandbox.stand_in("agy", r#"echo '{"status":"SUCCESS","response":"OK."}'"#);
    let probe = ["--json", "--probe", "codex", "kimi", "glm", "agy", "grok"];
    let rows = agentcall(&sandbox, &probe).run().json();
    let statuses: Vec<_> = rows.as_array().unwrap().iter().map(|row| &row["status"]).collect();
    assert_eq!(statuses, ["ok", "needs auth", "quota exhausted", "ok", "not installed"]);
}

#[test]
fn an_idle_stdin_ends_at_the_timeout() {
    let sandbox = repository_with("codex", "cat");
    let mut command = agentcall(&sandbox, &["codex", "--timeout", "1", "hello"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(124));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("no text came on stdin within 1 s"));
}

#[test]
fn piped_input_is_decoded_and_never_binary() {
    let sandbox = repository_with("codex", "cat");
    assert_eq!(agentcall(&sandbox, &["codex"]).feed(b"M\xfcller: 5 \x80").ok(), "Müller: 5 €\n");
    assert!(agentcall(&sandbox, &["codex"]).feed(b"\0\x01").stderr.contains("binary data"));
}
