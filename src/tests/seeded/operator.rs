//! Carries out an operator's request as a command does.

use std::fmt::{Debug, Write as _};
use std::str::FromStr;
use std::time::Duration;

use serde_json::json;

use super::ask::Ask;
use super::daemon_set::pod_template;
use super::oracle::time_zone_name;
use crate::demo::ROLLOUT;
use crate::ops::commit::commit;
use crate::ops::files::{Files, Loaded};
use crate::ops::workload::Reference;
use crate::ops::{self, Error, Proposal, Session, Subject};
use crate::port::Ports;
use crate::rollout::{Intent, Start, Target};
use crate::sim::World;

/// The inventory has this many rows to spare, for the stores that open later.
const SPARE_ROWS: usize = 30;

/// The operator thinks for `pause` between seeing what the request would do and committing it.
pub async fn carry_out(ports: Ports, ask: Ask, pause: Duration) -> Result<(), Error> {
    let session = Session::open(ports, &Subject::Rollout(ROLLOUT.to_owned()));
    let snapshot = session.view.ready_without_lag().await?;
    let reason = Some("a test".to_owned());
    let proposal = if let Ask::Start { tag, flags } = &ask {
        let files = files(tag, snapshot.fleet.nodes.len());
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
            target: Target::Stage(stage),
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
        Ask::Pause => Intent::Pause,
        Ask::Resume { force } => Intent::Resume { force },
        Ask::Move { stores, wave } => Intent::Move {
            stores: names(stores),
            wave,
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
        let settings = &mut start.overrides;
        match pair[0] {
            "--adopt" => {
                let Reference { kind, name } = parse(value);
                start.adopt = Some((kind, name));
            }
            "--stages" => settings.stages = Some(parse(value)),
            "--strategy" => settings.strategy = Some(parse(value)),
            "--max-in-flight" => settings.max_in_flight = Some(parse(value)),
            "--max-failed" => settings.max_failed = Some(parse(value)),
            "--deadline" => settings.deadline = Some(parse(value)),
            "--offline-grace" => settings.offline_grace = Some(parse(value)),
            "--every" => settings.policy.every = Some(parse(value)),
            "--approve" => settings.policy.approve.push(parse(value)),
            "--soak" => settings.policy.soak = Some(parse(value)),
            "--min-uptime" => settings.policy.min_uptime = Some(parse(value)),
            "--max-offline" => settings.policy.max_offline = Some(parse(value)),
            "--window" => settings.policy.windows.push(parse(value)),
            "--freeze" => settings.policy.freezes.push(parse(value)),
            "--time-zone" => settings.policy.time_zone = Some(parse(value)),
            "--pre-pull" => settings.policy.pre_pull = Some(parse(value)),
            "--on-failure" => settings.policy.on_failure = Some(parse(value)),
            "--check" => settings.policy.checks.push(parse(value)),
            "--prometheus" => settings.policy.prometheus = Some(parse(value)),
            other => panic!("no trial knows the flag {other}"),
        }
    }
    start
}

fn parse<T: FromStr<Err: Debug>>(value: &str) -> T {
    value.parse().unwrap()
}

fn files(tag: &str, stores: usize) -> Loaded {
    let manifest = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": ROLLOUT},
        "spec": {"selector": {"matchLabels": {"app": ROLLOUT}}, "template": pod_template(tag)},
    });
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
        manifest: save("pos.json", manifest.to_string()),
        inventory: save("stores.csv", inventory),
        workload: None,
    };
    files.load().unwrap()
}
