//! Whether what is known of a store will do to judge it. For any store but a whole cluster it always does.

use std::collections::HashMap;

use crate::fleet::stack::Digest;
use crate::fleet::{Fleet, Trouble, text};
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::Site;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Sight {
    #[default]
    Clear,
    /// There has been no visit since its entry last changed.
    Awaited,
    Unreachable,
    /// A kubeconfig, a login or a right is lacking. That says nothing of the store, or of the release.
    Barred(String),
    /// Its name leads to the cluster of another store.
    Shared(String),
    /// Its name leads to another cluster than the one that was written to.
    Rebuilt,
}

impl Sight {
    /// Why nothing is written to the store until a person has acted.
    pub fn obstacle(&self) -> Option<&str> {
        match self {
            Self::Barred(why) | Self::Shared(why) => Some(why),
            Self::Rebuilt => Some(
                "its cluster was rebuilt, and has another uid; `retry --nodes` gives it a first install",
            ),
            Self::Clear | Self::Awaited | Self::Unreachable => None,
        }
    }

    /// Whether the verdict may change the store's entry.
    pub fn is_evidence(&self) -> bool {
        matches!(self, Self::Clear | Self::Unreachable)
    }

    pub(super) fn shows_another_cluster(&self) -> bool {
        matches!(self, Self::Shared(_) | Self::Rebuilt)
    }
}

/// By uid, the stores whose names lead to each cluster.
#[derive(Default)]
pub struct Identities<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Identities<'a> {
    pub fn new(record: &Record, fleet: &'a Fleet) -> Self {
        let mut stores: HashMap<&str, Vec<&str>> = HashMap::new();
        for cluster in fleet
            .clusters_of(&record.name)
            .filter(|it| record.stores.has(&it.name))
        {
            if let Some(look) = &cluster.look {
                stores.entry(&look.id.uid).or_default().push(&cluster.name);
            }
        }
        Self(stores)
    }

    pub fn sight(&self, entry: &Entry, site: &Site) -> Sight {
        let Some(cluster) = site.cluster() else {
            return Sight::Clear;
        };
        let is_news = |at| entry.cluster.is_none_or(|known| known.as_of <= at);
        match &cluster.contact {
            Some(contact) if !is_news(contact.at) && contact.trouble.is_none() => {
                return Sight::Awaited;
            }
            Some(contact) => match &contact.trouble {
                Some(Trouble::Unreachable(_)) if is_news(contact.at) => return Sight::Unreachable,
                Some(Trouble::Unreachable(_)) => return Sight::Awaited,
                Some(trouble) => return Sight::Barred(trouble.to_string()),
                None => {}
            },
            None => return Sight::Awaited,
        }
        let Some(look) = &cluster.look else {
            return Sight::Awaited;
        };
        let is_its_own = entry
            .cluster
            .map(|known| known.uid == Digest::of(&look.id.uid));
        let mut others = self
            .0
            .get(look.id.uid.as_str())
            .cloned()
            .unwrap_or_default();
        others.retain(|other| **other != *entry.name);
        match is_its_own {
            Some(true) => Sight::Clear,
            _ if !others.is_empty() => Sight::Shared(why_shared(&others)),
            Some(false) => Sight::Rebuilt,
            None => Sight::Clear,
        }
    }
}

pub fn why_shared(others: &[&str]) -> String {
    format!(
        "its cluster has the uid of {}: they are one cluster under two names, or were made from a cloned disk, which \
         copies the uid of kube-system",
        text::some_of(others, 3)
    )
}
