//! Tools whose target is often not in the command: a context, a workspace or a profile.

use std::ffi::OsStr;
use std::path::Path;

use shell::flags::Flags;
use shell::{Call, is_among};

use super::words::{is_production, is_rehearsal_stage, mentions};

const KUBE_READS: &str = "get describe logs top explain diff version api-resources cluster-info \
    list ls status history show";
const KUBE_LOCAL: &str =
    "config completion kustomize template lint repo package dependency search create-chart";
const INFRASTRUCTURE_CHANGES: &str = "apply destroy import taint up";
const CLOUD_LOCAL: &str = "configure config auth login sso help synth build";
const CLOUD_READS: &str = "describe list get ls show info help read tail";
/// A cloud tool's verb is among its first operands, as in `gcloud sql instances list`.
const MAX_OPERANDS_TO_VERB: usize = 4;
/// This many of the working directory's innermost folders may name an environment.
const FOLDERS_THAT_COUNT: usize = 2;

mod kube {
    shell::flags! {
        style: Exact;
        CONFIG_FILE = with_value("--kubeconfig");
        CONTEXT = with_value("--context --kube-context");
        CONTEXT_OR_CLUSTER = with_value("--context --kube-context --cluster");
        NAMESPACE = with_value("-n --namespace");
        OTHERS = with_value("-f -o -l -c");
    }
}

mod cloud {
    shell::flags! {
        style: Exact;
        ACCOUNT = with_value("--profile --project --configuration --subscription");
        OTHERS = with_value("--region --output --format");
    }
}

/// A family of programs that find their target in the same way.
#[derive(Clone, Copy)]
pub enum Tool {
    ContextSwitcher,
    Kubernetes,
    Infrastructure,
    Cloud,
}

impl Tool {
    pub fn of(program: &str) -> Option<Self> {
        match program {
            "kubectx" => Some(Self::ContextSwitcher),
            "kubectl" | "oc" | "helm" | "flux" => Some(Self::Kubernetes),
            "terraform" | "tofu" | "terragrunt" | "pulumi" => Some(Self::Infrastructure),
            "aws" | "gcloud" | "gsutil" | "az" | "cdk" | "sam" | "eksctl" | "aws-vault" => {
                Some(Self::Cloud)
            }
            _ => None,
        }
    }
}

/// What earlier steps of the command have switched to.
#[derive(Default)]
pub struct Choices {
    context: Option<String>,
    workspace: Option<String>,
}

impl Choices {
    /// Says why this call touches production, if it does, and notes what it switches to.
    ///
    /// A target that the command names always counts. One that is only the default counts unless
    /// the command just reads.
    pub fn label(&mut self, tool: Tool, call: &Call) -> Option<String> {
        match tool {
            Tool::ContextSwitcher => {
                self.context = call.arguments().first().cloned();
                None
            }
            Tool::Kubernetes => self.kubernetes(call),
            Tool::Infrastructure => self.infrastructure(call),
            Tool::Cloud => cloud(call),
        }
    }

    fn kubernetes(&mut self, call: &Call) -> Option<String> {
        let flags = kube::SYNTAX.parse(call.arguments());
        if let ["config", "use-context", context] = flags.operands[..] {
            self.context = Some(context.to_owned());
        }
        let verb = flags.operands.first()?;
        if is_among(verb, KUBE_LOCAL) {
            return None;
        }
        let only_reads = is_among(verb, KUBE_READS);
        let context = match flags.value(kube::CONTEXT_OR_CLUSTER) {
            Some(named) => Some(named.to_owned()),
            None if only_reads => None,
            None => self.context.clone().or_else(|| current_context(call, &flags)),
        };
        if let Some(context) = context
            && is_production(&context)
        {
            return Some(format!("Kubernetes context {context}"));
        }
        if let Some(namespace) = flags.value(kube::NAMESPACE)
            && is_production(namespace)
        {
            return Some(format!("Kubernetes namespace {namespace}"));
        }
        // A context that the command chose says more than the name of a file or a resource does.
        if only_reads || flags.has(kube::CONTEXT) || self.context.is_some() {
            return None;
        }
        if call.arguments().iter().any(|word| is_production(word))
            || call.variable("KUBECONFIG").is_some_and(is_production)
        {
            return Some("Kubernetes resource".to_owned());
        }
        None
    }

    /// Real infrastructure counts as production unless something says that it is not.
    fn infrastructure(&mut self, call: &Call) -> Option<String> {
        let arguments = || call.arguments().iter().map(String::as_str);
        let operands: Vec<_> = arguments().filter(|word| !word.starts_with('-')).collect();
        if let ["workspace" | "stack", "select" | "new", name] = operands[..] {
            self.workspace = Some(name.to_owned());
        }
        let verb = match operands[..] {
            ["state", "rm" | "mv" | "push", ..] => "state",
            // The first operand may be a flag's value, or terragrunt's `run-all`.
            _ => operands.iter().take(2).find(|word| is_among(word, INFRASTRUCTURE_CHANGES))?,
        };

        // The first of these signs that names an environment decides.
        let workspace = self.current_workspace(call);
        let mut signs: Vec<_> = arguments().collect();
        if let Some(workspace) = &workspace {
            signs.push(workspace);
        }
        if let Some(profile) = call.variable("AWS_PROFILE") {
            signs.push(profile);
        }
        if let Some(dir) = call.dir() {
            let project = dir.strip_prefix(&call.machine.home).unwrap_or(dir);
            signs.extend(project.iter().rev().take(FOLDERS_THAT_COUNT).filter_map(OsStr::to_str));
        }
        let tool = call.program();
        for sign in signs {
            if is_production(sign) {
                return Some(format!("{tool} {verb} in production"));
            }
            if is_rehearsal_stage(sign) {
                return None;
            }
        }
        Some(format!("{tool} {verb}, in an unnamed environment"))
    }

    fn current_workspace(&self, call: &Call) -> Option<String> {
        if let Some(name) = call.variable("TF_WORKSPACE").or(self.workspace.as_deref()) {
            return Some(name.to_owned());
        }
        let dir = call.arguments().iter().find_map(|word| word.strip_prefix("-chdir="));
        let saved = call.read(&format!("{}/.terraform/environment", dir.unwrap_or(".")))?;
        Some(saved.trim().to_owned())
    }
}

/// The context that is chosen in the first of Kubernetes' configuration files to have one.
fn current_context(call: &Call, flags: &Flags) -> Option<String> {
    let default = call.machine.home.join(".kube/config");
    let files = match flags.value(kube::CONFIG_FILE).or(call.variable("KUBECONFIG")) {
        Some(files) => OsStr::new(files),
        None => default.as_os_str(),
    };
    std::env::split_paths(files).find_map(|file| context_in(&call.read(file.to_str()?)?))
}

/// The configuration may be YAML or JSON.
fn context_in(config: &str) -> Option<String> {
    let value = config
        .lines()
        .find_map(|line| line.trim_start_matches([' ', '"']).strip_prefix("current-context"))?;
    let name = value.trim_matches([' ', ':', '"', '\'', ',']);
    if name.is_empty() { None } else { Some(name.to_owned()) }
}

fn cloud(call: &Call) -> Option<String> {
    let tool = call.program();
    let flags = cloud::SYNTAX.parse(call.arguments());
    if is_among(flags.operands.first()?, CLOUD_LOCAL) {
        return None;
    }
    let is_emulator = |word: &String| word.contains("//localhost") || word.contains("//127.0.0.1");
    if call.arguments().iter().any(is_emulator) {
        return None;
    }
    let is_reading_verb =
        |word: &&str| mentions(word.split('-').next().unwrap_or(word), CLOUD_READS);
    let only_reads = flags.operands.iter().take(MAX_OPERANDS_TO_VERB).any(is_reading_verb);

    let account = match named_account(call, &flags) {
        Some(named) if is_rehearsal_stage(named) && !is_production(named) => return None,
        Some(named) => Some(named.to_owned()),
        None if only_reads => None,
        None => default_account(call),
    };
    if let Some(account) = account
        && is_production(&account)
    {
        return Some(format!("{tool} profile {account}"));
    }
    let is_production_resource = |word: &String| is_production(word) && !Path::new(word).has_root();
    if !only_reads && call.arguments().iter().any(is_production_resource) {
        return Some(format!("{tool}, on a production resource"));
    }
    None
}

fn is_googles(tool: &str) -> bool {
    matches!(tool, "gcloud" | "gsutil")
}

fn account_variables(tool: &str) -> &'static [&'static str] {
    if is_googles(tool) {
        &["CLOUDSDK_CORE_PROJECT", "CLOUDSDK_ACTIVE_CONFIG_NAME"]
    } else {
        &["AWS_PROFILE"]
    }
}

/// The account that the command line itself chooses, with a flag or a variable.
fn named_account<'a>(call: &'a Call, flags: &Flags<'a>) -> Option<&'a str> {
    if let Some(account) = flags.value(cloud::ACCOUNT) {
        return Some(account);
    }
    let variables = account_variables(call.program());
    let (_, account) = call.own_variables().find(|(name, _)| variables.contains(name))?;
    Some(account)
}

/// The account that the environment or the tool's own configuration chooses.
fn default_account(call: &Call) -> Option<String> {
    let tool = call.program();
    if tool == "az" {
        return None;
    }
    if let Some(account) = account_variables(tool).iter().find_map(|name| call.variable(name)) {
        return Some(account.to_owned());
    }
    if is_googles(tool) { gcloud_project(call) } else { None }
}

/// The active configuration's project if that is production, or else the configuration's name.
fn gcloud_project(call: &Call) -> Option<String> {
    let read =
        |name: &str| call.read(call.machine.home.join(".config/gcloud").join(name).to_str()?);
    let active = read("active_config")?.trim().to_owned();
    let settings = read(&format!("configurations/config_{active}")).unwrap_or_default();
    let project = settings
        .lines()
        .find_map(|line| line.strip_prefix("project")?.trim_start().strip_prefix('='));
    match project.map(str::trim) {
        Some(project) if is_production(project) => Some(project.to_owned()),
        _ => Some(active),
    }
}
