//! Asks the cluster for the names to offer.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use futures::StreamExt;

use super::words::{value, values};
use crate::cli::backend::Backend;
use crate::config::Config;
use crate::fleet::{Change, Event, Labels, labels};
use crate::port::{Access, Feed, Impersonation};
use crate::rollout::record::format;
use std::sync::Arc;

/// The prompt is frozen meanwhile.
const PATIENCE: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy)]
pub enum Names {
    Rollouts,
    Nodes,
    Zones,
}

/// Nothing, if the cluster does not answer in time.
pub fn look_up<B: Backend + Default>(names: Names) -> BTreeSet<String> {
    // A credential helper must neither print over the prompt nor read from it.
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        let _ = rustix::stdio::dup2_stderr(&null);
        let _ = rustix::stdio::dup2_stdin(&null);
    }
    // The look-up has a thread of its own, because a credential helper blocks where no timer can end it.
    let (send, receive) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        if let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
        {
            let _ = send.send(runtime.block_on(list(B::default(), names)));
        }
    });
    receive
        .recv_timeout(PATIENCE)
        .ok()
        .flatten()
        .unwrap_or_default()
}

async fn list(backend: impl Backend, names: Names) -> Option<BTreeSet<String>> {
    let words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let kubeconfig = value(&words, &["--kubeconfig"]);
    let context = value(&words, &["--context"]);
    let namespace = value(&words, &["--namespace", "-n"]);
    let config = value(&words, &["--config"]);
    let access = Access {
        kubeconfig: kubeconfig.as_deref().map(Path::new),
        context: context.as_deref(),
        namespace: namespace.as_deref(),
        impersonation: &Impersonation {
            user: value(&words, &["--as"]),
            groups: values(&words, &["--as-group"]),
        },
        read_only: Arc::new(|_| true),
        clusters_from: None,
        may_prompt: false,
    };
    let feed = match names {
        Names::Rollouts => Feed::Records(
            [(labels::RECORD, format::HEAD)]
                .into_iter()
                .collect::<Labels>()
                .into(),
        ),
        Names::Nodes | Names::Zones => Feed::Nodes,
    };
    let ports = backend.connect(&access).await.ok()?;
    let listed = ports.watcher.watch(feed).next().await?.ok()?;
    let found = match (listed, names) {
        (Event::Record(Change::Listed(heads)), _) => heads
            .iter()
            .filter_map(|head| head.meta.labels.get(labels::ROLLOUT))
            .map(str::to_owned)
            .collect(),
        (Event::Node(Change::Listed(nodes)), Names::Zones) => {
            let label = Config::load(config.as_deref().map(Path::new))
                .ok()?
                .defaults()
                .zone_label;
            nodes
                .iter()
                .map(|node| node.zone(label.as_deref()).to_owned())
                .collect()
        }
        (Event::Node(Change::Listed(nodes)), _) => {
            nodes.iter().map(|node| node.name.to_string()).collect()
        }
        _ => return None,
    };
    Some(found)
}
