//! The rights that a stack takes. All are across the cluster, as each store has a namespace of its own.

use std::sync::Arc;

use futures::future::try_join_all;

use crate::fleet::stack::{ApiResource, Category};
use crate::ops::error::Error;
use crate::port::{Identity, PortError, Right};

/// The role in `assets/rbac/stack.yaml` that has them for the usual kinds.
pub const ROLE: &str = "rollwave-stack-operator";

pub fn needed(resources: &[Arc<ApiResource>]) -> Vec<Right<'_>> {
    let mut rules: Vec<(&str, &str, &[&str])> = vec![
        ("", "namespaces", &["list", "watch", "create", "patch"]),
        ("", "pods", &["list", "watch", "create", "delete"]),
        ("", "pods/log", &["get"]),
    ];
    for resource in resources {
        let verbs: &[&str] = match resource.category {
            Category::Claim => &["list", "watch", "create", "patch"],
            Category::ReplicaSet => &["list", "watch"],
            _ => &["list", "watch", "create", "patch", "delete"],
        };
        rules.push((&resource.group, &resource.plural, verbs));
        if resource.category == Category::ReplicaSet {
            rules.push(("apps", "replicasets/scale", &["patch"]));
        }
    }
    let mut rights = Vec::new();
    for (group, resource, verbs) in rules {
        rights.extend(verbs.iter().map(|verb| Right {
            verb,
            group,
            resource,
            namespaced: false,
        }));
    }
    rights
}

/// Such as `create secrets, patch secrets`. It is `None` if the user has them all.
pub async fn missing(
    identity: &dyn Identity,
    resources: &[Arc<ApiResource>],
) -> Result<Option<String>, PortError> {
    find_missing(identity, &needed(resources)).await
}

/// The same in a store that is a cluster, whose nodes must be seen too.
pub async fn missing_in_a_store(
    identity: &dyn Identity,
    resources: &[Arc<ApiResource>],
) -> Result<Option<String>, PortError> {
    let mut rights = needed(resources);
    // Only pods are ever watched there, and nothing is written to a store that is offline.
    rights.retain(|right| {
        (right.verb != "watch" || right.resource == "pods") && right.resource != "replicasets/scale"
    });
    rights.push(Right {
        verb: "list",
        group: "",
        resource: "nodes",
        namespaced: false,
    });
    find_missing(identity, &rights).await
}

async fn find_missing(
    identity: &dyn Identity,
    rights: &[Right<'_>],
) -> Result<Option<String>, PortError> {
    let answers = try_join_all(rights.iter().map(|right| identity.may(right))).await?;
    let lacking = rights
        .iter()
        .zip(answers)
        .filter(|(_, is_allowed)| !is_allowed);
    let words: Vec<String> = lacking
        .map(|(right, _)| format!("{} {}", right.verb, right.resource))
        .collect();
    Ok((!words.is_empty()).then(|| words.join(", ")))
}

pub async fn check(identity: &dyn Identity, resources: &[Arc<ApiResource>]) -> Result<(), Error> {
    let Some(missing) = missing(identity, resources).await? else {
        return Ok(());
    };
    let message = format!(
        "a stack is written into every store's namespace, and across the cluster you lack the right to {missing}; \
         nothing was written. {ROLE} in assets/rbac/stack.yaml has the usual kinds"
    );
    Err(PortError::Refused {
        message,
        fields: Vec::new(),
    }
    .into())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_shipped_role_has_every_right_for_the_known_kinds() {
        let roles: Vec<Value> =
            serde_saphyr::from_multiple(include_str!("../../../assets/rbac/stack.yaml")).unwrap();
        let role = roles
            .iter()
            .find(|role| role["metadata"]["name"] == ROLE)
            .unwrap();
        let lists = |rule: &Value, field: &str, word: &str| {
            rule[field].as_array().unwrap().contains(&word.into())
        };
        let kinds: Vec<_> = ApiResource::usual().collect();
        for right in needed(&kinds) {
            let grants = |rule: &Value| {
                lists(rule, "apiGroups", right.group)
                    && lists(rule, "resources", right.resource)
                    && lists(rule, "verbs", right.verb)
            };
            assert!(
                role["rules"].as_array().unwrap().iter().any(grants),
                "{right:?}"
            );
        }
    }
}
