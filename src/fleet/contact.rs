//! How the last try to reach a store's cluster went.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::numbers::ReleaseNumber;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    pub at: Timestamp,
    pub trouble: Option<Trouble>,
    /// Since when there has been trouble, or none.
    pub since: Timestamp,
    /// When the client certificate that was used expires.
    pub expires: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trouble {
    Unreachable(String),
    /// The client certificate expired at this time.
    Expired(Timestamp),
    NoKubeconfig,
    /// The kubeconfig, the login or the rights will not do.
    Refused(String),
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreachable(why) | Self::Refused(why) => f.write_str(why),
            Self::Expired(at) => {
                write!(f, "its client certificate expired on {}", at.strftime("%F"))
            }
            Self::NoKubeconfig => f.write_str("the driver has no kubeconfig for it"),
        }
    }
}

/// What a store's API server said to a dry run of a release.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub release: ReleaseNumber,
    pub at: Timestamp,
    pub obstacle: Option<String>,
}
