//! One run: it starts and ends processes, and lets time pass.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::SignedDuration;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::ask::Ask;
use super::link::{Life, Link};
use super::operator;
use super::oracle::{Author, Verdict};
use super::scene::Scene;
use super::stored::{Head, Outcome};
use crate::demo::ROLLOUT;
use crate::ops::{Driver, Error, Leaseholder, Role, Session, Subject, vault};
use crate::sim::World;
use crate::tests::daemon_set::DaemonSet;

/// Two days before Europe's change to summer time. Every store's night is over.
const BEGINNING: &str = "2027-03-26T09:00:00Z";
const TICK: Duration = Duration::from_millis(500);
/// Longer than any watch lags, and than a driver waits before it stores news or sends a write again.
const QUIET: Duration = Duration::from_secs(4);
const LONGEST_UNREST: Duration = Duration::from_mins(20);

pub struct Process {
    pub link: Link,
    session: Session,
    driver: Leaseholder,
}

impl Process {
    pub fn is_driving(&self) -> bool {
        self.link.life() == Life::Running && self.driver.role() == Role::Driving
    }

    /// The runtime catches a task's panic, which shows only in the channels that it closes.
    fn check_alive(&self) -> Verdict {
        if let Role::Failed(error) = self.driver.role() {
            return Err(format!("a driver gave up: {error}"));
        }
        let has_no_driver = self.driver.roles().has_changed().is_err();
        let has_no_view = self.session.view.snapshots().has_changed().is_err();
        if has_no_driver || has_no_view {
            return Err("a driver panicked".to_owned());
        }
        Ok(())
    }
}

/// What a stack's stores are. The simulated world has one node for each, whatever they are.
#[derive(Clone, Copy)]
pub enum Stores {
    Nodes,
    Groups,
    Clusters,
}

pub struct Trial {
    pub scene: Arc<Scene>,
    pub random: Rng,
    pub drivers: Vec<Process>,
    /// So many are kept running. One that is killed or suspended is replaced.
    pub drivers_wanted: usize,
    operators: Vec<JoinHandle<Result<(), Error>>>,
    /// How many stores have opened since the beginning.
    pub openings: usize,
    stores_are: Stores,
    processes: usize,
    releases: usize,
}

impl Trial {
    /// It needs a runtime whose time is paused.
    pub fn new(seed: u64, stores: usize) -> Self {
        Self {
            scene: Scene::new(World::new(stores, seed, BEGINNING.parse().unwrap())),
            random: Rng::with_seed(seed),
            drivers: Vec::new(),
            drivers_wanted: 1,
            operators: Vec::new(),
            openings: 0,
            stores_are: Stores::Nodes,
            processes: 0,
            releases: 0,
        }
    }

    pub fn add_daemon_set(&self, surges: bool) {
        self.scene
            .with(|state, world| state.daemon_set = Some(DaemonSet::new(world, surges)));
    }

    /// Every release is then of a whole stack.
    pub fn stage_stacks(&mut self, stores: Stores) {
        self.stores_are = stores;
        // A random key would give each run of a seed other names.
        let key = vault::create_key(ROLLOUT, "retail", &[7; 32]);
        self.scene
            .sim
            .with(|world| world.write(&key.into()))
            .unwrap();
        if matches!(stores, Stores::Clusters) {
            self.scene.state().oracle.until_a_visit = SignedDuration::from_secs(30);
        }
        self.scene.state().oracle.steps = Some(Default::default());
    }

    pub fn is_of_stacks(&self) -> bool {
        self.scene.state().oracle.steps.is_some()
    }

    pub fn head(&self) -> Head {
        self.scene
            .state()
            .oracle
            .head
            .clone()
            .expect("no release has been started")
    }

    fn new_link(&mut self, ask: Option<Ask>) -> Link {
        self.processes += 1;
        let author = Author {
            process: self.processes,
            ask,
        };
        Link::new(&self.scene, author, self.random.fork())
    }

    pub fn start_driver(&mut self, ignores_lease: bool) {
        let mut link = self.new_link(None);
        link.ignores_lease = ignores_lease;
        let how = if ignores_lease {
            ", and ignores the Lease"
        } else {
            ""
        };
        self.scene
            .tell(format_args!("process {} is a driver{how}", self.processes));
        let session = Session::open(link.ports(), &Subject::Rollout(ROLLOUT.to_owned()));
        let driver = Driver::spawn(&session, ROLLOUT);
        self.drivers.push(Process {
            link,
            session,
            driver,
        });
    }

    /// Each gives its Lease up, and none is started again until `drivers_wanted` says so.
    pub async fn stop_drivers(&mut self) {
        self.drivers_wanted = 0;
        for process in self.drivers.drain(..) {
            process.driver.stop().await;
        }
    }

    /// A release with a new image. `flaw` is a word that the simulated kubelets know, or empty.
    pub fn next_release(&mut self, flaw: &str, flags: &str) -> Ask {
        self.releases += 1;
        let mut tag = self.releases.to_string();
        if !flaw.is_empty() {
            tag += &format!("-{flaw}");
        }
        let stack = match self.stores_are {
            _ if !self.is_of_stacks() => "",
            Stores::Nodes => "--stack true ",
            Stores::Groups => "--stack true --store-label kubernetes.io/hostname ",
            Stores::Clusters => "--stack true --clusters store-* ",
        };
        let flags = format!("{stack}--time-zone ${{store.data.tz}} {flags}");
        Ask::Start { tag, flags }
    }

    /// The tag of the newest image, if that is a good one.
    pub fn newest_tag(&self) -> String {
        self.releases.to_string()
    }

    /// An operator sets about it, and may be refused.
    pub fn ask(&mut self, ask: Ask, pause: Duration) {
        let link = self.new_link(Some(ask.clone()));
        self.scene
            .tell(format_args!("process {} asks {ask:?}", self.processes));
        let command = operator::carry_out(link.ports(), ask, pause);
        self.operators.push(tokio::spawn(command));
    }

    /// An operator asks, and must not be refused.
    pub async fn command(&mut self, ask: Ask) -> Verdict {
        self.ask(ask.clone(), Duration::ZERO);
        let result = self.operators.pop().unwrap().await.unwrap();
        result.map_err(|error| format!("{ask:?} was refused: {error}"))?;
        self.scene.state().verdict.clone()
    }

    pub async fn start(&mut self, flaw: &str, flags: &str) -> Verdict {
        let ask = self.next_release(flaw, flags);
        self.command(ask).await
    }

    /// Starts a good release, and takes it to every store.
    pub async fn roll_out(&mut self, flags: &str) -> Verdict {
        self.start("", flags).await?;
        self.settle().await?;
        self.command(Ask::promote_to(self.head().waves)).await?;
        for _ in 0..60 {
            self.settle().await?;
            if self.head().release.outcome == Outcome::Complete {
                return Ok(());
            }
            self.skip(Duration::from_mins(1)).await?;
        }
        Err("a good release does not complete".to_owned())
    }

    pub async fn pass(&mut self, span: Duration) -> Verdict {
        let end = Instant::now() + span;
        loop {
            self.tend_processes().await?;
            sleep(TICK.min(end - Instant::now())).await;
            self.scene.with(|state, world| {
                state.check_pods(world);
                if state
                    .daemon_set
                    .as_mut()
                    .is_some_and(|it| it.take_turn(world))
                {
                    state.last_stir = Instant::now();
                }
                state.verdict.clone()
            })?;
            if Instant::now() >= end {
                return Ok(());
            }
        }
    }

    async fn tend_processes(&mut self) -> Verdict {
        self.drivers.retain(|it| it.link.life() != Life::Killed);
        let is_driven = self.is_driven();
        let mut running = 0;
        for process in &self.drivers {
            process.check_alive()?;
            if process.link.life() == Life::Running {
                running += usize::from(!process.link.ignores_lease);
            } else if is_driven {
                process.link.note_overtaken();
            }
        }
        for _ in running..self.drivers_wanted {
            self.start_driver(false);
        }
        while let Some(position) = self.operators.iter().position(JoinHandle::is_finished) {
            if self.operators.remove(position).await.is_err() {
                return Err("a command panicked".to_owned());
            }
        }
        Ok(())
    }

    fn is_driven(&self) -> bool {
        self.drivers.iter().any(Process::is_driving)
    }

    /// Lets time pass until only a mishap or a timer would change anything.
    pub async fn settle(&mut self) -> Verdict {
        let began = Instant::now();
        self.scene.stir();
        while self.scene.state().last_stir.elapsed() < QUIET {
            self.pass(TICK).await?;
            let awaits_driver = self.drivers_wanted > 0 && !self.is_driven();
            let is_cluster_busy = self.scene.sim.with(|world| world.next_job().is_some());
            if awaits_driver || is_cluster_busy || !self.operators.is_empty() {
                self.scene.stir();
            }
            if began.elapsed() > LONGEST_UNREST {
                return Err("the driver never comes to rest".to_owned());
            }
        }
        self.scene.state().oracle.note_rest(self.scene.now());
        Ok(())
    }

    /// Jumps over time in which a driver would only renew its Lease, 43,200 times a day. Call it after `settle`.
    pub async fn skip(&mut self, span: Duration) -> Verdict {
        tokio::time::advance(span).await;
        self.pass(Duration::ZERO).await
    }

    /// Drives for that long, and looks at the time at least once in each `stride`.
    pub async fn run_for(&mut self, span: Duration, stride: Duration) -> Verdict {
        let end = Instant::now() + span;
        self.settle().await?;
        while Instant::now() < end {
            self.skip(stride.min(end - Instant::now())).await?;
            self.settle().await?;
        }
        Ok(())
    }

    pub fn check_none_is_down(&self) -> Verdict {
        self.scene.with(|state, world| {
            state
                .oracle
                .check_none_is_down(world, state.daemon_set.as_ref())
        })
    }

    pub fn check_finished(&self) -> Verdict {
        self.scene.with(|state, world| {
            state
                .oracle
                .check_finished(world, state.daemon_set.as_ref())
        })
    }
}
