//! From a kubeconfig to a client.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::directory::OnDisk;
use super::exec::Terminal;
use super::handle;
use super::handle::Cluster;
use super::helpers::Helpers;
use super::kubeconfig::{self, Choice, Source};
use super::sign_in::SignIn;
use crate::fleet::labels;
use crate::port::{Access, Place, Ports};

impl Cluster {
    pub fn contexts(path: Option<&Path>) -> Vec<String> {
        let known = kubeconfig::find(path).ok().flatten().unwrap_or_default();
        known
            .contexts
            .into_iter()
            .map(|context| context.name)
            .collect()
    }

    pub async fn connect(access: &Access<'_>) -> Result<Ports> {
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
        let server = handle::describe_server(&config);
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
        let helpers = Arc::new(Helpers::default());
        let sign_in = SignIn::first(config, Some(source), Arc::clone(&helpers), terminal)
            .await
            .map_err(anyhow::Error::msg)
            .with_context(|| format!("cannot sign in with the context {context}"))?;
        let place = Place {
            read_only: (access.read_only)(&context),
            context,
            namespace,
            simulated: false,
        };
        let directory = Arc::new(OnDisk::new(access, &place, helpers));
        let cluster = Self::new(sign_in, place.clone(), server, user);
        Ok(Ports {
            directory,
            ..Ports::new(place, Arc::new(cluster))
        })
    }
}
