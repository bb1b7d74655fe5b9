//! Sharing a credential helper's run among all the stores whose kubeconfigs name it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use kube::config::ExecConfig;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::exec::{self, Credential, Terminal};

/// Between runs that do not help. A helper may open a browser each time, or lock an account.
const FIRST_PAUSE: Duration = Duration::from_secs(15);
const LAST_PAUSE: Duration = Duration::from_mins(10);
/// Some helpers take the cluster's name as an argument, and so differ for every store.
const RUNS_AT_ONCE: usize = 4;

pub struct Helpers {
    /// Each is under all that its helper is given.
    runs: Mutex<HashMap<String, Shared>>,
    turns: Semaphore,
}

/// It is locked while the helper runs.
type Shared = Arc<tokio::sync::Mutex<Option<Run>>>;

struct Run {
    outcome: Result<Credential, String>,
    ended: Instant,
    pause: Duration,
    /// Whether some server has refused what it gave.
    is_refused: bool,
}

impl Default for Helpers {
    fn default() -> Self {
        Self {
            runs: Mutex::default(),
            turns: Semaphore::new(RUNS_AT_ONCE),
        }
    }
}

impl Helpers {
    /// Runs the helper away from the terminal, unless its last run still stands.
    pub async fn credential(self: &Arc<Self>, helper: &ExecConfig) -> Result<Credential, String> {
        let (this, helper) = (Arc::clone(self), helper.clone());
        // It is a task of its own, so that a visit that gives up does not abandon the helper.
        let run = tokio::spawn(async move { this.run_if_due(&helper).await });
        run.await.map_err(|error| error.to_string())?
    }

    /// For a run that the record's own context has made.
    pub async fn remember(&self, helper: &ExecConfig, credential: &Credential) {
        *self.shared(helper).lock().await = Some(Run::new(Ok(credential.clone()), FIRST_PAUSE));
    }

    pub async fn note_refusal(&self, helper: &ExecConfig) {
        if let Some(run) = &mut *self.shared(helper).lock().await {
            run.is_refused = true;
        }
    }

    async fn run_if_due(&self, helper: &ExecConfig) -> Result<Credential, String> {
        let shared = self.shared(helper);
        let mut last = shared.lock().await;
        if let Some(run) = last.as_ref().filter(|run| run.stands()) {
            return run.outcome.clone();
        }
        let in_vain = last.as_ref().filter(|run| run.is_in_vain());
        let pause = in_vain.map_or(FIRST_PAUSE, |run| LAST_PAUSE.min(run.pause * 2));
        let _turn = self.turns.acquire().await;
        let outcome = exec::run(helper, Terminal::Taken).await;
        last.insert(Run::new(outcome, pause)).outcome.clone()
    }

    fn shared(&self, helper: &ExecConfig) -> Shared {
        let variables = helper
            .env
            .iter()
            .flatten()
            .map(|pair| (pair.get("name"), pair.get("value")));
        let given = (
            &helper.command,
            &helper.args,
            variables.collect::<Vec<_>>(),
            &helper.cluster,
        );
        let key = serde_json::to_string(&given).unwrap_or_default();
        let mut runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(runs.entry(key).or_default())
    }
}

impl Run {
    fn new(outcome: Result<Credential, String>, pause: Duration) -> Self {
        let mut run = Self {
            outcome,
            ended: Instant::now(),
            pause,
            is_refused: false,
        };
        // A credential that is born expired, by this machine's clock, would be renewed for every visit.
        run.is_refused = run.has_expired();
        run
    }

    fn is_in_vain(&self) -> bool {
        self.outcome.is_err() || self.is_refused
    }

    fn has_expired(&self) -> bool {
        let expires = self
            .outcome
            .as_ref()
            .ok()
            .and_then(|credential| credential.expiration_timestamp);
        expires.is_some_and(|expires| expires <= Timestamp::now())
    }

    fn stands(&self) -> bool {
        if self.is_in_vain() {
            self.ended.elapsed() < self.pause
        } else {
            !self.has_expired()
        }
    }
}
