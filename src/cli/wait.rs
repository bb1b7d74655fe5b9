//! Driving or following the work until it settles.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, timeout};

use super::out;
use crate::fleet::text;
use crate::ops::follow::{Awaited, Headway};
use crate::ops::{Driver, Error, Link, Role, Session, Snapshot};
use crate::rollout::settings::Period;
use crate::rollout::{Rejection, codec};

/// How often a log, which has no progress bar, gets a line.
const LOG_EVERY: Duration = Duration::from_secs(5);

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
    pub async fn follow(&self, session: &Session, name: &str, release: u32, awaited: &Awaited) -> Result<()> {
        if self.no_wait { Ok(()) } else { follow(session, name, release, awaited, self.timeout).await }
    }
}

/// Resolves on SIGINT, SIGTERM or SIGHUP.
pub async fn interrupted() -> std::io::Result<()> {
    let (mut int, mut term, mut hup) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    tokio::select! { _ = int.recv() => {}, _ = term.recv() => {}, _ = hup.recv() => {} }
    Ok(())
}

pub async fn follow(session: &Session, name: &str, release: u32, awaited: &Awaited, limit: Period) -> Result<()> {
    let mut follower =
        Follower { session, name, release, awaited, driver: None, bar: bar(), logged: (String::new(), None) };
    let not_yet = |why: String| {
        Err(Rejection::NotYet(format!("{why}; the intent stands, and any driver will carry it out")).into())
    };
    let result = tokio::select! {
        finished = timeout(limit.get().unsigned_abs(), follower.run()) => finished.unwrap_or_else(|_| not_yet(format!("it has not settled within {limit}"))),
        _ = interrupted() => not_yet("interrupted".to_owned()),
    };
    follower.bar.finish_and_clear();
    if let Some(driver) = follower.driver {
        driver.stop().await;
    }
    if !session.place().read_only {
        let _ = timeout(LOG_EVERY, session.store_findings(name)).await;
    }
    result
}

fn bar() -> ProgressBar {
    let style = ProgressStyle::with_template("[{bar:24}] {pos}/{len} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style.progress_chars("=> "))
}

struct Follower<'a> {
    session: &'a Session,
    name: &'a str,
    release: u32,
    awaited: &'a Awaited,
    driver: Option<Driver>,
    bar: ProgressBar,
    logged: (String, Option<Instant>),
}

impl Follower<'_> {
    async fn run(&mut self) -> Result<()> {
        let mut snapshots = self.session.snapshots();
        loop {
            let snapshot = snapshots.borrow_and_update().clone();
            let deleted = || Rejection::Stopped(format!("{} was deleted", self.name));
            let survey = &snapshot.find(self.name)?.ok_or_else(deleted)?.survey;
            if let Some(verdict) = self.awaited.verdict(survey, self.release).filter(|_| snapshot.link == Link::Live) {
                return Ok(verdict?);
            }
            if !self.session.place().read_only {
                codec::check_writable(&survey.record).map_err(Error::from)?;
                self.driver.get_or_insert_with(|| Driver::start(self.session, self.name));
            }
            if let Some(Role::Failed(error)) = self.driver.as_ref().map(Driver::role) {
                return Err(Error::Port(error).into());
            }
            self.show(&snapshot, self.awaited.headway(survey), survey.record.stage);
            let _ = timeout(Duration::from_secs(1), snapshots.changed()).await;
        }
    }

    fn show(&mut self, snapshot: &Snapshot, Headway { stores, busy, failing }: Headway, stage: usize) {
        let driving = self.driver.as_ref().is_some_and(|driver| driver.role() == Role::Driving);
        let who = match (&snapshot.link, snapshot.driver(self.name).and_then(|lease| lease.holder.as_ref())) {
            (Link::Stale { cause, .. }, _) => format!(", stale: {cause}"),
            (_, Some(holder)) if !driving => format!(", following {holder}"),
            _ => String::new(),
        };
        let message = format!("stage {stage}, {failing} failing{who}");
        self.bar.set_length(stores as u64);
        self.bar.set_position((stores - busy) as u64);
        self.bar.set_message(text::plain(&message).into_owned());
        let (line, at) =
            (format!("{}/{stores} {message}", stores - busy), *self.logged.1.get_or_insert_with(Instant::now));
        if self.bar.is_hidden() && line != self.logged.0 && at.elapsed() >= LOG_EVERY {
            out::aside(&line);
            self.logged = (line, None);
        }
    }
}
