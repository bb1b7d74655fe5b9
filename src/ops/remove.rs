//! Deleting on request: the Deployments of stores that are gone, or a whole rollout.

use futures::{StreamExt, TryStreamExt, stream};

use super::{Error, Session, Snapshot};
use crate::fleet::write::Kind;
use crate::fleet::{Meta, Write, labels, text};
use crate::port::PortError;
use crate::rollout::{Effect, Intent, Name, State, codec, names};

const DELETES_AT_ONCE: usize = 8;

/// What a prune or a delete would remove.
pub struct Removal {
    pub effect: Effect,
    rollout: String,
    /// Each step is finished before the next begins.
    steps: Vec<Vec<Write>>,
    forget: Vec<Name>,
}

impl Removal {
    pub fn is_empty(&self) -> bool {
        self.forget.is_empty() && self.steps.iter().all(Vec::is_empty)
    }

    pub fn prune(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let survey = &snapshot.rollout(name)?.survey;
        codec::check_writable(&survey.record)?;
        let is_held = |store: &str| survey.record.position(store).is_some_and(|at| survey.record.stores[at].held);
        let forget = survey.names(|store| store.state == State::Gone && !is_held(&store.name));
        let found = forget.iter().filter_map(|store| snapshot.fleet.deployments.get(&names::deployment(name, store)));
        let deletes: Vec<_> = found
            .map(|deployment| &deployment.meta)
            .filter(|meta| is_owned(meta, name))
            .map(|meta| Write::delete(Kind::Deployment, meta))
            .collect();
        let title = match forget.len() {
            0 => format!("No store of {name} is gone"),
            count => {
                format!("Prune {}, deleting {}", text::count(count, "store"), text::count(deletes.len(), "Deployment"))
            }
        };
        let mut effect = Effect::new(title, forget.clone());
        effect.warn(
            &survey.names(|store| forget.contains(&store.name) && store.online && store.running.is_some()),
            "outside the fleet but still serving, to be stopped",
        );
        effect.note(
            &survey.names(|store| store.state == State::Gone && is_held(&store.name)),
            "gone but held, and so kept",
        );
        Ok(Self { effect, rollout: name.to_owned(), steps: vec![deletes], forget })
    }

    /// Needs no readable record, so that an interrupted delete can be run again and a damaged rollout removed.
    pub fn whole(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let fleet = &snapshot.fleet;
        let head = fleet.records.get(&names::head(name));
        head.map(codec::check_head).transpose()?;
        let deletes = |kind: Kind, metas: Vec<&Meta>| -> Vec<Write> {
            metas.into_iter().filter(|meta| is_owned(meta, name)).map(|meta| Write::delete(kind, meta)).collect()
        };
        let chunks = fleet.records.iter().map(|blob| &blob.meta).filter(|meta| meta.name != names::head(name));
        // The head goes first: with it gone, no driver creates again what is deleted.
        let steps = vec![
            deletes(Kind::ConfigMap, head.iter().map(|head| &head.meta).collect()),
            deletes(Kind::Deployment, fleet.deployments.iter().map(|deployment| &deployment.meta).collect()),
            deletes(
                Kind::Pod,
                fleet.pods.iter().map(|pod| &pod.meta).filter(|meta| meta.labels.get(labels::PULL).is_some()).collect(),
            ),
            deletes(Kind::ConfigMap, chunks.collect()),
            deletes(Kind::Lease, fleet.leases.iter().map(|lease| &lease.meta).collect()),
        ];
        let mut effect = Effect::new(format!("Delete {name}, with its history"), Vec::new());
        effect.warnings.extend(
            (!steps[1].is_empty())
                .then(|| format!("this STOPS the workload on {}", text::count(steps[1].len(), "store"))),
        );
        let removal = Self { effect, rollout: name.to_owned(), steps, forget: Vec::new() };
        if removal.is_empty() { snapshot.rollout(name).map(|_| removal) } else { Ok(removal) }
    }
}

fn is_owned(meta: &Meta, rollout: &str) -> bool {
    meta.labels.get(labels::ROLLOUT) == Some(rollout)
}

impl Session {
    pub async fn remove(&self, removal: &Removal, reason: Option<String>) -> Result<(), Error> {
        self.check_writable()?;
        let snapshot = self.ready().await?;
        let is_gone = |store: &Name| {
            snapshot
                .rollout(&removal.rollout)
                .is_ok_and(|found| found.survey.store(store).is_none_or(|store| store.state == State::Gone))
        };
        if let Some(back) = removal.forget.iter().find(|store| !is_gone(store)) {
            return Err(
                crate::rollout::Rejection::NotYet(format!("nothing was done, as {back} is back: look again")).into()
            );
        }
        for step in &removal.steps {
            let deleted = stream::iter(step).map(|write| self.port.write(write)).buffer_unordered(DELETES_AT_ONCE);
            let gone_already = |result| if matches!(result, Err(PortError::Conflict(_))) { Ok(()) } else { result };
            deleted.map(gone_already).try_collect::<()>().await?;
        }
        if !removal.forget.is_empty() {
            let proposal =
                Self::propose(&self.snapshot(), &removal.rollout, None, Intent::Prune(removal.forget.clone()), reason)?;
            self.commit(&proposal, false).await?;
        }
        Ok(())
    }
}
