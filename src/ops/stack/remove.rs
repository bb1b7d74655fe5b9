//! Taking a stack's objects off stores that no driver looks after any more.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};

use crate::fleet::stack::{Edit, StackWrite};
use crate::fleet::{Fleet, Write, labels, text};
use crate::ops::error::Error;
use crate::ops::session::Session;
use crate::ops::view::CATCH_UP;
use crate::port::PortError;
use crate::rollout::health::{StackIndex, StackObjects, stack};
use crate::rollout::intent::{Effect, Rejection};
use crate::rollout::spec::StoreId;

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
        let kept = all
            .iter()
            .flat_map(StackObjects::written)
            .filter(|live| live.is_kept);
        let mut kept: Vec<String> = kept
            .map(|live| live.title())
            .collect::<HashSet<_>>()
            .into_iter()
            .collect();
        kept.sort();
        if !kept.is_empty() {
            effect.notes.push(format!(
                "marked to stay: {}",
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
            let pulls = fleet
                .stacks
                .pods
                .iter()
                .filter(|pod| pod.meta.labels.get(labels::PULL).is_some());
            let own = pulls.filter(|pod| {
                pod.meta.labels.get(labels::ROLLOUT) == Some(&self.rollout) && !pod.meta.deleting
            });
            writes.extend(own.map(StackWrite::delete_pod));
        }
        writes
    }

    pub async fn carry_out(&self, session: &Session) -> Result<(), Error> {
        for _ in 0..MOST_ROUNDS {
            let writes = self.next_writes(&session.view.ready().await?.fleet);
            if writes.is_empty() {
                return self.check_none_lingers(session).await;
            }
            let sent = stream::iter(writes).map(|write| send(session, write.into()));
            sent.buffer_unordered(DELETES_AT_ONCE)
                .try_collect::<()>()
                .await?;
            session
                .view
                .wait_up_to(CATCH_UP, |later| self.next_writes(&later.fleet).is_empty())
                .await;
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
