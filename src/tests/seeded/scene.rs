//! What all the processes of one run share: the simulated cluster, and the oracle that watches it.

use std::fmt::{Display, Write as _};
use std::sync::{Arc, Mutex, MutexGuard};

use jiff::Timestamp;
use tokio::time::Instant;

use super::oracle::{Author, Oracle, Verdict};
use super::stored::Head;
use crate::fleet::stack::Edit;
use crate::fleet::{Labels, Stamp, Write, labels};
use crate::port::{Clock, PortError};
use crate::sim::{Sim, World};
use crate::tests::daemon_set::DaemonSet;

/// What becomes of a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Lands,
    Lost,
    ReplyLost,
    /// The API server says that it cannot do it just now.
    Fails,
    Refused,
    KillsBefore,
    KillsAfter,
    /// Its process is suspended with the write in hand.
    Suspends,
}

/// Gives a fate to the drivers' writes that it picks.
pub struct Trap {
    pub picks: fn(&Write) -> bool,
    pub fate: Fate,
    pub times: usize,
}

/// What every check of a release returns.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Prometheus {
    #[default]
    Passes,
    Fails,
    Names(String),
    Down,
}

pub struct Scene {
    pub sim: Arc<Sim>,
    state: Mutex<State>,
}

pub struct State {
    pub oracle: Oracle,
    pub daemon_set: Option<DaemonSet>,
    pub prometheus: Prometheus,
    /// Whether watches lag, and writes land late or never.
    pub is_stormy: bool,
    pub trap: Option<Trap>,
    /// When anything but a Lease was last written or watched.
    pub last_stir: Instant,
    pub story: String,
    /// The first promise that was broken.
    pub verdict: Verdict,
}

impl Scene {
    pub fn new(world: World) -> Arc<Self> {
        let state = State {
            oracle: Oracle::default(),
            daemon_set: None,
            prometheus: Prometheus::default(),
            is_stormy: false,
            trap: None,
            last_stir: Instant::now(),
            story: String::new(),
            verdict: Ok(()),
        };
        Arc::new(Self {
            sim: Sim::start(world, false),
            state: Mutex::new(state),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn now(&self) -> Timestamp {
        self.sim.now()
    }

    pub fn with<T>(&self, act: impl FnOnce(&mut State, &mut World) -> T) -> T {
        let mut state = self.state();
        self.sim.with(|world| act(&mut state, world))
    }

    pub fn stir(&self) {
        self.state().last_stir = Instant::now();
    }

    pub fn tell(&self, what: impl Display) {
        self.state().tell(self.now(), what);
    }

    /// A write reaches the API server.
    pub fn land(&self, write: &Write, author: &Author) -> Result<(), PortError> {
        if matches!(write, Write::Lease { .. }) {
            return self.sim.with(|world| world.write(write));
        }
        self.stir();
        self.with(|state, world| {
            state.check_pods(world);
            let daemon_set = state.daemon_set.as_mut();
            let adopted = daemon_set.and_then(|daemon_set| daemon_set.write(write));
            adopted.unwrap_or_else(|| world.write(write))?;
            let verdict = state.check_write(world, write, author);
            state.keep(verdict);
            Ok(())
        })
    }

    /// The series that a check returns.
    pub fn run_check(&self, process: usize) -> Result<Vec<Labels>, PortError> {
        let mut state = self.state();
        let passes = state.prometheus == Prometheus::Passes;
        state.oracle.note_answer(process, self.now(), passes);
        match &state.prometheus {
            Prometheus::Passes => Ok(Vec::new()),
            Prometheus::Fails => Ok(vec![Labels::default()]),
            Prometheus::Names(store) => Ok(vec![[("node", store.as_str())].into_iter().collect()]),
            Prometheus::Down => Err(PortError::Unreachable("Prometheus is down".to_owned())),
        }
    }
}

impl State {
    pub fn tell(&mut self, now: Timestamp, what: impl Display) {
        if self.verdict.is_ok() {
            writeln!(self.story, "{now:.3} {what}").unwrap();
        }
    }

    fn keep(&mut self, verdict: Verdict) {
        if self.verdict.is_ok() {
            self.verdict = verdict;
        }
    }

    pub fn check_pods(&mut self, world: &mut World) {
        let verdict = self.oracle.check_pods(world, self.daemon_set.as_mut());
        self.keep(verdict);
    }

    fn check_write(&mut self, world: &World, write: &Write, author: &Author) -> Verdict {
        let process = author.process;
        let (kind, name) = write.target();
        let verb = match write {
            Write::Chunk(_) | Write::News { .. } => return Ok(()),
            Write::Stack(write) => {
                let verb = match write.edit {
                    Edit::Apply { .. } => "Apply".to_owned(),
                    ref other => format!("{other:?}"),
                };
                self.tell(world.now, format_args!("process {process}: {verb} {write}"));
                return self.oracle.check_stack_write(world, write);
            }
            Write::Head { blob, .. } => {
                let head = Head::read(blob, &world.fleet.records);
                let news = head.news_since(self.oracle.head.as_ref());
                self.tell(world.now, format_args!("process {process} stores {news}"));
                return self.oracle.check_head(head, author);
            }
            Write::Delete { .. } | Write::ForceDeletePod { .. } => "deletes",
            Write::Fence { .. } => "fences",
            Write::ScaleToZero { .. } => "scales down",
            _ => "writes",
        };
        self.tell(
            world.now,
            format_args!("process {process} {verb} {kind:?} {name}"),
        );
        if let Write::Deployment { body, over: None } = write {
            let store = body.metadata.labels.get(labels::STORE).unwrap();
            let stamp = Stamp::read(&body.metadata.annotations).unwrap();
            self.oracle
                .check_create(store, stamp.serial.0, self.daemon_set.as_ref())?;
        }
        Ok(())
    }
}
