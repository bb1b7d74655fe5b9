//! A closer look at one store.

use std::cmp::Reverse;

use futures::future::{join, join_all};

use crate::fleet::text;
use crate::port::inspect::{About, ClusterEvent, Condition};
use crate::port::{Inspector, PortError};
use futures::future::OptionFuture;
use serde_json::Value;

const EVENTS_KEPT: usize = 200;

pub struct Inspection {
    /// A store of several nodes has none.
    pub conditions: Option<Result<Vec<Condition>, PortError>>,
    /// The newest first.
    pub events: Vec<ClusterEvent>,
    /// Why some Events could not be read.
    pub gaps: Vec<String>,
}

/// A node's conditions, and the Events of these objects.
pub async fn inspect(
    inspector: &dyn Inspector,
    node: Option<&str>,
    objects: &[About],
) -> Inspection {
    let conditions = OptionFuture::from(node.map(|node| inspector.conditions(node)));
    let asked = join_all(objects.iter().map(|about| inspector.events(about)));
    let (conditions, answers) = join(conditions, asked).await;
    let mut events = Vec::new();
    let mut gaps = Vec::new();
    for answer in answers {
        match answer {
            Ok(found) => events.extend(found),
            Err(error) => gaps.push(error.to_string()),
        }
    }
    gaps.dedup();
    events.sort_by_key(|event| Reverse((event.at, event.warning)));
    events.truncate(EVENTS_KEPT);
    Inspection {
        conditions,
        events,
        gaps,
    }
}

/// An object as `kubectl get -o yaml` shows it, with a Secret's values hidden, or `None` if it is gone.
pub async fn yaml(inspector: &dyn Inspector, about: &About) -> Result<Option<String>, PortError> {
    let Some(mut object) = inspector.object(about).await? else {
        return Ok(None);
    };
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("managedFields");
    }
    if about.kind == "Secret" {
        let data = object.get_mut("data").and_then(Value::as_object_mut);
        data.into_iter()
            .flat_map(|data| data.values_mut())
            .for_each(|value| *value = "(hidden)".into());
        // kubectl keeps all that it has applied there.
        if let Some(annotations) = object
            .pointer_mut("/metadata/annotations")
            .and_then(Value::as_object_mut)
        {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
    }
    Ok(Some(text::yaml(&object)))
}
