//! Asking each cluster that this machine has a kubeconfig for who it is. It needs no rollout.

use std::collections::HashMap;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;
use tokio::time::timeout;

use super::connections::{self, Connections, Knock};
use super::error::Error;
use super::session::Session;
use crate::fleet::{Trouble, text};
use crate::rollout::engine::certificate_warning;
use crate::rollout::health;
use crate::rollout::spec::ClusterPattern;

const ASKED_AT_ONCE: usize = 192;

/// Its serialised form is one of the `clusters` in the JSON of that command.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub name: String,
    pub reach: Reach,
    pub reason: Option<String>,
    pub version: Option<String>,
    /// That of its namespace `kube-system`.
    pub uid: Option<String>,
    pub certificate_expires: Option<Timestamp>,
    /// What an operator should see to, although it answers.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    Online,
    Offline,
    /// Its client certificate has expired.
    Expired,
    /// Its kubeconfig, its login or its rights will not do.
    Refused,
}

impl std::fmt::Display for Reach {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// They are in natural name order.
pub async fn survey(
    session: &Session,
    pattern: Option<&ClusterPattern>,
) -> Result<Vec<Standing>, Error> {
    let mut names = Vec::from_iter(session.ports.directory.list().await?.into_keys());
    names.retain(|name| pattern.is_none_or(|pattern| pattern.matches(name)));
    let asked = stream::iter(names).map(|name| ask(&session.connections, name, session.now()));
    let mut all: Vec<Standing> = asked.buffer_unordered(ASKED_AT_ONCE).collect().await;
    all.sort_by(|a, b| text::natural(&a.name, &b.name));
    warn_of_shared_uids(&mut all);
    Ok(all)
}

async fn ask(connections: &Connections, name: String, now: Timestamp) -> Standing {
    let mut standing = Standing {
        name,
        reach: Reach::Online,
        reason: None,
        version: None,
        uid: None,
        certificate_expires: None,
        warnings: Vec::new(),
    };
    let Knock { outcome, expires } = connections.knock(&standing.name).await;
    standing.certificate_expires = expires;
    standing.warnings.extend(certificate_warning(expires, now));
    match outcome {
        Ok(connection) => {
            let version = timeout(connections::DEADLINE, connection.api.server_version()).await;
            standing.version = version.ok().and_then(Result::ok);
            standing.uid = Some(connection.uid);
        }
        Err(trouble) => {
            standing.reason = Some(trouble.to_string());
            standing.reach = match trouble {
                Trouble::Unreachable(_) => Reach::Offline,
                Trouble::Expired(_) => Reach::Expired,
                Trouble::NoKubeconfig | Trouble::Refused(_) => Reach::Refused,
            };
        }
    }
    standing
}

fn warn_of_shared_uids(all: &mut [Standing]) {
    let mut names: HashMap<String, Vec<String>> = HashMap::new();
    for (uid, standing) in all.iter().filter_map(|it| Some((it.uid.clone()?, it))) {
        names.entry(uid).or_default().push(standing.name.clone());
    }
    for standing in all {
        let same = standing.uid.iter().flat_map(|uid| &names[uid]);
        let others: Vec<&str> = same
            .filter(|name| **name != standing.name)
            .map(String::as_str)
            .collect();
        if !others.is_empty() {
            standing.warnings.push(health::why_shared(&others));
        }
    }
}
