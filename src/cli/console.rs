//! `rollwave console` and `rollwave demo`

use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use tokio::runtime::Handle;

use super::exit::usage;
use super::{Backend, Shell};
use crate::ops::{Session, Subject};
use crate::port::Access;
use crate::rollout::names;
use crate::tui::{Contexts, Destination, Focus};
use crate::{demo, tui};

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
        shell.session.take();
        show(shell, session, self.name, None).await
    }
}

/// Each context is read-only or not by its own setting, and all are under `--read-only` and `--as`.
fn contexts(shell: &Shell<impl Backend>) -> Contexts {
    let (backend, config, runtime) = (
        shell.backend.clone(),
        shell.config.clone(),
        Handle::current(),
    );
    let (kubeconfig, read_only) = (shell.globals.kubeconfig.clone(), shell.globals.read_only);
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
        Ok(
            Session::open(runtime.block_on(backend.connect(&access))?, &Subject::All)
                .configured(&config),
        )
    };
    Contexts {
        contexts,
        connect: Arc::new(connect),
    }
}

#[derive(Args)]
pub struct Demo {
    /// How many stores to simulate
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    stores: u16,
    /// Decides which stores are offline, and how long each takes
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl Demo {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        tui::check_terminal().map_err(usage)?;
        let port =
            shell
                .backend
                .simulate(self.stores.into(), self.seed, shell.globals.read_only)?;
        let session = Session::open(port, &Subject::Rollout(demo::ROLLOUT.to_owned()));
        show(
            shell,
            session,
            Some(Focus::Rollout(demo::ROLLOUT.to_owned())),
            Some(tui::Tour {
                bad_image: demo::BAD_IMAGE,
                hardware_image: demo::HARDWARE_IMAGE,
                hardware_stages: demo::HARDWARE_STAGES,
            }),
        )
        .await
    }
}

async fn show(
    shell: &Shell<impl Backend>,
    session: Session,
    name: Option<Focus>,
    tour: Option<tui::Tour>,
) -> Result<()> {
    // Before raw mode, so that a credential helper can prompt and an error stays on the screen.
    match &name {
        Some(Focus::Rollout(name)) => drop(session.ready().await?.rollout(name)?),
        Some(Focus::Workload(reference)) => session.check_watchable(reference).await?,
        None => drop(session.ready().await?),
    }
    let mut config = shell.config.clone();
    config.console.mouse &= !shell.globals.no_mouse;
    let contexts = (!session.place().simulated).then(|| contexts(shell));
    tui::run(session, config, name, tour, contexts).await
}
