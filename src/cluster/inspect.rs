//! Single looks: a node's conditions, an object and its Events, the names of the namespaces.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{Event, Namespace, Node};
use kube::core::PartialObjectMeta;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::call::Call;
use super::handle::Cluster;
use super::resource;
use super::resource::Resource;
use crate::fleet::labels;
use crate::port::PortError;
use crate::port::inspect::{About, ClusterEvent, Condition};

/// Where kubelets and controllers file the Events of objects that have no namespace.
const NODE_EVENTS: &str = "default";

impl Cluster {
    pub(super) async fn items<T: DeserializeOwned>(&self, call: Call) -> Result<Vec<T>, PortError> {
        #[derive(Deserialize)]
        struct List<T> {
            items: Option<Vec<T>>,
        }
        let list: List<T> = self.call(call).await?.parse()?;
        Ok(list.items.unwrap_or_default())
    }

    fn namespace_of<'a>(&'a self, about: &'a About) -> &'a str {
        about.namespace.as_deref().unwrap_or(&self.place.namespace)
    }

    /// A list of one, which takes no right beyond the one that every view needs.
    pub(super) async fn read_conditions(&self, node: &str) -> Result<Vec<Condition>, PortError> {
        let nodes: Vec<Node> = self
            .items(Call::select(
                &resource::NODES,
                None,
                &format!("metadata.name={node}"),
            ))
            .await?;
        let conditions = nodes
            .into_iter()
            .filter_map(|node| node.status?.conditions)
            .flatten()
            .map(|it| Condition {
                kind: it.type_,
                status: it.status,
                message: it.message.or(it.reason).unwrap_or_default(),
                since: it.last_transition_time.map(|time| time.0),
            });
        Ok(conditions.collect())
    }

    pub(super) async fn read_events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError> {
        let namespace = if about.kind == "Node" || self.namespace_of(about).is_empty() {
            NODE_EVENTS
        } else {
            self.namespace_of(about)
        };
        let fields = format!(
            "involvedObject.kind={},involvedObject.name={}",
            about.kind, about.name
        );
        let events: Vec<Event> = self
            .items(Call::select(&resource::EVENTS, Some(namespace), &fields))
            .await?;
        let convert = |event: Event| {
            let series = event.series.unwrap_or_default();
            let times = [
                series.last_observed_time.map(|time| time.0),
                event.last_timestamp.map(|time| time.0),
                event.event_time.map(|time| time.0),
                event.metadata.creation_timestamp.map(|time| time.0),
            ];
            ClusterEvent {
                about: about.clone(),
                at: times.into_iter().flatten().next().unwrap_or_default(),
                warning: event.type_.as_deref() == Some("Warning"),
                reason: event.reason.unwrap_or_default(),
                message: event.message.unwrap_or_default(),
                count: series.count.or(event.count).unwrap_or(1),
            }
        };
        Ok(events.into_iter().map(convert).collect())
    }

    /// This too is a list of one, since the roles give no right to get a pod or a node.
    pub(super) async fn read_object(&self, about: &About) -> Result<Option<Value>, PortError> {
        let namespace = Some(self.namespace_of(about)).filter(|namespace| !namespace.is_empty());
        let of_a_stack = about.resource.as_deref().map(Resource::from);
        let (resource, namespace) = match about.kind.as_str() {
            _ if let Some(resource) = &of_a_stack => (resource, namespace),
            "Deployment" => (&resource::DEPLOYMENTS, namespace),
            "DaemonSet" => (&resource::DAEMON_SETS, namespace),
            "Pod" => (&resource::PODS, namespace),
            "Node" => (&resource::NODES, None),
            other => return Err(PortError::Failed(format!("a {other} cannot be read"))),
        };
        let fields = format!("metadata.name={}", about.name);
        let found: Vec<serde_json::Map<String, Value>> = self
            .items(Call::select(resource, namespace, &fields))
            .await?;
        Ok(found.into_iter().next().map(|mut object| {
            // The items of a list come without these two fields.
            object.insert("apiVersion".to_owned(), resource.api_version().into());
            object.insert("kind".to_owned(), about.kind.as_str().into());
            Value::Object(object)
        }))
    }

    pub(super) async fn read_namespaces_with_rollouts(&self) -> Result<Vec<String>, PortError> {
        let heads = format!("{}=head", labels::RECORD);
        let all: Vec<PartialObjectMeta> = self
            .items(Call::labelled(&resource::CONFIG_MAPS, None, &heads).only_metadata())
            .await?;
        let namespaces: BTreeSet<_> = all
            .into_iter()
            .filter_map(|head| head.metadata.namespace)
            .collect();
        Ok(namespaces.into_iter().collect())
    }

    pub(super) async fn read_namespaces(&self) -> Result<Vec<String>, PortError> {
        let all: Vec<Namespace> = self
            .items(Call::select(&resource::NAMESPACES, None, ""))
            .await?;
        Ok(all
            .into_iter()
            .filter_map(|namespace| namespace.metadata.name)
            .collect())
    }
}
