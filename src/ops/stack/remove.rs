//! Taking a stack's objects off stores that no driver looks after any more.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};

use crate::fleet::stack::{ApiResource, Edit, StackWrite};
use crate::fleet::{Fleet, Look, StoreCluster, Write, labels, text};
use crate::ops::error::Error;
use crate::ops::session::Session;
use crate::ops::view::CATCH_UP;
use crate::ops::visits::Brief;
use crate::ops::visits::round::{self, Patience};
use crate::port::PortError;
use crate::rollout::engine::Purpose;
use crate::rollout::health::{StackIndex, StackObjects, stack};
use crate::rollout::intent::{Effect, Rejection};
use crate::rollout::spec::StoreId;
use std::sync::Arc;

const DELETES_AT_ONCE: usize = 8;
/// A StatefulSet takes three: to let go of its claims, to have them detached, and to be deleted.
const MOST_ROUNDS: usize = 6;
const NAMES_SHOWN: usize = 6;

#[derive(Clone)]
pub struct Leaving {
    pub rollout: String,
    /// With none, it is every store.
    pub stores: Option<Vec<StoreId>>,
}

impl Leaving {
    fn objects<'a>(&self, fleet: &'a Fleet) -> Vec<StackObjects<'a>> {
        if fleet.clusters.contains_key(&self.rollout) {
            return self
                .looks_in_reach(fleet)
                .map(|look| StackObjects::in_cluster(&self.rollout, look).0)
                .collect();
        }
        let index = StackIndex::new(&self.rollout, fleet);
        let stores: Vec<&str> = match &self.stores {
            Some(stores) => stores.iter().map(|store| &**store).collect(),
            None => index.stores().collect(),
        };
        stores
            .into_iter()
            .map(|store| index.on(store, None).0)
            .collect()
    }

    fn clusters<'a>(&self, fleet: &'a Fleet) -> impl Iterator<Item = &'a StoreCluster> {
        let is_leaving = |name: &str| {
            self.stores
                .as_ref()
                .is_none_or(|stores| stores.iter().any(|it| **it == *name))
        };
        fleet
            .clusters_of(&self.rollout)
            .filter(move |cluster| is_leaving(&cluster.name))
    }

    fn looks_in_reach<'a>(&self, fleet: &'a Fleet) -> impl Iterator<Item = &'a Look> {
        let in_reach = self
            .clusters(fleet)
            .filter(|cluster| cluster.trouble().is_none());
        in_reach.flat_map(|cluster| &cluster.look)
    }

    /// The clusters that had something to delete when they were last seen.
    fn clusters_with_objects<'a>(&self, fleet: &'a Fleet) -> Vec<&'a StoreCluster> {
        self.clusters(fleet)
            .filter(|cluster| self.has_objects(cluster))
            .collect()
    }

    fn has_objects(&self, cluster: &StoreCluster) -> bool {
        cluster.look.as_ref().is_some_and(|look| {
            let (objects, _) = StackObjects::in_cluster(&self.rollout, look);
            objects.unkept().next().is_some()
        })
    }

    /// Looks at each of the stores that are clusters. A whole rollout goes only if all that have something answer,
    /// while a store that is pruned may have closed for good.
    pub async fn visit(&self, session: &Session, kinds: &[Arc<ApiResource>]) -> Result<(), Error> {
        let before = session.view.snapshot();
        let began = session.now();
        let brief = Brief {
            rollout: self.rollout.clone(),
            home: before.namespace.clone(),
            kinds: kinds.to_vec(),
            record: before
                .rollout(&self.rollout)
                .ok()
                .map(|found| Arc::clone(&found.stored)),
            draft: None,
        };
        let was_written = |cluster: &&StoreCluster| match &brief.record {
            Some(record) => record
                .stores
                .find(&cluster.name)
                .is_some_and(|entry| entry.cluster.is_some()),
            None => cluster.trouble().is_none() || self.has_objects(cluster),
        };
        let errands = self
            .clusters(&before.fleet)
            .filter(was_written)
            .map(|cluster| (cluster.name.clone(), Purpose::Look));
        let errands = errands.collect();
        round::visit_all(session, brief, errands, Patience::Full).await;

        let after = session.view.snapshot();
        let mut unreached = self.clusters_with_objects(&after.fleet);
        unreached.retain(|cluster| cluster.trouble().is_some() || cluster.tried_at() < Some(began));
        if unreached.is_empty() || self.stores.is_some() {
            return Ok(());
        }
        let names: Vec<&str> = unreached
            .iter()
            .map(|cluster| cluster.name.as_str())
            .collect();
        Err(Rejection::NotYet(format!(
            "{} out of this machine's reach would keep running: {}; run this again later, or leave them out of \
             --clusters and `prune` them first",
            text::count(names.len(), "store"),
            text::some_of(&names, NAMES_SHOWN)
        ))
        .into())
    }

    /// Says what stays, and returns how many objects go from how many stores.
    pub fn describe(&self, fleet: &Fleet, effect: &mut Effect) -> (usize, usize) {
        let all = self.objects(fleet);
        let mut claims: Vec<String> = all.iter().flat_map(StackObjects::claims).collect();
        if self.stores.is_none() {
            // A store whose first install was rolled back has nothing but its claims.
            let own = fleet
                .stacks
                .objects()
                .filter(|live| live.is_claim() && *live.rollout == *self.rollout);
            claims.extend(own.map(|claim| format!("{}/{}", claim.meta.namespace, claim.meta.name)));
        }
        effect.note_claims(&claims);
        let mut unreached = self.clusters_with_objects(fleet);
        unreached.retain(|cluster| cluster.trouble().is_some() && self.stores.is_some());
        let unreached: Vec<StoreId> = unreached
            .iter()
            .map(|cluster| cluster.name.as_str().into())
            .collect();
        effect.warn(&unreached, "out of reach, where whatever runs will stay");
        let kept = all
            .iter()
            .flat_map(StackObjects::written)
            .filter(|live| live.stays());
        let mut kept: Vec<String> = kept
            .map(|live| live.title())
            .collect::<HashSet<_>>()
            .into_iter()
            .collect();
        kept.sort();
        if !kept.is_empty() {
            effect.notes.push(format!(
                "to stay, as marked so, adopted or cluster-scoped: {}",
                text::some_of(&kept, NAMES_SHOWN)
            ));
        }
        let counts: Vec<usize> = all
            .iter()
            .map(|objects| objects.unkept().count())
            .filter(|count| *count > 0)
            .collect();
        (counts.iter().sum(), counts.len())
    }

    fn next_writes(&self, fleet: &Fleet) -> Vec<StackWrite> {
        let mut writes = Vec::new();
        for objects in self.objects(fleet) {
            writes.extend(
                objects
                    .unkept()
                    .flat_map(|live| stack::withdraw(live, &objects, Edit::Delete)),
            );
        }
        if self.stores.is_none() {
            let fleets = self
                .looks_in_reach(fleet)
                .map(|look| &*look.fleet)
                .chain([fleet]);
            let pulls = fleets
                .flat_map(|fleet| fleet.stacks.pods.iter())
                .filter(|pod| pod.meta.labels.get(labels::PULL).is_some());
            let own = pulls.filter(|pod| {
                pod.meta.labels.get(labels::ROLLOUT) == Some(&self.rollout) && !pod.meta.deleting
            });
            writes.extend(own.map(StackWrite::delete_pod));
        }
        writes
    }

    pub async fn carry_out(
        &self,
        session: &Session,
        kinds: &[Arc<ApiResource>],
    ) -> Result<(), Error> {
        for _ in 0..MOST_ROUNDS {
            let writes = self.next_writes(&session.view.ready().await?.fleet);
            if writes.is_empty() {
                return self.check_none_lingers(session).await;
            }
            let sent = stream::iter(writes).map(|write| send(session, write.into()));
            sent.buffer_unordered(DELETES_AT_ONCE)
                .try_collect::<()>()
                .await?;
            if session
                .view
                .snapshot()
                .fleet
                .clusters
                .contains_key(&self.rollout)
            {
                self.visit(session, kinds).await?;
            } else {
                session
                    .view
                    .wait_up_to(CATCH_UP, |later| self.next_writes(&later.fleet).is_empty())
                    .await;
            }
        }
        let why = "something keeps putting the stack's objects back, or tying claims to them; run this again";
        Err(Rejection::NotYet(why.to_owned()).into())
    }

    /// The API server accepts the deletion of an object that a finalizer keeps, and its pods then run on.
    async fn check_none_lingers(&self, session: &Session) -> Result<(), Error> {
        let lingering = |fleet: &Fleet| -> Vec<String> {
            let all = self
                .objects(fleet)
                .into_iter()
                .flat_map(|objects| objects.all);
            let deleting = all.filter(|live| live.meta.deleting && live.category().has_pods());
            deleting
                .map(|live| format!("{} in {}", live.title(), live.meta.namespace))
                .collect()
        };
        session
            .view
            .wait_up_to(CATCH_UP, |later| lingering(&later.fleet).is_empty())
            .await;
        let left = lingering(&session.view.snapshot().fleet);
        if left.is_empty() {
            return Ok(());
        }
        let names = text::some_of(&left, NAMES_SHOWN);
        Err(Rejection::NotYet(format!(
            "a finalizer keeps these running until its owner lets go: {names}"
        ))
        .into())
    }
}

async fn send(session: &Session, write: Write) -> Result<(), PortError> {
    match session.ports.writer.write(&write).await {
        // The object is gone already.
        Err(PortError::Conflict(_)) => Ok(()),
        result => result,
    }
}
