//! A closer look at one store, and the names of the namespaces.

use std::cmp::Reverse;

use futures::future::{join, join_all};

use super::Session;
use crate::port::PortError;
use crate::port::inspect::{About, ClusterEvent, Condition};

const EVENTS_KEPT: usize = 20;

pub struct Inspection {
    pub conditions: Result<Vec<Condition>, PortError>,
    /// The newest first.
    pub events: Vec<ClusterEvent>,
    /// Why some Events could not be read.
    pub gaps: Vec<String>,
}

impl Session {
    /// A node's conditions, and the Events of the node and of these objects.
    pub async fn inspect(&self, node: &str, mut objects: Vec<About>) -> Inspection {
        objects.push(About {
            kind: "Node",
            name: node.to_owned(),
        });
        let asked = join_all(objects.iter().map(|about| self.port.events(about)));
        let (conditions, answers) = join(self.port.conditions(node), asked).await;
        let (mut events, mut gaps) = (Vec::new(), Vec::new());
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

    pub async fn namespaces(&self) -> Result<Vec<String>, PortError> {
        self.port.namespaces().await
    }
}
