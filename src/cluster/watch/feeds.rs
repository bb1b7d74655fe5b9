//! Which collection each feed watches.

use kube::runtime::watcher;

use super::intake::Intake;
use super::source::{Events, Extent, Source};
use crate::cluster::handle::Cluster;
use crate::cluster::resource::Resource;
use crate::cluster::wire::protobuf;
use crate::cluster::{resource, wire};
use crate::fleet::pod::Crowd;
use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::stack::{ApiResource, Category, Live};
use crate::fleet::{Change, Event, Selector, labels};
use crate::port::Feed;
use std::sync::Arc;

const WATCH_SECONDS: u32 = 7;
/// A page is read item by item, so its size costs no memory here. It is kept within what a server likes to send.
const PAGE: u32 = 5000;
const PLACED_PODS: &str = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";

pub fn feed(cluster: &Cluster, feed: Feed, extent: Extent) -> Events {
    let config = watcher::Config::default()
        .timeout(WATCH_SECONDS)
        .page_size(PAGE);
    let everywhere = |resource: &Resource, config| Source {
        cluster: cluster.clone(),
        resource: resource.clone(),
        namespace: None,
        config,
        extent,
    };
    let here = |resource: &Resource, selector: Selector| Source {
        namespace: Some(cluster.place.namespace.clone()),
        ..everywhere(resource, config.clone().labels(&selector.to_string()))
    };
    let unowned = Requirement::new::<&str>(labels::ROLLOUT, Operator::DoesNotExist, []);
    let plain = || Selector {
        match_expressions: vec![unowned.clone()],
        ..Selector::default()
    };
    match feed {
        // A store's cluster has too few for protobuf to matter.
        Feed::Nodes if extent == Extent::List => {
            everywhere(&resource::NODES, config.clone()).events::<wire::Node>(Event::Node)
        }
        Feed::Nodes => everywhere(&resource::NODES, config.clone()).events_through(
            Intake::new().preferring_protobuf(protobuf::node),
            Event::Node,
        ),
        Feed::Neighbours => {
            let mut crowd = Crowd::default();
            let intake = Intake::<wire::Pod>::new().tidying(move |pod| crowd.cut_down(pod));
            everywhere(&resource::PODS, config.clone().fields(PLACED_PODS))
                .events_through(intake, Event::Neighbour)
        }
        Feed::Pods(selector) => here(&resource::PODS, selector).events::<wire::Pod>(Event::Pod),
        Feed::Deployments(selector) => {
            here(&resource::DEPLOYMENTS, selector).events::<wire::Deployment>(Event::Deployment)
        }
        Feed::ReplicaSets(selector) => here(&resource::REPLICA_SETS, selector).events_through(
            Intake::new().preferring_protobuf(protobuf::replica_set),
            Event::ReplicaSet,
        ),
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
        Feed::StorageClasses => everywhere(&resource::STORAGE_CLASSES, config.clone())
            .events::<wire::StorageClass>(Event::StorageClass),
        Feed::StackPods(selector) => everywhere(
            &resource::PODS,
            config.clone().labels(&selector.to_string()),
        )
        .events::<wire::Pod>(Event::StackPod),
        Feed::Named(kind, namespace, name) => {
            let by_name = config.clone().fields(&format!("metadata.name={name}"));
            let source = Source {
                namespace: Some(namespace).filter(|namespace| !namespace.is_empty()),
                ..everywhere(&Resource::from(&*kind), by_name)
            };
            stack_objects(source, kind)
        }
        Feed::StackObjects(kind, selector) => {
            let source = everywhere(
                &Resource::from(&*kind),
                config.clone().labels(&selector.to_string()),
            );
            stack_objects(source, kind)
        }
    }
}

fn stack_objects(source: Source, kind: Arc<ApiResource>) -> Events {
    let category = kind.category;
    // The items of a list do not say what they are.
    let wrap = move |mut change: Change<Live>| {
        change.edit_each(|live| live.resource = Arc::clone(&kind));
        Event::StackObject(Arc::clone(&kind), change)
    };
    match category {
        Category::Deployment
        | Category::StatefulSet
        | Category::DaemonSet
        | Category::ReplicaSet => source.events::<wire::stack::Workload>(wrap),
        Category::Job => source.events::<wire::stack::Job>(wrap),
        Category::Service => source.events::<wire::stack::Service>(wrap),
        Category::Claim => source.events::<wire::stack::Claim>(wrap),
        _ => source.events::<wire::stack::Other>(wrap),
    }
}
