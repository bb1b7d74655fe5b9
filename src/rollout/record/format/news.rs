//! What was last seen of the stores that are clusters, as it is stored beside the head.
//!
//! It is only a copy of what the next visit finds again, so a page that cannot be read counts as an empty one. The
//! slim objects of `fleet` are in it under their own field names, which `tests/fixtures/news.json` holds them to.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::chunks;
use super::error::Unreadable;
use super::stored_stack::StoredResource;
use crate::fleet::stack::Live;
use crate::fleet::{
    Blob, ClusterId, Contact, Findings, Fleet, Look, Node, Pod, StoreCluster, labels,
};
use crate::rollout::spec::names;

const ROLE: &str = "news";
/// The stores are spread over this many ConfigMaps, so that news of one rewrites little.
pub const PAGES: u32 = 64;

#[derive(Serialize, Deserialize)]
struct StoredCluster {
    name: String,
    contact: Option<Contact>,
    look: Option<StoredLook>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredLook {
    uid: String,
    at: Timestamp,
    whole_at: Timestamp,
    version: Arc<str>,
    nodes: Vec<Node>,
    pods: Vec<Pod>,
    objects: Vec<(StoredResource, Vec<Live>)>,
    existing: Vec<(StoredResource, Live)>,
}

pub fn page_of(store: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(store.as_bytes());
    crc.sum() % PAGES
}

pub fn page_name(rollout: &str, page: u32) -> String {
    format!("{}.{ROLE}.{page}", names::head(rollout))
}

/// The rollout whose news this ConfigMap holds, if it holds any.
pub fn rollout_of(blob: &Blob) -> Option<&str> {
    let own = &blob.meta.labels;
    own.get(labels::ROLLOUT)
        .filter(|_| own.get(labels::RECORD) == Some(ROLE))
}

pub fn encode(rollout: &str, page: u32, clusters: &[&StoreCluster]) -> Result<Blob, Unreadable> {
    let stored = clusters.iter().map(|cluster| StoredCluster {
        name: cluster.name.clone(),
        contact: cluster.contact.clone(),
        look: cluster.look.as_ref().map(StoredLook::of),
    });
    let bytes = chunks::pack(&stored.collect::<Vec<_>>())?;
    Ok(chunks::blob(
        rollout,
        page_name(rollout, page),
        ROLE,
        "",
        &bytes,
    ))
}

pub fn decode(blob: &Blob) -> Vec<StoreCluster> {
    let stored: Vec<StoredCluster> = chunks::unpack(&blob.bytes).unwrap_or_default();
    let read = |StoredCluster {
                    name,
                    contact,
                    look,
                }| StoreCluster {
        look: look.map(|look: StoredLook| look.read(&name)),
        name,
        contact,
        is_unstored: false,
    };
    stored.into_iter().map(read).collect()
}

impl StoredLook {
    fn of(look: &Look) -> Self {
        let stacks = &look.fleet.stacks;
        let objects = stacks
            .tables()
            .map(|(kind, all)| (StoredResource::from(&**kind), all.iter().cloned().collect()));
        let existing = look
            .existing
            .iter()
            .map(|live| (StoredResource::from(&*live.resource), live.clone()));
        Self {
            uid: look.id.uid.clone(),
            at: look.at,
            whole_at: look.whole_at,
            version: Arc::clone(&look.version),
            nodes: look.fleet.nodes.iter().cloned().collect(),
            pods: stacks.pods.iter().cloned().collect(),
            objects: objects.collect(),
            existing: existing.collect(),
        }
    }

    fn read(self, store: &str) -> Look {
        let mut found = Findings {
            nodes: self.nodes,
            pods: self.pods,
            ..Findings::default()
        };
        for (kind, mut all) in self.objects {
            let resource = kind.read();
            all.iter_mut()
                .for_each(|live| live.resource = Arc::clone(&resource));
            found.objects.push((resource, all));
        }
        for (kind, live) in self.existing {
            found.existing.push(Live {
                resource: kind.read(),
                ..live
            });
        }
        let id = ClusterId {
            store: store.to_owned(),
            uid: self.uid,
        };
        Look {
            whole_at: self.whole_at,
            ..Look::new(id, self.at, self.version, found, Fleet::default())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn a_page_that_the_first_version_with_clusters_stored_is_read_whole() {
        let stored: Value =
            serde_json::from_str(include_str!("../../../../tests/fixtures/news.json")).unwrap();
        let page = chunks::blob(
            "shop",
            page_name("shop", 0),
            ROLE,
            "",
            &chunks::pack(&stored).unwrap(),
        );

        let clusters = decode(&page);
        let again = encode("shop", 0, &Vec::from_iter(&clusters)).unwrap();

        assert_eq!(chunks::unpack::<Value>(&again.bytes).unwrap(), stored);
    }
}
