//! A closer look at one store.

use std::cmp::Reverse;

use futures::future::{join, join_all};

use crate::port::inspect::{About, ClusterEvent, Condition};
use crate::port::{Inspector, PortError};

const EVENTS_KEPT: usize = 20;

pub struct Inspection {
    pub conditions: Result<Vec<Condition>, PortError>,
    /// The newest first.
    pub events: Vec<ClusterEvent>,
    /// Why some Events could not be read.
    pub gaps: Vec<String>,
}

/// A node's conditions, and the Events of the node and of these objects.
pub async fn inspect(inspector: &dyn Inspector, node: &str, mut objects: Vec<About>) -> Inspection {
    objects.push(About {
        kind: "Node",
        name: node.to_owned(),
    });
    let asked = join_all(objects.iter().map(|about| inspector.events(about)));
    let (conditions, answers) = join(inspector.conditions(node), asked).await;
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
