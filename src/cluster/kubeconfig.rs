//! Picks a context from the kubeconfigs, which kube reads and merges.
//!
//! `Config::from_custom_kubeconfig` cannot take the last step. It reads the proxy variables itself, fails on a
//! `NO_PROXY` that kubectl accepts, such as one that ends in a comma, and takes an empty field for a value.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use kube::Config;
use kube::config::{AuthInfo, Cluster, Kubeconfig};
use serde::Deserialize;
use serde_json::json;

use super::cause::root_cause;
use super::{proxy, tls};
use crate::fleet::text;
use crate::port::Impersonation;

const CONNECT: Duration = Duration::from_secs(8);
/// Longer than a watch lasts and than a webhook may take, so silence this long means a dead connection.
const SILENCE: Duration = Duration::from_secs(12);
const IN_CLUSTER: &str = "in-cluster";
const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// One context, with its credentials still to be fetched.
pub struct Choice {
    pub config: Config,
    pub context: String,
    pub user: String,
}

/// What the command line says of the kubeconfig.
pub struct Source {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub impersonation: Impersonation,
}

impl Source {
    pub fn read(&self) -> Result<Choice> {
        Choice::read(self.kubeconfig.as_deref(), self.context.as_deref())?
            .acting_as(&self.impersonation)
    }
}

impl Choice {
    pub fn acting_as(mut self, impersonation: &Impersonation) -> Result<Self> {
        let credentials = &mut self.config.auth_info;
        if let Some(user) = &impersonation.user {
            credentials.impersonate = Some(user.clone());
        }
        if !impersonation.groups.is_empty() {
            credentials.impersonate_groups = Some(impersonation.groups.clone());
        }
        let has_groups = credentials
            .impersonate_groups
            .as_ref()
            .is_some_and(|groups| !groups.is_empty());
        match &credentials.impersonate {
            Some(user) => self.user.clone_from(user),
            None if has_groups => {
                bail!("a group can be impersonated only together with a user: pass --as")
            }
            None => {}
        }
        Ok(self)
    }

    fn read(path: Option<&Path>, context: Option<&str>) -> Result<Self> {
        let found = find(path)?;
        let has_contexts = found
            .as_ref()
            .is_some_and(|found| !found.contexts.is_empty());
        if path.is_none()
            && !has_contexts
            && let Some(host) = variable("KUBERNETES_SERVICE_HOST")
        {
            let port = variable("KUBERNETES_SERVICE_PORT");
            let account = in_cluster(Path::new(ACCOUNT), &host, port.as_deref().unwrap_or("443"))
                .context(
                "no kubeconfig was found, and this pod's service account cannot be used",
            )?;
            return Self::within(&account, context);
        }
        let kubeconfig = found.context(
            "no kubeconfig was found: pass --kubeconfig, set KUBECONFIG, or try `rollwave demo`, which needs no cluster",
        )?;
        Self::within(&kubeconfig, context)
    }

    pub fn within(kubeconfig: &Kubeconfig, wanted: Option<&str>) -> Result<Self> {
        let Some(name) = wanted.or(given(&kubeconfig.current_context)) else {
            bail!("the kubeconfig has no current context: pass --context");
        };
        let Some(named) = kubeconfig
            .contexts
            .iter()
            .find(|context| context.name == name)
        else {
            bail!(
                "the kubeconfig has no context {name}; it has {}",
                list_contexts(kubeconfig)
            );
        };
        let context = named.context.clone().unwrap_or_default();
        let config = configure(kubeconfig, &context)
            .with_context(|| format!("cannot use the context {name}"))?;
        Ok(Self {
            config,
            context: name.to_owned(),
            user: given(&context.user).unwrap_or(name).to_owned(),
        })
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn list_contexts(kubeconfig: &Kubeconfig) -> String {
    let names: Vec<_> = kubeconfig
        .contexts
        .iter()
        .map(|named| named.name.as_str())
        .collect();
    if names.is_empty() {
        "none".to_owned()
    } else {
        text::some_of(&names, 10)
    }
}

/// Go cannot tell an empty field from a missing one, and kubectl writes both.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|value| !value.is_empty())
}

/// `None` when there is no kubeconfig where kubectl would look.
pub fn find(path: Option<&Path>) -> Result<Option<Kubeconfig>> {
    if let Some(path) = path {
        return read(path).map(Some);
    }
    // `Kubeconfig::from_env` would fail on a missing file, which kubectl skips.
    let mut merged: Option<Kubeconfig> = None;
    for path in usual_paths().iter().filter(|path| path.exists()) {
        let both = merged.unwrap_or_default().merge(read(path)?);
        merged = Some(both.with_context(|| format!("cannot merge {}", path.display()))?);
    }
    Ok(merged)
}

/// Where kubectl looks when it is given no file.
pub fn usual_paths() -> Vec<PathBuf> {
    match env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty()) {
        Some(paths) => env::split_paths(&paths).collect(),
        None => Vec::from_iter(
            directories::BaseDirs::new().map(|dirs| dirs.home_dir().join(".kube/config")),
        ),
    }
}

pub fn read(path: &Path) -> Result<Kubeconfig> {
    let mut kubeconfig = Kubeconfig::read_from(path).map_err(|error| {
        // A parser's message quotes the lines around the fault, which may hold a key.
        let cause = root_cause(&error);
        anyhow!(
            "cannot read the kubeconfig {}: {}",
            path.display(),
            cause.lines().next().unwrap_or_default()
        )
    })?;
    kubeconfig.current_context.take_if(|name| name.is_empty());
    // kube would refuse to merge files that differ in these.
    kubeconfig.kind = None;
    kubeconfig.api_version = None;
    drop_empty_paths(&mut kubeconfig, path);
    Ok(kubeconfig)
}

/// kube puts the kubeconfig's folder before each relative path, and so makes that folder of an empty one.
fn drop_empty_paths(kubeconfig: &mut Kubeconfig, file: &Path) {
    let clusters = kubeconfig
        .clusters
        .iter_mut()
        .filter_map(|named| named.cluster.as_mut());
    let users = kubeconfig
        .auth_infos
        .iter_mut()
        .filter_map(|named| named.auth_info.as_mut());
    let authorities = clusters.map(|cluster| &mut cluster.certificate_authority);
    let credentials = users.flat_map(|user| {
        [
            &mut user.client_certificate,
            &mut user.client_key,
            &mut user.token_file,
        ]
    });
    for field in authorities.chain(credentials) {
        field.take_if(|path| Some(Path::new(path)) == file.parent());
    }
}

/// The kubeconfig that a pod's mounted account amounts to.
fn in_cluster(account: &Path, host: &str, port: &str) -> Result<Kubeconfig> {
    let token = account.join("token");
    fs::metadata(&token).with_context(|| format!("cannot read {}", token.display()))?;
    let namespace = fs::read_to_string(account.join("namespace")).unwrap_or_default();
    let server = if host.contains(':') {
        format!("https://[{host}]:{port}")
    } else {
        format!("https://{host}:{port}")
    };
    let context = json!({"cluster": IN_CLUSTER, "user": IN_CLUSTER, "namespace": namespace.trim()});
    Ok(Kubeconfig::deserialize(json!({
        "clusters": [{"name": IN_CLUSTER, "cluster": {"server": server, "certificate-authority": account.join("ca.crt")}}],
        "users": [{"name": IN_CLUSTER, "user": {"tokenFile": token}}],
        "contexts": [{"name": IN_CLUSTER, "context": context}],
        "current-context": IN_CLUSTER,
    }))?)
}

fn configure(kubeconfig: &Kubeconfig, context: &kube::config::Context) -> Result<Config> {
    let cluster = kubeconfig
        .clusters
        .iter()
        .find(|named| named.name == context.cluster);
    let Some(cluster) = cluster.and_then(|named| named.cluster.as_ref()) else {
        bail!("the kubeconfig has no cluster {}", context.cluster);
    };
    let server = given(&cluster.server).context("its cluster has no server")?;
    let url = if server.contains("://") {
        server.to_owned()
    } else {
        format!("https://{server}")
    };
    let mut config = Config::new(
        url.parse()
            .with_context(|| format!("its server `{server}` is not a URL"))?,
    );
    config.proxy_url = proxy::choose(given(&cluster.proxy_url), &config.cluster_url)
        .map_err(anyhow::Error::msg)?;
    config.default_namespace = given(&context.namespace).unwrap_or("default").to_owned();
    config.root_cert = authorities(cluster).map_err(anyhow::Error::msg)?;
    config.tls_server_name = given(&cluster.tls_server_name).map(str::to_owned);
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.disable_compression = cluster.disable_compression == Some(true);
    config.connect_timeout = Some(CONNECT);
    config.read_timeout = Some(SILENCE);
    config.reset_reader_on_write = true;
    if let Some(user) = given(&context.user) {
        config.auth_info = credentials(kubeconfig, user)?;
    }
    if let Some(exec) = &mut config.auth_info.exec
        && exec.provide_cluster_info
    {
        exec.cluster = Some(cluster.try_into()?);
    }
    Ok(config)
}

/// A user's fields, without the empty ones. An unknown user has none, as in kubectl, which suits `kubectl proxy`.
fn credentials(kubeconfig: &Kubeconfig, user: &str) -> Result<AuthInfo> {
    let named = kubeconfig
        .auth_infos
        .iter()
        .find(|named| named.name == user);
    let written = named.and_then(|named| named.auth_info.clone());
    let mut fields = json!(written.unwrap_or_default());
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| *value != "");
    }
    Ok(AuthInfo::deserialize(fields)?)
}

fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, String> {
    const FIELD: &str = "certificate-authority";
    let blocks = tls::read_pem(
        FIELD,
        given(&cluster.certificate_authority_data),
        given(&cluster.certificate_authority),
    )?;
    blocks
        .map(|blocks| tls::certificates(FIELD, blocks))
        .transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pods_account_gives_its_server_authority_token_and_namespace_or_names_the_missing_file() {
        let account = tempfile::tempdir().unwrap();
        let missing = in_cluster(account.path(), "::1", "6443")
            .unwrap_err()
            .to_string();
        assert!(missing.ends_with("/token"), "{missing}");

        let authority = "-----BEGIN CERTIFICATE-----\nAQID\n-----END CERTIFICATE-----\n";
        for (name, text) in [
            ("token", "secret"),
            ("namespace", "retail\n"),
            ("ca.crt", authority),
        ] {
            fs::write(account.path().join(name), text).unwrap();
        }
        let config = Choice::within(&in_cluster(account.path(), "::1", "6443").unwrap(), None)
            .unwrap()
            .config;
        assert_eq!(config.cluster_url, "https://[::1]:6443/");
        assert_eq!(
            (&*config.default_namespace, config.root_cert),
            ("retail", Some(vec![vec![1, 2, 3]]))
        );
        assert_eq!(
            config.auth_info.token_file.as_deref(),
            account.path().join("token").to_str()
        );
    }
}
