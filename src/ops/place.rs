//! Applying a placement recipe to a live Deployment.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::guard::GUARD;
use super::preview::Reference;
use super::{Error, Session, Snapshot};
use crate::fleet::{PlainWorkload, Write};
use crate::placement::placed::Placed;
use crate::placement::recipes::{self, FollowUp, Plan, Request, UpdateWatch};
use crate::port::PortError;
use crate::rollout::Rejection;

/// A busy Deployment's status, and so its version, changes all the time.
const TRIES: usize = 10;
/// For each pod.
const UPDATE_PATIENCE: Duration = Duration::from_mins(10);
const LOOK: Duration = Duration::from_secs(1);

impl Snapshot {
    /// What to tell an operator whose Deployment counts on a guard that is not there.
    pub fn unguarded(&self, deployment: &PlainWorkload) -> Option<&'static str> {
        let words =
            "no driver is guarding it: it moves to another zone only while `rollwave run` runs";
        (Placed::is_guarded(deployment) && self.driver(GUARD).is_none()).then_some(words)
    }
}

impl Session {
    /// Works out a recipe, and has the API server check the result.
    pub async fn propose_place(
        &self,
        reference: &Reference,
        request: &Request,
    ) -> Result<Plan, Error> {
        let (snapshot, before) =
            tokio::try_join!(self.ready_with_neighbours(), self.fetch(reference))?;
        recipes::check(&before).map_err(Error::invalid)?;
        let mut plan = recipes::plan(&before, request, &snapshot.fleet).map_err(Error::invalid)?;
        recipes::check_lands(&plan, &snapshot.fleet).map_err(Error::invalid)?;
        plan.warnings
            .extend(snapshot.unguarded(&plan.after).map(str::to_owned));
        if !plan.changes_nothing() && !self.place().read_only {
            match self
                .port
                .rehearse(&Write::PlainWorkload(Box::new(plan.after.clone())))
                .await
            {
                Ok(warnings) => plan.warnings.extend(
                    warnings
                        .iter()
                        .map(|words| format!("the API server warns: {words}")),
                ),
                Err(PortError::Conflict(_)) => {}
                Err(PortError::Refused { message, .. }) => {
                    return Err(Error::invalid(format!(
                        "the API server refuses it: {message}"
                    )));
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(plan)
    }

    /// Writes what was shown, unless the Deployment's spec has changed since.
    pub async fn commit_place(&self, plan: &Plan) -> Result<(), Error> {
        if plan.follow_up == FollowUp::None {
            return self.write_placement(plan).await;
        }
        let reference = Reference::from(&plan.before);
        let watch = UpdateWatch::new(&plan.before, &self.ready_with_workloads().await?.fleet);
        self.write_placement(plan).await?;
        let undoes = plan.follow_up == FollowUp::WatchUpdateThenUndo;
        if !self.tend(&reference, watch).await? {
            let rest = if undoes {
                ": once they are, --undo again restores the strategy"
            } else {
                ""
            };
            let why = format!("the change is written, but its pods are not yet replaced{rest}");
            return Err(Rejection::NotYet(why).into());
        }
        if undoes {
            self.write_placement(&self.propose_place(&reference, &Request::Undo).await?)
                .await?;
        }
        Ok(())
    }

    /// Whether the update went through.
    async fn tend(&self, reference: &Reference, mut watch: UpdateWatch) -> Result<bool, Error> {
        let (mut left, mut progressed) = (watch.old_pods(), Instant::now());
        while progressed.elapsed() < UPDATE_PATIENCE {
            let (snapshot, live) =
                tokio::try_join!(self.ready_with_workloads(), self.fetch(reference))?;
            let Some(deletions) = watch.step(&live, &snapshot.fleet) else {
                return Ok(true);
            };
            for deletion in &deletions {
                // Without it, as for a user who may not delete pods, the update is only slower.
                self.port.write(deletion).await.ok();
            }
            if watch.old_pods() < left {
                (left, progressed) = (watch.old_pods(), Instant::now());
            }
            sleep(LOOK).await;
        }
        Ok(false)
    }

    async fn write_placement(&self, plan: &Plan) -> Result<(), Error> {
        self.check_writable()?;
        self.ready().await?;
        let reference = Reference::from(&plan.before);
        for _ in 0..TRIES {
            let live = self.fetch(&reference).await?;
            if live.meta.uid != plan.before.meta.uid || !live.diff(&plan.before).is_empty() {
                break;
            }
            match self
                .port
                .write(&Write::PlainWorkload(Box::new(
                    live.with_changes(&plan.before, &plan.after),
                )))
                .await
            {
                Err(PortError::Conflict(_)) => {}
                written => return Ok(written?),
            }
        }
        Err(Rejection::NotYet(format!(
            "nothing was done, as {reference} changed meanwhile: look again"
        ))
        .into())
    }
}
