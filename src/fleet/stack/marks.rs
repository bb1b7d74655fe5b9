//! What a driver leaves on each object of a stack, to know later what it holds without rendering it again.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::fleet::labels::Labels;
use crate::fleet::numbers::Serial;

/// It stands for what went into an object. Digests are stored, so the way to make one never changes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Digest(u64);

impl Digest {
    const BYTES: usize = 5;

    pub fn of(value: &impl Serialize) -> Self {
        let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
        let first_bytes = hash.iter().take(Self::BYTES);
        Self(first_bytes.fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:010x}", self.0)
    }
}

impl FromStr for Digest {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// It changes whenever the object must be written.
    pub object: Digest,
    /// For a workload it changes whenever its pods are replaced, and for a Job whenever it is to run again.
    pub template: Digest,
    /// The admission that last restarted a workload.
    pub restart: Option<Serial>,
}

impl Marks {
    pub const ANNOTATION: &str = "rollwave.dev/digest";

    pub fn read(annotations: &Labels) -> Option<Self> {
        let mut parts = annotations.get(Self::ANNOTATION)?.split('/');
        Some(Self {
            object: parts.next()?.parse().ok()?,
            template: parts.next()?.parse().ok()?,
            restart: parts.next().and_then(|serial| serial.parse().ok()),
        })
    }

    pub fn write(&self, annotations: &mut Labels) {
        let restart = self
            .restart
            .map_or(String::new(), |serial| format!("/{serial}"));
        annotations.set(
            Self::ANNOTATION,
            &format!("{}/{}{restart}", self.object, self.template),
        );
    }

    /// The value of the label that tells the pods of this template from any other's.
    pub fn pod_label(&self) -> String {
        match self.restart {
            Some(serial) => format!("{}-{serial}", self.template),
            None => self.template.to_string(),
        }
    }
}

/// Whether an object's annotations ask, in Argo CD's words or in Helm's, that it outlive its release.
pub fn is_kept(annotations: &Labels) -> bool {
    let options = annotations
        .get("argocd.argoproj.io/sync-options")
        .unwrap_or_default();
    let asks_to_stay = |option: &str| matches!(option.trim(), "Prune=false" | "Delete=false");
    options.split(',').any(asks_to_stay)
        || annotations.get("helm.sh/resource-policy") == Some("keep")
}
