//! Lists and watches one collection, and starts again when that fails.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::channel::mpsc;
use futures::{SinkExt, StreamExt, stream};
use kube::client::Body;
use kube::runtime::watcher;
use kube::{Api, Client};
use tokio::time::{Instant, sleep, timeout_at};

use super::intake::Intake;
use super::object::Object;
use crate::cluster::error::Attempt;
use crate::cluster::handle::Cluster;
use crate::cluster::resource::Resource;
use crate::cluster::wire::Wire;
use crate::fleet::{Change, Event};
use crate::port::PortError;
pub type Events = stream::BoxStream<'static, Result<Event, PortError>>;

const LOST_AFTER: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(3);
const BUFFERED_EVENTS: usize = 1024;

/// One collection, and which of its objects.
pub struct Source {
    pub cluster: Cluster,
    pub resource: Resource,
    pub namespace: Option<String>,
    pub config: watcher::Config,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// It sends no request after its list, and so leaves the connection fit for the next.
    List,
    Changes,
}

/// When the server was last heard.
#[derive(Clone)]
struct Pulse(Arc<Mutex<Instant>>);

impl Pulse {
    fn beat(&self) {
        *lock(&self.0) = Instant::now();
    }

    fn lost_at(&self) -> Instant {
        *lock(&self.0) + LOST_AFTER
    }
}

impl Source {
    pub fn events<W: Wire>(
        self,
        wrap: impl Fn(Change<W::Slim>) -> Event + Send + Sync + 'static,
    ) -> Events {
        self.events_through(Intake::<W>::new(), wrap)
    }

    /// Each feed is a task of its own, so that lists are parsed side by side. It ends with its stream.
    pub fn events_through<W: Wire>(
        self,
        intake: Intake<W>,
        wrap: impl Fn(Change<W::Slim>) -> Event + Send + Sync + 'static,
    ) -> Events {
        let intake = Arc::new(intake);
        let (mut sender, events) = mpsc::channel(BUFFERED_EVENTS);
        let task = AbortOnDrop(tokio::spawn(async move {
            let mut pause = FIRST_RETRY;
            loop {
                let began = Instant::now();
                let error = self.follow(&intake, &mut sender, &wrap).await;
                // It may have got halfway through a list.
                intake.take_listed();
                let _ = sender.send(Err(error)).await;
                pause = if began.elapsed() > LOST_AFTER {
                    FIRST_RETRY
                } else {
                    LAST_RETRY.min(pause * 2)
                };
                sleep(pause).await;
            }
        }));
        stream::unfold((events, task), |(mut events, task)| async {
            Some((events.next().await?, (events, task)))
        })
        .boxed()
    }

    async fn follow<W: Wire>(
        &self,
        intake: &Arc<Intake<W>>,
        sender: &mut mpsc::Sender<Result<Event, PortError>>,
        wrap: &impl Fn(Change<W::Slim>) -> Event,
    ) -> PortError {
        let pulse = Pulse(Arc::new(Mutex::new(Instant::now())));
        let client = self.client(&pulse, intake);
        let path = self.resource.path(self.namespace.as_deref());
        let api = Api::<Object<W>>::all_with(client, &path);
        let mut watch = watcher(api, self.config.clone()).boxed();
        let mut listing = true;
        loop {
            // A page may be long on a slow link; there the client's read timeout notices a dead one.
            let next = if listing {
                Ok(watch.next().await)
            } else {
                timeout_at(pulse.lost_at(), watch.next()).await
            };
            let event = match next {
                Ok(Some(Ok(event))) => event,
                Ok(Some(Err(error))) => return self.explain(error),
                Err(_) if pulse.lost_at() > Instant::now() => continue,
                Err(_) | Ok(None) => {
                    return self
                        .attempt("watch")
                        .unreachable("it has stopped answering");
                }
            };
            let change = match event {
                watcher::Event::Init | watcher::Event::InitApply(_) => {
                    listing = true;
                    continue;
                }
                watcher::Event::InitDone => {
                    listing = false;
                    Change::Listed(intake.take_listed())
                }
                watcher::Event::Apply(object) => Change::Put(intake.tidied(object.slim)),
                watcher::Event::Delete(object) => Change::Gone(object.slim),
            };
            let _ = sender.send(Ok(wrap(change))).await;
            pulse.beat();
            if self.extent == Extent::List {
                return std::future::pending().await;
            }
        }
    }

    fn explain(&self, error: watcher::Error) -> PortError {
        match error {
            watcher::Error::InitialListFailed(error) => self.attempt("list").failed(&error),
            watcher::Error::WatchStartFailed(error) | watcher::Error::WatchFailed(error) => {
                self.attempt("watch").failed(&error)
            }
            watcher::Error::WatchError(status) => self.attempt("watch").answered(&status),
            error => PortError::Failed(error.to_string()),
        }
    }

    fn attempt(&self, verb: &'static str) -> Attempt<'_> {
        Attempt {
            verb,
            resource: &self.resource.plural,
            namespace: self.namespace.as_deref(),
            server: &self.cluster.server,
        }
    }

    /// The cluster's client, with a beat for each answer. A list's items go to the intake.
    fn client<W: Wire>(&self, pulse: &Pulse, intake: &Arc<Intake<W>>) -> Client {
        let cluster = self.cluster.clone();
        let pulse = pulse.clone();
        let intake = Arc::clone(intake);
        let service = tower::service_fn(move |mut request: http::Request<Body>| {
            let cluster = cluster.clone();
            let pulse = pulse.clone();
            let intake = Arc::clone(&intake);
            let query = request.uri().query().unwrap_or_default();
            let is_list = !query.split('&').any(|pair| pair == "watch=true");
            if is_list {
                intake.ask_for_its_form(&mut request);
            }
            async move {
                let response = cluster.send(request).await?;
                pulse.beat();
                if is_list {
                    intake.unload(response).await
                } else {
                    Ok(response)
                }
            }
        });
        Client::new(service, "")
    }
}

struct AbortOnDrop(tokio::task::JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
