//! How much is known of a store that is a cluster, and how recently.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::fleet::{Fleet, ReleaseNumber, Trouble, text};
use crate::rollout::health::{Observed, Sight};
use crate::rollout::spec::later;

/// For so long before a client certificate expires, every view says so.
const WARNING_AHEAD: SignedDuration = SignedDuration::from_hours(30 * 24);
/// For so long a dry run stands for how a release fits.
const TRIAL_LASTS: SignedDuration = SignedDuration::from_mins(2);

/// Its serialised form is a store's `cluster` in the JSON of `status`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterNews {
    /// When the last visit that got through began.
    pub seen: Option<Timestamp>,
    pub tried: Option<Timestamp>,
    pub uid: Option<String>,
    pub version: Option<Arc<str>>,
    pub certificate_expires: Option<Timestamp>,
    /// Whether this machine has a kubeconfig for it.
    pub has_kubeconfig: bool,
    #[serde(skip)]
    pub sight: Sight,
    /// Whether the driver that last tried has no kubeconfig for it.
    #[serde(skip)]
    pub is_beyond_the_driver: bool,
    #[serde(skip)]
    certificate_warning: Option<String>,
    /// The release that has only just been tried there.
    #[serde(skip)]
    pub(super) has_tried: Option<ReleaseNumber>,
    /// Whether it is queued, and waits for nothing but such a trial.
    #[serde(skip)]
    pub(super) awaits_trial: bool,
}

impl ClusterNews {
    pub(super) fn of(observed: &Observed, fleet: &Fleet, now: Timestamp) -> Option<Self> {
        let cluster = observed.site.as_ref()?.cluster()?;
        let look = cluster.look.as_ref();
        let trial = look.and_then(|look| look.trial.as_ref());
        let expires = cluster.contact.as_ref().and_then(|contact| contact.expires);
        Some(Self {
            seen: look.map(|look| look.at),
            tried: cluster.tried_at(),
            uid: look.map(|look| look.id.uid.clone()),
            version: look.map(|look| Arc::clone(&look.version)),
            certificate_expires: expires,
            has_kubeconfig: fleet
                .kubeconfigs
                .as_ref()
                .is_none_or(|all| all.contains_key(&cluster.name)),
            sight: observed.sight.clone(),
            is_beyond_the_driver: cluster.trouble() == Some(&Trouble::NoKubeconfig),
            certificate_warning: certificate_warning(expires, now),
            has_tried: trial
                .filter(|trial| now < later(trial.at, TRIAL_LASTS))
                .map(|trial| trial.release),
            awaits_trial: false,
        })
    }

    /// Whether it will soon read differently with no visit.
    pub(in crate::rollout::engine) fn changes_with_time(&self, now: Timestamp) -> bool {
        let tomorrow = later(now, SignedDuration::from_hours(24));
        self.has_tried.is_some()
            || self.certificate_warning != certificate_warning(self.certificate_expires, tomorrow)
    }

    /// Such as `seen 2m ago`.
    pub fn age(&self, now: Timestamp) -> String {
        match self.seen {
            Some(seen) => format!("seen {} ago", text::age(now.duration_since(seen))),
            None => "never seen".to_owned(),
        }
    }

    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if !self.has_kubeconfig {
            remarks.push("this machine has no kubeconfig for it".to_owned());
        }
        remarks.extend(self.certificate_warning.clone());
        remarks
    }
}

/// For a client certificate that expires soon.
pub fn certificate_warning(expires: Option<Timestamp>, now: Timestamp) -> Option<String> {
    let end = expires.filter(|end| now < *end && *end < later(now, WARNING_AHEAD))?;
    Some(format!(
        "its client certificate expires on {}",
        end.strftime("%F")
    ))
}
