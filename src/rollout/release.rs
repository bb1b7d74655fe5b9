//! One numbered version of the application, and what it becomes on each store.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Not;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::codec::Chunked;
use super::inventory::Inventory;
use super::placeholder::{self, Detail};
use super::policy::Moment;
use super::record::Method;
use super::settings::Settings;
use super::waves::ShortWaves;
use super::workload::{Holes, PRESSURE_TAINTS, Workload};
use super::{calendar, names};
use crate::fleet::labels::{self, Labels};
use crate::fleet::node::NO_ZONE;
use crate::fleet::objects::CONFIGS;
use crate::fleet::template::FieldError;
use crate::fleet::write::{BodyMeta, DeploymentBody, DeploymentSpec, UpdateStrategy};
use crate::fleet::{Needs, Node};
use crate::placement;

pub const NODE_ANNOTATION: &str = "rollwave.dev/node";

/// By store, the details that came from its node, as they were when the release first met the store.
pub type Facts = BTreeMap<String, BTreeMap<String, String>>;

/// Among a store's facts, where no detail has this name: its template keeps the tolerations of pressure.
const TOLERATES_PRESSURE: &str = "toleratesPressure";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Open,
    Complete,
    RolledBack,
    Superseded,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    pub number: u32,
    pub started: Timestamp,
    pub by: String,
    pub outcome: Outcome,
    pub settings: Settings,
    /// The `--wave` flags that it was started with, to know the same input again.
    #[serde(default)]
    pub named_waves: Vec<String>,
    #[serde(default, skip_serializing_if = "ShortWaves::is_empty")]
    pub short_waves: ShortWaves,
    /// The digests of a tag that was pushed again, which an operator has let through.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub accepted_digests: BTreeSet<String>,
    /// When its first stage is due.
    #[serde(default)]
    pub at: Option<Moment>,
    pub workload: Chunked<Workload>,
    pub inventory: Chunked<Inventory>,
    pub facts: Chunked<Facts>,
    /// Whether the workload's tolerations of pressure are only for the stores whose facts say so.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub pressure_tolerations_by_store: bool,
    /// Whether it goes onto a full store by preempting. It must name a priority class, and `start` must have said so.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub may_preempt: bool,
    #[serde(skip)]
    pub(super) memo: Memo,
}

/// What is worked out from the workload once, and not for every store on every look.
#[derive(Clone, Debug, Default)]
pub(super) struct Memo(Arc<OnceLock<Analysis>>);

impl PartialEq for Memo {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Debug)]
struct Analysis {
    holes: Holes,
    /// The details that change what the pod asks of its node. Most workloads have none.
    placing: Vec<Detail>,
    needs: Mutex<HashMap<NeedsKey, Arc<Needs>>>,
    time_zones: Mutex<HashMap<String, Option<TimeZone>>>,
}

/// All that tells one store's needs from another's.
#[derive(Debug, PartialEq, Eq, Hash)]
struct NeedsKey {
    details: Vec<Option<String>>,
    drops_pressure_tolerations: bool,
}

/// Why a release cannot be made out for a store.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("no value for ${{store.{detail}}}")]
    Missing {
        detail: String,
        field: Option<String>,
    },
    #[error("{0}")]
    Invalid(FieldError),
    #[error("`{0}` is not a time zone")]
    TimeZone(String),
}

impl Release {
    fn analysis(&self) -> &Analysis {
        self.memo.0.get_or_init(|| {
            let mut holes = self.workload.holes();
            self.settings
                .policy
                .time_zone
                .iter()
                .for_each(|zone| holes.scan(None, zone));
            let needs = |odd: Option<&Detail>| {
                self.workload
                    .filled(&|d| Some(if Some(d) == odd { "2" } else { "1" }))
                    .template
                    .needs("")
            };
            let usual = needs(None);
            let placing = holes
                .used
                .iter()
                .filter(|detail| needs(Some(detail)) != usual)
                .cloned()
                .collect();
            Analysis {
                holes,
                placing,
                needs: Mutex::default(),
                time_zones: Mutex::default(),
            }
        })
    }

    pub(super) fn holes(&self) -> &Holes {
        &self.analysis().holes
    }

    pub fn zone<'a>(&self, node: &'a Node) -> &'a str {
        node.zone(self.settings.zone_label.as_deref())
    }

    fn on_node<'a>(&self, node: &'a Node, detail: &Detail) -> Option<&'a str> {
        match detail {
            Detail::Zone => Some(self.zone(node)).filter(|zone| *zone != NO_ZONE),
            Detail::Label(key) => node.labels.get(key),
            Detail::Annotation(key) => node.annotations.get(key),
            Detail::Name | Detail::Data(_) => None,
        }
    }

    fn value<'a>(&'a self, node: &'a Node, detail: &Detail) -> Option<&'a str> {
        match (detail, self.facts.get(&node.name)) {
            (Detail::Name, _) => Some(&node.name),
            (Detail::Data(column), _) => self.inventory.cell(&node.name, column),
            (_, Some(fixed)) => fixed.get(&detail.to_string()).map(String::as_str),
            (_, None) => self.on_node(node, detail),
        }
    }

    /// Each detail that the workload uses, as `store.…`, with this store's value.
    pub fn details<'a>(&'a self, node: &'a Node) -> Vec<(String, Option<&'a str>)> {
        self.holes()
            .used
            .iter()
            .map(|detail| (format!("store.{detail}"), self.value(node, detail)))
            .collect()
    }

    /// Fixes the details that come from a node, so that a later change of its labels cannot change a rollback.
    pub(super) fn fix_facts(&mut self, node: &Node) {
        let used = &self.holes().used;
        if self.facts.contains_key(&node.name)
            || used
                .iter()
                .all(|detail| matches!(detail, Detail::Name | Detail::Data(_)))
        {
            return;
        }
        let facts = used
            .iter()
            .filter_map(|detail| Some((detail.to_string(), self.on_node(node, detail)?.to_owned())))
            .collect();
        self.facts.edit().insert(node.name.clone(), facts);
    }

    /// The facts that came from the nodes, without rollwave's own marks.
    pub(super) fn node_facts(&self) -> Facts {
        let mut facts = Facts::clone(&self.facts);
        facts.retain(|_, of_store| {
            of_store.remove(TOLERATES_PRESSURE).is_none() || !of_store.is_empty()
        });
        facts
    }

    /// Leaves the workload's tolerations of pressure to these stores alone. Their facts must be fixed already.
    pub(super) fn tolerate_pressure_only_on(&mut self, stores: &[&Node]) {
        if stores.is_empty() {
            self.workload = Chunked::new(self.workload.without_pressure_tolerations());
            self.memo = Memo::default();
            return;
        }
        self.pressure_tolerations_by_store = true;
        for node in stores {
            let facts = self.facts.edit().entry(node.name.clone()).or_default();
            facts.insert(TOLERATES_PRESSURE.to_owned(), "true".to_owned());
        }
    }

    fn drops_pressure_tolerations(&self, node: &Node) -> bool {
        self.pressure_tolerations_by_store
            && self
                .facts
                .get(&node.name)
                .is_none_or(|facts| !facts.contains_key(TOLERATES_PRESSURE))
    }

    /// The workload with this store's details filled in.
    fn workload_for(&self, node: &Node) -> Workload {
        let mut workload = self.workload.filled(&|detail| self.value(node, detail));
        if self.drops_pressure_tolerations(node) {
            workload.template.stop_tolerating(&PRESSURE_TAINTS);
        }
        workload
    }

    fn check_details(&self, node: &Node) -> Result<(), Unfit> {
        match self
            .holes()
            .required
            .iter()
            .find(|(detail, _)| self.value(node, detail).is_none())
        {
            Some((detail, field)) => Err(Unfit::Missing {
                detail: detail.to_string(),
                field: field.clone(),
            }),
            None if self.settings.policy.time_zone.is_some() => self.time_zone(node).map(drop),
            None => Ok(()),
        }
    }

    pub fn time_zone(&self, node: &Node) -> Result<TimeZone, Unfit> {
        let given = self.settings.policy.time_zone.as_deref().unwrap_or("UTC");
        let name = placeholder::fill(given, false, &|detail| self.value(node, detail));
        let mut known = self
            .analysis()
            .time_zones
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        known
            .entry(name.clone())
            .or_insert_with_key(|name| calendar::time_zone(name))
            .clone()
            .ok_or(Unfit::TimeZone(name))
    }

    /// What this store's pod asks of its node.
    pub fn needs(&self, node: &Node, namespace: &str) -> Result<Arc<Needs>, Unfit> {
        self.check_details(node)?;
        self.needs_so_far(node, namespace).map_err(Unfit::Invalid)
    }

    fn needs_so_far(&self, node: &Node, namespace: &str) -> Result<Arc<Needs>, FieldError> {
        let analysis = self.analysis();
        let key = NeedsKey {
            details: analysis
                .placing
                .iter()
                .map(|detail| self.value(node, detail).map(str::to_owned))
                .collect(),
            drops_pressure_tolerations: self.drops_pressure_tolerations(node),
        };
        let mut known = analysis
            .needs
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(needs) = known.get(&key) {
            return Ok(Arc::clone(needs));
        }
        let needs = Arc::new(self.workload_for(node).template.needs(namespace)?);
        known.insert(key, Arc::clone(&needs));
        Ok(needs)
    }

    /// Whether a node is one of this release's stores.
    pub fn covers(&self, node: &Node, namespace: &str) -> bool {
        !self.leaves_out_as_control_plane(node) && self.selects(node, namespace)
    }

    pub fn leaves_out_as_control_plane(&self, node: &Node) -> bool {
        node.is_control_plane() && !self.settings.control_plane
    }

    /// Whether `--fleet` and the template's own rules allow a node, whatever its role.
    pub fn selects(&self, node: &Node, namespace: &str) -> bool {
        // A node that lacks a detail of its own selector stays in, so that it is named as blocked and not lost.
        let unknown = || {
            self.analysis()
                .placing
                .iter()
                .any(|d| self.holes().required.contains_key(d) && self.value(node, d).is_none())
        };
        let selected = |needs: Arc<Needs>| placement::selects(&needs, node);
        let by_template = || match self.needs_so_far(node, namespace) {
            Ok(needs) if !unknown() => selected(needs),
            _ => self.selects_whatever_its_details(node),
        };
        self.settings.fleet.matches(&node.labels) && by_template()
    }

    fn selects_whatever_its_details(&self, node: &Node) -> bool {
        let [one, other] =
            ["1", "2"].map(|stand_in| self.workload.sketch(stand_in).needs("").unwrap_or_default());
        let varies = (&one.spec.node_selector, &one.spec.affinity.node_affinity)
            != (
                &other.spec.node_selector,
                &other.spec.affinity.node_affinity,
            );
        varies || placement::selects(&one, node)
    }

    /// This store's Deployment, without the driver's stamp.
    pub fn render(
        &self,
        rollout: &str,
        namespace: &str,
        node: &Node,
        method: Method,
    ) -> Result<DeploymentBody, Unfit> {
        self.check_details(node)?;
        let Workload {
            mut labels,
            mut annotations,
            mut template,
            min_ready_seconds,
            configs,
            ..
        } = self.workload_for(node);
        let mut selector = names::owned(rollout);
        selector.set(labels::STORE, &names::store_label(&node.name));
        let mut pod_labels = template.labels();
        for (key, value) in selector.iter() {
            labels.set(key, value);
            pod_labels.set(key, value);
        }
        check_labels(&pod_labels)?;
        check_labels(&labels)?;
        annotations.set(NODE_ANNOTATION, &node.name);
        template.set_labels(&pod_labels);
        template.pin(&node.name);
        let configs = super::configs::attach(&configs, rollout, namespace, &mut template);
        if !configs.is_empty() {
            annotations.set(
                CONFIGS,
                &configs
                    .iter()
                    .map(|config| config.metadata.name.as_str())
                    .collect::<Vec<_>>()
                    .join(","),
            );
        }
        let name = names::deployment(rollout, &node.name);
        Ok(DeploymentBody {
            configs,
            api_version: "apps/v1",
            kind: "Deployment",
            metadata: BodyMeta {
                name,
                namespace: namespace.to_owned(),
                labels,
                annotations,
                finalizers: Vec::new(),
            },
            spec: DeploymentSpec {
                replicas: 1,
                // The record is the history. A ReplicaSet that still has its pod is kept whatever this says.
                revision_history_limit: 2,
                min_ready_seconds,
                progress_deadline_seconds: self.settings.deadline.get().as_secs()
                    + min_ready_seconds,
                selector: selector.into(),
                strategy: match method {
                    Method::Surge => UpdateStrategy::RollingUpdate {
                        max_surge: 1,
                        max_unavailable: 0,
                    },
                    Method::KillFirst => UpdateStrategy::Recreate,
                },
                template,
            },
        })
    }

    /// The images that tell this release from another, or its first.
    pub fn image_against(&self, other: Option<&Self>) -> String {
        let (mine, theirs) = (
            self.workload.short_images(),
            other
                .map(|other| other.workload.short_images())
                .unwrap_or_default(),
        );
        mine.iter()
            .find(|image| !theirs.contains(image))
            .or(mine.first())
            .cloned()
            .unwrap_or_default()
    }
}

fn check_labels(labels: &Labels) -> Result<(), Unfit> {
    match labels
        .iter()
        .find(|(_, value)| !labels::is_valid_value(value))
    {
        Some((key, value)) => {
            let cause = format!("`{value}` is not a label value");
            Err(Unfit::Invalid(FieldError {
                field: format!("metadata.labels[{key}]"),
                cause,
            }))
        }
        None => Ok(()),
    }
}
