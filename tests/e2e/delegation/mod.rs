mod agentcall;
mod guard;
mod nudge;
mod real_agents;
mod sessions;
mod temporary;

use std::process::Command;

use harness::Sandbox;

fn agentcall(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    sandbox.keel("delegation", &[&["agentcall"], arguments].concat())
}
