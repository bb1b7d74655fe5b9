//! Driving a command's work, or following another driver, until the work settles.

use std::time::Duration;

use futures::future::BoxFuture;
use tokio::time::{Instant, timeout};

use super::driver::Driver;
use super::error::Error;
use super::lease::{Leaseholder, Role};
use super::session::Session;
use super::snapshot::{Link, Snapshot};
use super::visits::news;
use crate::fleet::{ReleaseNumber, labels, text};
use crate::rollout::intent::Rejection;
use crate::rollout::record::format;
use crate::rollout::spec::{Period, Stage};
use crate::rollout::status::{Awaited, Headway, Status};

/// How long a command that is done tries to store what it saw last.
const LAST_WRITE: Duration = Duration::from_secs(5);
/// Kubernetes's controllers back off for up to a minute from a server that is away, and again before they list afresh.
const CONTROLLERS_BACK_OFF: Duration = Duration::from_secs(120);
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Shows how a wait stands.
pub trait Reporter {
    /// `waiting_for` completes "waiting for …".
    fn show(&mut self, stage: Stage, headway: Headway, waiting_for: &str);

    /// Prints a line that stays.
    fn print(&self, line: &str);

    /// Takes away what `show` has shown.
    fn clear(&self);
}

/// How a command waits.
pub struct Waiter {
    pub limit: Period,
    pub reporter: Box<dyn Reporter>,
    /// It resolves when the operator wants the wait to end.
    pub interrupt: BoxFuture<'static, ()>,
}

impl Waiter {
    /// However the wait ends, it gives up the Lease and stores what it saw last.
    pub async fn follow(
        self,
        session: &Session,
        name: &str,
        release: ReleaseNumber,
        awaited: &Awaited,
    ) -> Result<(), Error> {
        let Self {
            limit,
            reporter,
            interrupt,
        } = self;
        let mut follower = Follower {
            session,
            name,
            release,
            awaited,
            driver: None,
            reporter,
            waiting_for: String::new(),
            last_stale: None,
        };
        let finished = tokio::select! {
            finished = timeout(limit.get().unsigned_abs(), follower.run()) => {
                finished.map_err(|_| format!("it has not settled within {limit}"))
            }
            () = interrupt => Err("interrupted".to_owned()),
        };
        let result = finished.unwrap_or_else(|why| Err(follower.give_up(&why).into()));
        follower.finish().await;
        result
    }
}

struct Follower<'a> {
    session: &'a Session,
    name: &'a str,
    release: ReleaseNumber,
    awaited: &'a Awaited,
    driver: Option<Leaseholder>,
    reporter: Box<dyn Reporter>,
    /// What the reporter was last told.
    waiting_for: String,
    last_stale: Option<Instant>,
}

impl Follower<'_> {
    async fn run(&mut self) -> Result<(), Error> {
        let mut snapshots = self.session.view.snapshots();
        loop {
            self.print_remarks();
            let snapshot = snapshots.borrow_and_update().clone();
            let Some(found) = snapshot.find(self.name)? else {
                return Err(Rejection::Stopped(format!("{} was deleted", self.name)).into());
            };
            let status = &found.status;
            if snapshot.is_live()
                && let Some(verdict) = self.awaited.verdict(status, self.release)
            {
                return Ok(verdict?);
            }
            if !self.session.place().read_only {
                format::check_writable(&status.record)?;
                self.driver
                    .get_or_insert_with(|| Driver::spawn(self.session, self.name));
            }
            if let Some(Role::Failed(error)) = self.role() {
                return Err(error.into());
            }
            if matches!(snapshot.link, Link::Stale { .. }) {
                self.last_stale = Some(Instant::now());
            }
            self.waiting_for = self.describe_wait(&snapshot, status);
            self.reporter.show(
                status.record.stage,
                self.awaited.headway(status),
                &self.waiting_for,
            );
            let _ = timeout(LOOK_EVERY, snapshots.changed()).await;
        }
    }

    async fn finish(mut self) {
        self.reporter.clear();
        if let Some(driver) = self.driver.take() {
            driver.stop().await;
        }
        if !self.session.place().read_only {
            self.store_observations().await;
        }
        self.print_remarks();
    }

    async fn store_observations(&self) {
        let _ = timeout(LAST_WRITE, news::store(self.session, self.name)).await;
        let records = self.session.records();
        let text = match timeout(LAST_WRITE, records.store_observations(self.name)).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => format!("cannot store how the stores stand: {error}"),
            Err(_) => "how the stores stand may not have been stored, as no answer came in time"
                .to_owned(),
        };
        self.session.remarks.add(self.name, &text);
    }

    fn print_remarks(&self) {
        for remark in self.session.remarks.take() {
            self.reporter.print(&remark.to_string());
        }
    }

    fn role(&self) -> Option<Role> {
        self.driver.as_ref().map(Leaseholder::role)
    }

    /// Completes "waiting for …".
    fn describe_wait(&self, snapshot: &Snapshot, status: &Status) -> String {
        match &snapshot.link {
            Link::Live => {}
            Link::Loading => return "the view of the cluster to load".to_owned(),
            Link::Stale { cause, .. } | Link::Failing(cause) => {
                return format!("the API server, as the view is stale: {cause}");
            }
        }
        let mut work = self.awaited.waiting_for(status);
        let unseen = self.deployments_unseen_by_controller(snapshot);
        if unseen > 0 {
            work += &format!(
                "; the controller manager has yet to act on {}",
                text::count(unseen, "Deployment")
            );
        }
        if self
            .last_stale
            .is_some_and(|at| at.elapsed() < CONTROLLERS_BACK_OFF)
        {
            work += "; if the API server was down, Kubernetes's controllers may take 2 minutes to resume";
        }
        let holder = snapshot
            .driver(self.name)
            .and_then(|lease| lease.holder.as_ref());
        match (self.role(), holder) {
            (Some(Role::Driving), _) => work,
            (_, Some(holder)) => format!("{work}; following {holder}, who holds the Lease"),
            (Some(_), None) => format!("{work}; nobody drives until this command has the Lease"),
            (None, None) => format!("{work}; nobody drives, and this context is read-only"),
        }
    }

    fn deployments_unseen_by_controller(&self, snapshot: &Snapshot) -> usize {
        let own = snapshot
            .fleet
            .deployments
            .iter()
            .filter(|it| it.meta.labels.get(labels::ROLLOUT) == Some(self.name));
        own.filter(|deployment| deployment.observed_generation < deployment.generation)
            .count()
    }

    fn give_up(&self, why: &str) -> Rejection {
        let waiting = if self.waiting_for.is_empty() {
            String::new()
        } else {
            format!(", waiting for {}", self.waiting_for)
        };
        Rejection::NotYet(format!(
            "{why}{waiting}; the intent stands, and any driver will carry it out"
        ))
    }
}
