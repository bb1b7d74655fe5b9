//! One process's link to the simulated cluster. In a storm its watches lag, and its writes land late or never.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::coverage::Seen;
use super::oracle::Author;
use super::scene::{Fate, Scene};
use crate::fleet::metrics::Prometheus;
use crate::fleet::stack::Edit;
use crate::fleet::write::Kind;
use crate::fleet::{Change, Event, Labels, PlainWorkload, Pod, Write};
use crate::port::{
    Events, Feed, Login, Metrics, PortError, Ports, Watcher, WorkloadReader, Writer,
};
use crate::sim;

const LONGEST_LAG_MILLIS: u64 = 2000;
const ROUND_TRIP: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    Running,
    /// Nothing comes in or goes out. Its timers run on, so it may even plan from its old view.
    Suspended,
    Killed,
}

#[derive(Clone)]
pub struct Link {
    pub author: Author,
    /// It believes that it always holds the Lease, which must cost only work and never safety.
    pub ignores_lease: bool,
    scene: Arc<Scene>,
    life: watch::Sender<Life>,
    /// Whether another driver has taken over while this one was suspended.
    is_overtaken: Arc<AtomicBool>,
    random: Arc<Mutex<Rng>>,
}

impl Link {
    pub fn new(scene: &Arc<Scene>, author: Author, random: Rng) -> Self {
        Self {
            author,
            ignores_lease: false,
            scene: Arc::clone(scene),
            life: watch::Sender::new(Life::Running),
            is_overtaken: Arc::default(),
            random: Arc::new(Mutex::new(random)),
        }
    }

    pub fn ports(&self) -> Ports {
        let link = Arc::new(self.clone());
        let ports = Ports {
            watcher: link.clone(),
            writer: link.clone(),
            workloads: link.clone(),
            metrics: link,
            ..Arc::clone(&self.scene.sim).into()
        };
        sim::with_clusters(&self.scene.sim, ports)
    }

    pub fn life(&self) -> Life {
        *self.life.borrow()
    }

    pub fn set_life(&self, life: Life) {
        if self.life() != Life::Killed {
            self.life.send_replace(life);
            let process = self.author.process;
            self.scene
                .tell(format_args!("process {process} is {life:?}"));
        }
    }

    pub fn note_overtaken(&self) {
        self.is_overtaken.store(true, Ordering::Relaxed);
    }

    /// Waits out a suspension, and returns whether the process still lives.
    async fn is_alive(&self) -> bool {
        let mut life = self.life.subscribe();
        let woken = life.wait_for(|life| *life != Life::Suspended).await;
        *woken.unwrap() == Life::Running
    }

    fn note(&self, seen: Seen) {
        self.scene.state().oracle.coverage.note(seen);
    }

    /// Returns a write's fate, and how long it is on its way.
    fn draw(&self, write: &Write) -> (Fate, Duration) {
        let mut state = self.scene.state();
        if let Some(trap) = &mut state.trap
            && self.author.ask.is_none()
            && trap.times > 0
            && (trap.picks)(write)
        {
            trap.times -= 1;
            return (trap.fate, ROUND_TRIP);
        }
        if !state.is_stormy {
            return (Fate::Lands, ROUND_TRIP);
        }
        let mut random = self.random.lock().unwrap();
        let is_for_a_store = match write {
            Write::Stack(write) => matches!(write.edit, Edit::Apply { .. }),
            other => matches!(other, Write::Deployment { .. } | Write::Pod(_)),
        };
        let is_lease = matches!(write, Write::Lease { .. });
        let is_driver_at_work = self.author.ask.is_none() && !is_lease;
        let fate = match random.u8(..100) {
            0..2 => Fate::Lost,
            2..4 => Fate::ReplyLost,
            4 => Fate::Fails,
            5 if is_for_a_store => Fate::Refused,
            6 if is_driver_at_work => Fate::KillsBefore,
            7 if is_driver_at_work => Fate::KillsAfter,
            8 if is_driver_at_work => Fate::Suspends,
            _ => Fate::Lands,
        };
        (fate, ROUND_TRIP + lag(&mut random, 4))
    }

    async fn send(self, write: Write, fate: Fate, delay: Duration) -> Result<(), PortError> {
        let no_answer = || PortError::Unreachable("no answer came".to_owned());
        match fate {
            Fate::KillsBefore => {
                self.note(Seen::KilledBeforeAWrite);
                self.set_life(Life::Killed);
            }
            Fate::Suspends => self.set_life(Life::Suspended),
            _ => {}
        }
        let was_suspended = self.life() == Life::Suspended;
        if !self.is_alive().await {
            return Err(no_answer());
        }
        let is_lease = matches!(write, Write::Lease { .. });
        if is_lease && self.ignores_lease {
            return Ok(());
        }
        if was_suspended && !is_lease && self.is_overtaken.load(Ordering::Relaxed) {
            self.note(Seen::SleepersWrite);
        }
        if fate == Fate::KillsAfter {
            self.note(Seen::KilledAfterAWrite);
            self.set_life(Life::Killed);
        }
        if !is_lease {
            self.scene.stir();
        }
        sleep(delay).await;
        match fate {
            Fate::Lost => return Err(no_answer()),
            Fate::Fails => return Err(PortError::Failed("etcd has no leader".to_owned())),
            Fate::Refused => {
                return Err(PortError::Refused {
                    message: "a webhook denied it".to_owned(),
                    fields: Vec::new(),
                });
            }
            _ => self.scene.land(&write, &self.author)?,
        }
        if self.ignores_lease && matches!(write, Write::Head { .. }) {
            self.note(Seen::TwoDriversAtOnce);
        }
        if fate == Fate::ReplyLost {
            self.note(Seen::ReplyLost);
            return Err(no_answer());
        }
        Ok(())
    }

    /// Hands each event over once it is due, in the order in which they came.
    fn delay(&self, mut events: Events, is_lease: bool) -> Events {
        let (sender, delayed) = unbounded();
        let scene = Arc::clone(&self.scene);
        let mut random = self.random.lock().unwrap().fork();
        tokio::spawn(async move {
            while let Some(event) = events.next().await {
                let mut due = Instant::now();
                if scene.state().is_stormy {
                    due += lag(&mut random, 10);
                }
                if sender.unbounded_send((due, event)).is_err() {
                    return;
                }
            }
        });
        let link = self.clone();
        let hand_over = move |(due, event)| {
            let link = link.clone();
            async move {
                if due > Instant::now() {
                    sleep_until(due).await;
                }
                if !link.is_alive().await {
                    std::future::pending::<()>().await;
                }
                if !is_lease {
                    link.scene.stir();
                }
                event
            }
        };
        delayed.then(hand_over).boxed()
    }
}

/// It is zero but for one time in `rarity`.
fn lag(random: &mut Rng, rarity: u8) -> Duration {
    if random.u8(..rarity) > 0 {
        return Duration::ZERO;
    }
    Duration::from_millis(random.u64(..LONGEST_LAG_MILLIS))
}

impl Watcher for Link {
    fn watch(&self, feed: Feed) -> Events {
        let is_lease = matches!(feed, Feed::Leases(_));
        if is_lease && self.ignores_lease {
            let none = Event::Lease(Change::Listed(Vec::new()));
            return futures::stream::iter([Ok(none)])
                .chain(futures::stream::pending())
                .boxed();
        }
        let adopted = self
            .scene
            .state()
            .daemon_set
            .as_mut()
            .and_then(|it| it.watch(&feed));
        let events = adopted.unwrap_or_else(|| self.scene.sim.watch(feed));
        self.delay(events, is_lease)
    }
}

#[async_trait]
impl Writer for Link {
    async fn write(&self, write: &Write) -> Result<(), PortError> {
        if matches!(write, Write::Event(_)) {
            return Ok(());
        }
        if self.life() == Life::Killed {
            return Err(PortError::Unreachable("the process is dead".to_owned()));
        }
        let (fate, delay) = self.draw(write);
        // A task of its own, since a request that has been sent lands whatever becomes of its sender.
        let request = tokio::spawn(self.clone().send(write.clone(), fate, delay));
        request.await.unwrap()
    }

    async fn dry_run(&self, write: &Write) -> Result<Vec<String>, PortError> {
        if matches!(write, Write::PlainWorkload(_)) {
            return Ok(Vec::new());
        }
        self.scene.sim.dry_run(write).await
    }
}

#[async_trait]
impl WorkloadReader for Link {
    async fn list(&self, kind: Kind) -> Result<Vec<PlainWorkload>, PortError> {
        self.scene.sim.list(kind).await
    }

    async fn fetch(&self, kind: Kind, name: &str) -> Result<Option<PlainWorkload>, PortError> {
        self.scene.sim.fetch(kind, name).await
    }

    async fn pods_on(&self, node: &str) -> Result<Vec<Pod>, PortError> {
        let mut pods = self.scene.sim.pods_on(node).await?;
        if let Some(daemon_set) = &self.scene.state().daemon_set {
            pods.extend(daemon_set.pods.get(node).cloned());
        }
        sleep(ROUND_TRIP).await;
        Ok(pods)
    }
}

#[async_trait]
impl Metrics for Link {
    async fn query(
        &self,
        _source: &Prometheus,
        _login: &Login,
        query: &str,
    ) -> Result<Vec<Labels>, PortError> {
        let asks_whether_a_metric_exists = query.starts_with("count(");
        if asks_whether_a_metric_exists {
            return Ok(vec![Labels::default()]);
        }
        self.scene.run_check(self.author.process)
    }
}
