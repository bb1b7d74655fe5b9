//! Driving or following the work until it settles.

mod progress;

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, timeout};

use self::progress::Progress;
use super::out;
use crate::fleet::{labels, text};
use crate::ops::follow::Awaited;
use crate::ops::{Driver, Error, Link, Role, Session, Snapshot};
use crate::rollout::settings::Period;
use crate::rollout::{Rejection, Survey, codec};

/// How long a command that is done tries to store what it saw last.
const LAST_WRITE: Duration = Duration::from_secs(5);
/// Kubernetes's controllers back off for up to a minute from a server that is away, and again before they list afresh.
const CONTROLLERS_BACK_OFF: Duration = Duration::from_secs(120);
const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Wait {
    /// Record the intent and exit, leaving the work to a driver
    #[arg(long)]
    no_wait: bool,
    /// How long to wait. After that the intent still stands
    #[arg(long, value_name = "DURATION", default_value = "30m")]
    timeout: Period,
}

impl Wait {
    pub async fn follow(
        &self,
        session: &Session,
        name: &str,
        release: u32,
        awaited: &Awaited,
    ) -> Result<()> {
        if self.no_wait {
            Ok(())
        } else {
            follow(session, name, release, awaited, self.timeout).await
        }
    }
}

/// Resolves on SIGINT, SIGTERM or SIGHUP.
pub async fn interrupted() -> std::io::Result<()> {
    let (mut int, mut term, mut hup) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
        signal(SignalKind::hangup())?,
    );
    tokio::select! { _ = int.recv() => {}, _ = term.recv() => {}, _ = hup.recv() => {} }
    Ok(())
}

pub async fn follow(
    session: &Session,
    name: &str,
    release: u32,
    awaited: &Awaited,
    limit: Period,
) -> Result<()> {
    let progress = Progress::new();
    let mut follower = Follower {
        session,
        name,
        release,
        awaited,
        driver: None,
        progress,
        waiting_for: String::new(),
        last_stale: None,
    };
    let finished = tokio::select! {
        finished = timeout(limit.get().unsigned_abs(), follower.run()) => {
            finished.map_err(|_| format!("it has not settled within {limit}"))
        }
        _ = interrupted() => Err("interrupted".to_owned()),
    };
    let result = finished.unwrap_or_else(|why| Err(follower.give_up(&why).into()));
    follower.progress.clear();
    if let Some(driver) = follower.driver {
        driver.stop().await;
    }
    if !session.place().read_only
        && timeout(LAST_WRITE, session.store_findings(name))
            .await
            .is_err()
    {
        out::aside(format!(
            "{name}: how the stores stand may not have been stored, as no answer came in time"
        ));
    }
    print_remarks(session);
    result
}

/// Lets a command's last news go out, and says what of it did not.
pub async fn sign_off(session: &Session) {
    session.flush().await;
    print_remarks(session);
}

fn print_remarks(session: &Session) {
    for remark in session.take_remarks() {
        out::aside(remark.to_string());
    }
}

struct Follower<'a> {
    session: &'a Session,
    name: &'a str,
    release: u32,
    awaited: &'a Awaited,
    driver: Option<Driver>,
    progress: Progress,
    /// As last shown.
    waiting_for: String,
    last_stale: Option<Instant>,
}

impl Follower<'_> {
    async fn run(&mut self) -> Result<()> {
        let mut snapshots = self.session.snapshots();
        loop {
            for remark in self.session.take_remarks() {
                self.progress.print(&remark.to_string());
            }
            let snapshot = snapshots.borrow_and_update().clone();
            let deleted = || Rejection::Stopped(format!("{} was deleted", self.name));
            let survey = &snapshot.find(self.name)?.ok_or_else(deleted)?.survey;
            if let Some(verdict) = self
                .awaited
                .verdict(survey, self.release)
                .filter(|_| snapshot.link == Link::Live)
            {
                return Ok(verdict?);
            }
            if !self.session.place().read_only {
                codec::check_writable(&survey.record).map_err(Error::from)?;
                self.driver
                    .get_or_insert_with(|| Driver::start(self.session, self.name));
            }
            if let Some(Role::Failed(error)) = self.driver.as_ref().map(Driver::role) {
                return Err(Error::Port(error).into());
            }
            if matches!(snapshot.link, Link::Stale { .. }) {
                self.last_stale = Some(Instant::now());
            }
            self.waiting_for = self.describe_wait(&snapshot, survey);
            self.progress.show(
                survey.record.stage,
                self.awaited.headway(survey),
                &self.waiting_for,
            );
            let _ = timeout(LOOK_EVERY, snapshots.changed()).await;
        }
    }

    /// Completes "waiting for …".
    fn describe_wait(&self, snapshot: &Snapshot, survey: &Survey) -> String {
        match &snapshot.link {
            Link::Live => {}
            Link::Loading => return "the view of the cluster to load".to_owned(),
            Link::Stale { cause, .. } | Link::Failing(cause) => {
                return format!("the API server, as the view is stale: {cause}");
            }
        }
        let mut work = self.awaited.waiting_for(survey);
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
        match (self.driver.as_ref().map(Driver::role), holder) {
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
