//! Whether the API server answers, as whom, and with which version.

use std::ops::RangeInclusive;

use super::check::Check;
use crate::ops::session::Session;
use crate::port::PortError;

/// The minor versions of Kubernetes 1.
const SUPPORTED: RangeInclusive<u32> = 29..=34;

pub async fn connected(session: &Session) -> Check {
    let place = session.place();
    let mode = if place.read_only { ", read-only" } else { "" };
    let found = format!(
        "context {}, namespace {}, as {}{mode}",
        place.context,
        place.namespace,
        session.user().await
    );
    Check::ok("connection", found)
}

pub fn unconnected(error: &PortError) -> Check {
    let mend = match error {
        PortError::Unauthorized(_) => "sign in again, or pass another --context",
        _ => "check the VPN or tunnel and the kubeconfig's server, or pass another --context",
    };
    Check::failed("connection", error.to_string(), mend)
}

pub fn judge_version(version: &str) -> Check {
    let minor = version
        .strip_prefix("v1.")
        .and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    let range = format!("1.{} to 1.{}", SUPPORTED.start(), SUPPORTED.end());
    let outside = format!("Kubernetes {version} is outside the supported {range}");
    match minor.and_then(|minor| minor.parse().ok()) {
        Some(minor) if SUPPORTED.contains(&minor) => {
            Check::ok("version", format!("Kubernetes {version}"))
        }
        Some(minor) if minor < *SUPPORTED.start() => {
            Check::failed("version", outside, "upgrade the cluster")
        }
        _ => Check::warning(
            "version",
            outside,
            "look for a newer rollwave, and try a release on one store first",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::doctor::check::Verdict;

    #[test]
    fn an_old_server_fails_and_a_new_or_odd_one_is_warned_of() {
        let verdicts = ["v1.28.9", "v1.29.0+k3s1", "v1.34.1-eks-1", "v1.35.0", ""]
            .map(|v| judge_version(v).verdict);
        assert_eq!(
            verdicts,
            [
                Verdict::Failed,
                Verdict::Ok,
                Verdict::Ok,
                Verdict::Warning,
                Verdict::Warning
            ]
        );
    }
}
