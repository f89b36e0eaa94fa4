mod agentcall;
mod guard;
mod nudge;
mod real_agents;
mod sessions;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use harness::Sandbox;

fn agentcall(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    sandbox.keel("delegation", &[&["agentcall"], arguments].concat())
}

/// Puts a shell script on PATH under an agent's name.
fn stand_in(sandbox: &mut Sandbox, name: &str, script: &str) {
    let file = sandbox.write(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.prepend_to_path(file.parent().unwrap());
}
