//! What the words of a kubelet and of the API server mean: which errors can pass, and who ended a pod.
//!
//! Kubernetes gives these causes only as text. Words that are not known here are taken for an error that may pass,
//! which fails a store later and never wrongly.

use jiff::SignedDuration;

use super::verdict::{Health, Verdict};
use crate::fleet::pod::{Cause, ContainerStatus};
use crate::fleet::{Pod, text};
use crate::rollout::spec::{Period, later};
use jiff::Timestamp;

/// Each holds a space or a colon, so none can be part of an image's name.
const HOPELESS_PULLS: [&str; 11] = [
    ": not found",
    "404 not found",
    "manifest unknown",
    "name unknown",
    "no match for platform",
    "no matching manifest",
    "401 unauthorized",
    "403 forbidden",
    "unauthorized: ",
    "access denied",
    "denied: ",
];
const HOPELESS_CONFIGS: [&str; 4] = [
    "runasnonroot",
    "no command specified",
    "invalid ",
    "unable to find user",
];
const HOPELESS_REFUSALS: [&str; 3] = ["is forbidden", "is invalid", "denied the request"];
/// These come with the words above, and still mend without a new release.
const PASSING_REFUSALS: [&str; 5] = [
    "exceeded quota",
    "status unknown for quota",
    "not found",
    "was found",
    "failed calling webhook",
];
/// How a kubelet says that a pod broke a limit of its own, and not that the node ran short.
const OWN_LIMITS: [&str; 2] = ["exceeds the", "exceeded its local ephemeral storage limit"];
/// Rejections that follow from the state of the node. Those for a lack of room begin with `OutOf`.
const STORES_REJECTIONS: [&str; 6] = [
    "Evicted",
    "NodeShutdown",
    "UnexpectedAdmissionError",
    "NodeAffinity",
    "NodePorts",
    "TaintToleration",
];
const REJECTED: &str = "Pod was rejected: ";
const LONGEST_DETAIL: usize = 160;
/// An error that may pass has this part of the deadline to do so.
const PATIENT_PART: i32 = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub reason: String,
    pub may_pass: bool,
}

/// Why a kubelet ended a pod that nobody had deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It will not run this template.
    Rejected(String),
    /// The pod broke a limit of its own.
    OverItsLimit(String),
    /// The node was short of something, or was shut down.
    ByTheStore(String),
}

impl Error {
    /// For an error that has lasted `since` then.
    pub(super) fn verdict(self, since: Timestamp, deadline: Period, now: Timestamp) -> Verdict {
        let due = later(since, patience(deadline));
        if self.may_pass && now < due {
            return Verdict::of(Health::Doubtful(self.reason)).until(due);
        }
        Verdict::failing(&self.reason, since)
    }
}

pub fn patience(deadline: Period) -> SignedDuration {
    deadline.get() / PATIENT_PART
}

/// A pod's image or config error, a hopeless one first.
pub fn of_pod(pod: &Pod) -> Option<Error> {
    let errors = pod
        .containers
        .iter()
        .filter_map(|container| of_pull(container).or_else(|| of_config(container)));
    errors.min_by_key(|error| error.may_pass)
}

pub fn of_pull(container: &ContainerStatus) -> Option<Error> {
    let Cause { reason, message } = container.pull_error()?;
    let is_hopeless = matches!(reason.as_str(), "InvalidImageName" | "ErrImageNeverPull");
    // The kubelet alternates between these two, and stores that fail alike should read alike.
    let name = if reason == "ErrImagePull" {
        "ImagePullBackOff"
    } else {
        reason
    };
    let last_cause = message.rsplit(": ").next().unwrap_or_default();
    Some(Error {
        reason: named(name, last_cause),
        may_pass: !is_hopeless && !says_any(message, &HOPELESS_PULLS),
    })
}

fn of_config(container: &ContainerStatus) -> Option<Error> {
    let Cause { reason, message } = container.config_error()?;
    Some(Error {
        reason: named(reason, message),
        may_pass: !says_any(message, &HOPELESS_CONFIGS),
    })
}

/// For the API server's refusal to create a ReplicaSet's pod.
pub fn of_refusal(message: &str) -> Error {
    let is_hopeless =
        says_any(message, &HOPELESS_REFUSALS) && !says_any(message, &PASSING_REFUSALS);
    Error {
        reason: message.to_owned(),
        may_pass: !is_hopeless,
    }
}

/// A pod that is being deleted ends too, with any exit code, and that says nothing.
pub fn ending(pod: &Pod) -> Option<Ending> {
    if !pod.ended || pod.meta.deleting {
        return None;
    }
    let Some(Cause { reason, message }) = pod.end_cause.as_deref() else {
        // When the node is at fault, the kubelet marks the pod as disrupted.
        return Some(Ending::OverItsLimit(
            "Evicted: its kubelet ended it, as it does for a pod's own limits".to_owned(),
        ));
    };
    let words = named(reason, message.strip_prefix(REJECTED).unwrap_or(message));
    let follows_from_the_node =
        reason.starts_with("OutOf") || STORES_REJECTIONS.contains(&reason.as_str());
    if message.starts_with(REJECTED) && !follows_from_the_node {
        return Some(Ending::Rejected(words));
    }
    if reason == "DeadlineExceeded" {
        return Some(Ending::OverItsLimit(words));
    }
    if reason == "Evicted" && says_any(message, &OWN_LIMITS) && !message.contains("The node") {
        return Some(Ending::OverItsLimit(words));
    }
    Some(Ending::ByTheStore(words))
}

fn named(reason: &str, detail: &str) -> String {
    let detail = detail.trim();
    if detail.is_empty() || detail == reason {
        return reason.to_owned();
    }
    format!("{reason}: {}", text::shorten(detail, LONGEST_DETAIL))
}

fn says_any(message: &str, phrases: &[&str]) -> bool {
    let message = message.to_lowercase();
    phrases.iter().any(|phrase| message.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::pod::ContainerState;

    fn waiting(reason: &str, message: &str) -> Error {
        let container = ContainerStatus {
            state: ContainerState::waiting(reason, message),
            ..Default::default()
        };
        of_pod(&Pod {
            containers: [container].into(),
            ..Pod::default()
        })
        .unwrap()
    }

    fn ended(reason: &str, message: &str) -> Pod {
        Pod {
            ended: true,
            end_cause: Some(Box::new(Cause::new(reason, message))),
            ..Pod::default()
        }
    }

    #[test]
    fn only_a_registry_that_says_no_fails_a_pull_at_once() {
        let may_pass = |cause: &str| {
            waiting(
                "ErrImagePull",
                &format!("failed to resolve reference \"r.example/denied-401:404\": {cause}"),
            )
            .may_pass
        };
        for cause in [
            "503 Service Unavailable",
            "429 Too Many Requests",
            "dial tcp: i/o timeout",
            "no such host",
            "",
        ] {
            assert!(may_pass(cause), "{cause}");
        }
        for cause in [
            "not found",
            "401 Unauthorized",
            "pull access denied, repository does not exist",
        ] {
            assert!(!may_pass(cause), "{cause}");
        }
        assert!(!waiting("InvalidImageName", "").may_pass);
    }

    #[test]
    fn a_pull_error_reads_the_same_during_its_back_off() {
        let first = waiting(
            "ErrImagePull",
            "rpc error: code = NotFound desc = pos:9: not found",
        );
        let later = waiting(
            "ImagePullBackOff",
            "Back-off pulling image \"pos:9\": ErrImagePull: pos:9: not found",
        );
        assert_eq!(
            (first.reason.as_str(), &first),
            ("ImagePullBackOff: not found", &later)
        );
    }

    #[test]
    fn a_missing_secret_or_a_full_quota_may_pass_and_a_broken_rule_cannot() {
        assert!(waiting("CreateContainerConfigError", "secret \"tills\" not found").may_pass);
        assert!(
            !waiting(
                "CreateContainerConfigError",
                "container has runAsNonRoot and image will run as root"
            )
            .may_pass
        );
        assert!(
            of_refusal("pods \"pos-1\" is forbidden: exceeded quota: q, requested: pods=1")
                .may_pass
        );
        assert!(
            of_refusal("pods \"pos-\" is forbidden: serviceaccount \"till\" not found").may_pass
        );
        assert!(
            of_refusal("Internal error occurred: failed calling webhook \"policy.example\"")
                .may_pass
        );
        assert!(
            !of_refusal("pods \"pos-1\" is forbidden: violates PodSecurity \"restricted:latest\"")
                .may_pass
        );
        assert!(
            !of_refusal("pods \"pos-1\" is forbidden: failed quota: q: must specify limits.cpu")
                .may_pass
        );
    }

    #[test]
    fn a_pod_that_the_node_has_no_means_for_is_not_the_releases_fault() {
        let by_the_store = |reason, message| {
            matches!(ending(&ended(reason, message)), Some(Ending::ByTheStore(_)))
        };
        assert!(by_the_store(
            "OutOfcpu",
            "Pod was rejected: Node didn't have enough resource: cpu"
        ));
        assert!(by_the_store(
            "Evicted",
            "Pod was rejected: The node had condition: [DiskPressure]. "
        ));
        assert!(by_the_store(
            "Evicted",
            "The node was low on resource: memory. Container app exceeds the request"
        ));
        assert!(by_the_store(
            "Terminated",
            "Pod was terminated in response to imminent node shutdown."
        ));
        assert!(!by_the_store(
            "Evicted",
            "Pod ephemeral local storage usage exceeds the total limit of containers 1Mi."
        ));
        let rejected = ended("SysctlForbidden", "Pod was rejected: forbidden sysctl");
        assert_eq!(
            ending(&rejected),
            Some(Ending::Rejected(
                "SysctlForbidden: forbidden sysctl".to_owned()
            ))
        );
    }
}
