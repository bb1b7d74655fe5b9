//! Whether the user has the operator's rights.

use futures::future::join_all;
use serde::Deserialize;

use super::check::Check;
use crate::ops::session::Session;
use crate::port::Right;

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
