//! `rollwave console`

use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use tokio::runtime::Handle;

use crate::cli::advice;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::globals::Globals;
use crate::cli::shell::Shell;
use crate::ops::{Session, Snapshot, Subject, workload};
use crate::port::{Access, Place};
use crate::rollout::spec::names;
use crate::rollout::status::Status;
use crate::tui;
use crate::tui::{Destination, Focus, Host};
use std::path::Path;

#[derive(Args, Default)]
pub struct Console {
    /// A rollout, deployment/NAME or daemonset/NAME [default: the only rollout, or else a picker]
    #[arg(value_parser = focus)]
    name: Option<Focus>,
}

fn focus(text: &str) -> Result<Focus, String> {
    if text.contains('/') {
        text.parse().map(Focus::Workload)
    } else {
        names::check_rollout(text).map(Focus::Rollout)
    }
}

impl Console {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        tui::check_terminal().map_err(usage)?;
        let subject = match &self.name {
            Some(Focus::Rollout(name)) => Subject::Rollout(name.clone()),
            Some(Focus::Workload(_)) => Subject::Nodes,
            None => Subject::All,
        };
        let session = shell.open(subject).await?;
        // The console may move on to another context, and this one must not then stay watched.
        shell.forget_session();
        show(shell, session, self.name, None).await
    }
}

/// Each context is read-only or not by its own setting, and all are under `--read-only` and `--as`.
fn host(shell: &Shell<impl Backend>, first: &Place) -> Host {
    let backend = shell.backend.clone();
    let config = shell.config.clone();
    let runtime = Handle::current();
    let kubeconfig = shell.globals.kubeconfig.clone();

    let impersonation = shell.globals.impersonation();
    let contexts = if first.simulated {
        Vec::new()
    } else {
        backend.contexts(kubeconfig.as_deref())
    };
    let is_read_only = shell.globals.read_only_rule(&config);
    let clusters_from = shell.globals.clusters_from(&config).map(Path::to_owned);
    let connect = move |to: &Destination| {
        let access = Access {
            kubeconfig: kubeconfig.as_deref(),
            context: Some(&to.context),
            namespace: to.namespace.as_deref(),
            impersonation: &impersonation,
            read_only: Arc::clone(&is_read_only),
            clusters_from: clusters_from.as_deref(),
            may_prompt: false,
        };
        let ports = runtime.block_on(backend.connect(&access))?;
        Ok(Session::with_config(ports, &Subject::All, &config))
    };
    let globals = shell.globals.clone();
    let first = first.clone();
    let advise = move |place: &Place, snapshot: &Snapshot, status: &Status| {
        let globals = aimed_at(place, &first, globals.clone());
        advice::advise(&globals, snapshot, status).command
    };
    Host {
        contexts,
        connect: Arc::new(connect),
        advise: Arc::new(advise),
        kubeconfig: shell.globals.kubeconfig.clone(),
        impersonation: shell.globals.impersonation(),
    }
}

/// The flags that lead to where the console is now, which it may have left the `first` place for.
fn aimed_at(place: &Place, first: &Place, mut globals: Globals) -> Globals {
    if place != first {
        globals.context = Some(place.context.clone());
        globals.namespace = Some(place.namespace.clone());
    }
    globals
}

pub async fn show(
    shell: &Shell<impl Backend>,
    session: Session,
    name: Option<Focus>,
    guide: Option<tui::Guide>,
) -> Result<()> {
    // This comes before raw mode, so that a credential helper can prompt and an error stays on the screen.
    match &name {
        Some(Focus::Rollout(name)) => drop(session.view.ready().await?.rollout(name)?),
        Some(Focus::Workload(reference)) => workload::check_watchable(&session, reference).await?,
        None => drop(session.view.ready().await?),
    }
    let mut config = shell.config.clone();
    config.console.mouse &= !shell.globals.no_mouse;
    let host = host(shell, session.place());
    tui::run(session, config, name, guide, host).await
}
