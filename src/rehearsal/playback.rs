//! A rehearsal behind the ports of a cluster, so that a console can watch it at any speed.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::{MissedTickBehavior, interval};

use super::plot::Plot;
use super::run::Run;
use crate::fleet::{Change, Event, Kubeconfig, Kubeconfigs, Lease, Meta, Trouble};
use crate::ops::remote::Remote;
use crate::ops::{Session, Subject};
use crate::port::{Directory, Place, PortError, Ports, StoreApi};
use crate::rollout::record::Record;
use crate::rollout::spec::{later, names};
use crate::sim::{Sim, World};

const FRAMES_IN_A_SECOND: u32 = 10;
/// At a high speed a frame could hold a whole stage, and keep the screen still for as long as that takes.
const MOMENTS_IN_A_FRAME: usize = 20;

pub struct Playback {
    pub session: Session,
    pub remote: Remote,
    sim: Arc<Sim>,
    run: Run,
    /// The record that the console has.
    shown: Record,
    writes_shown: u64,
}

impl Playback {
    /// `real` is where the fleet was copied from.
    pub fn open(plot: &Plot, real: &Place) -> anyhow::Result<Self> {
        let (mut run, mut world) = Run::begin(plot);
        run.reports = Some(Vec::new());
        let shown = world.store_record(plot.record.clone(), None)?;
        world
            .fleet
            .apply(Event::Lease(Change::listed([lease(plot)])));

        let place = Place {
            read_only: true,
            simulated: true,
            ..real.clone()
        };
        let sim = Arc::new(Sim::standing_still(world, place));
        let ports = Ports {
            directory: Arc::new(Names(
                plot.record
                    .stores
                    .iter()
                    .map(|it| it.name.to_string())
                    .collect(),
            )),
            ..Arc::clone(&sim).into()
        };
        Ok(Self {
            session: Session::open(ports, &Subject::Rollout(plot.record.name.clone())),
            remote: Remote::default(),
            shown,
            writes_shown: plot.record.storage.sequence,
            sim,
            run,
        })
    }

    /// It ends with the rehearsal.
    pub async fn play(mut self) -> anyhow::Result<()> {
        let mut frames = interval(Duration::from_secs(1) / FRAMES_IN_A_SECOND);
        frames.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let sim = Arc::clone(&self.sim);
        while !self.remote.borrow().has_ended {
            frames.tick().await;
            sim.with(|world| self.play_a_frame(world))?;
            let reports = self.run.reports.replace(Vec::new()).unwrap_or_default();
            self.session.view.report(&self.shown.name, reports).await;
        }
        Ok(())
    }

    /// What is large is packed once, as the next version names the chunks of the last.
    fn show(&mut self, world: &mut World) -> anyhow::Result<()> {
        let mut next = self.run.record.clone();
        next.steps = self.shown.steps.clone();
        next.storage = self.shown.storage.clone();
        self.shown = world.store_record(next, Some(&self.shown))?;
        self.writes_shown = self.run.record.storage.sequence;
        Ok(())
    }

    fn play_a_frame(&mut self, world: &mut World) -> anyhow::Result<()> {
        let controls = *self.remote.borrow();
        let mut until = later(
            world.now,
            controls.speed.per_second() / FRAMES_IN_A_SECOND.cast_signed(),
        );
        if controls.skips {
            until = self.run.next_moment(world).unwrap_or(until);
        }
        for _ in 0..MOMENTS_IN_A_FRAME {
            match self.run.next_moment(world).filter(|time| *time <= until) {
                Some(time) => self.run.play(world, time.max(world.now)),
                None => world.now = until,
            }
        }

        if self.writes_shown != self.run.record.storage.sequence {
            self.show(world)?;
        }
        let has_ended = self.run.next_moment(world).is_none();
        self.remote.send_modify(|now| {
            now.skips &= !controls.skips;
            now.has_ended = has_ended;
        });
        Ok(())
    }
}

/// The console would otherwise warn that nobody drives.
fn lease(plot: &Plot) -> Lease {
    Lease {
        meta: Meta {
            name: names::head(&plot.record.name),
            labels: names::owned(&plot.record.name),
            ..Meta::default()
        },
        holder: Some("rehearsal".to_owned()),
        renewed: Timestamp::MAX,
        ..Lease::default()
    }
}

/// The stores that are clusters. The console has its news of them from the rehearsal, and can visit none.
struct Names(Vec<String>);

#[async_trait]
impl Directory for Names {
    async fn list(&self) -> Result<Kubeconfigs, PortError> {
        let names = self.0.iter().cloned();
        Ok(names
            .map(|name| (name.clone(), Kubeconfig::Context(name)))
            .collect())
    }

    async fn connect(&self, _store: &str) -> Result<Arc<dyn StoreApi>, Trouble> {
        Err(Trouble::NoKubeconfig)
    }
}
