//! What a start asks of the stores that are clusters.

use std::sync::Arc;

use futures::{StreamExt, stream};

use super::manifest::{self, Kinds};
use crate::fleet::ReleaseNumber;
use crate::fleet::stack::ApiResource;
use crate::input::Manifest;
use crate::ops::error::Error;
use crate::ops::session::Session;
use crate::ops::visits::Brief;
use crate::ops::visits::round::{self, Patience};
use crate::rollout::engine::Purpose;
use crate::rollout::intent::{Origin, Start};
use crate::rollout::spec::{ClusterPattern, Components};

const ASKED_AT_ONCE: usize = 32;

/// The stores that this machine has a kubeconfig for.
pub async fn matching(session: &Session, pattern: &ClusterPattern) -> Result<Vec<String>, Error> {
    let names = session.ports.directory.list().await?;
    Ok(names
        .into_keys()
        .filter(|name| pattern.matches(name))
        .collect())
}

/// The kinds of the record's cluster and of the manifest itself, and if those will not do, of the first store that
/// answers. Each store's own API server has its say before the store is admitted.
pub async fn discover(
    session: &Session,
    stores: &[String],
    given: &Manifest,
) -> Result<Kinds, Error> {
    let ask = |store: String| async move {
        let connection = session.connections.knock(&store).await.outcome.ok()?;
        manifest::discover(&*connection.api, given).await.ok()
    };
    let mut kinds = manifest::discover(&*session.ports.catalog, given).await?;
    manifest::add_defined_kinds(given, &mut kinds);
    if manifest::knows_every_kind(given, &kinds) {
        return Ok(kinds);
    }
    let mut answers = stream::iter(stores.to_vec())
        .map(ask)
        .buffer_unordered(ASKED_AT_ONCE);
    while let Some(answer) = answers.next().await {
        if let Some(theirs) = answer {
            theirs
                .into_iter()
                .for_each(|(version, served)| kinds.entry(version).or_default().extend(served));
            break;
        }
    }
    Ok(kinds)
}

/// Finds out who each store is and what it has, and `with_room` what room it has too.
pub async fn visit(
    session: &Session,
    name: &str,
    start: &Start,
    stores: Vec<String>,
    with_room: bool,
) {
    let snapshot = session.view.snapshot();
    let mut brief = match snapshot.rollout(name) {
        Ok(found) => Brief::of(&found.stored),
        Err(_) => Brief {
            rollout: name.to_owned(),
            home: snapshot.namespace.clone(),
            ..Brief::default()
        },
    };
    let mut purpose = Purpose::Glance;
    if let Origin::Manifest(Components::Stack(stack)) = &start.origin {
        let known = brief
            .record
            .as_ref()
            .and_then(|record| record.release.spec.stack());
        if stack
            .components()
            .iter()
            .any(|it| known.is_none_or(|known| known.counterpart(it).is_none()))
        {
            purpose = Purpose::Look;
        }
        let kinds: Vec<Arc<ApiResource>> = brief
            .kinds
            .iter()
            .chain(stack.components().iter().map(|it| &it.resource))
            .cloned()
            .collect();
        brief.kinds = ApiResource::to_watch(&kinds);
        brief.draft = Some(stack.clone());
    }
    if with_room {
        purpose = Purpose::Try(ReleaseNumber::FIRST);
    }
    let errands = stores.into_iter().map(|store| (store, purpose)).collect();
    round::visit_all(session, brief, errands, Patience::Brief).await;
}
