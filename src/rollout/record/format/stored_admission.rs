//! A store's latest admission, as it is stored.

use std::collections::BTreeMap;
use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stored_observations::StoredObservations;
use crate::fleet::{ReleaseNumber, Serial};
use crate::rollout::record::admission::{Admission, Vitals};
use crate::rollout::record::progress::Progress;
use crate::rollout::spec::{Method, Stage, Variant};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct StoredAdmission {
    aim: Option<ReleaseNumber>,
    previous: Option<ReleaseNumber>,
    #[serde(
        default,
        with = "StoredVariant",
        skip_serializing_if = "Variant::is_plain"
    )]
    variant: Variant,
    #[serde(
        default,
        rename = "previousVariant",
        with = "StoredVariant",
        skip_serializing_if = "Variant::is_plain"
    )]
    previous_variant: Variant,
    #[serde(default, skip_serializing_if = "Not::not")]
    amends: bool,
    serial: u32,
    stage: Stage,
    #[serde(with = "StoredMethod")]
    method: Method,
    #[serde(default, skip_serializing_if = "Not::not")]
    recall: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    evicts: Option<String>,
    progress: StoredProgress,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    watch: Option<StoredObservations>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    vitals: Option<StoredVitals>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    refused: Option<Timestamp>,
    #[serde(default, rename = "anyHour", skip_serializing_if = "Not::not")]
    any_hour: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    interrupts: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredProgress {
    Open,
    Done,
    Failed,
    Refused(String),
    Void,
    Retry,
}

impl From<&Admission> for StoredAdmission {
    fn from(admission: &Admission) -> Self {
        let mut refused = None;
        let progress = match &admission.progress {
            Progress::InFlight => StoredProgress::Open,
            Progress::Done => StoredProgress::Done,
            Progress::Failed => StoredProgress::Failed,
            Progress::Refused { reason, at } => {
                refused = *at;
                StoredProgress::Refused(reason.clone())
            }
            Progress::CalledOff => StoredProgress::Void,
            Progress::RetryAsked => StoredProgress::Retry,
        };
        Self {
            aim: admission.release,
            previous: admission.previous,
            variant: admission.variant.clone(),
            previous_variant: admission.previous_variant.clone(),
            amends: admission.amends,
            serial: admission.serial.0,
            stage: admission.stage,
            method: admission.method,
            recall: admission.is_rollback,
            evicts: admission.replaces_pod.clone(),
            progress,
            watch: admission.seen().map(StoredObservations::from),
            vitals: admission.vitals.map(StoredVitals),
            at: admission.at,
            refused,
            any_hour: admission.ignores_window,
            interrupts: admission.interrupts,
        }
    }
}

impl From<StoredAdmission> for Admission {
    fn from(stored: StoredAdmission) -> Self {
        let progress = match stored.progress {
            StoredProgress::Open => Progress::InFlight,
            StoredProgress::Done => Progress::Done,
            StoredProgress::Failed => Progress::Failed,
            StoredProgress::Refused(reason) => Progress::Refused {
                reason,
                at: stored.refused,
            },
            StoredProgress::Void => Progress::CalledOff,
            StoredProgress::Retry => Progress::RetryAsked,
        };
        Self {
            release: stored.aim,
            previous: stored.previous,
            variant: stored.variant,
            previous_variant: stored.previous_variant,
            amends: stored.amends,
            serial: Serial(stored.serial),
            stage: stored.stage,
            method: stored.method,
            is_rollback: stored.recall,
            replaces_pod: stored.evicts,
            progress,
            observations: stored.watch.map(|seen| Arc::new(seen.into())),
            vitals: stored.vitals.map(|stored| stored.0),
            at: stored.at,
            ignores_window: stored.any_hour,
            interrupts: stored.interrupts,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Variant", rename_all = "camelCase")]
struct StoredVariant {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    restart: Option<Serial>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    old_details: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Method", rename_all = "kebab-case")]
enum StoredMethod {
    Surge,
    KillFirst,
}

#[derive(Serialize, Deserialize)]
struct StoredVitals(#[serde(with = "VitalsFields")] Vitals);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Vitals")]
struct VitalsFields {
    since: Timestamp,
    restarts: u32,
    works: bool,
}
