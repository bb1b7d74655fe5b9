//! A release, as it is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::chunks::{ChunkNames, ChunkReader, ChunkWriter, Part, stored_as_it_is};
use super::error::Unreadable;
use super::stored_stack::StoredComponent;
use crate::fleet::{Labels, ReleaseNumber, Template};
use crate::rollout::record::release::{Outcome, Release, ShortWaves};
use crate::rollout::spec::{
    Components, ConfigMap, Facts, Inventory, Moment, SetCells, Settings, SingleWorkload, Spec,
    Stack, Stage, Workload, WorkloadKind,
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredRelease {
    number: ReleaseNumber,
    started: Timestamp,
    by: String,
    #[serde(with = "StoredOutcome")]
    outcome: Outcome,
    settings: Settings,
    #[serde(default)]
    named_waves: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wave_flags: Option<ChunkNames>,
    #[serde(
        default,
        with = "StoredShortWaves",
        skip_serializing_if = "ShortWaves::is_empty"
    )]
    short_waves: ShortWaves,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    accepted_digests: BTreeSet<String>,
    #[serde(default)]
    at: Option<StoredMoment>,
    workload: ChunkNames,
    inventory: ChunkNames,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    set_cells: Option<ChunkNames>,
    facts: ChunkNames,
    #[serde(default, skip_serializing_if = "Not::not")]
    pressure_tolerations_by_store: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    may_preempt: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    repeats: Option<ReleaseNumber>,
    #[serde(default, skip_serializing_if = "Not::not")]
    ignores_floors: bool,
}

impl StoredRelease {
    pub fn write(release: &Release, chunks: &mut ChunkWriter) -> Result<Self, Unreadable> {
        let spec = &release.spec;
        Ok(Self {
            number: release.number,
            started: release.started,
            by: release.by.clone(),
            outcome: release.outcome,
            settings: spec.settings.clone(),
            named_waves: spec.named_waves.clone(),
            wave_flags: chunks.write_unless_empty(&spec.wave_flags)?,
            short_waves: release.short_waves.clone(),
            accepted_digests: release.accepted_digests.clone(),
            at: spec.at.clone().map(StoredMoment),
            workload: chunks.write(spec.components())?,
            inventory: chunks.write(&spec.inventory)?,
            set_cells: chunks.write_unless_empty(&spec.set_cells)?,
            facts: chunks.write(&spec.facts)?,
            pressure_tolerations_by_store: spec.pressure_tolerations_by_store,
            may_preempt: spec.may_preempt,
            repeats: release.repeats,
            ignores_floors: release.ignores_floors,
        })
    }

    pub fn read(self, chunks: &mut ChunkReader) -> Result<Release, Unreadable> {
        let mut spec = Spec::new(chunks.read(self.workload)?, self.settings);
        spec.inventory = chunks.read(self.inventory)?;
        spec.set_cells = chunks.read_or_empty(self.set_cells)?;
        spec.facts = chunks.read(self.facts)?;
        spec.named_waves = self.named_waves;
        spec.wave_flags = chunks.read_or_empty(self.wave_flags)?;
        spec.at = self.at.map(|stored| stored.0);
        spec.pressure_tolerations_by_store = self.pressure_tolerations_by_store;
        spec.may_preempt = self.may_preempt;
        Ok(Release {
            number: self.number,
            started: self.started,
            by: self.by,
            outcome: self.outcome,
            spec,
            short_waves: self.short_waves,
            accepted_digests: self.accepted_digests,
            repeats: self.repeats,
            ignores_floors: self.ignores_floors,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome", rename_all = "kebab-case")]
enum StoredOutcome {
    Open,
    Complete,
    RolledBack,
    Superseded,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ShortWaves", rename_all = "camelCase")]
struct StoredShortWaves {
    stage_sizes: BTreeMap<Stage, usize>,
    draw_from: Stage,
}

#[derive(Serialize, Deserialize)]
struct StoredMoment(#[serde(with = "MomentFields")] Moment);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Moment")]
struct MomentFields {
    given: String,
    time: Timestamp,
}

/// The workload holds its ConfigMaps. A stack has only `stack`, and an empty workload.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StoredComponents {
    #[serde(with = "StoredKind")]
    kind: WorkloadKind,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    labels: Labels,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    annotations: Labels,
    min_ready_seconds: i64,
    asks_kill_first: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    configs: Vec<StoredConfigMap>,
    template: Template,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stack: Vec<StoredComponent>,
}

impl Part for Components {
    type Stored = StoredComponents;

    fn to_stored(&self) -> StoredComponents {
        let SingleWorkload {
            workload,
            config_maps,
        } = self.single().cloned().unwrap_or_default();
        let stack = self.stack().map_or(&[][..], Stack::components);
        StoredComponents {
            kind: workload.kind,
            labels: workload.labels,
            annotations: workload.annotations,
            min_ready_seconds: workload.min_ready_seconds,
            asks_kill_first: workload.asks_kill_first,
            configs: config_maps.into_iter().map(StoredConfigMap).collect(),
            stack: stack.iter().map(StoredComponent::from).collect(),
            template: workload.template,
        }
    }

    fn from_stored(stored: StoredComponents) -> Self {
        if !stored.stack.is_empty() {
            return Self::Stack(Stack::new(
                stored.stack.into_iter().map(Into::into).collect(),
            ));
        }
        Self::Single(SingleWorkload {
            workload: Workload {
                kind: stored.kind,
                labels: stored.labels,
                annotations: stored.annotations,
                min_ready_seconds: stored.min_ready_seconds,
                asks_kill_first: stored.asks_kill_first,
                template: stored.template,
            },
            config_maps: stored.configs.into_iter().map(|stored| stored.0).collect(),
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "WorkloadKind")]
enum StoredKind {
    Deployment,
    DaemonSet,
    Pod,
}

#[derive(Serialize, Deserialize)]
struct StoredConfigMap(#[serde(with = "ConfigMapFields")] ConfigMap);

#[derive(Serialize, Deserialize)]
#[serde(remote = "ConfigMap", rename_all = "camelCase")]
struct ConfigMapFields {
    name: String,
    #[serde(default)]
    data: BTreeMap<String, String>,
    #[serde(default)]
    binary_data: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredInventory {
    columns: Vec<String>,
    rows: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    hidden: BTreeSet<String>,
}

impl Part for Inventory {
    type Stored = StoredInventory;

    fn to_stored(&self) -> StoredInventory {
        let Self {
            columns,
            rows,
            hidden,
        } = self.clone();
        StoredInventory {
            columns,
            rows,
            hidden,
        }
    }

    fn from_stored(
        StoredInventory {
            columns,
            rows,
            hidden,
        }: StoredInventory,
    ) -> Self {
        Self {
            columns,
            rows,
            hidden,
        }
    }
}

stored_as_it_is!(Facts, SetCells, Vec<String>);
