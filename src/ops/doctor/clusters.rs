//! Checks of the stores that are whole clusters: whether each answers, and the user's rights there.

use std::sync::Arc;

use futures::{StreamExt, stream};

use super::check::Check;
use crate::fleet::stack::ApiResource;
use crate::fleet::text;
use crate::ops::clusters::{self, Reach, Standing};
use crate::ops::session::Session;
use crate::ops::snapshot::Snapshot;
use crate::ops::stack::rights;
use crate::rollout::spec::ClusterPattern;

const NAME: &str = "clusters";
const ROLE: &str = "rollwave-store in assets/rbac/store-cluster.yaml";
const NAMES_SHOWN: usize = 5;
/// Each is asked about every right at once.
const ASKED_AT_ONCE: usize = 8;

/// For the clusters that `asked` matches, and for those of each rollout.
pub async fn check(
    session: &Session,
    snapshot: &Snapshot,
    asked: Option<&ClusterPattern>,
) -> Vec<Check> {
    let mut checks = Vec::new();
    if let Some(pattern) = asked {
        checks.extend(check_pattern(session, pattern, &Vec::from_iter(ApiResource::usual())).await);
    }
    for found in snapshot.readable_rollouts() {
        let Some(pattern) = &found.stored.settings().clusters else {
            continue;
        };
        checks.extend(check_pattern(session, pattern, &found.stored.stack_resources()).await);
        let unknown = found.status.names(|store| {
            store
                .cluster
                .as_ref()
                .is_some_and(|news| !news.has_kubeconfig)
        });
        if !unknown.is_empty() {
            let found = format!(
                "this machine has no kubeconfig for {} of {}",
                named(&unknown),
                found.stored.name
            );
            checks.push(Check::warning(
                NAME,
                found,
                "add them, or pass --clusters-from; until then it cannot drive them",
            ));
        }
        let mend = "give the driver those kubeconfigs";
        checks.extend(
            found
                .status
                .beyond_the_driver()
                .map(|found| Check::warning(NAME, found, mend)),
        );
    }
    checks
}

async fn check_pattern(
    session: &Session,
    pattern: &ClusterPattern,
    kinds: &[Arc<ApiResource>],
) -> Vec<Check> {
    let all = match clusters::survey(session, Some(pattern)).await {
        Ok(all) if all.is_empty() => {
            return vec![Check::failed(
                NAME,
                format!("no kubeconfig's name matches {pattern}"),
                "see `rollwave clusters`",
            )];
        }
        Ok(all) => all,
        Err(error) => {
            return vec![Check::failed(
                NAME,
                error.to_string(),
                "mend --clusters-from or the kubeconfig",
            )];
        }
    };
    let with = |reach| -> Vec<&Standing> { all.iter().filter(|it| it.reach == reach).collect() };
    let online = with(Reach::Online);
    let mut checks = vec![Check::ok(
        NAME,
        format!(
            "{} of {} that match {pattern} answer",
            online.len(),
            all.len()
        ),
    )];
    let reason = |it: &Standing| it.reason.clone();
    checks.extend(
        tell(&with(Reach::Offline), reason)
            .map(|found| Check::warning(NAME, found, "they catch up when they are back")),
    );
    checks.extend(
        tell(&with(Reach::Expired), reason)
            .map(|found| Check::failed(NAME, found, "fetch their kubeconfigs again")),
    );
    checks.extend(
        tell(&with(Reach::Refused), reason)
            .map(|found| Check::failed(NAME, found, "mend their kubeconfigs, or sign in")),
    );
    let warned: Vec<&Standing> = all.iter().filter(|it| !it.warnings.is_empty()).collect();
    let warning = |it: &Standing| it.warnings.first().cloned();
    checks.extend(
        tell(&warned, warning)
            .map(|found| Check::warning(NAME, found, "`rollwave clusters` lists each")),
    );
    checks.extend(check_rights(session, &online, kinds).await);
    checks
}

/// Names the clusters, and says what is so of the first.
fn tell(clusters: &[&Standing], words: impl Fn(&Standing) -> Option<String>) -> Option<String> {
    let first = clusters.first()?;
    let names: Vec<&str> = clusters.iter().map(|it| it.name.as_str()).collect();
    let which = if names.len() > 1 {
        format!("; for {}", first.name)
    } else {
        String::new()
    };
    Some(format!("{}{which}: {}", named(&names), words(first)?))
}

fn named(names: &[impl AsRef<str>]) -> String {
    format!(
        "{} ({})",
        text::count(names.len(), "store"),
        text::some_of(names, NAMES_SHOWN)
    )
}

async fn check_rights(
    session: &Session,
    online: &[&Standing],
    kinds: &[Arc<ApiResource>],
) -> Option<Check> {
    let ask = |name: String| async move {
        let connection = session.connections.knock(&name).await.outcome.ok()?;
        let missing = rights::missing_in_a_store(&*connection.api, kinds)
            .await
            .ok()??;
        Some((name, missing))
    };
    let names: Vec<String> = online.iter().map(|it| it.name.clone()).collect();
    let answers: Vec<_> = stream::iter(names)
        .map(ask)
        .buffered(ASKED_AT_ONCE)
        .collect()
        .await;
    let (names, missing): (Vec<String>, Vec<String>) = answers.into_iter().flatten().unzip();
    let found = format!(
        "in {} you lack the right to {}",
        named(&names),
        missing.first()?
    );
    Some(Check::failed(NAME, found, format!("bind {ROLE} there")))
}
