//! Who drives. The Lease keeps drivers from working twice; safety rests on the head's compare-and-swap.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::{Link, Rollout, Session, Snapshot};
use crate::fleet::{Lease, Meta, Write};
use crate::port::PortError;
use crate::rollout::{codec, features, names};

const TERM: Duration = Duration::from_secs(15);
const RENEWAL: Duration = Duration::from_secs(2);
/// A holder that cannot renew stops this long after its last renewal, well before anybody takes over.
const TENURE: Duration = Duration::from_secs(10);
/// A Lease that the clock calls expired is still watched for this long. That outlasts its holder's tenure, so a
/// wrong clock never makes two drivers.
const DOUBT: Duration = TENURE.saturating_add(Duration::from_secs(1));
const LOOK: Duration = Duration::from_millis(250);

/// Until when this process may drive.
pub struct Tenure(pub watch::Receiver<Option<Instant>>);

impl Tenure {
    pub fn is_held(&self) -> bool {
        self.0.borrow().is_some_and(|until| Instant::now() < until)
    }
}

pub struct Candidate {
    pub session: Session,
    pub rollout: String,
    pub holder: String,
}

impl Candidate {
    /// Takes the Lease when it is free and keeps it. `tenure` says until when this process may drive.
    pub async fn campaign(&self, tenure: &watch::Sender<Option<Instant>>) -> PortError {
        let mut watched = (String::new(), Instant::now());
        loop {
            let snapshot = self.session.snapshot();
            let lease = self.lease(&snapshot);
            let version = lease
                .map(|lease| lease.meta.version.clone())
                .unwrap_or_default();
            if version != watched.0 || snapshot.link != Link::Live {
                watched = (version, Instant::now());
            }
            let others = lease.filter(|lease| {
                lease
                    .holder
                    .as_ref()
                    .is_some_and(|holder| *holder != self.holder)
            });
            let taken = others.is_some_and(|lease| {
                watched.1.elapsed()
                    < if self.session.now() < lease.expiry() {
                        TERM
                    } else {
                        DOUBT
                    }
            });
            let drivable = self.rollout == super::guard::GUARD
                || snapshot.rollout(&self.rollout).is_ok_and(is_drivable);
            if taken || !drivable || snapshot.link != Link::Live {
                tenure.send_if_modified(|until| until.take().is_some());
                sleep(LOOK).await;
                continue;
            }
            let sent = Instant::now();
            match self.write(lease, Some(&self.holder)).await {
                Ok(()) => {
                    tenure.send_replace(Some(sent + TENURE));
                    sleep(RENEWAL).await;
                }
                Err(
                    fatal @ (PortError::Forbidden { .. }
                    | PortError::ReadOnly
                    | PortError::Refused { .. }),
                ) => {
                    return fatal;
                }
                Err(PortError::Conflict(_)) => sleep(LOOK * 2).await,
                Err(error) => {
                    self.session.remark_once(
                        &self.rollout,
                        &format!("cannot take or renew the Lease: {error}"),
                    );
                    sleep(LOOK * 2).await;
                }
            }
        }
    }

    /// Gives the Lease up, so that the next driver need not wait for it to expire.
    pub async fn resign(&self) {
        for _ in 0..3 {
            let snapshot = self.session.snapshot();
            let Some(mine) = self
                .lease(&snapshot)
                .filter(|lease| lease.holder.as_ref() == Some(&self.holder))
            else {
                return;
            };
            if !matches!(
                self.write(Some(mine), None).await,
                Err(PortError::Conflict(_))
            ) {
                return;
            }
            let _ = timeout(
                LOOK,
                self.session.until(|later| self.lease(later) != Some(mine)),
            )
            .await;
        }
    }

    /// Waits a moment for the watch to show a Lease that was only just taken.
    pub async fn see_own(&self) {
        let is_mine = |snapshot: &Snapshot| {
            self.lease(snapshot)
                .is_some_and(|lease| lease.holder.as_ref() == Some(&self.holder))
        };
        let _ = timeout(LOOK, self.session.until(is_mine)).await;
    }

    fn lease<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Lease> {
        snapshot.fleet.leases.get(&names::head(&self.rollout))
    }

    async fn write(&self, over: Option<&Lease>, holder: Option<&str>) -> Result<(), PortError> {
        let meta = Meta {
            name: names::head(&self.rollout),
            labels: names::owned(&self.rollout),
            ..Meta::default()
        };
        let lease = Lease {
            meta,
            holder: holder.map(str::to_owned),
            renewed: self.session.now(),
            seconds: TERM.as_secs().cast_signed(),
            features: features::KNOWN.map(str::to_owned).into(),
        };
        self.session
            .port
            .write(&Write::Lease {
                lease,
                over: over.map(|lease| lease.meta.seen()),
            })
            .await
    }
}

/// Nothing may be written from a record that this version cannot keep whole, or that may be older than the cluster.
fn is_drivable(rollout: &Rollout) -> bool {
    codec::check_writable(&rollout.stored).is_ok() && rollout.survey.is_record_current()
}
