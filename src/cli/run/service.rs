//! Keeps a driver on every rollout, and logs what changes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::decisions;
use crate::cli::{advice, out};
use crate::ops::guard::GUARD;
use crate::ops::{Driver, Error, Link, Remark, Role, Session, Snapshot};
use crate::placement::placed::Placed;
use crate::rollout::{Record, codec};

const LOOK: Duration = Duration::from_secs(1);
/// How long a driver that gave up rests, since a missing right may be granted.
const REST: Duration = Duration::from_secs(15);

/// What the service last saw.
#[derive(Clone, Default)]
pub struct Report {
    pub snapshot: Arc<Snapshot>,
    pub roles: BTreeMap<String, Role>,
}

pub struct Service {
    session: Session,
    /// It was asked for one rollout, and so ends when that one's driver gives up.
    named: bool,
    driven: BTreeMap<String, Driven>,
    link: String,
    report: watch::Sender<Report>,
}

struct Driven {
    driver: Driver,
    role: Option<Role>,
    gave_up: Option<Instant>,
    record: Option<Arc<Record>>,
    summary: Option<(String, Instant)>,
}

impl Service {
    pub fn new(session: Session, named: bool) -> Self {
        Self {
            session,
            named,
            driven: BTreeMap::new(),
            link: String::new(),
            report: watch::Sender::default(),
        }
    }

    pub fn reports(&self) -> watch::Receiver<Report> {
        self.report.subscribe()
    }

    pub async fn serve(&mut self) -> Result<()> {
        let mut snapshots = self.session.snapshots();
        loop {
            let snapshot = snapshots.borrow_and_update().clone();
            let link = if let Link::Stale { cause, .. } = &snapshot.link {
                format!("the view is stale: {cause}")
            } else {
                "the view is live".to_owned()
            };
            if std::mem::replace(&mut self.link, link) != self.link {
                log(&self.session, &snapshot.namespace, &self.link);
            }
            for Remark { subject, words } in self.session.take_remarks() {
                log(&self.session, &subject, &words);
            }
            self.tend(&snapshot)?;
            let roles = self
                .driven
                .iter()
                .map(|(name, driven)| (name.clone(), driven.driver.role()))
                .collect();
            self.report.send_replace(Report { snapshot, roles });
            let _ = timeout(LOOK, snapshots.changed()).await;
        }
    }

    /// Gives up every Lease.
    pub async fn stop(self) {
        join_all(self.driven.into_values().map(|driven| driven.driver.stop())).await;
    }

    fn tend(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let session = &self.session;
        let guard = snapshot
            .fleet
            .plain_deployments
            .iter()
            .any(Placed::is_guarded)
            .then(|| GUARD.to_owned());
        let wanted: Vec<&String> = snapshot.rollouts.keys().chain(&guard).collect();
        for (name, _) in self
            .driven
            .extract_if(.., |name, _| !wanted.contains(&name))
        {
            log(session, &name, "nothing is left to drive");
        }
        for name in wanted {
            let driven = self.driven.entry(name.clone()).or_insert_with(|| Driven {
                driver: Driver::start(session, name),
                role: None,
                gave_up: None,
                record: None,
                summary: None,
            });
            match driven.driver.role() {
                Role::Failed(error) if self.named => return Err(error.into()),
                role => driven.follow_role(session, name, role),
            }
            if name != GUARD {
                driven.follow_record(session, name, snapshot);
            }
        }
        Ok(())
    }
}

impl Driven {
    fn follow_role(&mut self, session: &Session, name: &str, role: Role) {
        match &role {
            _ if self.role.as_ref() == Some(&role) => {}
            Role::Standby => log(session, name, "standing by for the Lease"),
            Role::Driving => log(session, name, "driving"),
            Role::Failed(error) => {
                log(
                    session,
                    name,
                    &format!("cannot drive, and will try again: {error}"),
                );
                self.gave_up = Some(Instant::now());
            }
        }
        self.role = Some(role);
        if self
            .gave_up
            .take_if(|since| since.elapsed() >= REST)
            .is_some()
        {
            (self.driver, self.role) = (Driver::start(session, name), None);
        }
    }

    fn follow_record(&mut self, session: &Session, name: &str, snapshot: &Snapshot) {
        let found = snapshot
            .rollout(name)
            .and_then(|found| Ok(codec::check_writable(&found.stored).map(|()| found)?));
        if let Ok(found) = &found
            && let Some(before) = self.record.replace(Arc::clone(&found.stored))
            && !Arc::ptr_eq(&before, &found.stored)
        {
            decisions::between(&before, &found.stored)
                .iter()
                .for_each(|words| log(session, name, words));
        }
        // The counts change with every pod.
        if self
            .summary
            .as_ref()
            .is_none_or(|(_, at)| at.elapsed() >= LOOK)
        {
            let summary = found.map_or_else(
                |error| error.to_string(),
                |found| advice::summary(&found.survey),
            );
            if self
                .summary
                .as_ref()
                .is_none_or(|(said, _)| *said != summary)
            {
                log(session, name, &summary);
                self.summary = Some((summary, Instant::now()));
            }
        }
    }
}

fn log(session: &Session, subject: &str, what: &str) {
    out::line(format!("{:.0} {subject}: {what}", session.now()));
}
