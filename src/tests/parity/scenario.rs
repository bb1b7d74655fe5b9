//! One rollout with a driver, on any ground.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;

use super::ground::Ground;
use crate::fleet::ReleaseNumber;
use crate::ops::commit::commit;
use crate::ops::{self, Driver, Leaseholder, Proposal, Session, Subject};
use crate::rollout::engine::{Phase, State, Store};
use crate::rollout::intent::{Intent, Origin, Start, Target};
use crate::rollout::spec::{SettingsPatch, Stage, Strategy, Workload};
use crate::rollout::status::{Awaited, Status};

pub const PATIENCE: Duration = Duration::from_mins(3);

pub struct Scenario<'a> {
    pub ground: &'a Ground<'a>,
    pub name: &'static str,
    pub session: Session,
    _driver: Leaseholder,
}

impl<'a> Scenario<'a> {
    /// With release 1, `NAME:1`, on every store. The first store is the first wave, and the rest are the second.
    pub async fn begin(ground: &'a Ground<'a>, name: &'static str, strategy: Strategy) -> Self {
        let session = Session::open(ground.connect().await, &Subject::Rollout(name.to_owned()));
        let scenario = Self {
            ground,
            name,
            _driver: Driver::spawn(&session, name),
            session,
        };
        let settings = SettingsPatch {
            fleet: ground.fleet().map(|selector| selector.parse().unwrap()),
            stages: "1,all".parse().ok(),
            strategy: Some(strategy),
            ..SettingsPatch::default()
        };
        scenario.start("1", settings).await;
        scenario.promote(Stage(2)).await;
        scenario
            .until(|status| status.phase == Phase::Complete)
            .await;
        scenario
    }

    pub fn first_store(&self) -> &str {
        &self.ground.stores[0]
    }

    /// Without a probe, a real container that exits at once can pass for ready for a moment.
    pub async fn start(&self, tag: &str, settings: SettingsPatch) {
        let probe = json!({"tcpSocket": {"port": 8080}, "periodSeconds": 1});
        self.start_pod(
            tag,
            json!({"containers": [{"name": "app", "readinessProbe": probe}]}),
            settings,
        )
        .await;
    }

    pub async fn start_pod(&self, tag: &str, mut spec: Value, settings: SettingsPatch) {
        spec["containers"][0]["image"] = format!("{}:{tag}", self.name).into();
        let template = json!({"metadata": {"labels": {"app": self.name}}, "spec": spec}).into();
        let start = Start {
            origin: Origin::Manifest(
                Workload {
                    template,
                    ..Workload::default()
                }
                .into(),
            ),
            waves: vec![format!("1={}", self.first_store()).parse().unwrap()],
            settings,
            replace: true,
            ..Start::default()
        };
        let proposal =
            ops::start::propose(&self.session, self.name, start, Default::default(), None)
                .await
                .unwrap();
        let committed = commit(&self.session, &proposal, false).await.unwrap();
        self.until(|status| status.record.release.number == committed.release)
            .await;
    }

    pub async fn promote(&self, stage: Stage) {
        self.carry_out(Intent::Promote {
            target: Target::Stage(stage),
            force: false,
        })
        .await;
    }

    /// As `promote`, but it does not wait.
    pub async fn ask_for_stage(&self, stage: Stage) {
        self.commit(Intent::Promote {
            target: Target::Stage(stage),
            force: false,
        })
        .await;
    }

    pub async fn carry_out(&self, intent: Intent) {
        let (awaited, release) = self.commit(intent).await;
        self.until(|status| awaited.verdict(status, release).is_some())
            .await;
    }

    async fn commit(&self, intent: Intent) -> (Awaited, ReleaseNumber) {
        let proposal = Proposal::new(
            &self.session.view.ready().await.unwrap(),
            self.name,
            intent,
            None,
        )
        .unwrap();
        let committed = commit(&self.session, &proposal, false).await.unwrap();
        (
            Awaited::after(&proposal.request.intent, &committed.effect.stores).unwrap(),
            committed.release,
        )
    }

    pub async fn until(&self, wanted: impl Fn(&Status) -> bool) {
        let found = self.session.view.until(|snapshot| {
            snapshot
                .rollout(self.name)
                .is_ok_and(|found| wanted(&found.status))
        });
        if timeout(PATIENCE, found).await.is_err() {
            let status = self.status();
            let stores: Vec<_> = status
                .stores
                .iter()
                .map(|store| (&store.name, store.state, &store.reason))
                .collect();
            panic!(
                "{} is stuck, {} with release {}: {stores:?}",
                self.name, status.phase, status.record.release.number
            );
        }
    }

    pub async fn until_first(&self, wanted: impl Fn(&Store) -> bool) {
        self.until(|status| wanted(&status.stores[0])).await;
    }

    pub async fn until_first_is_updated(&self) {
        self.until_first(|store| store.state == State::Updated && store.serving)
            .await;
    }

    pub async fn set_online(&self, store: &str, online: bool) {
        self.ground.set_online(store, online);
        self.until(|status| status.store(store).unwrap().online == online)
            .await;
    }

    pub fn status(&self) -> Status {
        Status::clone(
            &self
                .session
                .view
                .snapshot()
                .rollout(self.name)
                .unwrap()
                .status,
        )
    }

    /// For each store, the tags that ever started there, its state and the release that serves now.
    pub fn outcome(&self) -> Vec<String> {
        let repository = format!("{}:", self.name);
        let line = |store: &Store| {
            let images = self.ground.started_on(&store.name);
            let tags: Vec<_> = images
                .iter()
                .filter_map(|image| image.strip_prefix(&repository))
                .collect();
            format!(
                "{} > {} {:?}",
                tags.join(" "),
                store.state,
                store.running.map(|number| number.0)
            )
        };
        self.status().stores.iter().map(line).collect()
    }
}
