//! Asking each cluster that this machine has a kubeconfig for who it is. It needs no rollout.

use std::collections::HashMap;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;
use tokio::time::{Instant, timeout};

use super::connections::{self, Connections, Knock};
use super::error::Error;
use super::session::Session;
use crate::fleet::{Trouble, text};
use crate::rollout::engine::certificate_warning;
use crate::rollout::health;
use crate::rollout::spec::ClusterPattern;

const ASKED_AT_ONCE: usize = 192;
/// So few handshakes do not keep each other waiting, even on a busy machine.
const FEW: usize = 16;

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

impl Standing {
    fn online(name: String) -> Self {
        Self {
            name,
            reach: Reach::Online,
            reason: None,
            version: None,
            uid: None,
            certificate_expires: None,
            warnings: Vec::new(),
        }
    }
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
    let mut all = in_rounds(names, |name| ask(&session.connections, name, session.now())).await;
    all.sort_by(|a, b| text::natural(&a.name, &b.name));
    warn_of_shared_uids(&mut all);
    Ok(all)
}

/// In a crowd, a cluster can run out of time because this machine is busy with the others. So the late ones are asked
/// again, for as long as the crowd shrinks.
async fn in_rounds<F: Future<Output = Standing>>(
    mut names: Vec<String>,
    ask: impl Fn(String) -> F,
) -> Vec<Standing> {
    let mut all = Vec::new();
    loop {
        let crowd = names.len();
        let asked = stream::iter(names).map(|name| timed(ask(name)));
        let mut answers = asked.buffer_unordered(ASKED_AT_ONCE);
        let mut late = Vec::new();
        while let Some((standing, took)) = answers.next().await {
            if standing.version.is_none() && took >= connections::DEADLINE {
                late.push(standing);
            } else {
                all.push(standing);
            }
        }
        if crowd <= FEW || late.len() == crowd {
            all.extend(late);
            return all;
        }
        names = late.into_iter().map(|standing| standing.name).collect();
    }
}

async fn timed<T>(work: impl Future<Output = T>) -> (T, Duration) {
    let began = Instant::now();
    (work.await, began.elapsed())
}

async fn ask(connections: &Connections, name: String, now: Timestamp) -> Standing {
    let mut standing = Standing::online(name);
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

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    /// Each cluster is silent for as many tries as `silences` says. Returns how many are offline, and the tries in all.
    async fn ask_all(clusters: usize, silences: impl Fn(usize) -> usize) -> (usize, usize) {
        let tries = RefCell::new(vec![0; clusters]);
        let ask = |name: String| {
            let number: usize = name.parse().unwrap();
            tries.borrow_mut()[number] += 1;
            let is_silent = tries.borrow()[number] <= silences(number);
            async move {
                let mut standing = Standing::online(name);
                if is_silent {
                    tokio::time::sleep(connections::DEADLINE).await;
                    standing.reach = Reach::Offline;
                }
                standing
            }
        };
        let all = in_rounds((0..clusters).map(|it| it.to_string()).collect(), ask).await;
        assert_eq!(all.len(), clusters);
        let offline = all.iter().filter(|it| it.reach == Reach::Offline).count();
        (offline, tries.take().iter().sum())
    }

    #[tokio::test(start_paused = true)]
    async fn a_cluster_that_is_late_in_a_crowd_is_asked_again_and_a_silent_one_not_without_end() {
        let first = |count, times| move |number| if number < count { times } else { 0 };
        assert_eq!(ask_all(1000, first(150, 1)).await, (0, 1150));
        assert_eq!(ask_all(1000, first(100, usize::MAX)).await, (100, 1100));
        assert_eq!(ask_all(1000, first(1000, usize::MAX)).await, (1000, 1000));
        assert_eq!(ask_all(FEW, first(1, 1)).await, (1, FEW));
    }
}
