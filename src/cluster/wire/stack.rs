//! The objects of a stack, of whichever kind.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::managers::ManagedFields;
use super::object::{Conditioned, Conditions, Metadata, Object, Wire};
use crate::fleet::stack::{Digest, JobState, Live, LiveState};
use crate::fleet::{Labels, text};

const LONGEST_REASON: usize = 200;

/// How the spec and the status of one kind are read.
pub trait LiveSpec<Status> {
    fn state(self, status: Status, metadata: &Metadata) -> LiveState;

    /// The last generation that its controller has acted on, if it says.
    fn observed_generation(_: &Status) -> Option<i64> {
        None
    }
}

impl<Spec, Status> Wire for Object<Spec, Status>
where
    Spec: LiveSpec<Status> + Default + serde::de::DeserializeOwned + 'static,
    Status: Default + serde::de::DeserializeOwned + 'static,
{
    type Slim = Live;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Live {
        let Self {
            mut metadata,
            spec,
            status,
        } = self;
        let is_unobserved =
            Spec::observed_generation(&status).is_some_and(|seen| seen < metadata.generation);
        let state = spec.state(status, &metadata);
        // Growing a claim by hand is no drift, and could not be undone.
        let may_drift = !matches!(state, LiveState::Claim { .. } | LiveState::Job(_));
        let is_edited = may_drift
            && metadata
                .managed_fields
                .iter()
                .any(ManagedFields::is_an_edit);
        let annotations = std::mem::take(&mut metadata.annotations);
        Live {
            is_unobserved,
            is_edited,
            ..Live::new(metadata.slim(), &annotations, state)
        }
    }
}

pub type Workload = Object<WorkloadSpec, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadSpec {
    /// A DaemonSet has none.
    replicas: Option<u32>,
    persistent_volume_claim_retention_policy: Labels,
}

impl LiveSpec<Conditioned> for WorkloadSpec {
    fn state(self, status: Conditioned, _: &Metadata) -> LiveState {
        LiveState::Workload {
            // A DaemonSet that no node takes is waited for, like any pod that cannot be scheduled.
            replicas: self
                .replicas
                .unwrap_or(status.desired_number_scheduled.unwrap_or(1).max(1)),
            ready: status.ready_replicas,
            refusal: status
                .conditions
                .message("ReplicaFailure", "True")
                .map(Box::from),
            deletes_claims: self
                .persistent_volume_claim_retention_policy
                .get("whenDeleted")
                == Some("Delete"),
        }
    }

    fn observed_generation(status: &Conditioned) -> Option<i64> {
        Some(status.observed_generation)
    }
}

pub type Job = Object<JobSpec, JobStatus>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct JobSpec {
    suspend: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobStatus {
    conditions: Conditions,
    start_time: Option<Timestamp>,
}

impl LiveSpec<JobStatus> for JobSpec {
    fn state(self, status: JobStatus, _: &Metadata) -> LiveState {
        LiveState::Job(match status.conditions.with("Failed", "True") {
            Some(failed) => JobState::Failed(failed.reason.as_str().into()),
            None if status.conditions.is_true("Complete") => JobState::Succeeded,
            None if self.suspend => JobState::Suspended,
            None => JobState::Active(status.start_time),
        })
    }
}

pub type Service = Object<ServiceSpec, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServiceSpec {
    selector: Labels,
}

impl LiveSpec<IgnoredAny> for ServiceSpec {
    fn state(self, _: IgnoredAny, _: &Metadata) -> LiveState {
        LiveState::Service {
            selector: Digest::of(&self.selector),
        }
    }
}

pub type Claim = Object<ClaimSpec, ClaimStatus>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    volume_name: Option<Box<str>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClaimStatus {
    phase: String,
}

impl LiveSpec<ClaimStatus> for ClaimSpec {
    fn state(self, status: ClaimStatus, metadata: &Metadata) -> LiveState {
        LiveState::Claim {
            volume: self.volume_name.filter(|_| status.phase == "Bound"),
            is_lost: status.phase == "Lost",
            owners: metadata
                .owner_references
                .iter()
                .map(|owner| owner.uid.as_str().into())
                .collect(),
        }
    }
}

/// A custom resource's status can have any shape, and one that did not parse would end the watch for all.
pub type Other = Object<IgnoredAny, Value>;

impl LiveSpec<Value> for IgnoredAny {
    fn state(self, status: Value, _: &Metadata) -> LiveState {
        match ready_condition(&status) {
            Some(ready) if ready["status"] == "True" => LiveState::Ready,
            Some(ready) => {
                let words = [&ready["reason"], &ready["message"]]
                    .map(|part| part.as_str().unwrap_or_default());
                let why: Vec<&str> = ["not ready"]
                    .into_iter()
                    .chain(words)
                    .filter(|part| !part.is_empty())
                    .collect();
                LiveState::NotReady(text::shorten(&why.join(": "), LONGEST_REASON).into())
            }
            None if status.is_null() => LiveState::Silent,
            None => LiveState::Ready,
        }
    }

    fn observed_generation(status: &Value) -> Option<i64> {
        let of_the_condition = || ready_condition(status)?["observedGeneration"].as_i64();
        status["observedGeneration"]
            .as_i64()
            .or_else(of_the_condition)
    }
}

fn ready_condition(status: &Value) -> Option<&Value> {
    let conditions = status["conditions"].as_array()?;
    conditions
        .iter()
        .find(|condition| condition["type"] == "Ready")
}
