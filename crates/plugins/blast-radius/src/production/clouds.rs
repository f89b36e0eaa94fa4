//! Tools whose target is often not in the command: a context, a workspace or a profile.

use std::path::Path;

use shell::flags::Flags;
use shell::{Call, is_among};

use super::words::{is_production, is_rehearsal_stage, mentions};

const KUBE_WITH_VALUE: &str =
    "--context --kube-context -n --namespace --kubeconfig --cluster -f -o -l -c";
const KUBE_READS: &str = "get describe logs top explain diff version api-resources cluster-info list ls status history show";
const KUBE_LOCAL: &str =
    "config completion kustomize template lint repo package dependency search create-chart";
const CLOUD_WITH_VALUE: &str =
    "--profile --project --configuration --subscription --region --output --format";
const CLOUD_READS: &str = "describe list get ls show info help read tail";

/// What earlier steps of the command have switched to.
#[derive(Default)]
pub struct Choices {
    context: Option<String>,
    workspace: Option<String>,
}

impl Choices {
    /// Nothing for a program that is not one of these tools.
    ///
    /// A target that the command names always counts. One that is only the default counts unless
    /// the command just reads.
    pub fn label(&mut self, call: &Call) -> Option<Option<String>> {
        Some(match call.program() {
            "kubectx" => {
                self.context = call.arguments().first().cloned();
                None
            }
            "kubectl" | "oc" | "helm" | "flux" => self.kubernetes(call),
            "terraform" | "tofu" | "terragrunt" | "pulumi" => self.infrastructure(call),
            "aws" | "gcloud" | "gsutil" | "az" | "cdk" | "sam" | "eksctl" | "aws-vault" => {
                cloud(call)
            }
            _ => return None,
        })
    }

    fn kubernetes(&mut self, call: &Call) -> Option<String> {
        let flags = Flags::parse(call.arguments(), KUBE_WITH_VALUE);
        if let ["config", "use-context", context] = flags.operands[..] {
            self.context = Some(context.to_owned());
        }
        let verb = flags.operands.first().filter(|verb| !is_among(verb, KUBE_LOCAL))?;
        let current =
            || self.context.clone().or_else(|| current_context(call, flags.value("--kubeconfig")));
        let context = flags.value("--context --kube-context --cluster").map(str::to_owned);
        let context = context.or_else(|| (!is_among(verb, KUBE_READS)).then(current)?);
        let namespace = || flags.value("-n --namespace").filter(|name| is_production(name));
        let context = context
            .filter(|name| is_production(name))
            .map(|name| format!("Kubernetes context {name}"));
        let mut named =
            call.arguments().iter().map(String::as_str).chain(call.variable("KUBECONFIG"));
        let may_be_elsewhere = flags.has("--context --kube-context")
            || self.context.is_some()
            || is_among(verb, KUBE_READS);
        let resource = (!may_be_elsewhere && named.any(is_production))
            .then(|| "Kubernetes resource".to_owned());
        context.or_else(|| Some(format!("Kubernetes namespace {}", namespace()?))).or(resource)
    }

    /// Real infrastructure counts as production unless something says that it is not.
    fn infrastructure(&mut self, call: &Call) -> Option<String> {
        let operands: Vec<_> = call
            .arguments()
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with('-'))
            .collect();
        if let ["workspace" | "stack", "select" | "new", name] = operands[..] {
            self.workspace = Some(name.to_owned());
        }
        let verb = match operands[..] {
            ["state", "rm" | "mv" | "push", ..] => "state",
            _ => operands
                .iter()
                .take(2)
                .find(|word| is_among(word, "apply destroy import taint up"))?,
        };
        let moved =
            call.arguments().iter().find_map(|word| word.strip_prefix("-chdir=")).unwrap_or(".");
        let saved =
            || Some(call.read(&format!("{moved}/.terraform/environment"))?.trim().to_owned());
        let workspace = call
            .variable("TF_WORKSPACE")
            .map(str::to_owned)
            .or(self.workspace.clone())
            .or_else(saved);
        let project = call.dir().map(|dir| dir.strip_prefix(&call.machine.home).unwrap_or(dir));
        let folders = project
            .into_iter()
            .flat_map(|dir| dir.iter().rev().take(2))
            .filter_map(|name| name.to_str());
        let signs = call
            .arguments()
            .iter()
            .map(String::as_str)
            .chain(workspace.as_deref())
            .chain(call.variable("AWS_PROFILE"));
        let tool = call.program();
        match signs.chain(folders).find(|sign| is_production(sign) || is_rehearsal_stage(sign)) {
            Some(sign) if is_production(sign) => Some(format!("{tool} {verb} in production")),
            Some(_) => None,
            None => Some(format!("{tool} {verb}, in an unnamed environment")),
        }
    }
}

fn current_context(call: &Call, named: Option<&str>) -> Option<String> {
    let default = call.machine.home.join(".kube/config");
    let files =
        named.or(call.variable("KUBECONFIG")).map_or(default.as_os_str(), |files| files.as_ref());
    std::env::split_paths(files).find_map(|file| {
        let config = call.read(file.to_str()?)?;
        let value = config
            .lines()
            .find_map(|line| line.trim_start_matches([' ', '"']).strip_prefix("current-context"))?;
        Some(value.trim_matches([' ', ':', '"', '\'', ',']).to_owned())
            .filter(|name| !name.is_empty())
    })
}

fn cloud(call: &Call) -> Option<String> {
    let (tool, flags) = (call.program(), Flags::parse(call.arguments(), CLOUD_WITH_VALUE));
    if flags
        .operands
        .first()
        .is_none_or(|first| is_among(first, "configure config auth login sso help synth build"))
    {
        return None;
    }
    let is_google = tool.starts_with('g');
    let variables: &[_] = if is_google {
        &["CLOUDSDK_CORE_PROJECT", "CLOUDSDK_ACTIVE_CONFIG_NAME"]
    } else {
        &["AWS_PROFILE"]
    };
    let own =
        call.own_variables().find(|(name, _)| variables.contains(name)).map(|(_, value)| value);
    let named = flags
        .value("--profile --project --configuration --subscription")
        .or(own)
        .map(str::to_owned);
    let is_emulated = call
        .arguments()
        .iter()
        .any(|word| word.contains("//localhost") || word.contains("//127.0.0.1"));
    if is_emulated
        || named
            .as_deref()
            .is_some_and(|account| is_rehearsal_stage(account) && !is_production(account))
    {
        return None;
    }
    let only_reads = flags
        .operands
        .iter()
        .take(4)
        .any(|word| mentions(word.split('-').next().unwrap_or(word), CLOUD_READS));
    let default = || {
        let inherited =
            variables.iter().find_map(|name| call.variable(name)).filter(|_| tool != "az");
        inherited.map(str::to_owned).or_else(|| is_google.then(|| gcloud_project(call))?)
    };
    let account =
        named.or_else(|| (!only_reads).then(default)?).filter(|account| is_production(account));
    let resource = || {
        call.arguments()
            .iter()
            .find(|word| !only_reads && is_production(word) && !Path::new(word).has_root())
    };
    account
        .map(|account| format!("{tool} profile {account}"))
        .or_else(|| resource().map(|_| format!("{tool}, on a production resource")))
}

fn gcloud_project(call: &Call) -> Option<String> {
    let read =
        |name: &str| call.read(call.machine.home.join(".config/gcloud").join(name).to_str()?);
    let active = read("active_config")?.trim().to_owned();
    let settings = read(&format!("configurations/config_{active}")).unwrap_or_default();
    let project = settings
        .lines()
        .find_map(|line| line.strip_prefix("project")?.trim_start().strip_prefix('='));
    Some(
        project
            .map(str::trim)
            .filter(|project| is_production(project))
            .map_or(active, str::to_owned),
    )
}
