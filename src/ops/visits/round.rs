//! A command's own visits, for when it needs news and no driver brings any.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::SignedDuration;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::brief::Brief;
use super::visit::Visit;
use crate::fleet::{Report, StoreCluster, Trouble};
use crate::ops::connections;
use crate::ops::error::Error;
use crate::ops::session::Session;
use crate::ops::snapshot::Snapshot;
use crate::rollout::engine::{Haste, Purpose};
use crate::rollout::spec::later;

const KNOCKS_AT_ONCE: usize = 192;
const READS_AT_ONCE: usize = 64;
/// A healthy link has connected and answered well within this.
const BRIEFLY: Duration = Duration::from_secs(2);
/// News that is younger is not fetched again by the same command.
const FRESH: SignedDuration = SignedDuration::from_secs(1);

/// How long a command waits for a cluster's first answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// One that is slower keeps the news that it had.
    Brief,
    /// It waits until the cluster is offline.
    Full,
}

/// What a command needs news for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Show,
    /// What blocks a store is looked into again.
    Act,
    /// The same, and no cluster is taken to be as it was.
    DoAllThatIsDue,
    /// Every store's room is read, even while a driver runs.
    Preview,
}

/// Brings a rollout's news up to date, unless a driver does, and returns the snapshot that has it.
pub async fn refresh(session: &Session, name: &str, need: Need) -> Result<Arc<Snapshot>, Error> {
    let snapshot = session.view.ready().await?;
    let Ok(found) = snapshot.rollout(name) else {
        return Ok(snapshot);
    };
    let Some(pattern) = &found.stored.settings().clusters else {
        return Ok(snapshot);
    };
    if snapshot.driver(name).is_some() && need != Need::Preview {
        return Ok(snapshot);
    }
    let status = &found.status;
    let mut errands = Vec::new();
    for store in snapshot.fleet.kubeconfigs.iter().flat_map(|all| all.keys()) {
        let known = status.record.stores.find(store).zip(status.store(store));
        let purpose = match (need, known) {
            (_, None) if !pattern.matches(store) => continue,
            (Need::Preview, _) => Purpose::Try(status.record.release.number),
            (Need::Show, _) | (_, None) => Purpose::Glance,
            (_, Some((entry, store))) => status.purpose_of_a_routine_visit(entry, store),
        };
        let tried = snapshot
            .fleet
            .cluster(name, store)
            .and_then(StoreCluster::tried_at);
        let is_fresh = tried >= Some(later(session.now(), -FRESH));
        if purpose != Purpose::Glance || need == Need::DoAllThatIsDue || !is_fresh {
            errands.push((store.clone(), purpose));
        }
    }
    let patience = if need == Need::DoAllThatIsDue {
        Patience::Full
    } else {
        Patience::Brief
    };
    visit_all(session, Brief::of(&found.stored), errands, patience).await;
    session.view.ready().await
}

/// Visits one store if it is a cluster, and returns the snapshot that has its news.
pub async fn look_at(session: &Session, name: &str, store: &str) -> Result<Arc<Snapshot>, Error> {
    let snapshot = session.view.snapshot();
    let record = &snapshot.rollout(name)?.stored;
    if record.has_clusters() {
        visit_all(
            session,
            Brief::of(record),
            vec![(store.to_owned(), Purpose::Glance)],
            Patience::Full,
        )
        .await;
    }
    Ok(session.view.snapshot())
}

/// Returns once the view shows what was found. It says nothing of a store for which this machine has no kubeconfig.
pub async fn visit_all(
    session: &Session,
    brief: Brief,
    errands: Vec<(String, Purpose)>,
    patience: Patience,
) {
    let snapshot = session.view.snapshot();
    let brief = Arc::new(brief);
    let turns = Semaphore::new(READS_AT_ONCE);
    let visit = |(store, purpose): (String, Purpose)| {
        let known = snapshot.fleet.cluster(&brief.rollout, &store);
        let visit = Visit {
            brief: Arc::clone(&brief),
            last: known.and_then(|known| known.look.clone()),
            store,
            purpose,
            haste: if purpose == Purpose::Glance {
                Haste::InTurn
            } else {
                Haste::Soon
            },
        };
        let has_news = known.is_some_and(|known| known.contact.is_some());
        visit_within(session, visit, patience, has_news, &turns)
    };
    let visits = stream::iter(errands)
        .map(visit)
        .buffer_unordered(KNOCKS_AT_ONCE);
    let reports: Vec<Option<Report>> = visits.collect().await;
    session
        .view
        .report(&brief.rollout, reports.into_iter().flatten().collect())
        .await;
}

async fn visit_within(
    session: &Session,
    visit: Visit,
    patience: Patience,
    has_news: bool,
    turns: &Semaphore,
) -> Option<Report> {
    let limit = if patience == Patience::Brief {
        BRIEFLY
    } else {
        Duration::MAX
    };
    let knocked = match timeout(limit, session.connections.knock(&visit.store)).await {
        Ok(knock) if matches!(knock.outcome, Err(Trouble::NoKubeconfig)) => return None,
        Ok(knocked) => knocked,
        Err(_) if has_news => return None,
        Err(_) => connections::no_answer(BRIEFLY).into(),
    };
    Some(visit.report(session, knocked, turns).await)
}
