//! Deleting on request: the Deployments of stores that are gone, or a whole rollout.

use std::collections::HashSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{sleep, timeout};

use super::commit::CATCH_UP;
use super::{Error, Session, Snapshot};
use crate::fleet::write::Kind;
use crate::fleet::{Meta, Write, labels, text};
use crate::port::PortError;
use crate::rollout::{Effect, Intent, Name, Rejection, State, adoption, codec, configs, names};

const NAMES_SHOWN: usize = 6;
const DELETES_AT_ONCE: usize = 8;
/// How long a driver's writes that are on their way get to land and be seen.
const LAST_WRITES: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Workloads {
    Keep,
    Delete,
}

/// What a prune or a delete would remove.
pub struct Removal {
    pub effect: Effect,
    rollout: String,
    /// Each step is finished before the next begins.
    steps: Vec<Vec<Write>>,
    forget: Vec<Name>,
    /// Set when the whole rollout goes, and with it whatever a driver has made since this was worked out.
    sweep: Option<Workloads>,
}

impl Removal {
    pub fn is_empty(&self) -> bool {
        self.forget.is_empty() && self.steps.iter().all(Vec::is_empty)
    }

    pub fn prune(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let survey = &snapshot.rollout(name)?.survey;
        codec::check_writable(&survey.record)?;
        survey.check_not_ahead()?;
        let is_held = |store: &str| {
            survey
                .record
                .position(store)
                .is_some_and(|at| survey.record.stores[at].held)
        };
        let forget = survey.names(|store| store.state == State::Gone && !is_held(&store.name));
        let kept = survey.names(|store| store.state == State::Gone && is_held(&store.name));
        if forget.is_empty() && !kept.is_empty() {
            let kept = text::some_of(&kept, NAMES_SHOWN);
            let why = format!(
                "nothing was pruned, as the stores that are gone are held until `unhold {name}`: {kept}"
            );
            return Err(Rejection::Stopped(why).into());
        }
        let found = forget.iter().filter_map(|store| {
            snapshot
                .fleet
                .deployments
                .get(&names::deployment(name, store))
        });
        let deletes: Vec<_> = found
            .map(|deployment| &deployment.meta)
            .filter(|meta| is_owned(meta, name))
            .map(|meta| Write::delete(Kind::Deployment, meta))
            .collect();
        let title = match forget.len() {
            0 => format!("No store of {name} is gone"),
            count => {
                format!(
                    "Prune {}, deleting {}",
                    text::count(count, "store"),
                    text::count(deletes.len(), "Deployment")
                )
            }
        };
        let mut effect = Effect::new(title, forget.clone());
        effect.warn(
            &survey.names(|store| {
                forget.contains(&store.name) && store.online && store.running.is_some()
            }),
            "outside the fleet but still serving, to be stopped",
        );
        effect.note(&kept, "gone but held, and so kept");
        Ok(Self {
            effect,
            rollout: name.to_owned(),
            steps: vec![deletes],
            forget,
            sweep: None,
        })
    }

    /// Needs no readable record, so that an interrupted delete can be run again and a damaged rollout removed.
    pub fn whole(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        Self::rollout(snapshot, name, Workloads::Delete)
    }

    /// Leaves every pod running, and the ConfigMaps that they mount.
    pub fn records(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let mut removal = Self::rollout(snapshot, name, Workloads::Keep)?;
        if let Ok(survey) = snapshot.rollout(name).map(|found| &found.survey) {
            let unfinished = survey.names(|store| store.is_busy() || store.state == State::Failing);
            removal.effect.warn(
                &unfinished,
                "failing or under way, to be left so, with no rollback",
            );
        }
        Ok(removal)
    }

    /// The records of a rollout whose stores have all gone to a DaemonSet.
    pub fn after_handover(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let survey = &snapshot.rollout(name)?.survey;
        let has_own = |store: &str| {
            snapshot
                .fleet
                .deployments
                .get(&names::deployment(name, store))
                .is_some()
        };
        match survey
            .names(|store| has_own(&store.name) || store.is_busy())
            .as_slice()
        {
            [] => Self::rollout(snapshot, name, Workloads::Keep),
            left => Err(Rejection::NotYet(format!(
                "{} offline, blocked or failing, and yet to change hands: {}; run this again later",
                text::count(left.len(), "store"),
                text::some_of(left, NAMES_SHOWN)
            ))
            .into()),
        }
    }

    fn rollout(snapshot: &Snapshot, name: &str, workloads: Workloads) -> Result<Self, Error> {
        let (fleet, stops) = (&snapshot.fleet, workloads == Workloads::Delete);
        let head = fleet.records.get(&names::head(name));
        head.map(codec::check_head).transpose()?;
        let deletes = |kind: Kind, metas: Vec<&Meta>| -> Vec<Write> {
            metas
                .into_iter()
                .filter(|meta| is_owned(meta, name))
                .map(|meta| Write::delete(kind, meta))
                .collect()
        };
        let chunks = fleet
            .records
            .iter()
            .map(|blob| &blob.meta)
            .filter(|meta| meta.name != names::head(name));
        let lent = configs::used_by_others(fleet);
        let chunks = chunks.filter(|meta| {
            meta.labels.get(labels::RECORD) != Some(configs::ROLE)
                || (stops && !lent.contains(&meta.name))
        });
        // The head goes first: with it gone, no driver creates again what is deleted.
        let steps = vec![
            deletes(
                Kind::ConfigMap,
                head.iter().map(|head| &head.meta).collect(),
            ),
            deletes(
                Kind::Deployment,
                fleet
                    .deployments
                    .iter()
                    .filter(|_| stops)
                    .map(|deployment| &deployment.meta)
                    .collect(),
            ),
            deletes(
                Kind::Pod,
                fleet
                    .pods
                    .iter()
                    .map(|pod| &pod.meta)
                    .filter(|meta| meta.labels.get(labels::PULL).is_some())
                    .collect(),
            ),
            deletes(Kind::ConfigMap, chunks.collect()),
            deletes(
                Kind::Lease,
                fleet.leases.iter().map(|lease| &lease.meta).collect(),
            ),
        ];
        let title = if stops {
            format!("Delete {name}, with its history")
        } else {
            format!("Eject {name}: drop its records, and leave every pod running")
        };
        let mut effect = Effect::new(title, Vec::new());
        let adopted = snapshot
            .rollout(name)
            .ok()
            .and_then(|found| found.stored.adoption.as_ref()?.object(fleet));
        effect.warnings.extend(
            adopted
                .filter(|object| object.annotation(adoption::CLAIM).is_some())
                .map(|object| {
                    format!(
                        "{} stays as rollwave has changed it, kept off the stores that it gave up",
                        object.title()
                    )
                }),
        );
        effect.warnings.extend((!steps[1].is_empty()).then(|| {
            format!(
                "this STOPS the workload on {}",
                text::count(steps[1].len(), "store")
            )
        }));
        let removal = Self {
            effect,
            rollout: name.to_owned(),
            steps,
            forget: Vec::new(),
            sweep: Some(workloads),
        };
        if removal.is_empty() {
            snapshot.rollout(name).map(|_| removal)
        } else {
            Ok(removal)
        }
    }
}

fn is_owned(meta: &Meta, rollout: &str) -> bool {
    meta.labels.get(labels::ROLLOUT) == Some(rollout)
}

impl Session {
    async fn delete_all(
        &self,
        steps: &[Vec<Write>],
        done: &mut HashSet<(Kind, String)>,
    ) -> Result<(), PortError> {
        for step in steps {
            let is_new =
                |write: &&Write| done.insert((write.target().0, write.target().1.to_owned()));
            let deletes: Vec<_> = step
                .iter()
                .filter(is_new)
                .map(|write| self.port.write(write))
                .collect();
            let gone_already = |result| {
                if matches!(result, Err(PortError::Conflict(_))) {
                    Ok(())
                } else {
                    result
                }
            };
            stream::iter(deletes)
                .buffer_unordered(DELETES_AT_ONCE)
                .map(gone_already)
                .try_collect::<()>()
                .await?;
        }
        Ok(())
    }

    pub async fn remove(&self, removal: &Removal, reason: Option<String>) -> Result<(), Error> {
        self.check_writable()?;
        let snapshot = self.ready().await?;
        let is_gone = |store: &Name| {
            snapshot.rollout(&removal.rollout).is_ok_and(|found| {
                found
                    .survey
                    .store(store)
                    .is_none_or(|store| store.state == State::Gone)
            })
        };
        if let Some(back) = removal.forget.iter().find(|store| !is_gone(store)) {
            return Err(Rejection::NotYet(format!(
                "nothing was done, as {back} is back: look again"
            ))
            .into());
        }
        let mut done = HashSet::new();
        self.delete_all(&removal.steps, &mut done).await?;
        if let Some(workloads) = removal.sweep {
            let _ = timeout(
                CATCH_UP,
                self.until(|later| !later.rollouts.contains_key(&removal.rollout)),
            )
            .await;
            if snapshot.driver(&removal.rollout).is_some() {
                sleep(LAST_WRITES).await;
            }
            let later = self.ready().await?;
            // A record that is there now is a new rollout's.
            if !later.rollouts.contains_key(&removal.rollout)
                && let Ok(rest) = Removal::rollout(&later, &removal.rollout, workloads)
            {
                self.delete_all(&rest.steps, &mut done).await?;
            }
        }
        if !removal.forget.is_empty() {
            let proposal = Self::propose(
                &self.snapshot(),
                &removal.rollout,
                None,
                Intent::Prune(removal.forget.clone()),
                reason,
            )?;
            self.commit(&proposal, false).await?;
        }
        self.check_deployments_are_gone(removal).await
    }

    /// The API server accepts the deletion of an object that a finalizer keeps, and its pod then runs on.
    async fn check_deployments_are_gone(&self, removal: &Removal) -> Result<(), Error> {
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
        let _ = timeout(CATCH_UP, self.until(are_gone)).await;

        let snapshot = self.snapshot();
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
}
