//! `rollwave console`

use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use tokio::runtime::Handle;

use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::shell::Shell;
use crate::ops::{Session, Subject, workload};
use crate::port::Access;
use crate::rollout::spec::names;
use crate::tui;
use crate::tui::{Contexts, Destination, Focus};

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
fn contexts(shell: &Shell<impl Backend>) -> Contexts {
    let backend = shell.backend.clone();
    let config = shell.config.clone();
    let runtime = Handle::current();
    let kubeconfig = shell.globals.kubeconfig.clone();
    let read_only = shell.globals.read_only;
    let impersonation = shell.globals.impersonation();
    let contexts = backend.contexts(kubeconfig.as_deref());
    let connect = move |to: &Destination| {
        let access = Access {
            kubeconfig: kubeconfig.as_deref(),
            context: Some(&to.context),
            namespace: to.namespace.as_deref(),
            impersonation: &impersonation,
            read_only: &|context| read_only || config.is_read_only(context),
            may_prompt: false,
        };
        let ports = runtime.block_on(backend.connect(&access))?;
        Ok(Session::with_config(ports, &Subject::All, &config))
    };
    Contexts {
        contexts,
        connect: Arc::new(connect),
    }
}

pub async fn show(
    shell: &Shell<impl Backend>,
    session: Session,
    name: Option<Focus>,
    tour: Option<tui::Tour>,
) -> Result<()> {
    // This comes before raw mode, so that a credential helper can prompt and an error stays on the screen.
    match &name {
        Some(Focus::Rollout(name)) => drop(session.view.ready().await?.rollout(name)?),
        Some(Focus::Workload(reference)) => workload::check_watchable(&session, reference).await?,
        None => drop(session.view.ready().await?),
    }
    let mut config = shell.config.clone();
    config.console.mouse &= !shell.globals.no_mouse;
    let contexts = if session.place().simulated {
        None
    } else {
        Some(contexts(shell))
    };
    tui::run(session, config, name, tour, contexts).await
}
