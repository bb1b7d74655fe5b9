//! Whether the user has the operator's rights.

use futures::future::join_all;
use serde::Deserialize;

use super::check::Check;
use crate::fleet::stack::ApiResource;
use crate::ops::session::Session;
use crate::ops::snapshot::Snapshot;
use crate::ops::stack::rights as stack_rights;
use crate::port::Right;
use crate::rollout::record::format::Unreadable;

/// The rights are read from the file that grants them, so the two cannot differ.
const OPERATOR: &str = include_str!("../../../assets/rbac/operator.yaml");
const OPTIONAL_ROLE: &str = "rollwave-neighbours";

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

/// Returns one check for each role.
pub async fn check(session: &Session) -> Vec<Check> {
    match serde_saphyr::from_multiple::<Role>(OPERATOR) {
        Ok(roles) => join_all(roles.iter().map(|role| check_role(session, role))).await,
        Err(error) => vec![Check::failed(
            "rights",
            error.to_string(),
            "install rollwave again",
        )],
    }
}

/// For the kinds of the namespace's stacks, and if one `is_planned` for the usual kinds too.
pub async fn check_for_stacks(
    session: &Session,
    snapshot: &Snapshot,
    is_planned: bool,
) -> Option<Check> {
    let mut kinds = snapshot.stack_kinds();
    let is_unseen = |found: &Result<_, _>| matches!(found, Err(Unreadable::Unseen(_)));
    if is_planned || snapshot.rollouts.values().any(is_unseen) {
        kinds.extend(ApiResource::usual());
    }
    let kinds = ApiResource::to_watch(&kinds);
    if kinds.is_empty() {
        return None;
    }
    let role = stack_rights::ROLE;
    let mend = format!(
        "as an admin: kubectl apply -f assets/rbac/stack.yaml; kubectl create clusterrolebinding BINDING --clusterrole {role} --user USER"
    );
    Some(
        match stack_rights::missing(&*session.ports.identity, &kinds).await {
            Ok(None) => Check::ok(
                "rights",
                format!(
                    "all {} for stacks, across the cluster",
                    stack_rights::needed(&kinds).len()
                ),
            ),
            Ok(Some(missing)) => Check::failed(
                "rights",
                format!("for stacks, across the cluster you lack: {missing}"),
                mend,
            ),
            Err(error) => Check::failed(
                "rights",
                format!("those for stacks were not checked: {error}"),
                mend,
            ),
        },
    )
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
}
