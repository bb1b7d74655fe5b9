//! `rollwave run`

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use futures::future::join_all;
use tokio::time::timeout;

use super::{Backend, Shell, advice, out, wait};
use crate::ops::follow::Awaited;
use crate::ops::guard::GUARD;
use crate::ops::{Driver, Error, Link, Remark, Role, Session, Snapshot, Subject};
use crate::placement::placed::Placed;
use crate::rollout::history::Event;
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
    #[arg(long, value_name = "DURATION", default_value = "30m", requires = "once")]
    timeout: Period,
    /// Show what is due, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Accepted for scripts that pass it to every command: `run` never asks
    #[arg(short, long)]
    yes: bool,
}

impl Run {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let session = shell.open(self.name.clone().map_or(Subject::All, Subject::Rollout)).await?;
        let snapshot = session.ready_with_neighbours().await?;
        if let Some(name) = &self.name {
            codec::check_writable(&snapshot.rollout(name)?.stored).map_err(Error::from)?;
        }
        if self.dry_run {
            snapshot.rollouts.keys().for_each(|name| shell.sum_up(&snapshot, name));
            return Ok(());
        }
        session.check_writable()?;
        if self.once {
            let finish = async |name: &String| {
                let release = snapshot.rollout(name)?.stored.release.number;
                let followed = wait::follow(&session, name, release, &Awaited::Everything, self.timeout).await;
                shell.sum_up(&session.snapshot(), name);
                followed
            };
            return join_all(snapshot.rollouts.keys().map(finish)).await.into_iter().collect();
        }
        if self.name.is_none() {
            session.load_workloads();
        }
        let mut service = Service { session, driven: BTreeMap::new(), link: String::new() };
        let result = tokio::select! {
            failed = service.serve() => failed,
            interrupted = wait::interrupted() => interrupted.map_err(Into::into),
        };
        join_all(service.driven.into_values().map(|driven| driven.driver.stop())).await;
        result
    }
}

/// Keeps a driver on every rollout, and logs what changes.
struct Service {
    session: Session,
    driven: BTreeMap<String, Driven>,
    link: String,
}

struct Driven {
    driver: Driver,
    role: Option<Role>,
    summary: String,
    last_event: Option<Event>,
}

impl Service {
    async fn serve(&mut self) -> Result<()> {
        let (mut snapshots, mut remarks) = (self.session.snapshots(), self.session.remarks());
        loop {
            let snapshot = snapshots.borrow_and_update().clone();
            let link = if let Link::Stale { cause, .. } = &snapshot.link {
                format!("the view is stale: {cause}")
            } else {
                "the view is live".to_owned()
            };
            if std::mem::replace(&mut self.link, link) != self.link {
                log(&snapshot, &snapshot.namespace, &self.link);
            }
            while let Ok(Remark { subject, words }) = remarks.try_recv() {
                log(&snapshot, &subject, &words);
            }
            let guard = snapshot.fleet.plain_deployments.iter().any(Placed::is_guarded).then(|| GUARD.to_owned());
            let wanted: Vec<&String> = snapshot.rollouts.keys().chain(&guard).collect();
            self.driven.retain(|name, _| wanted.contains(&name));
            for name in wanted {
                let last_event =
                    || snapshot.rollout(name).ok().and_then(|found| found.stored.history.iter().next_back().cloned());
                let begin = || Driven {
                    driver: Driver::start(&self.session, name),
                    role: None,
                    summary: String::new(),
                    last_event: last_event(),
                };
                self.driven.entry(name.clone()).or_insert_with(begin).report(&snapshot, name)?;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            let _ = timeout(Duration::from_secs(1), snapshots.changed()).await;
        }
    }
}

impl Driven {
    fn report(&mut self, snapshot: &Snapshot, name: &str) -> Result<(), Error> {
        let role = self.driver.role();
        match &role {
            Role::Failed(error) => return Err(error.clone().into()),
            _ if self.role.as_ref() == Some(&role) => {}
            Role::Standby => log(snapshot, name, "standing by for the Lease"),
            Role::Driving => log(snapshot, name, "driving"),
        }
        self.role = Some(role);
        if name == GUARD {
            return Ok(());
        }
        let found = snapshot.rollout(name).and_then(|found| Ok(codec::check_writable(&found.stored).map(|()| found)?));
        if let Ok(found) = &found {
            let fresh: Vec<_> = found
                .stored
                .history
                .iter()
                .rev()
                .take_while(|event| Some(*event) != self.last_event.as_ref())
                .collect();
            fresh.iter().rev().for_each(|event| log(snapshot, name, &format!("{}, by {}", event, event.by)));
            self.last_event = found.stored.history.iter().next_back().cloned();
        }
        let summary = found.map_or_else(|error| error.to_string(), |found| advice::summary(&found.survey));
        if std::mem::replace(&mut self.summary, summary) != self.summary {
            log(snapshot, name, &self.summary);
        }
        Ok(())
    }
}

fn log(snapshot: &Snapshot, subject: &str, what: &str) {
    out::line(format!("{:.0} {subject}: {what}", snapshot.at));
}
