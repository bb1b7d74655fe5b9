//! The order of a stack's steps, and what may never become of its Jobs and its claims.

use std::collections::{BTreeMap, BTreeSet};

use super::promise::{Verdict, promise};
use crate::fleet::Pod;
use crate::fleet::pod::ContainerState;
use crate::fleet::stack::{Category, Edit, JobState, StackWrite};
use crate::sim::World;
use crate::tests::seeded::coverage::{Coverage, Seen};
use crate::tests::seeded::stack::{database_image, is_one_way, migration_image, reporter_image};
use crate::tests::seeded::stored::{Admission, Head};

#[derive(Default)]
pub struct Steps {
    /// By store.
    pasts: BTreeMap<String, Past>,
}

#[derive(Default)]
struct Past {
    /// By serial.
    admissions: BTreeMap<u32, Admission>,
    /// The images that have served there, and those of the migrations that have succeeded.
    worked: BTreeSet<String>,
    /// The migrations whose Job was deleted by hand, perhaps before anybody saw it succeed.
    lost: BTreeSet<String>,
    /// The newest release whose one-way Job was let go there.
    floor: Option<u32>,
}

/// A write to one store's stack, which has just landed.
struct Landed<'a> {
    store: &'a str,
    admission: Admission,
    release: u32,
    tag: &'a str,
}

impl Landed<'_> {
    /// Only then does each step wait for the one before. A store that has run nothing always goes forward.
    fn goes_forward(&self) -> bool {
        Some(self.release) > self.admission.previous
    }
}

impl Steps {
    fn past(&mut self, store: &str) -> &mut Past {
        self.pasts.entry(store.to_owned()).or_default()
    }

    pub fn note_head(&mut self, head: &Head) {
        for store in &head.stores {
            let admissions = store.admission.iter().map(|it| (it.serial, it.clone()));
            self.past(&store.name).admissions.extend(admissions);
        }
    }

    pub fn note_lost_job(&mut self, store: &str) {
        let past = self.past(store);
        past.lost.extend(past.worked.iter().cloned());
    }

    pub fn has_a_floor(&self, store: &str) -> bool {
        self.pasts
            .get(store)
            .is_some_and(|past| past.floor.is_some())
    }

    pub fn check_pods(&mut self, world: &World) -> Verdict {
        let mut migrating = BTreeSet::new();
        for (store, image, pod) in owned_pods(world) {
            let state = &pod.containers[0].state;
            let is_a_migration = image.starts_with("migrate:");
            // One that is evicted exits with 0 too, and its Job fails.
            let has_succeeded = pod.end_cause.is_none()
                && matches!(state, ContainerState::Exited(exit) if exit.code == 0);
            let has_worked = if is_a_migration {
                has_succeeded
            } else {
                pod.ready
            };
            if has_worked {
                self.past(store).worked.insert(image.to_owned());
            }
            if is_a_migration && pod.is_live() && *state == ContainerState::Running {
                promise!(
                    migrating.insert(store),
                    "{store} runs two migrations at once"
                );
            }
        }
        Ok(())
    }

    pub fn check_write(
        &mut self,
        world: &World,
        write: &StackWrite,
        tags: &BTreeMap<u32, String>,
        coverage: &mut Coverage,
    ) -> Verdict {
        let deletes = matches!(write.edit, Edit::Delete | Edit::DeleteUnchanged);
        let holds_data = matches!(
            write.resource.category,
            Category::Claim | Category::Namespace
        );
        promise!(!(deletes && holds_data), "{write} was deleted");
        let live = world.find_live(&write.resource, &write.namespace, &write.name);
        let Some((live, stamp)) = live.and_then(|live| Some((live, live.stamp.as_ref()?))) else {
            return Ok(());
        };
        let past = self.past(&live.store);
        let Some(admission) = past.admissions.get(&stamp.serial.0).cloned() else {
            return Err(format!(
                "{write} was written before its admission was stored"
            ));
        };
        let landed = Landed {
            store: &live.store,
            admission,
            release: stamp.release.0,
            tag: &tags[&stamp.release.0],
        };
        match (&write.edit, live.category(), write.name.as_str()) {
            (Edit::Start, ..) => past.check_migration(&landed, coverage),
            (Edit::Apply { .. }, Category::Job, _) => {
                promise!(
                    live.job() == Some(&JobState::Suspended),
                    "{write} was not made suspended"
                );
                Ok(())
            }
            (Edit::Apply { .. }, Category::Deployment, "pos") => past.check_app(&landed),
            (Edit::Apply { .. }, Category::Deployment, _) => past.check_reporter(&landed, coverage),
            _ => Ok(()),
        }
    }

    /// For when every fault is mended, and the release with this tag has gone everywhere.
    pub fn check_finished(&self, world: &World, tag: &str) -> Verdict {
        let wanted = [
            database_image(tag),
            format!("pos:{tag}"),
            reporter_image(tag),
        ];
        for (store, past) in &self.pasts {
            let here = owned_pods(world).filter(|(of, _, pod)| of == store && !pod.ended);
            let mut images: Vec<&str> = here.map(|(_, image, _)| image).collect();
            images.sort_unstable();
            promise!(images == wanted, "in the end {store} runs {images:?}");
            promise!(
                past.worked.contains(&migration_image(tag)),
                "in the end {store} lacks its migration"
            );
        }
        let accounts = world
            .fleet
            .stacks
            .objects()
            .filter(|live| live.resource.kind == "ServiceAccount");
        for account in accounts {
            promise!(
                account.meta.name == format!("account-{tag}"),
                "{} is left over on {}",
                account.title(),
                account.store
            );
        }
        Ok(())
    }
}

impl Past {
    fn check_migration(&mut self, landed: &Landed, coverage: &mut Coverage) -> Verdict {
        let Landed {
            store,
            tag,
            release,
            ..
        } = *landed;
        let image = migration_image(tag);
        promise!(landed.goes_forward(), "{store} ran {image} on its way back");
        promise!(
            self.worked.contains(&database_image(tag)),
            "{store} ran {image} before its database was up"
        );
        let is_lost = self.lost.remove(&image);
        promise!(
            !self.worked.contains(&image) || is_lost,
            "{store} ran {image} again"
        );
        if is_one_way(tag) {
            self.floor = self.floor.max(Some(release));
            coverage.note(Seen::OneWayJob);
        }
        Ok(())
    }

    fn check_app(&self, landed: &Landed) -> Verdict {
        let Landed {
            store,
            tag,
            release,
            ..
        } = *landed;
        promise!(
            !landed.goes_forward() || self.worked.contains(&migration_image(tag)),
            "{store} got pos:{tag} before its migration had succeeded"
        );
        // A restart, or new details, leave a store the code that it runs.
        let Admission {
            is_rollback,
            amends,
            previous,
            ..
        } = landed.admission;
        let goes_back = (is_rollback && !amends) || Some(release) < previous;
        promise!(
            !goes_back || self.floor <= Some(release),
            "{store} went back to release {release}, past a one-way Job"
        );
        Ok(())
    }

    fn check_reporter(&self, landed: &Landed, coverage: &mut Coverage) -> Verdict {
        let Landed { store, tag, .. } = *landed;
        promise!(
            !landed.goes_forward() || self.worked.contains(&format!("pos:{tag}")),
            "{store} got its reporter before pos:{tag} was up"
        );
        coverage.note_if(landed.admission.is_rollback, Seen::LastStepRolledBack);
        Ok(())
    }
}

/// Each with its store and its image. Those that only fetch images have no owner.
fn owned_pods(world: &World) -> impl Iterator<Item = (&str, &str, &Pod)> {
    let owned = world
        .fleet
        .pods
        .iter()
        .filter(|pod| pod.meta.owner.is_some());
    owned.filter_map(|pod| {
        Some((
            pod.node.as_deref()?,
            pod.containers.first()?.image.as_str(),
            pod,
        ))
    })
}
