//! What a view knows of the stores that are clusters, without visiting them.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::time::sleep;

use crate::fleet::{Blob, Change, Event, Fleet};
use crate::port::{Directory, Events};
use crate::rollout::record::format::news;

/// How often this machine's kubeconfigs are listed again.
const LIST_KUBECONFIGS: Duration = Duration::from_secs(10);

/// Takes in the pages of news among a record's ConfigMaps. Returns whether anything is new, which one's own are not.
pub fn take_news(fleet: &mut Fleet, change: &Change<Blob>) -> bool {
    let (blobs, mut is_new) = match change {
        Change::Listed(all) => (all.iter().map(Arc::as_ref).collect(), true),
        Change::Put(blob) => (vec![blob], news::rollout_of(blob).is_none()),
        Change::Gone(_) => return true,
    };
    for blob in blobs {
        if let Some(rollout) = news::rollout_of(blob) {
            for cluster in news::decode(blob) {
                is_new |= fleet.take_stored(rollout, cluster);
            }
        }
    }
    is_new
}

/// The stores that this machine has a kubeconfig for, whenever they change. A listing that fails has none: each
/// visit then says why.
pub fn kubeconfigs(directory: Arc<dyn Directory>) -> Events {
    let changes = stream::unfold((directory, None), |(directory, known)| async move {
        loop {
            let names = Arc::new(directory.list().await.unwrap_or_default());
            if Some(&names) != known.as_ref() {
                return Some((
                    Ok(Event::Kubeconfigs(Arc::clone(&names))),
                    (directory, Some(names)),
                ));
            }
            sleep(LIST_KUBECONFIGS).await;
        }
    });
    changes.boxed()
}
