//! `rollwave run`

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use futures::future::join_all;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::cli::backend::Backend;
use crate::cli::run::journal::Journal;
use crate::cli::run::listen;
use crate::cli::run::metrics::Report;
use crate::cli::shell::Shell;
use crate::cli::{advice, out, wait};
use crate::ops::supervisor::Supervisor;
use crate::ops::{Error, Session, Snapshot, Subject, once};
use crate::rollout::record::format;
use crate::rollout::spec::{Period, names};

const LOOK_EVERY: Duration = Duration::from_secs(1);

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
        let subject = self.name.clone().map_or(Subject::All, Subject::Rollout);
        let session = shell.open(subject.clone()).await?;
        let snapshot = session.view.ready_with_neighbours().await?;
        let snapshot = session.view.rule_out_lag(snapshot).await?;
        if let Some(name) = &self.name {
            format::check_writable(&snapshot.rollout(name)?.stored).map_err(Error::from)?;
        }
        if self.dry_run {
            for name in snapshot.rollouts.keys() {
                advice::sum_up(&shell.globals, &snapshot, name);
            }
            return Ok(());
        }
        session.check_writable()?;
        if self.once {
            let names = snapshot.rollouts.keys();
            let visits = names.map(|name| self.visit(shell, &session, &snapshot, name));
            return join_all(visits).await.into_iter().collect();
        }

        let reports = watch::Sender::default();
        if let Some(listener) = listener {
            let address = listener.local_addr()?;
            out::line(format!(
                "{:.0} {}: listening on {address}",
                snapshot.at, snapshot.namespace
            ));
            tokio::spawn(listen::serve(listener, reports.subscribe()));
        }
        // The snapshot would keep a copy of the whole fleet for days.
        drop(snapshot);
        let mut supervisor = Supervisor::new(session.clone(), &subject);
        let result = tokio::select! {
            failed = supervise(&session, &mut supervisor, &reports) => failed,
            interrupted = wait::interrupted() => interrupted.map_err(Into::into),
        };
        supervisor.stop().await;
        result
    }

    async fn visit(
        &self,
        shell: &Shell<impl Backend>,
        session: &Session,
        snapshot: &Snapshot,
        name: &str,
    ) -> Result<()> {
        advice::stop_if_ahead(&shell.globals, snapshot, name)?;
        let waiter = wait::waiter(self.timeout);
        let result = once::do_what_is_due(session, snapshot, name, waiter).await;
        advice::sum_up(&shell.globals, &session.view.snapshot(), name);
        Ok(result?)
    }
}

/// Shows the supervisor each snapshot, and reports what it does. It returns only with an error.
async fn supervise(
    session: &Session,
    supervisor: &mut Supervisor,
    reports: &watch::Sender<Report>,
) -> Result<()> {
    let mut journal = Journal::new(session.ports.clock.clone());
    let mut snapshots = session.view.snapshots();
    loop {
        let snapshot = snapshots.borrow_and_update().clone();
        journal.note_link(&snapshot);
        for remark in session.remarks.take() {
            journal.print(&remark.subject, &remark.text);
        }
        for (duty, change) in supervisor.reconcile(&snapshot)? {
            journal.note_change(&duty, &change);
        }
        journal.note_rollouts(&snapshot);
        let roles = supervisor.roles();
        reports.send_replace(Report { snapshot, roles });
        let _ = timeout(LOOK_EVERY, snapshots.changed()).await;
    }
}
