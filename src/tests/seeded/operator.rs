//! Carries out an operator's request as a command does.

use std::fmt::Write as _;
use std::time::Duration;

use serde_json::json;

use super::ask::{Ask, TILL};
use super::oracle::time_zone_name;
use super::stack;
use crate::demo::ROLLOUT;
use crate::ops::commit::commit;
use crate::ops::files::{Files, Loaded};
use crate::ops::workload::Reference;
use crate::ops::{self, Error, Proposal, Session, Subject};
use crate::port::Ports;
use crate::rollout::intent::{Intent, Start, Target};
use crate::rollout::spec::Stage;
use crate::sim::World;
use crate::tests::daemon_set::pod_template;

/// The inventory has this many rows to spare, for the stores that open later.
const SPARE_ROWS: usize = 30;

/// The operator thinks for `pause` between seeing what the request would do and committing it.
pub async fn carry_out(ports: Ports, ask: Ask, pause: Duration) -> Result<(), Error> {
    let session = Session::open(ports, &Subject::Rollout(ROLLOUT.to_owned()));
    let snapshot = session.view.ready_without_lag().await?;
    let reason = Some("a test".to_owned());
    let proposal = if let Ask::Start { tag, flags } = &ask {
        let files = files(tag, snapshot.fleet.nodes.len(), flags.contains("--stack"));
        ops::start::propose(&session, ROLLOUT, start(flags), files, reason).await?
    } else {
        let release = snapshot.rollout(ROLLOUT)?.stored.release.number;
        Proposal::prepare(&session, ROLLOUT, release, intent(ask), reason).await?
    };
    tokio::time::sleep(pause).await;
    commit(&session, &proposal, false).await?;
    Ok(())
}

fn intent(ask: Ask) -> Intent {
    let names = |stores: Vec<String>| stores.iter().map(|name| name.as_str().into()).collect();
    match ask {
        Ask::Start { .. } => unreachable!("a start needs its files"),
        Ask::PromoteTo { stage, force } => Intent::Promote {
            target: Target::Stage(Stage(stage)),
            force,
        },
        Ask::PromoteStores { stores, force } => Intent::Promote {
            target: Target::Stores(names(stores)),
            force,
        },
        Ask::RollBackRelease => Intent::RollBackRelease,
        Ask::RollBack(stores) => Intent::RollBack(names(stores)),
        Ask::Retry => Intent::Retry(None),
        Ask::Hold(stores) => Intent::Hold(names(stores)),
        Ask::Unhold => Intent::Unhold(None),
        Ask::Restart(stores) => Intent::Restart(stores.map(names)),
        Ask::Set { stores, till } => Intent::Set {
            stores: names(stores),
            details: vec![format!("{TILL}={till}").parse().unwrap()],
        },
        Ask::Pause => Intent::Pause,
        Ask::Resume { force } => Intent::Resume { force },
        Ask::Move { stores, wave } => Intent::Move {
            stores: names(stores),
            wave: Stage(wave),
        },
    }
}

fn start(flags: &str) -> Start {
    let mut start = Start {
        replace: true,
        ..Start::default()
    };
    let words: Vec<&str> = flags.split_whitespace().collect();
    for pair in words.chunks(2) {
        let value = pair[1];
        let name = pair[0].trim_start_matches("--");
        if name == "adopt" {
            let Reference { kind, name } = value.parse().unwrap();
            start.adopt = Some((kind, name));
        } else {
            start.settings.read(name, value).unwrap();
        }
    }
    start
}

fn files(tag: &str, stores: usize, is_stack: bool) -> Loaded {
    let mut template = pod_template(tag);
    template["metadata"]["labels"][TILL] = format!("${{store.data.{TILL}:-0}}").into();
    let manifest = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": ROLLOUT},
        "spec": {"selector": {"matchLabels": {"app": ROLLOUT}}, "template": template},
    });
    let mut documents = vec![manifest];
    if is_stack {
        documents.extend(stack::objects(tag));
    }
    let manifest = json!({"apiVersion": "v1", "kind": "List", "items": documents});
    let mut inventory = "node,tz\n".to_owned();
    for number in 1..=stores + SPARE_ROWS {
        let store = World::store_name(number);
        writeln!(inventory, "{store},{}", time_zone_name(&store)).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: String| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        Some(path)
    };
    let files = Files {
        manifests: Vec::from_iter(save("pos.json", manifest.to_string())),
        inventory: save("stores.csv", inventory),
        workload: None,
    };
    files.load().unwrap()
}
