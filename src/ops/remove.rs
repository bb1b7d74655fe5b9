//! Carries out a removal.

use std::collections::HashSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use super::commit::commit;
use super::error::Error;
use super::proposal::Proposal;
use super::removal::{NAMES_SHOWN, Removal};
use super::session::Session;
use super::snapshot::Snapshot;
use super::stack::rights;
use super::vault;
use super::view::{CATCH_UP, View};
use crate::fleet::stack::Category;
use crate::fleet::write::Kind;
use crate::fleet::{Write, text};
use crate::port::{PortError, Writer};
use crate::rollout::engine::State;
use crate::rollout::intent::{Intent, Rejection};
use crate::rollout::record::format;

const DELETES_AT_ONCE: usize = 8;
/// How long a driver's writes that are on their way get to land and be seen.
const LAST_WRITES: Duration = Duration::from_secs(2);

pub async fn remove(
    session: &Session,
    removal: &Removal,
    reason: Option<String>,
) -> Result<(), Error> {
    session.check_writable()?;
    let name = &removal.rollout;
    let view = &session.view;
    let writer = &*session.ports.writer;
    let snapshot = view.ready().await?;
    if let Some(back) = removal
        .forget
        .iter()
        .find(|store| !is_gone(&snapshot, name, store))
    {
        let why = format!("nothing was done, as {back} is back: look again");
        return Err(Rejection::NotYet(why).into());
    }
    let mut done = HashSet::new();
    if !removal.kinds.is_empty() {
        remove_stack(session, removal, &mut done).await?;
    }
    delete_all(writer, &removal.steps, &mut done).await?;
    if let Some(workloads) = removal.sweep {
        wait_out_the_driver(view, &snapshot, name).await;
        let later = view.ready().await?;
        // A record that is there now is a new rollout's.
        if !later.rollouts.contains_key(name)
            && let Ok(rest) = Removal::rollout(&later, name, workloads)
        {
            delete_all(writer, &rest.steps, &mut done).await?;
        }
    }
    if !removal.forget.is_empty() {
        let intent = Intent::Prune(removal.forget.clone());
        let proposal = Proposal::new(&view.snapshot(), name, intent, reason)?;
        commit(session, &proposal, false).await?;
    }
    check_deployments_are_gone(view, removal).await
}

/// Once the head is gone, only a note tells which kinds to look for. That is deleted last, with the other ConfigMaps.
async fn remove_stack(
    session: &Session,
    removal: &Removal,
    done: &mut HashSet<(Kind, String)>,
) -> Result<(), Error> {
    let name = &removal.rollout;
    let writer = &*session.ports.writer;
    match &removal.leaving {
        Some(leaving) if session.view.snapshot().fleet.clusters.contains_key(name) => {
            leaving.visit(session, &removal.kinds).await?
        }
        Some(_) => rights::check(&*session.ports.identity, &removal.kinds).await?,
        None => {}
    }
    if removal.sweep.is_some() {
        let before = session.view.snapshot();
        send(
            writer,
            &Write::Chunk(format::leftovers(name, &removal.kinds)),
        )
        .await?;
        delete_all(writer, &removal.steps[..1], done).await?;
        wait_out_the_driver(&session.view, &before, name).await;
    }
    if let Some(leaving) = &removal.leaving {
        leaving.carry_out(session, &removal.kinds).await?;
    }
    if removal.sweep.is_some()
        && removal
            .kinds
            .iter()
            .any(|kind| kind.category == Category::Secret)
    {
        vault::delete_all(&session.ports, name).await?;
    }
    Ok(())
}

/// For a rollout whose head has been deleted since `before`.
async fn wait_out_the_driver(view: &View, before: &Snapshot, name: &str) {
    view.wait_up_to(CATCH_UP, |later| !later.rollouts.contains_key(name))
        .await;
    if before.driver(name).is_some() {
        sleep(LAST_WRITES).await;
    }
}

fn is_gone(snapshot: &Snapshot, rollout: &str, store: &str) -> bool {
    let Ok(found) = snapshot.rollout(rollout) else {
        return false;
    };
    let store = found.status.store(store);
    store.is_none_or(|store| store.state == State::Gone)
}

/// Skips the objects that are in `done`, and adds the others to it.
async fn delete_all(
    writer: &dyn Writer,
    steps: &[Vec<Write>],
    done: &mut HashSet<(Kind, String)>,
) -> Result<(), PortError> {
    for step in steps {
        let mut deletes = Vec::new();
        for write in step {
            let (kind, name) = write.target();
            if done.insert((kind, name.to_owned())) {
                deletes.push(send(writer, write));
            }
        }
        stream::iter(deletes)
            .buffer_unordered(DELETES_AT_ONCE)
            .try_collect::<()>()
            .await?;
    }
    Ok(())
}

async fn send(writer: &dyn Writer, write: &Write) -> Result<(), PortError> {
    match writer.write(write).await {
        // It is as wanted already.
        Err(PortError::Conflict(_)) => Ok(()),
        result => result,
    }
}

/// The API server accepts the deletion of an object that a finalizer keeps, and its pod then runs on.
async fn check_deployments_are_gone(view: &View, removal: &Removal) -> Result<(), Error> {
    let targets = removal.steps.iter().flatten().map(Write::target);
    let deleted: HashSet<&str> = targets
        .filter(|(kind, _)| *kind == Kind::Deployment)
        .map(|(_, name)| name)
        .collect();
    let are_gone = |later: &Snapshot| {
        deleted
            .iter()
            .all(|name| later.fleet.deployments.get(name).is_none())
    };
    view.wait_up_to(CATCH_UP, are_gone).await;

    let snapshot = view.snapshot();
    let deployments = snapshot
        .fleet
        .deployments
        .iter()
        .map(|deployment| &deployment.meta);
    let kept: Vec<&str> = deployments
        .filter(|meta| meta.deleting && deleted.contains(&*meta.name))
        .map(|meta| &*meta.name)
        .collect();
    if kept.is_empty() {
        return Ok(());
    }
    let count = text::count(kept.len(), "Deployment");
    let names = text::some_of(&kept, NAMES_SHOWN);
    Err(Rejection::NotYet(format!(
        "a finalizer keeps {count} running until its owner lets go: {names}"
    ))
    .into())
}
