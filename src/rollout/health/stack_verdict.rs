//! What the judge says of a stack, beyond what it says of any store.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::fleet::ReleaseNumber;
use crate::fleet::objects::Seen;
use crate::fleet::stack::{OthersFields, StackWrite};
use crate::rollout::record::Run;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StackVerdict {
    /// They are in the order of their steps.
    pub components: Arc<[ComponentStatus]>,
    /// The release that serves the store.
    pub running: Option<ReleaseNumber>,
    /// What the admission needs next.
    pub next: Vec<Action>,
    /// What no admission asks for, such as the removal of what a release has dropped.
    pub chores: Vec<Action>,
    /// Whether objects are to go as soon as the record knows that the store is updated.
    pub has_chores_to_come: bool,
    /// Whether the admission needs any write, now or in a later step.
    pub has_writes_left: bool,
    /// Whether a pod that the admission has brought serves already.
    pub has_a_new_pod: bool,
    /// What somebody has changed by hand.
    pub drift: Option<String>,
    pub running_job: Option<RunningJob>,
    pub culprit: Option<Culprit>,
    /// These two are to be remembered.
    pub runs: Vec<Run>,
    pub floor: Option<ReleaseNumber>,
}

/// A position is one in the stack of the store's admission.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Apply {
        position: usize,
        over: Option<Seen>,
        others: OthersFields,
    },
    CreateCopy(usize),
    /// Keeps the pods of a Deployment unscheduled, since the kubelet rejects each of them.
    Gate {
        position: usize,
        over: Seen,
        reason: String,
    },
    /// One that needs nothing rendered.
    Write(StackWrite),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunningJob {
    pub title: String,
    pub is_overdue: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Culprit {
    /// The component's position among the verdict's.
    pub component: usize,
    /// The uid of the pod that is likeliest to say why.
    pub pod: Option<String>,
}

/// Its serialised form is one of a store's `components` in the JSON of `status`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ComponentStatus {
    pub kind: Arc<str>,
    pub name: Arc<str>,
    /// It is set where a store has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Arc<str>>,
    /// It counts from 1.
    pub step: u16,
    pub state: ComponentState,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ComponentState {
    /// Its step has not come.
    Waiting,
    Updating,
    Healthy,
    Failing,
    Drifted,
    /// It is a Job that is not to run.
    Skipped,
    /// The store is offline, or the user may not see objects of its kind.
    Unknown,
}

impl ComponentStatus {
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

impl fmt::Display for ComponentState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
