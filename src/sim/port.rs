//! The simulated cluster behind the same interface as a real one, running on tokio's clock.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::BoxStream;
use jiff::Timestamp;
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, timeout};

use super::world::World;
use super::{clusters, feeds, inspect};
use crate::fleet::metrics::Prometheus;
use crate::fleet::stack::ApiResource;
use crate::fleet::write::Kind;
use crate::fleet::{Event, Labels, Meta, PlainWorkload, Pod, Write};
use crate::port::inspect::{About, ClusterEvent, Condition};
use crate::port::{
    Catalog, Clock, Events, Feed, Identity, Inspector, LogRequest, Login, Metrics, Place,
    PortError, Ports, Right, Secrets, ServedKind, StoredSecret, Watcher, Webhook, WorkloadReader,
    Writer,
};

const IDLE: Duration = Duration::from_secs(3600);

pub struct Sim {
    place: Place,
    /// The world's time at some instant. Without it, the world's time passes only when somebody advances it.
    epoch: Option<(Timestamp, Instant)>,
    state: Mutex<State>,
    touched: Arc<Notify>,
}

struct State {
    world: World,
    watchers: Vec<(Feed, mpsc::UnboundedSender<Event>)>,
}

impl Sim {
    pub fn start(world: World, read_only: bool) -> Arc<Self> {
        let place = Place {
            context: "demo".to_owned(),
            namespace: world.namespace.clone(),
            read_only,
            simulated: true,
        };
        let sim = Arc::new(Self {
            epoch: Some((world.now, Instant::now())),
            ..Self::standing_still(world, place)
        });
        tokio::spawn(keep_time(Arc::downgrade(&sim), Arc::clone(&sim.touched)));
        sim
    }

    /// Its time is the world's own.
    pub fn standing_still(mut world: World, place: Place) -> Self {
        world.events = Vec::new();
        Self {
            place,
            epoch: None,
            state: Mutex::new(State {
                world,
                watchers: Vec::new(),
            }),
            touched: Arc::default(),
        }
    }

    fn time_by_the_clock(&self) -> Option<Timestamp> {
        let (epoch, started) = self.epoch?;
        Some(
            epoch
                .checked_add(started.elapsed())
                .unwrap_or(Timestamp::MAX),
        )
    }

    /// Runs `act` on the world as it is now, and tells the watchers what that changed.
    pub fn with<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        let result = self.step(|state| act(&mut state.world));
        self.touched.notify_one();
        result
    }

    fn step<T>(&self, act: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(now) = self.time_by_the_clock() {
            state.world.advance_to(now);
        }
        state.broadcast();
        let result = act(&mut state);
        state.broadcast();
        result
    }
}

async fn keep_time(sim: Weak<Sim>, touched: Arc<Notify>) {
    while let Some(wait) = sim.upgrade().map(|sim| sim.step(State::until_next_job)) {
        let _ = timeout(wait, touched.notified()).await;
    }
}

impl State {
    fn until_next_job(&mut self) -> Duration {
        match self.world.next_job() {
            Some(at) => at.duration_since(self.world.now).unsigned_abs(),
            None => IDLE,
        }
    }

    fn broadcast(&mut self) {
        for event in std::mem::take(&mut self.world.events) {
            // A watcher that has hung up is dropped.
            self.watchers
                .retain(|(feed, watcher)| match feeds::select(feed, &event) {
                    Some(shown) => watcher.send(shown).is_ok(),
                    None => true,
                });
        }
    }
}

impl From<Arc<Sim>> for Ports {
    fn from(sim: Arc<Sim>) -> Self {
        Self::new(sim.place.clone(), sim)
    }
}

impl Clock for Sim {
    fn now(&self) -> Timestamp {
        self.time_by_the_clock()
            .unwrap_or_else(|| self.step(|state| state.world.now))
    }
}

#[async_trait]
impl Identity for Sim {
    async fn user(&self) -> String {
        "you".to_owned()
    }

    async fn server_version(&self) -> Result<String, PortError> {
        Ok(clusters::VERSION.to_owned())
    }

    async fn may(&self, _right: &Right<'_>) -> Result<bool, PortError> {
        Ok(true)
    }
}

impl Watcher for Sim {
    fn watch(&self, feed: Feed) -> Events {
        let (watcher, mut events) = mpsc::unbounded_channel();
        let listed = self.step(|state| {
            state.watchers.push((feed.clone(), watcher));
            feeds::first_event(&feed, &state.world.fleet)
        });
        let later = futures::stream::poll_fn(move |context| events.poll_recv(context));
        futures::stream::iter([listed]).chain(later).map(Ok).boxed()
    }
}

#[async_trait]
impl Writer for Sim {
    async fn write(&self, write: &Write) -> Result<(), PortError> {
        self.with(|world| world.write(write))
    }

    async fn dry_run(&self, write: &Write) -> Result<Vec<String>, PortError> {
        self.with(|world| world.check(write)).map(|()| Vec::new())
    }
}

#[async_trait]
impl Inspector for Sim {
    fn logs(&self, request: &LogRequest) -> BoxStream<'static, Result<String, PortError>> {
        let lines = self.step(|state| inspect::log(&state.world.fleet, &request.pod));
        futures::stream::iter(lines.unwrap_or_default())
            .map(Ok)
            .boxed()
    }

    async fn conditions(&self, node: &str) -> Result<Vec<Condition>, PortError> {
        let node = self.step(|state| state.world.fleet.nodes.get(node).cloned());
        Ok(node.as_ref().map(inspect::conditions).unwrap_or_default())
    }

    async fn events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError> {
        Ok(self.step(|state| inspect::events(&state.world.fleet, about)))
    }

    async fn object(&self, about: &About) -> Result<Option<serde_json::Value>, PortError> {
        Ok(self.step(|state| inspect::object(&state.world.fleet, about)))
    }

    async fn namespaces(&self) -> Result<Vec<String>, PortError> {
        Ok(vec![self.place.namespace.clone()])
    }

    async fn namespaces_with_rollouts(&self) -> Result<Vec<String>, PortError> {
        let has_one = self.step(|state| state.world.fleet.records.iter().next().is_some());
        Ok(Vec::from_iter(
            has_one.then(|| self.place.namespace.clone()),
        ))
    }
}

#[async_trait]
impl Metrics for Sim {
    async fn query(
        &self,
        _source: &Prometheus,
        _login: &Login,
        _query: &str,
    ) -> Result<Vec<Labels>, PortError> {
        Err(PortError::Unreachable(
            "this fleet has no Prometheus".to_owned(),
        ))
    }
}

#[async_trait]
impl Webhook for Sim {
    async fn post(&self, _url: &str, _body: String) -> Result<(), PortError> {
        Err(PortError::Unreachable(
            "the simulated fleet posts nothing".to_owned(),
        ))
    }
}

#[async_trait]
impl WorkloadReader for Sim {
    async fn list(&self, _kind: Kind) -> Result<Vec<PlainWorkload>, PortError> {
        Ok(Vec::new())
    }

    async fn fetch(&self, _kind: Kind, _name: &str) -> Result<Option<PlainWorkload>, PortError> {
        Ok(None)
    }

    async fn pods_on(&self, node: &str) -> Result<Vec<Pod>, PortError> {
        Ok(self.step(|state| {
            let fleet = &state.world.fleet;
            let pods = fleet.pods.iter().chain(fleet.plain_pods.iter());
            pods.filter(|pod| pod.is_on(node)).cloned().collect()
        }))
    }
}

#[async_trait]
impl Catalog for Sim {
    async fn kinds(&self, api_version: &str) -> Result<Vec<ServedKind>, PortError> {
        Ok(World::kinds(api_version))
    }

    async fn find_everywhere(
        &self,
        resource: &ApiResource,
        name: &str,
    ) -> Result<Vec<Meta>, PortError> {
        Ok(self.step(|state| {
            let all = state.world.fleet.stacks.objects();
            let named =
                all.filter(|live| live.resource.is_same_kind(resource) && live.meta.name == name);
            named.map(|live| live.meta.clone()).collect()
        }))
    }

    async fn secrets(&self, wanted: Secrets<'_>) -> Result<Vec<StoredSecret>, PortError> {
        let mut secrets = self.step(|state| state.world.secrets());
        secrets.retain(|secret| match &wanted {
            Secrets::Named(name) => secret.meta.name == *name,
            Secrets::Labelled(labels) => secret.meta.labels.includes(labels),
        });
        Ok(secrets)
    }
}
