//! A pod and its containers' states.

use serde::Deserialize;

use super::object::{Conditions, Metadata, Object, Wire};
use crate::fleet;
use crate::fleet::needs::Footprint;
use crate::fleet::pod::{Cause, ContainerState, ContainerStatus, Exit};
use crate::fleet::spec::PodSpec;

pub type Pod = Object<PodSpec, PodStatus>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    phase: String,
    reason: String,
    message: String,
    conditions: Conditions,
    container_statuses: Vec<Status>,
    init_container_statuses: Vec<Status>,
}

impl PodStatus {
    fn has_ended(&self) -> bool {
        matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }

    /// An evicted pod whose containers exit with 0 has no reason of its own.
    fn end_cause(&self) -> Option<Cause> {
        if !self.has_ended() {
            return None;
        }
        if !self.reason.is_empty() {
            return Some(Cause::new(&self.reason, &self.message));
        }
        let disruption = self.conditions.with("DisruptionTarget", "True")?;
        Some(Cause::new(&disruption.reason, &disruption.message))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    name: String,
    image: String,
    #[serde(rename = "imageID")]
    image_id: String,
    ready: bool,
    restart_count: u32,
    state: State,
    last_state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    waiting: Option<Detail>,
    running: Option<Detail>,
    terminated: Option<Detail>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Detail {
    reason: String,
    message: String,
    exit_code: i32,
}

impl Detail {
    fn exit(self) -> Exit {
        Exit::new(self.exit_code, &self.reason)
    }
}

impl Status {
    fn slim(self, spec: &PodSpec) -> ContainerStatus {
        let state = match self.state {
            State {
                waiting: Some(waiting),
                ..
            } => ContainerState::waiting(&waiting.reason, &waiting.message),
            State {
                terminated: Some(ended),
                ..
            } => ContainerState::Exited(ended.exit()),
            State {
                running: Some(_), ..
            } => ContainerState::Running,
            _ => ContainerState::Unknown,
        };
        let app = spec
            .containers
            .iter()
            .find(|container| container.name == self.name);
        let init = spec
            .init_containers
            .iter()
            .find(|container| container.name == self.name);
        ContainerStatus {
            // A runtime may report the image under another of its tags.
            image: app
                .or(init)
                .map_or(self.image, |container| container.image.clone()),
            name: self.name,
            runs_once: init.is_some_and(|container| !container.is_sidecar()),
            restarts: self.restart_count,
            image_id: Some(self.image_id)
                .filter(|id| !id.is_empty())
                .map(Box::from),
            state,
            last_exit: self.last_state.terminated.map(Detail::exit),
        }
    }
}

impl Wire for Pod {
    type Slim = fleet::Pod;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        let Object {
            metadata,
            spec,
            status,
        } = self;
        let ended = status.has_ended();
        let worked = !status.container_statuses.is_empty()
            && status.container_statuses.iter().all(|app| app.ready);
        let end_cause = status.end_cause().map(Box::new);
        let statuses = status
            .container_statuses
            .into_iter()
            .chain(status.init_container_statuses);
        fleet::Pod {
            meta: metadata.slim(),
            ended,
            end_cause,
            scheduled: status.conditions.since("PodScheduled", "True"),
            ready: status.conditions.is_true("Ready"),
            worked,
            since: status.conditions.changed("Ready"),
            unschedulable: status
                .conditions
                .message("PodScheduled", "False")
                .map(Box::from),
            containers: statuses.map(|status| status.slim(&spec)).collect(),
            footprint: Footprint::of(&spec).into(),
            claims: spec.claims().map(str::to_owned).collect(),
            repels: spec.affinity.pod_anti_affinity.required.into(),
            node: Some(spec.node_name)
                .filter(|name| !name.is_empty())
                .map(Into::into),
        }
    }
}
