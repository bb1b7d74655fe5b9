//! Whether a pod fits one node, and why not.

use serde::Serialize;

use super::soft_rules::Likelihood;
use crate::fleet::Node;
use crate::placement::reason::Reason;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verdict {
    pub name: String,
    pub zone: String,
    pub fits: bool,
    pub reasons: Vec<String>,
    /// The pods that the scheduler would stop to put this one here, as `NAMESPACE/NAME`.
    pub preempts: Vec<String>,
    /// How soft rules lean, where they tell the nodes that fit apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likelihood: Option<Likelihood>,
    /// The rule behind the first reason.
    #[serde(skip)]
    pub rule: Option<&'static str>,
    /// Why the old pod must stop before the new one starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}

impl Verdict {
    pub fn new(node: &Node, zone_label: Option<&str>, reasons: &[Reason]) -> Self {
        Self::named(&node.name, node.zone(zone_label), reasons)
    }

    /// For a store, which may be several nodes.
    pub fn named(name: &str, zone: &str, reasons: &[Reason]) -> Self {
        Self {
            name: name.to_owned(),
            zone: zone.to_owned(),
            fits: reasons.is_empty(),
            reasons: reasons.iter().map(Reason::to_string).collect(),
            rule: reasons.first().map(Reason::rule),
            preempts: Vec::new(),
            likelihood: None,
            gap: None,
        }
    }

    /// Whether the scheduler could put the pod here, by preempting if need be.
    pub fn can_land(&self) -> bool {
        self.fits || !self.preempts.is_empty()
    }

    /// Puts a reason of rollwave's own before the scheduler's.
    pub fn refuse(&mut self, rule: &'static str, reason: String) {
        self.fits = false;
        self.rule = Some(rule);
        self.reasons.insert(0, reason);
        self.preempts.clear();
    }
}
