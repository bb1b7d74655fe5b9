//! Watches that prove that they are alive.
//!
//! kube's watcher reconnects in silence, so a dead link looks like a quiet cluster. Each watch here lasts a few
//! seconds, and a feed whose watch has not been answered again in time reports itself lost and lists afresh.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{SinkExt, StreamExt, channel::mpsc};
use http_body_util::BodyExt;
use kube::api::ObjectMeta;
use kube::client::Body;
use kube::core::DynamicResourceScope;
use kube::runtime::watcher;
use kube::{Api, Client};
use serde::{Deserialize, Deserializer};
use tokio::time::{Instant, sleep, timeout_at};

use super::Cluster;
use super::error::Attempt;
use super::items::Splitter;
use super::resource::{self, Resource};
use super::wire::{self, Wire};
use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::{Change, Event, Selector, labels};
use crate::port::{Feed, PortError};

const WATCH_SECONDS: u32 = 7;
const LOST_AFTER: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(3);
/// A page is read item by item, so its size costs no memory here. It is kept within what a server likes to send.
const PAGE: u32 = 5000;
const BUFFERED_EVENTS: usize = 1024;
const PLACED_PODS: &str = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";

type Events = BoxStream<'static, Result<Event, PortError>>;

pub fn feed(cluster: &Cluster, feed: Feed) -> Events {
    let config = watcher::Config::default()
        .timeout(WATCH_SECONDS)
        .page_size(PAGE);
    let everywhere = |resource, config| Source {
        cluster: cluster.clone(),
        resource,
        namespace: None,
        config,
    };
    let here = |resource, selector: Selector| Source {
        namespace: Some(cluster.place.namespace.clone()),
        ..everywhere(resource, config.clone().labels(&selector.to_string()))
    };
    let unowned = Requirement::new::<&str>(labels::ROLLOUT, Operator::DoesNotExist, []);
    let plain = || Selector {
        match_expressions: vec![unowned.clone()],
        ..Selector::default()
    };
    match feed {
        Feed::Nodes => {
            everywhere(&resource::NODES, config.clone()).events::<wire::Node>(Event::Node)
        }
        Feed::Neighbours => everywhere(&resource::PODS, config.clone().fields(PLACED_PODS))
            .events::<wire::Pod>(Event::Neighbour),
        Feed::Pods(selector) => here(&resource::PODS, selector).events::<wire::Pod>(Event::Pod),
        Feed::Deployments(selector) => {
            here(&resource::DEPLOYMENTS, selector).events::<wire::Deployment>(Event::Deployment)
        }
        Feed::ReplicaSets(selector) => {
            here(&resource::REPLICA_SETS, selector).events::<wire::ReplicaSet>(Event::ReplicaSet)
        }
        Feed::Records(selector) => {
            here(&resource::CONFIG_MAPS, selector).events::<wire::ConfigMap>(Event::Record)
        }
        Feed::Leases(selector) => {
            here(&resource::LEASES, selector).events::<wire::Lease>(Event::Lease)
        }
        Feed::Namespaces => everywhere(&resource::NAMESPACES, config.clone())
            .events::<wire::Namespace>(Event::Namespace),
        Feed::Disks => {
            everywhere(&resource::DISKS, config.clone()).events::<wire::Disk>(Event::Disk)
        }
        Feed::PriorityClasses => everywhere(&resource::PRIORITY_CLASSES, config.clone())
            .events::<wire::PriorityClass>(Event::PriorityClass),
        Feed::LimitRanges => here(&resource::LIMIT_RANGES, Selector::default())
            .events::<wire::LimitRange>(Event::LimitRange),
        Feed::Claims => {
            here(&resource::CLAIMS, Selector::default()).events::<wire::Claim>(Event::Claim)
        }
        Feed::PlainDeployments => here(&resource::DEPLOYMENTS, plain())
            .events::<wire::PlainDeployment>(Event::PlainDeployment),
        Feed::DaemonSets => here(&resource::DAEMON_SETS, Selector::default())
            .events::<wire::DaemonSet>(Event::DaemonSet),
        Feed::PlainSets => {
            here(&resource::REPLICA_SETS, plain()).events::<wire::PlainSet>(Event::PlainSet)
        }
        Feed::PlainPods => here(&resource::PODS, plain()).events::<wire::Pod>(Event::PlainPod),
    }
}

struct Source {
    cluster: Cluster,
    resource: &'static Resource,
    namespace: Option<String>,
    config: watcher::Config,
}

/// When the server was last heard.
#[derive(Clone)]
struct Pulse(Arc<Mutex<Instant>>);

impl Pulse {
    fn beat(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn lost_at(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) + LOST_AFTER
    }
}

impl Source {
    /// Each feed is a task of its own, so that lists are parsed side by side. It ends with its stream.
    fn events<W: Wire>(self, wrap: fn(Change<W::Slim>) -> Event) -> Events {
        let (mut sender, events) = mpsc::channel(BUFFERED_EVENTS);
        let task = AbortOnDrop(tokio::spawn(async move {
            let mut pause = FIRST_RETRY;
            loop {
                let began = Instant::now();
                let error = self.follow::<W>(&mut sender, wrap).await;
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
        sender: &mut mpsc::Sender<Result<Event, PortError>>,
        wrap: fn(Change<W::Slim>) -> Event,
    ) -> PortError {
        let pulse = Pulse(Arc::new(Mutex::new(Instant::now())));
        let listed = Listed::<W>::default();
        let (client, path) = (
            self.client::<W>(&pulse, &listed),
            self.resource.path(self.namespace.as_deref()),
        );
        let mut watch = watcher(
            Api::<Object<W>>::all_with(client, &path),
            self.config.clone(),
        )
        .boxed();
        let attempt = |verb| Attempt {
            verb,
            resource: self.resource.plural,
            namespace: self.namespace.as_deref(),
            server: &self.cluster.server,
        };
        let mut listing = true;
        loop {
            // A page may be long on a slow link; there the client's read timeout notices a dead one.
            let next = if listing {
                Ok(watch.next().await)
            } else {
                timeout_at(pulse.lost_at(), watch.next()).await
            };
            let change = match next {
                Err(_) if pulse.lost_at() > Instant::now() => continue,
                Err(_) | Ok(None) => {
                    return attempt("watch").unreachable("it has stopped answering");
                }
                Ok(Some(Err(watcher::Error::InitialListFailed(error)))) => {
                    return attempt("list").failed(&error);
                }
                Ok(Some(Err(
                    watcher::Error::WatchStartFailed(error) | watcher::Error::WatchFailed(error),
                ))) => {
                    return attempt("watch").failed(&error);
                }
                Ok(Some(Err(watcher::Error::WatchError(status)))) => {
                    return attempt("watch").answered(&status);
                }
                Ok(Some(Err(error))) => return PortError::Failed(error.to_string()),
                Ok(Some(Ok(watcher::Event::Init | watcher::Event::InitApply(_)))) => {
                    listing = true;
                    continue;
                }
                Ok(Some(Ok(watcher::Event::InitDone))) => {
                    listing = false;
                    Change::Listed(std::mem::take(
                        &mut *listed.lock().unwrap_or_else(PoisonError::into_inner),
                    ))
                }
                Ok(Some(Ok(watcher::Event::Apply(object)))) => Change::Put(object.slim),
                Ok(Some(Ok(watcher::Event::Delete(object)))) => Change::Gone(object.slim),
            };
            let _ = sender.send(Ok(wrap(change))).await;
            pulse.beat();
        }
    }

    /// The cluster's client, with a beat for each answer. The watcher would hold each page whole, and more than
    /// once, so the items go to `listed` as they arrive and it gets the page without them.
    fn client<W: Wire>(&self, pulse: &Pulse, listed: &Listed<W>) -> Client {
        let (cluster, pulse, listed) = (self.cluster.clone(), pulse.clone(), Arc::clone(listed));
        let service = tower::service_fn(move |request: http::Request<Body>| {
            let (cluster, pulse, listed) = (cluster.clone(), pulse.clone(), Arc::clone(&listed));
            let is_list = !request
                .uri()
                .query()
                .is_some_and(|query| query.split('&').any(|pair| pair == "watch=true"));
            async move {
                let response = cluster.send(request).await.inspect(|_| pulse.beat())?;
                if is_list && response.status().is_success() {
                    unload::<W>(response, &listed).await
                } else {
                    Ok(response)
                }
            }
        });
        Client::new(service, "")
    }
}

type Listed<W> = Arc<Mutex<Vec<<W as Wire>::Slim>>>;

async fn unload<W: Wire>(
    page: http::Response<Body>,
    listed: &Listed<W>,
) -> kube::Result<http::Response<Body>> {
    let ((head, mut body), mut splitter, mut items) =
        (page.into_parts(), Splitter::default(), Vec::new());
    while let Some(frame) = body.frame().await {
        let take =
            |item: &[u8]| serde_json::from_slice::<W>(item).map(|wire| items.push(wire.slim()));
        splitter
            .feed(frame?.data_ref().map_or(&[], |bytes| bytes), take)
            .map_err(kube::Error::SerdeError)?;
    }
    listed
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .append(&mut items);
    Ok(http::Response::from_parts(head, splitter.shell.into()))
}

struct AbortOnDrop(tokio::task::JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// A slim object as kube's watcher wants it. Its dynamic type is the path of its collection.
struct Object<W: Wire> {
    /// Holds only the version, which is all that the watcher reads.
    meta: ObjectMeta,
    slim: W::Slim,
    wire: PhantomData<fn() -> W>,
}

impl<W: Wire> Clone for Object<W> {
    fn clone(&self) -> Self {
        Self {
            meta: self.meta.clone(),
            slim: self.slim.clone(),
            wire: PhantomData,
        }
    }
}

impl<W: Wire> std::fmt::Debug for Object<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.meta.resource_version.fmt(f)
    }
}

impl<'de, W: Wire> Deserialize<'de> for Object<W> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wire = W::deserialize(deserializer)?;
        let meta = ObjectMeta {
            resource_version: Some(wire.version().to_owned()),
            ..ObjectMeta::default()
        };
        Ok(Self {
            meta,
            slim: wire.slim(),
            wire: PhantomData,
        })
    }
}

impl<W: Wire> kube::Resource for Object<W> {
    type DynamicType = String;
    type Scope = DynamicResourceScope;

    fn kind(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn group(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn version(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn plural(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn url_path(path: &String, _: Option<&str>) -> String {
        path.clone()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
