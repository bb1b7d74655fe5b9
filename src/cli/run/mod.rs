//! `rollwave run`

mod decisions;
mod listen;
mod metrics;
mod service;

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;
use futures::future::join_all;

use self::service::Service;
use super::{Backend, Shell, out, wait};
use crate::ops::follow::Awaited;
use crate::ops::{Error, Subject};
use crate::rollout::settings::Period;
use crate::rollout::{codec, names};

#[derive(Args)]
pub struct Run {
    /// The rollout [default: every one in the namespace, and every zone guard]
    #[arg(value_parser = names::check_rollout)]
    name: Option<String>,
    /// Do what is due, wait for it, and exit
    #[arg(long)]
    once: bool,
    /// With --once, how long to wait
    #[arg(
        long,
        value_name = "DURATION",
        default_value = "30m",
        requires = "once"
    )]
    timeout: Period,
    /// Serve /healthz and Prometheus /metrics at this address, such as 127.0.0.1:9090 or :9090
    #[arg(long, value_name = "ADDR", value_parser = listen::address, conflicts_with_all = ["once", "dry_run"])]
    listen: Option<SocketAddr>,
    /// Show what is due, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Accepted for scripts that pass it to every command: `run` never asks
    #[arg(short, long)]
    yes: bool,
}

impl Run {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let listener = self.listen.map(listen::bind).transpose()?;
        let session = shell
            .open(self.name.clone().map_or(Subject::All, Subject::Rollout))
            .await?;
        let snapshot = session
            .rule_out_lag(session.ready_with_neighbours().await?)
            .await?;
        if let Some(name) = &self.name {
            codec::check_writable(&snapshot.rollout(name)?.stored).map_err(Error::from)?;
        }
        if self.dry_run {
            snapshot
                .rollouts
                .keys()
                .for_each(|name| shell.sum_up(&snapshot, name));
            return Ok(());
        }
        session.check_writable()?;
        if self.once {
            let finish = async |name: &String| {
                shell.stop_if_ahead(&snapshot, name)?;
                let release = snapshot.rollout(name)?.stored.release.number;
                session.recheck(name).await?;
                let followed =
                    wait::follow(&session, name, release, &Awaited::Everything, self.timeout).await;
                shell.sum_up(&session.snapshot(), name);
                followed
            };
            return join_all(snapshot.rollouts.keys().map(finish))
                .await
                .into_iter()
                .collect();
        }
        if self.name.is_none() {
            session.load_workloads();
        }
        let mut service = Service::new(session, self.name.is_some());
        if let Some(listener) = listener {
            out::line(format!(
                "{:.0} {}: listening on {}",
                snapshot.at,
                snapshot.namespace,
                listener.local_addr()?
            ));
            tokio::spawn(listen::serve(listener, service.reports()));
        }
        // It would keep a copy of the whole fleet for days.
        drop(snapshot);
        let result = tokio::select! {
            failed = service.serve() => failed,
            interrupted = wait::interrupted() => interrupted.map_err(Into::into),
        };
        service.stop().await;
        result
    }
}
