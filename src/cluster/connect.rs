//! From a kubeconfig to a client.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::exec::Terminal;
use super::handle::Cluster;
use super::kubeconfig::{self, Choice, Source};
use super::proxy;
use super::sign_in::SignIn;
use crate::fleet::labels;
use crate::port::{Access, Place};

impl Cluster {
    pub fn contexts(path: Option<&Path>) -> Vec<String> {
        let known = kubeconfig::find(path).ok().flatten().unwrap_or_default();
        known
            .contexts
            .into_iter()
            .map(|context| context.name)
            .collect()
    }

    pub async fn connect(access: &Access<'_>) -> Result<Self> {
        let source = Source {
            kubeconfig: access.kubeconfig.map(Path::to_owned),
            context: access.context.map(str::to_owned),
            impersonation: access.impersonation.clone(),
        };
        let Choice {
            config,
            context,
            user,
        } = source.read()?;
        let namespace = access
            .namespace
            .unwrap_or(&config.default_namespace)
            .to_owned();
        if !labels::is_dns_word(&namespace) {
            bail!("`{namespace}` is not a namespace's name");
        }
        let server = describe_server(&config);
        let terminal = if access.may_prompt {
            Terminal::Free
        } else {
            Terminal::Taken
        };
        // A later reading must find this context, though another may have become the current one.
        let source = Source {
            context: Some(context.clone()),
            ..source
        };
        let sign_in = SignIn::first(config, source, terminal)
            .await
            .map_err(anyhow::Error::msg)
            .with_context(|| format!("cannot sign in with the context {context}"))?;
        let place = Place {
            read_only: (access.read_only)(&context),
            context,
            namespace,
            simulated: false,
        };
        Ok(Self {
            sign_in: Arc::new(sign_in),
            place,
            server,
            fallback_user: user,
            clock: Arc::default(),
        })
    }
}

fn describe_server(config: &kube::Config) -> String {
    let url = config.cluster_url.to_string();
    let server = url.trim_end_matches('/');
    match &config.proxy_url {
        Some(url) => format!("{server} through the proxy {}", proxy::name(url)),
        None => server.to_owned(),
    }
}
