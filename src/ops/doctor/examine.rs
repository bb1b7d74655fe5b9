//! Runs the checks in order.

use super::check::Check;
use super::{clusters, connection, drivers, rights, zones};
use crate::ops::session::Session;
use crate::rollout::spec::ClusterPattern;

/// `zone_label` is the one that a first release would use.
pub async fn examine(
    session: &Session,
    zone_label: Option<&str>,
    for_a_stack: bool,
    for_clusters: Option<&ClusterPattern>,
) -> Vec<Check> {
    let version = match session.ports.identity.server_version().await {
        Ok(version) => version,
        Err(error) => return vec![connection::unconnected(&error)],
    };
    let mut checks = vec![
        connection::connected(session).await,
        connection::judge_version(&version),
    ];
    checks.extend(rights::check(session).await);
    match session.view.ready_without_lag().await {
        Ok(snapshot) => {
            checks.extend(rights::check_for_stacks(session, &snapshot, for_a_stack).await);
            checks.extend(clusters::check(session, &snapshot, for_clusters).await);
            checks.push(zones::check(&snapshot, zone_label));
            checks.extend(drivers::check(&snapshot));
        }
        Err(error) => checks.push(Check::failed(
            "fleet",
            format!("zones and drivers were not checked: {error}"),
            "mend that, and run this again",
        )),
    }
    checks
}
