//! Why a pod does not fit a node.

use std::fmt;

use crate::fleet::Pod;
use crate::fleet::needs::HostPort;
use crate::fleet::node::Taint;
use crate::fleet::quantity::describe;
use crate::fleet::selector::Requirement;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Cordoned,
    Taint(Taint),
    NodeSelector(Unmet),
    /// What each of the alternative terms lacks.
    NodeAffinity(Vec<Vec<Unmet>>),
    HostPort {
        port: HostPort,
        pod: String,
    },
    NotEnough {
        resource: String,
        needed: i64,
        free: i64,
    },
    TooManyPods {
        most: i64,
    },
    ClaimUnusable {
        claim: String,
        why: Cow<'static, str>,
    },
    ClaimHeld {
        claim: String,
        pod: String,
    },
    VolumeOutOfReach {
        claim: String,
        unmet: Vec<Vec<Unmet>>,
    },
    /// The workloads of a group cannot share a node.
    Conflict(String),
    /// The workloads of a group cannot be laid out over its nodes, beside the pods that are there.
    NoLayout(String),
    /// The node lacks a rule's topology key.
    NoTopologyLabel {
        rule: &'static str,
        key: String,
    },
    Skew {
        domain: String,
        would_have: usize,
        least: usize,
        max_skew: usize,
    },
    /// The pod's affinity finds no pod in the node's domain.
    NoPodToJoin {
        selector: String,
        domain: String,
    },
    OwnAntiAffinity {
        selector: String,
        pod: String,
        domain: String,
    },
    OthersAntiAffinity {
        selector: String,
        pod: String,
        domain: String,
    },
}

/// A requirement that a node does not meet, and the value that the node has instead.
#[derive(Clone, Debug, PartialEq)]
pub struct Unmet {
    pub requirement: Requirement,
    pub found: Option<String>,
}

impl Reason {
    /// The rule's name, by which a summary groups the nodes.
    pub fn rule(&self) -> &'static str {
        match self {
            Self::Cordoned => "cordon",
            Self::Taint(_) => "taint",
            Self::NodeSelector(_) => "node selector",
            Self::NodeAffinity(_) => "node affinity",
            Self::HostPort { .. } => "host port",
            Self::NotEnough { .. } | Self::TooManyPods { .. } => "resources",
            Self::ClaimUnusable { .. } | Self::ClaimHeld { .. } | Self::VolumeOutOfReach { .. } => {
                "volume"
            }
            Self::NoTopologyLabel { rule, .. } => rule,
            Self::Skew { .. } => "topology spread",
            Self::Conflict(_) | Self::NoLayout(_) => "stack",
            Self::NoPodToJoin { .. } => "pod affinity",
            Self::OwnAntiAffinity { .. } | Self::OthersAntiAffinity { .. } => "anti-affinity",
        }
    }

    /// Whether it says no more than that the node's link is, or just was, down.
    pub fn follows_link(&self) -> bool {
        matches!(self, Self::Taint(taint) if taint.follows_link())
    }

    pub fn is_about_room(&self) -> bool {
        matches!(self, Self::NotEnough { .. } | Self::TooManyPods { .. })
    }

    /// Whether it can be seen without loading other teams' pods.
    pub fn is_on_the_node(&self) -> bool {
        matches!(
            self,
            Self::Cordoned
                | Self::Taint(_)
                | Self::NodeSelector(_)
                | Self::NodeAffinity(_)
                | Self::NoTopologyLabel { .. }
                | Self::Conflict(_)
        )
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.found {
            Some(value) => write!(f, "{} (the node has {value})", self.requirement),
            None => write!(f, "{} (the node has no such label)", self.requirement),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cordoned => f.write_str("the node is cordoned"),
            Self::Conflict(why) | Self::NoLayout(why) => f.write_str(why),
            Self::Taint(taint) => write!(f, "taint {taint} is not tolerated"),
            Self::NodeSelector(unmet) => write!(f, "node selector needs {unmet}"),
            Self::NodeAffinity(terms) if terms.is_empty() => {
                f.write_str("node affinity has no term that can match")
            }
            Self::NodeAffinity(terms) => write!(f, "node affinity needs {}", alternatives(terms)),
            Self::HostPort { port, pod } => write!(f, "host port {port} is taken by pod {pod}"),
            Self::NotEnough {
                resource,
                needed,
                free,
            } => {
                let needed = describe(resource, *needed);
                let free = describe(resource, (*free).max(0));
                write!(f, "not enough {resource}: needs {needed}, {free} free")
            }
            Self::TooManyPods { most } => write!(f, "too many pods: the node takes {most}"),
            Self::ClaimUnusable { claim, why } => write!(f, "claim {claim} {why}"),
            Self::ClaimHeld { claim, pod } => {
                write!(f, "claim {claim} is ReadWriteOncePod, and pod {pod} has it")
            }
            Self::VolumeOutOfReach { claim, unmet } => write!(
                f,
                "the volume of claim {claim} needs {}",
                alternatives(unmet)
            ),
            Self::NoTopologyLabel { rule, key } => {
                write!(f, "{rule} needs the label {key}, which the node lacks")
            }
            Self::Skew {
                domain,
                would_have,
                least,
                max_skew,
            } => {
                write!(
                    f,
                    "topology spread: {domain} would have {would_have} against the least, {least}; maxSkew is {max_skew}"
                )
            }
            Self::NoPodToJoin { selector, domain } => {
                write!(f, "pod affinity needs a pod with {selector} in {domain}")
            }
            Self::OwnAntiAffinity {
                selector,
                pod,
                domain,
            } => write!(f, "anti-affinity to {selector}: pod {pod} is in {domain}"),
            Self::OthersAntiAffinity {
                selector,
                pod,
                domain,
            } => {
                write!(f, "pod {pod} in {domain} has anti-affinity to {selector}")
            }
        }
    }
}

pub fn pod_name(pod: &Pod) -> String {
    format!("{}/{}", pod.meta.namespace, pod.meta.name)
}

fn alternatives(terms: &[Vec<Unmet>]) -> String {
    const SHOWN: usize = 3;
    let mut shown = Vec::new();
    for term in terms.iter().take(SHOWN) {
        let lacks: Vec<_> = term.iter().map(Unmet::to_string).collect();
        shown.push(lacks.join(" and "));
    }
    if terms.len() > SHOWN {
        shown.push(format!("one of {} more terms", terms.len() - SHOWN));
    }
    shown.join(", or ")
}
