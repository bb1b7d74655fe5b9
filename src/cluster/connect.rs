//! From a kubeconfig to a client.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use kube::config::{ExecInteractiveMode, KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use super::Cluster;
use super::error::root_cause;
use crate::fleet::{labels, text};
use crate::port::{Access, Place};

const CONNECT: Duration = Duration::from_secs(8);
/// Longer than a watch lasts and than a webhook may take, so silence this long means a dead connection.
const SILENCE: Duration = Duration::from_secs(12);
const IN_CLUSTER: &str = "in-cluster";

impl Cluster {
    pub fn contexts(kubeconfig: Option<&std::path::Path>) -> Vec<String> {
        let known = read_kubeconfig(kubeconfig).ok().flatten().unwrap_or_default();
        known.contexts.into_iter().map(|context| context.name).collect()
    }

    pub async fn connect(access: &Access<'_>) -> Result<Self> {
        let (mut config, context, fallback_user) = match read_kubeconfig(access.kubeconfig)? {
            Some(kubeconfig) => choose_context(kubeconfig, access.context).await?,
            None => (in_cluster()?, IN_CLUSTER.to_owned(), IN_CLUSTER.to_owned()),
        };
        (config.connect_timeout, config.read_timeout, config.reset_reader_on_write) =
            (Some(CONNECT), Some(SILENCE), true);
        if let Some(helper) = config.auth_info.exec.as_mut().filter(|_| !access.may_prompt) {
            helper.interactive_mode = Some(ExecInteractiveMode::Never);
        }
        let namespace = access.namespace.unwrap_or(&config.default_namespace).to_owned();
        if !labels::is_dns_word(&namespace) {
            bail!("`{namespace}` is not a namespace's name");
        }
        let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let mut patient = config.clone();
        patient.read_timeout = None;
        let client = Client::try_from(config)
            .map_err(|error| anyhow!("cannot sign in with the context {context}: {}", root_cause(&error)))?;
        let place = Place { read_only: (access.read_only)(&context), context, namespace, simulated: false };
        Ok(Self { client, patient, place, server, fallback_user, clock: Arc::default() })
    }
}

/// `None` when there is no kubeconfig where kubectl would look.
fn read_kubeconfig(given: Option<&std::path::Path>) -> Result<Option<Kubeconfig>> {
    let read = |path: &std::path::Path| {
        Kubeconfig::read_from(path).map_err(|error| {
            // A parser's message quotes the lines around the fault, which may hold a key.
            let cause = root_cause(&error);
            anyhow!("cannot read the kubeconfig {}: {}", path.display(), cause.lines().next().unwrap_or_default())
        })
    };
    if let Some(path) = given {
        return read(path).map(Some);
    }
    let paths: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty()) {
        Some(paths) => std::env::split_paths(&paths).collect(),
        None => directories::BaseDirs::new().map(|dirs| dirs.home_dir().join(".kube/config")).into_iter().collect(),
    };
    let mut merged: Option<Kubeconfig> = None;
    for path in paths.iter().filter(|path| path.exists()) {
        merged = Some(
            merged
                .unwrap_or_default()
                .merge(read(path)?)
                .with_context(|| format!("cannot merge {}", path.display()))?,
        );
    }
    Ok(merged)
}

fn in_cluster() -> Result<Config> {
    if std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
        bail!(
            "no kubeconfig was found: pass --kubeconfig, set KUBECONFIG, or try `rollwave demo`, which needs no cluster"
        );
    }
    Config::incluster().context("no kubeconfig was found, and this pod's service account cannot be used")
}

async fn choose_context(kubeconfig: Kubeconfig, wanted: Option<&str>) -> Result<(Config, String, String)> {
    let known: Vec<&str> = kubeconfig.contexts.iter().map(|context| context.name.as_str()).collect();
    let Some(name) =
        wanted.or(kubeconfig.current_context.as_deref()).filter(|name| !name.is_empty()).map(str::to_owned)
    else {
        bail!("the kubeconfig has no current context: pass --context");
    };
    let Some(named) = kubeconfig.contexts.iter().find(|context| context.name == name) else {
        bail!(
            "the kubeconfig has no context {name}; it has {}",
            if known.is_empty() { "none".to_owned() } else { text::some_of(&known, 10) }
        );
    };
    let user = named.context.as_ref().and_then(|context| context.user.clone()).unwrap_or_else(|| name.clone());
    let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
    let unusable = |error: KubeconfigError| anyhow::Error::new(error).context(format!("cannot use the context {name}"));
    Ok((Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(unusable)?, name, user))
}
