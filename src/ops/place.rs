//! Applying a placement recipe to a live Deployment.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::error::Error;
use super::session::Session;
use super::workload::{Reference, fetch};
use crate::fleet::Write;
use crate::placement::recipes::{self, FollowUp, Plan, Request, UpdateWatch};
use crate::port::PortError;
use crate::rollout::intent::Rejection;

/// A busy Deployment's status, and so its version, changes all the time.
const TRIES: usize = 10;
/// How long an update may take over each pod.
const UPDATE_PATIENCE: Duration = Duration::from_mins(10);
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Works out a recipe, and has the API server check the result.
pub async fn propose(
    session: &Session,
    reference: &Reference,
    request: &Request,
) -> Result<Plan, Error> {
    let (snapshot, before) = tokio::try_join!(
        session.view.ready_with_neighbours(),
        fetch(session, reference)
    )?;
    recipes::check(&before).map_err(Error::invalid)?;
    let mut plan = recipes::plan(&before, request, &snapshot.fleet).map_err(Error::invalid)?;
    recipes::check_lands(&plan, &snapshot.fleet).map_err(Error::invalid)?;
    if let Some(warning) = snapshot.unguarded(&plan.after) {
        plan.warnings.push(warning.to_owned());
    }
    if plan.changes_nothing() || session.place().read_only {
        return Ok(plan);
    }
    let write = Write::PlainWorkload(Box::new(plan.after.clone()));
    match session.ports.writer.dry_run(&write).await {
        Ok(warnings) => {
            for warning in warnings {
                plan.warnings
                    .push(format!("the API server warns: {warning}"));
            }
        }
        Err(PortError::Conflict(_)) => {}
        Err(PortError::Refused { message, .. }) => {
            return Err(Error::invalid(format!(
                "the API server refuses it: {message}"
            )));
        }
        Err(error) => return Err(error.into()),
    }
    Ok(plan)
}

/// Writes what was shown, unless the Deployment's spec has changed since.
pub async fn commit(session: &Session, plan: &Plan) -> Result<(), Error> {
    if plan.follow_up == FollowUp::None {
        return write(session, plan).await;
    }
    let reference = Reference::from(&plan.before);
    let watch = UpdateWatch::new(
        &plan.before,
        &session.view.ready_with_workloads().await?.fleet,
    );
    write(session, plan).await?;
    let undoes = plan.follow_up == FollowUp::WatchUpdateThenUndo;
    if !see_update_through(session, &reference, watch).await? {
        let mut why = "the change is written, but its pods are not yet replaced".to_owned();
        if undoes {
            why += ": once they are, --undo again restores the strategy";
        }
        return Err(Rejection::NotYet(why).into());
    }
    if undoes {
        let rest = propose(session, &reference, &Request::Undo).await?;
        write(session, &rest).await?;
    }
    Ok(())
}

/// Returns whether the update went through.
async fn see_update_through(
    session: &Session,
    reference: &Reference,
    mut watch: UpdateWatch,
) -> Result<bool, Error> {
    let mut old_pods = watch.old_pods();
    let mut last_progress = Instant::now();
    while last_progress.elapsed() < UPDATE_PATIENCE {
        let (snapshot, live) = tokio::try_join!(
            session.view.ready_with_workloads(),
            fetch(session, reference)
        )?;
        let Some(deletions) = watch.step(&live, &snapshot.fleet) else {
            return Ok(true);
        };
        for deletion in &deletions {
            // If this fails, as for a user who may not delete pods, the update is only slower.
            let _ = session.ports.writer.write(deletion).await;
        }
        if watch.old_pods() < old_pods {
            old_pods = watch.old_pods();
            last_progress = Instant::now();
        }
        sleep(LOOK_EVERY).await;
    }
    Ok(false)
}

async fn write(session: &Session, plan: &Plan) -> Result<(), Error> {
    session.check_writable()?;
    session.view.ready().await?;
    let reference = Reference::from(&plan.before);
    for _ in 0..TRIES {
        let live = fetch(session, &reference).await?;
        let is_as_shown =
            live.meta.uid == plan.before.meta.uid && live.diff(&plan.before).is_empty();
        if !is_as_shown {
            break;
        }
        let changed = live.with_changes(&plan.before, &plan.after);
        let write = Write::PlainWorkload(Box::new(changed));
        match session.ports.writer.write(&write).await {
            Err(PortError::Conflict(_)) => {}
            written => return Ok(written?),
        }
    }
    let why = format!("nothing was done, as {reference} changed meanwhile: look again");
    Err(Rejection::NotYet(why).into())
}
