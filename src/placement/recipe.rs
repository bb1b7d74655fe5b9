//! The fixes that `place` applies, and the rules that each stands for.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::fleet::node::NO_ZONE;
use crate::fleet::selector::{NodeTerm, Operator, Requirement};
use crate::fleet::spec::{NodePreference, PodPreference, PodTerm, Policy, Spread};
use crate::fleet::template::Rule;
use crate::fleet::{Fleet, Node, Selector, labels, text};

pub const FAILOVER_AFTER: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recipe {
    pub spread: Option<Spreading>,
    pub kill_first: bool,
    pub only_zones: Vec<String>,
    pub prefer_zones: Vec<String>,
    pub one_zone: bool,
    pub failover_after: Option<SignedDuration>,
    pub zone_label: Option<String>,
    #[serde(skip)]
    pub replicas: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spreading {
    Soft,
    Even,
    OnePerNode,
    HostPort(u16),
}

impl FromStr for Spreading {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let port = text
            .strip_prefix("host-port:")
            .and_then(|port| port.parse().ok())
            .filter(|port| *port > 0);
        let named = [Self::Soft, Self::Even, Self::OnePerNode]
            .into_iter()
            .find(|known| known.to_string() == text);
        let usage = || {
            format!(
                "`{text}` is not soft, even, one-per-node, or host-port:PORT with a port from 1 to 65535"
            )
        };
        named.or(port.map(Self::HostPort)).ok_or_else(usage)
    }
}

impl fmt::Display for Spreading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::HostPort(port) => write!(f, "host-port:{port}"),
            other => other.serialize(f),
        }
    }
}

impl Recipe {
    /// What is named here, and the rest as it was.
    pub fn over(self, old: Self) -> Self {
        let or = |new: Vec<String>, old| if new.is_empty() { old } else { new };
        let sorted = |zones: Vec<String>| {
            zones
                .into_iter()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        Self {
            spread: self.spread.or(old.spread),
            kill_first: self.kill_first || old.kill_first,
            only_zones: sorted(or(self.only_zones, old.only_zones)),
            prefer_zones: sorted(or(self.prefer_zones, old.prefer_zones)),
            one_zone: self.one_zone || old.one_zone,
            failover_after: self.failover_after.or(old.failover_after),
            zone_label: self.zone_label.or(old.zone_label),
            replicas: self.replicas,
        }
    }

    /// Whether it asks for nothing.
    pub fn only_looks(&self) -> bool {
        *self
            == Self {
                zone_label: self.zone_label.clone(),
                ..Self::default()
            }
    }

    pub fn failover_after(&self) -> SignedDuration {
        self.failover_after.unwrap_or(FAILOVER_AFTER)
    }

    pub fn zone<'a>(&self, node: &'a Node) -> &'a str {
        node.zone(self.zone_label.as_deref())
    }

    /// Whether it allows no second pod on a node.
    pub fn is_exclusive(&self) -> bool {
        matches!(
            self.spread,
            Some(Spreading::OnePerNode | Spreading::HostPort(_))
        )
    }

    pub fn check_zones(&self, named: &Self, fleet: &Fleet) -> Result<(), String> {
        let known: BTreeSet<&str> = fleet
            .nodes
            .iter()
            .map(|node| self.zone(node))
            .filter(|zone| *zone != NO_ZONE)
            .collect();
        match named
            .only_zones
            .iter()
            .chain(&named.prefer_zones)
            .find(|zone| !known.contains(zone.as_str()))
        {
            Some(zone) => Err(format!(
                "there is no zone {zone}{}",
                text::suggest(zone, known)
            )),
            None => Ok(()),
        }
    }

    /// `pin` is the one zone, if the recipe keeps to one.
    pub fn rules(&self, selector: &Selector, pin: Option<&str>, fleet: &Fleet) -> Vec<Rule> {
        let itself = |key: &str| PodTerm {
            label_selector: Some(selector.clone()),
            topology_key: key.to_owned(),
            ..PodTerm::default()
        };
        let mut rules = Vec::from_iter(self.spread.map(|spread| match spread {
            Spreading::Soft => Rule::PreferApart(PodPreference {
                weight: 100,
                pod_affinity_term: itself(labels::HOSTNAME),
            }),
            Spreading::OnePerNode => Rule::Repel(itself(labels::HOSTNAME)),
            Spreading::HostPort(port) => Rule::HostPort(port),
            Spreading::Even => Rule::Spread(Spread {
                max_skew: 1,
                topology_key: labels::HOSTNAME.to_owned(),
                label_selector: Some(selector.clone()),
                // Counted with the old pods, the new ones are even only until those go.
                match_label_keys: vec![labels::TEMPLATE_HASH.to_owned()],
                // Or a dead or control-plane node, with no pod for ever, would allow one on each of the others.
                node_taints_policy: Some(Policy::Honor),
                ..Spread::default()
            }),
        }));
        let only = pin.map_or_else(|| self.only_zones.clone(), |zone| vec![zone.to_owned()]);
        rules.extend((!only.is_empty()).then(|| Rule::RequireNodes(self.within(&only, fleet))));
        let preferred = if self.prefer_zones.is_empty() {
            Vec::new()
        } else {
            self.within(&self.prefer_zones, fleet)
        };
        for requirement in preferred {
            rules.push(Rule::PreferTogether(PodPreference {
                weight: 50,
                pod_affinity_term: itself(&requirement.key),
            }));
            let preference = NodeTerm {
                match_expressions: vec![requirement],
                ..NodeTerm::default()
            };
            rules.push(Rule::PreferNodes(NodePreference {
                weight: 100,
                preference,
            }));
        }
        rules
    }

    /// Alternatives that together cover these zones: one for each label by which their nodes name them.
    fn within(&self, zones: &[String], fleet: &Fleet) -> Vec<Requirement> {
        let label = self.zone_label.as_deref();
        let members = fleet
            .nodes
            .iter()
            .filter(|node| zones.iter().any(|zone| zone == self.zone(node)));
        let mut keys: BTreeSet<&str> = members.map(|node| node.zone_key(label)).collect();
        keys.extend(keys.is_empty().then_some(label.unwrap_or(labels::ZONE)));
        keys.into_iter()
            .map(|key| Requirement::new(key, Operator::In, zones))
            .collect()
    }
}

/// As the flags that ask for it.
impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let zones = |flag: &str, zones: &[String]| {
            (!zones.is_empty()).then(|| format!("{flag} {}", zones.join(",")))
        };
        let flags = [
            self.spread.map(|spread| format!("--spread {spread}")),
            self.kill_first.then(|| "--kill-first".to_owned()),
            zones("--only-zones", &self.only_zones),
            zones("--prefer-zones", &self.prefer_zones),
            self.one_zone.then(|| {
                format!(
                    "--one-zone --failover-after {}s",
                    self.failover_after().as_secs()
                )
            }),
            self.replicas
                .map(|replicas| format!("--replicas {replicas}")),
        ];
        f.write_str(&flags.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
