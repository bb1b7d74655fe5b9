//! Taking, renewing and giving up one Lease.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use crate::fleet::{Lease, Meta, Write};
use crate::ops::duty::Duty;
use crate::ops::session::Session;
use crate::ops::snapshot::{Rollout, Snapshot};
use crate::port::PortError;
use crate::rollout::record::format;
use crate::rollout::record::format::features;

const LEASE_DURATION: Duration = Duration::from_secs(15);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// A holder that cannot renew stops this long after its last renewal, well before anybody takes over.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
/// A Lease that the clock calls expired is still watched for this long. That outlasts its holder's deadline, so a
/// wrong clock never makes two drivers.
const WATCH_EXPIRED_FOR: Duration = RENEW_DEADLINE.saturating_add(Duration::from_secs(1));
const LOOK_EVERY: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_millis(500);
const TRIES_TO_RESIGN: usize = 3;

pub struct Candidate {
    session: Session,
    duty: Duty,
    /// The holder's name, which no other candidate shares.
    identity: String,
}

impl Candidate {
    pub async fn new(session: Session, duty: Duty) -> Self {
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned();
        let user = session.user().await;
        let identity = format!(
            "{user}@{host}/{}-{:04x}",
            std::process::id(),
            fastrand::u16(..)
        );
        Self {
            session,
            duty,
            identity,
        }
    }

    /// Takes the Lease when it is free and keeps it, and sends until when this process may act. It returns only with
    /// an error that will not pass.
    pub async fn campaign(&self, held_until: &watch::Sender<Option<Instant>>) -> PortError {
        let mut seen_version = None;
        let mut unchanged_since = Instant::now();
        loop {
            let snapshot = self.session.view.snapshot();
            let lease = self.lease(&snapshot);
            let version = lease.map(|lease| lease.meta.version.clone());
            if version != seen_version || !snapshot.is_live() {
                seen_version = version;
                unchanged_since = Instant::now();
            }
            let is_taken =
                lease.is_some_and(|lease| self.is_taken(lease, unchanged_since.elapsed()));
            if is_taken || !self.can_serve(&snapshot) {
                held_until.send_if_modified(|until| until.take().is_some());
                sleep(LOOK_EVERY).await;
                continue;
            }
            let sent = Instant::now();
            match self.write(lease, Some(&self.identity)).await {
                Ok(()) => {
                    held_until.send_replace(Some(sent + RENEW_DEADLINE));
                    sleep(RENEW_EVERY).await;
                }
                Err(
                    fatal @ (PortError::Forbidden { .. }
                    | PortError::ReadOnly
                    | PortError::Refused { .. }),
                ) => {
                    return fatal;
                }
                Err(PortError::Conflict(_)) => sleep(RETRY_AFTER).await,
                Err(error) => {
                    let text = format!("cannot take or renew the Lease: {error}");
                    self.session
                        .remarks
                        .add_unless_recent(self.duty.label(), &text);
                    sleep(RETRY_AFTER).await;
                }
            }
        }
    }

    /// Gives the Lease up, so that the next driver need not wait for it to expire.
    pub async fn resign(&self) {
        let view = &self.session.view;
        for _ in 0..TRIES_TO_RESIGN {
            let snapshot = view.snapshot();
            let Some(own) = self.own_lease(&snapshot) else {
                return;
            };
            let written = self.write(Some(own), None).await;
            if !matches!(written, Err(PortError::Conflict(_))) {
                return;
            }
            view.wait_up_to(LOOK_EVERY, |later| self.lease(later) != Some(own))
                .await;
        }
    }

    /// Waits a moment for the watch to show a Lease that was only just taken.
    pub async fn wait_to_see_own_lease(&self) {
        let is_shown = |snapshot: &Snapshot| self.own_lease(snapshot).is_some();
        self.session.view.wait_up_to(LOOK_EVERY, is_shown).await;
    }

    /// Whether another candidate holds the Lease, and may still be acting on it.
    fn is_taken(&self, lease: &Lease, unchanged_for: Duration) -> bool {
        let has_other_holder = lease
            .holder
            .as_ref()
            .is_some_and(|holder| *holder != self.identity);
        let patience = if self.session.now() < lease.expiry() {
            LEASE_DURATION
        } else {
            WATCH_EXPIRED_FOR
        };
        has_other_holder && unchanged_for < patience
    }

    fn can_serve(&self, snapshot: &Snapshot) -> bool {
        if !snapshot.is_live() {
            return false;
        }
        match &self.duty {
            Duty::Rollout(name) => snapshot.rollout(name).is_ok_and(is_drivable),
            Duty::ZoneGuard => true,
        }
    }

    fn lease<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Lease> {
        snapshot.fleet.leases.get(&self.duty.lease_name())
    }

    fn own_lease<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Lease> {
        self.lease(snapshot)
            .filter(|lease| lease.holder.as_ref() == Some(&self.identity))
    }

    async fn write(&self, over: Option<&Lease>, holder: Option<&str>) -> Result<(), PortError> {
        let lease = Lease {
            meta: Meta {
                name: self.duty.lease_name(),
                labels: self.duty.lease_labels(),
                ..Meta::default()
            },
            holder: holder.map(str::to_owned),
            renewed: self.session.now(),
            seconds: LEASE_DURATION.as_secs().cast_signed(),
            features: features::known().into_iter().map(str::to_owned).collect(),
        };
        let over = over.map(|lease| lease.meta.seen());
        let write = Write::Lease { lease, over };
        self.session.ports.writer.write(&write).await
    }
}

/// Nothing may be written from a record that this version cannot keep whole, or that may be older than the cluster.
fn is_drivable(rollout: &Rollout) -> bool {
    format::check_writable(&rollout.stored).is_ok() && rollout.status.is_record_current()
}
