//! Checks that a cluster is fit for rollwave, and says how to mend what is not. Nothing is written.

use std::ops::RangeInclusive;

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::session::Session;
use super::snapshot::{Rollout, Snapshot};
use crate::fleet::node::NO_ZONE;
use crate::fleet::{labels, text};
use crate::port::{PortError, Right};
use crate::rollout::codec::Unreadable;

/// The rights are read from the file that grants them, so the two cannot differ.
const OPERATOR: &str = include_str!("../../assets/rbac/operator.yaml");
const OPTIONAL_ROLE: &str = "rollwave-neighbours";
/// The minor versions of Kubernetes 1.
const SUPPORTED: RangeInclusive<u32> = 29..=34;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub found: String,
    pub mend: Option<String>,
}

impl Check {
    pub fn ok(name: &'static str, found: impl Into<String>) -> Self {
        Self {
            name,
            verdict: Verdict::Ok,
            found: found.into(),
            mend: None,
        }
    }

    pub fn warning(name: &'static str, found: impl Into<String>, mend: impl Into<String>) -> Self {
        Self {
            name,
            verdict: Verdict::Warning,
            found: found.into(),
            mend: Some(mend.into()),
        }
    }

    pub fn failed(name: &'static str, found: impl Into<String>, mend: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Failed,
            ..Self::warning(name, found, mend)
        }
    }
}

#[derive(Deserialize)]
struct Role {
    kind: String,
    metadata: Named,
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    api_groups: Vec<String>,
    resources: Vec<String>,
    verbs: Vec<String>,
}

impl Role {
    fn is_namespaced(&self) -> bool {
        self.kind == "Role"
    }

    fn rights(&self) -> Vec<Right<'_>> {
        let namespaced = self.is_namespaced();
        let mut rights = Vec::new();
        for rule in &self.rules {
            for group in &rule.api_groups {
                for resource in &rule.resources {
                    rights.extend(rule.verbs.iter().map(|verb| Right {
                        verb,
                        group,
                        resource,
                        namespaced,
                    }));
                }
            }
        }
        rights
    }
}

/// `zone_label` is the one that a first release would use.
pub async fn examine(session: &Session, zone_label: Option<&str>) -> Vec<Check> {
    let version = match session.ports.identity.server_version().await {
        Ok(version) => version,
        Err(error) => return vec![unconnected(&error)],
    };
    let place = session.place();
    let mode = if place.read_only { ", read-only" } else { "" };
    let found = format!(
        "context {}, namespace {}, as {}{mode}",
        place.context,
        place.namespace,
        session.user().await
    );
    let mut checks = vec![Check::ok("connection", found), judge_version(&version)];
    match serde_saphyr::from_multiple::<Role>(OPERATOR) {
        Ok(roles) => {
            checks.extend(join_all(roles.iter().map(|role| check_role(session, role))).await)
        }
        Err(error) => checks.push(Check::failed(
            "rights",
            error.to_string(),
            "install rollwave again",
        )),
    }
    match session.view.ready_without_lag().await {
        Ok(snapshot) => {
            checks.push(zones(&snapshot, zone_label));
            checks.extend(drivers(&snapshot));
        }
        Err(error) => checks.push(Check::failed(
            "fleet",
            format!("zones and drivers were not checked: {error}"),
            "mend that, and run this again",
        )),
    }
    checks
}

async fn check_role(session: &Session, role: &Role) -> Check {
    let rights = role.rights();
    let name = &role.metadata.name;
    let namespace = &session.place().namespace;
    let identity = &session.ports.identity;
    let answers = join_all(rights.iter().map(|right| identity.may(right))).await;
    let mut missing = Vec::new();
    for (right, answer) in rights.iter().zip(answers) {
        match answer {
            Ok(true) => {}
            Ok(false) => missing.push(format!("{} {}", right.verb, right.resource)),
            Err(error) => {
                let found = format!("those of {name} were not checked: {error}");
                return Check::failed(
                    "rights",
                    found,
                    format!("try kubectl auth can-i --list -n {namespace}"),
                );
            }
        }
    }
    if missing.is_empty() {
        return Check::ok("rights", format!("all {} of {name}", rights.len()));
    }
    let binding = if role.is_namespaced() {
        format!("rolebinding BINDING -n {namespace} --role {name}")
    } else {
        format!("clusterrolebinding BINDING --clusterrole {name}")
    };
    let found = format!("of {name}, you lack: {}", missing.join(", "));
    let mend = format!(
        "as an admin: kubectl apply -n {namespace} -f assets/rbac/operator.yaml; kubectl create {binding} --user USER"
    );
    if name == OPTIONAL_ROLE {
        Check::warning(
            "rights",
            found + "; so placement is judged from this namespace alone",
            mend,
        )
    } else {
        Check::failed("rights", found, mend)
    }
}

fn unconnected(error: &PortError) -> Check {
    let mend = match error {
        PortError::Unauthorized(_) => "sign in again, or pass another --context",
        _ => "check the VPN or tunnel and the kubeconfig's server, or pass another --context",
    };
    Check::failed("connection", error.to_string(), mend)
}

fn judge_version(version: &str) -> Check {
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

fn zones(snapshot: &Snapshot, default: Option<&str>) -> Check {
    let own = snapshot
        .readable_rollouts()
        .find_map(|found| found.stored.settings().zone_label.as_deref());
    let label = own.or(default);
    let uses_servers = snapshot
        .readable_rollouts()
        .any(|found| found.stored.settings().control_plane);
    let stores: Vec<_> = snapshot
        .fleet
        .nodes
        .iter()
        .filter(|node| uses_servers || !node.is_control_plane())
        .collect();
    let mut unzoned: Vec<_> = stores
        .iter()
        .filter(|node| node.zone(label) == NO_ZONE)
        .map(|node| &node.name)
        .collect();
    unzoned.sort_by(|a, b| text::natural(a, b));
    let all = text::count(stores.len(), "node");
    if stores.is_empty() {
        Check::warning(
            "zones",
            "the cluster has no node that could be a store",
            "check --context, join a node, or make stores of control-plane nodes with start --control-plane",
        )
    } else if unzoned.is_empty() {
        let zones: std::collections::BTreeSet<_> =
            stores.iter().map(|node| node.zone(label)).collect();
        Check::ok(
            "zones",
            format!("{all} in {}", text::count(zones.len(), "zone")),
        )
    } else {
        let label = label.unwrap_or(labels::ZONE);
        Check::warning(
            "zones",
            format!(
                "no zone on {} of {all}: {}",
                unzoned.len(),
                text::some_of(&unzoned, 5)
            ),
            format!(
                "kubectl label node NODE {label}=ZONE, or name another label with start --zone-label"
            ),
        )
    }
}

/// What to do about a record that cannot be read.
pub fn mend_for(cause: &Unreadable, name: &str) -> String {
    match cause {
        Unreadable::Newer(_) => "use the newest rollwave".to_owned(),
        Unreadable::Damaged(_) => format!(
            "restore every ConfigMap rollwave.{name}.* from the same backup; or drop the record with `eject {name}` and \
             `start {name} -f FILE` with what the stores run, which restarts none"
        ),
    }
}

fn drivers(snapshot: &Snapshot) -> Vec<Check> {
    if snapshot.rollouts.is_empty() {
        return vec![Check::ok("driver", "there is no rollout in this namespace")];
    }
    let check = |(name, found): (&String, &Result<Rollout, Unreadable>)| match found {
        Ok(found) => driver(snapshot, name, found),
        Err(error) => Check::failed("driver", format!("{name}: {error}"), mend_for(error, name)),
    };
    snapshot.rollouts.iter().map(check).collect()
}

fn driver(snapshot: &Snapshot, name: &str, found: &Rollout) -> Check {
    let namespace = &snapshot.namespace;
    if let Some(ahead) = found.survey.ahead() {
        let recover = format!("rollwave recover {name} -n {namespace}");
        return Check::failed("driver", format!("{name}: {ahead}"), recover);
    }
    if let Some(holder) = snapshot
        .driver(name)
        .and_then(|lease| lease.holder.as_ref())
    {
        return Check::ok("driver", format!("{name} is driven by {holder}"));
    }
    let need = if found.survey.wants_driver() {
        "work waiting"
    } else if found.survey.scheduled().is_some() {
        "a stage scheduled"
    } else {
        return Check::ok("driver", format!("{name} needs none just now"));
    };
    let run = format!("rollwave run {name} -n {namespace}");
    Check::warning("driver", format!("{name} has {need}, and no driver"), run)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_role_in_the_operators_file_is_checked() {
        let roles: Vec<Role> = serde_saphyr::from_multiple(OPERATOR).unwrap();
        let names: Vec<_> = roles
            .iter()
            .map(|role| role.metadata.name.as_str())
            .collect();
        assert_eq!(
            names,
            ["rollwave-operator", "rollwave-nodes", OPTIONAL_ROLE]
        );
        let scale = Right {
            verb: "patch",
            group: "apps",
            resource: "replicasets/scale",
            namespaced: true,
        };
        assert!(roles[0].rights().contains(&scale));
    }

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
