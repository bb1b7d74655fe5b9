//! Why a pod does not fit a node.

use std::fmt;

use crate::fleet::Pod;
use crate::fleet::needs::HostPort;
use crate::fleet::node::Taint;
use crate::fleet::quantity::describe;
use crate::fleet::selector::Requirement;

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
    Short {
        resource: String,
        needed: i64,
        free: i64,
    },
    Full {
        pods: i64,
    },
    Claim {
        claim: String,
        why: &'static str,
    },
    ClaimHeld {
        claim: String,
        pod: String,
    },
    Volume {
        claim: String,
        unmet: Vec<Vec<Unmet>>,
    },
    /// The node lacks a rule's topology key.
    NoDomain {
        rule: &'static str,
        key: String,
    },
    Skew {
        domain: String,
        would: usize,
        least: usize,
        most: usize,
    },
    /// Its affinity finds no pod to join.
    Alone {
        selector: String,
        domain: String,
    },
    /// Its own anti-affinity.
    Shuns {
        selector: String,
        pod: String,
        domain: String,
    },
    /// Another pod's anti-affinity.
    Shunned {
        selector: String,
        pod: String,
        domain: String,
    },
}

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
            Self::Short { .. } | Self::Full { .. } => "resources",
            Self::Claim { .. } | Self::ClaimHeld { .. } | Self::Volume { .. } => "volume",
            Self::NoDomain { rule, .. } => rule,
            Self::Skew { .. } => "topology spread",
            Self::Alone { .. } => "pod affinity",
            Self::Shuns { .. } | Self::Shunned { .. } => "anti-affinity",
        }
    }

    /// Whether it says no more than that the node's link is, or just was, down.
    pub fn follows_link(&self) -> bool {
        matches!(self, Self::Taint(taint) if taint.follows_link())
    }

    /// Whether it can be seen without loading other teams' pods.
    pub fn is_on_the_node(&self) -> bool {
        matches!(
            self,
            Self::Cordoned
                | Self::Taint(_)
                | Self::NodeSelector(_)
                | Self::NodeAffinity(_)
                | Self::NoDomain { .. }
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
            Self::Taint(taint) => write!(f, "taint {taint} is not tolerated"),
            Self::NodeSelector(unmet) => write!(f, "node selector needs {unmet}"),
            Self::NodeAffinity(terms) if terms.is_empty() => {
                f.write_str("node affinity has no term that can match")
            }
            Self::NodeAffinity(terms) => write!(f, "node affinity needs {}", alternatives(terms)),
            Self::HostPort { port, pod } => write!(f, "host port {port} is taken by pod {pod}"),
            Self::Short {
                resource,
                needed,
                free,
            } => {
                let [needed, free] =
                    [*needed, *free.max(&0)].map(|amount| describe(resource, amount));
                write!(f, "not enough {resource}: needs {needed}, {free} free")
            }
            Self::Full { pods } => write!(f, "too many pods: the node takes {pods}"),
            Self::Claim { claim, why } => write!(f, "claim {claim} {why}"),
            Self::ClaimHeld { claim, pod } => {
                write!(f, "claim {claim} is ReadWriteOncePod, and pod {pod} has it")
            }
            Self::Volume { claim, unmet } => write!(
                f,
                "the volume of claim {claim} needs {}",
                alternatives(unmet)
            ),
            Self::NoDomain { rule, key } => {
                write!(f, "{rule} needs the label {key}, which the node lacks")
            }
            Self::Skew {
                domain,
                would,
                least,
                most,
            } => {
                write!(
                    f,
                    "topology spread: {domain} would have {would} against the least, {least}; maxSkew is {most}"
                )
            }
            Self::Alone { selector, domain } => {
                write!(f, "pod affinity needs a pod with {selector} in {domain}")
            }
            Self::Shuns {
                selector,
                pod,
                domain,
            } => write!(f, "anti-affinity to {selector}: pod {pod} is in {domain}"),
            Self::Shunned {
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
    let term = |unmet: &Vec<Unmet>| {
        unmet
            .iter()
            .map(Unmet::to_string)
            .collect::<Vec<_>>()
            .join(" and ")
    };
    let mut shown: Vec<_> = terms.iter().take(SHOWN).map(term).collect();
    if terms.len() > SHOWN {
        shown.push(format!("one of {} more terms", terms.len() - SHOWN));
    }
    shown.join(", or ")
}
