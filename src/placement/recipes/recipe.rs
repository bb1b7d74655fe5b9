//! What `place` is asked for, as its flags say it.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::fleet::node::NO_ZONE;
use crate::fleet::{Fleet, Node, text};

const DEFAULT_FAILOVER_AFTER: SignedDuration = SignedDuration::from_secs(60);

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
        for known in [Self::Soft, Self::Even, Self::OnePerNode] {
            if known.to_string() == text {
                return Ok(known);
            }
        }
        if let Some(port) = text.strip_prefix("host-port:")
            && let Ok(port @ 1..) = port.parse::<u16>()
        {
            return Ok(Self::HostPort(port));
        }
        Err(format!(
            "`{text}` is not soft, even, one-per-node, or host-port:PORT with a port from 1 to 65535"
        ))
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
        Self {
            spread: self.spread.or(old.spread),
            kill_first: self.kill_first || old.kill_first,
            only_zones: zones_over(self.only_zones, old.only_zones),
            prefer_zones: zones_over(self.prefer_zones, old.prefer_zones),
            one_zone: self.one_zone || old.one_zone,
            failover_after: self.failover_after.or(old.failover_after),
            zone_label: self.zone_label.or(old.zone_label),
            replicas: self.replicas,
        }
    }

    /// Whether it asks for nothing.
    pub fn only_looks(&self) -> bool {
        let nothing = Self {
            zone_label: self.zone_label.clone(),
            ..Self::default()
        };
        *self == nothing
    }

    /// Whether it asks for more than another `--failover-after` or zone label, which change no pod.
    pub(super) fn bears_on_pods(&self) -> bool {
        !self.flags().is_empty()
    }

    pub fn failover_after(&self) -> SignedDuration {
        self.failover_after.unwrap_or(DEFAULT_FAILOVER_AFTER)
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

    pub(super) fn all_zones<'a>(&self, fleet: &'a Fleet) -> BTreeSet<&'a str> {
        let zones = fleet.nodes.iter().map(|node| self.zone(node));
        zones.filter(|zone| *zone != NO_ZONE).collect()
    }

    /// Only the zones that were just `asked` for must exist, since a stored one may have lost its nodes.
    pub(super) fn check_zones(&self, asked: &Self, fleet: &Fleet) -> Result<(), String> {
        let known = self.all_zones(fleet);
        for zone in asked.only_zones.iter().chain(&asked.prefer_zones) {
            if !known.contains(zone.as_str()) {
                let suggestion = text::suggest(zone, known);
                return Err(format!("there is no zone {zone}{suggestion}"));
            }
        }
        Ok(())
    }

    fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(spread) = self.spread {
            flags.push(format!("--spread {spread}"));
        }
        if self.kill_first {
            flags.push("--kill-first".to_owned());
        }
        if !self.only_zones.is_empty() {
            flags.push(format!("--only-zones {}", self.only_zones.join(",")));
        }
        if !self.prefer_zones.is_empty() {
            flags.push(format!("--prefer-zones {}", self.prefer_zones.join(",")));
        }
        if self.one_zone {
            let seconds = self.failover_after().as_secs();
            flags.push(format!("--one-zone --failover-after {seconds}s"));
        }
        if let Some(replicas) = self.replicas {
            flags.push(format!("--replicas {replicas}"));
        }
        flags
    }
}

/// The new zones if there are any, and else the old. They are sorted, so that their order restarts no pod.
fn zones_over(new: Vec<String>, old: Vec<String>) -> Vec<String> {
    let mut zones = if new.is_empty() { old } else { new };
    zones.sort();
    zones.dedup();
    zones
}

/// A recipe is shown as the flags that ask for it.
impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.flags().join(" "))
    }
}
