//! Runs some work beside the campaign for its Lease.

use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::candidate::Candidate;
use super::leadership::Leadership;
use crate::ops::duty::Duty;
use crate::ops::session::Session;
use crate::port::PortError;

/// Leadership lapses with no signal, so the role is also worked out this often.
const REVIEW_ROLE_EVERY: Duration = Duration::from_secs(3);
const STOP_TIMEOUT: Duration = Duration::from_millis(1500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// It waits for the Lease.
    Standby,
    Driving,
    /// It gave up for a cause that will not pass, such as a missing right.
    Failed(PortError),
}

/// A handle on a task that does one duty whenever it can get the Lease. Dropping it stops the task a moment later.
pub struct Leaseholder {
    role: watch::Receiver<Role>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Leaseholder {
    /// The work must write only while its leadership is held. It ends only with an error that will not pass.
    pub(in crate::ops) fn spawn<Work>(
        session: &Session,
        duty: Duty,
        work: impl FnOnce(Leadership) -> Work,
    ) -> Self
    where
        Work: Future<Output = PortError> + Send + 'static,
    {
        let (publish, role) = watch::channel(Role::Standby);
        let (stop, stopped) = oneshot::channel();
        let (held_until, receiver) = watch::channel(None);
        let leadership = Leadership(receiver);
        let work = work(leadership.clone());
        let session = session.clone();
        let task = tokio::spawn(async move {
            let candidate = Candidate::new(session, duty.clone()).await;
            let fatal = tokio::select! {
                biased;
                _ = stopped => None,
                fatal = candidate.campaign(&held_until) => Some(fatal),
                () = track_role(leadership, &duty, &publish) => None,
                fatal = work => Some(fatal),
            };
            if held_until.borrow().is_some() {
                candidate.wait_to_see_own_lease().await;
            }
            candidate.resign().await;
            set_role(&publish, &duty, fatal.map_or(Role::Standby, Role::Failed));
        });
        Self { role, stop, task }
    }

    pub fn role(&self) -> Role {
        self.role.borrow().clone()
    }

    pub fn roles(&self) -> watch::Receiver<Role> {
        self.role.clone()
    }

    /// Stops, and gives the Lease up if the cluster can be reached in a moment.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = timeout(STOP_TIMEOUT, self.task).await;
    }
}

async fn track_role(mut leadership: Leadership, duty: &Duty, publish: &watch::Sender<Role>) {
    loop {
        let role = if leadership.is_held() {
            Role::Driving
        } else {
            Role::Standby
        };
        set_role(publish, duty, role);
        let _ = timeout(REVIEW_ROLE_EVERY, leadership.changed()).await;
    }
}

fn set_role(publish: &watch::Sender<Role>, duty: &Duty, role: Role) {
    if *publish.borrow() == role {
        return;
    }
    let duty = duty.label();
    match &role {
        Role::Driving => tracing::info!(duty, "this process drives"),
        Role::Standby => tracing::info!(duty, "this process no longer drives"),
        Role::Failed(error) => {
            tracing::error!(duty, error = error.to_string(), "this process cannot drive")
        }
    }
    publish.send_replace(role);
}
