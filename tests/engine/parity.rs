//! The same scenarios on the simulator and on a real control plane, so that the simulator cannot drift.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::timeout;

use super::harness::{self, User};
use crate::cluster::Cluster;
use crate::ops::follow::Awaited;
use crate::ops::remove::Removal;
use crate::ops::{Driver, Session, Snapshot, Subject};
use crate::port::{Access, Port};
use crate::rollout::settings::{Overrides, Strategy};
use crate::rollout::{Intent, Phase, Start, State, Survey, Target};
use crate::sim::{Sim, World};

const STORES: usize = 4;
const PATIENCE: Duration = Duration::from_secs(90);

enum Ground {
    Simulated(Arc<Sim>),
    Real(Box<harness::Cluster>),
}

struct Scenario<'a> {
    ground: &'a Ground,
    name: &'static str,
    session: Session,
    _driver: Driver,
}

impl<'a> Scenario<'a> {
    /// With release 1, `NAME:1`, on every store.
    async fn begin(ground: &'a Ground, name: &'static str, strategy: Strategy) -> Self {
        let port: Arc<dyn Port> = match ground {
            Ground::Simulated(sim) => sim.clone(),
            Ground::Real(cluster) => {
                let kubeconfig = Some(cluster.kubeconfig(User::Admin));
                let access = Access {
                    kubeconfig: kubeconfig.as_deref(),
                    context: None,
                    namespace: None,
                    impersonation: &Default::default(),
                    read_only: &|_| false,
                    may_prompt: false,
                };
                Arc::new(Cluster::connect(&access).await.unwrap())
            }
        };
        let session = Session::open(port, &Subject::Rollout(name.to_owned()));
        let scenario = Self { ground, name, _driver: Driver::start(&session, name), session };
        let overrides = Overrides { stages: "1,all".parse().ok(), strategy: Some(strategy), ..Overrides::default() };
        scenario.start("1", overrides).await;
        scenario.carry_out(Intent::Promote { target: Target::Stage(2), force: false }).await;
        scenario.until(|survey| survey.phase == Phase::Complete).await;
        scenario
    }

    async fn start(&self, tag: &str, overrides: Overrides) {
        let waves = vec!["1=store-0001".parse().unwrap()];
        let start =
            Start { images: vec![format!("{}:{tag}", self.name)], overrides, waves, replace: true, ..Start::default() };
        let proposal = self.session.propose_start(self.name, start, Default::default(), None).await.unwrap();
        self.session.commit(&proposal, false).await.unwrap();
    }

    async fn carry_out(&self, intent: Intent) {
        let proposal = Session::propose(&self.session.ready().await.unwrap(), self.name, None, intent, None).unwrap();
        let committed = self.session.commit(&proposal, false).await.unwrap();
        let awaited = Awaited::after(&proposal.request.intent, &committed.effect.stores).unwrap();
        self.until(|survey| awaited.verdict(survey, committed.release).is_some()).await;
    }

    async fn until(&self, wanted: impl Fn(&Survey) -> bool) {
        let found = self.session.until(|snapshot| snapshot.rollout(self.name).is_ok_and(|found| wanted(&found.survey)));
        if timeout(PATIENCE, found).await.is_err() {
            panic!("{} is stuck: {:#?}", self.name, self.session.snapshot().rollout(self.name).unwrap().survey.stores);
        }
    }

    async fn set_online(&self, store: &str, online: bool) {
        match self.ground {
            Ground::Simulated(sim) => sim.with(|world| world.set_online(store, online)),
            Ground::Real(cluster) if online => cluster.online(&[store]),
            Ground::Real(cluster) => cluster.offline(&[store]),
        }
        self.until(|survey| survey.store(store).unwrap().online == online).await;
    }

    /// For each store, the tags that ever started there and the release that serves now.
    fn outcome(&self) -> Vec<String> {
        let started: Vec<(String, String)> = match self.ground {
            Ground::Simulated(sim) => {
                sim.with(|world| world.started.iter().map(|s| (s.store.clone(), s.image.clone())).collect())
            }
            Ground::Real(cluster) => {
                cluster.started().into_iter().map(|run| (run.store, run.images[0].clone())).collect()
            }
        };
        let mut tags: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (store, image) in &started {
            tags.entry(store).or_default().extend(image.strip_prefix(&format!("{}:", self.name)));
        }
        let snapshot = self.session.snapshot();
        let stores = &snapshot.rollout(self.name).unwrap().survey.stores;
        stores
            .iter()
            .map(|store| format!("{} > {} {:?}", tags[&*store.name].join(" "), store.state, store.running))
            .collect()
    }
}

async fn a_crashing_surge_keeps_the_old_pod(ground: &Ground) {
    let scenario = Scenario::begin(ground, "surge", Strategy::Surge).await;
    scenario.start("2-crash", Overrides::default()).await;
    scenario.carry_out(Intent::Promote { target: Target::Stage(2), force: false }).await;
    assert_eq!(scenario.outcome()[..2], ["1 2-crash > failing Some(1)", "1 > waiting Some(1)"]);
    scenario.carry_out(Intent::RollBackRelease).await;
    assert_eq!(scenario.outcome()[..2], ["1 2-crash > rolled-back Some(1)", "1 > waiting Some(1)"]);
}

async fn kill_first_survives_a_bad_tag_and_is_repaired_after_a_crash(ground: &Ground) {
    let scenario = Scenario::begin(ground, "kill", Strategy::KillFirst).await;
    scenario.start("2-nopull", Overrides { deadline: "20s".parse().ok(), ..Overrides::default() }).await;
    scenario.carry_out(Intent::Promote { target: Target::Stage(1), force: false }).await;
    assert_eq!(scenario.outcome()[0], "1 > failing Some(1)");
    scenario.start("3-crash", Overrides::default()).await;
    scenario.carry_out(Intent::Promote { target: Target::Stage(1), force: false }).await;
    assert_eq!(scenario.outcome()[0], "1 3-crash 1 > failing Some(1)");
}

async fn a_surge_is_withdrawn_from_an_offline_store_and_another_catches_up(ground: &Ground) {
    let scenario = Scenario::begin(ground, "dark", Strategy::Surge).await;
    scenario.start("2-crash", Overrides::default()).await;
    scenario.carry_out(Intent::Promote { target: Target::Stage(1), force: false }).await;
    scenario.set_online("store-0001", false).await;
    scenario.carry_out(Intent::RollBackRelease).await;
    scenario.set_online("store-0001", true).await;
    scenario.until(|survey| survey.stores[0].state == State::RolledBack).await;

    scenario.set_online("store-0002", false).await;
    scenario.start("3", Overrides::default()).await;
    scenario.carry_out(Intent::Promote { target: Target::Stage(2), force: false }).await;
    assert_eq!(scenario.outcome()[..2], ["1 2-crash 3 > updated Some(3)", "1 > offline Some(1)"]);
    scenario.set_online("store-0002", true).await;
    scenario.until(|survey| survey.count(State::Updated) == STORES).await;
    assert_eq!(scenario.outcome()[1], "1 3 > updated Some(3)");
}

async fn a_delete_takes_what_a_driver_made_after_it_was_worked_out(ground: &Ground) {
    let Scenario { session, name, _driver, .. } = Scenario::begin(ground, "swept", Strategy::Surge).await;
    let mut earlier = Snapshot::clone(&session.snapshot());
    earlier.fleet.deployments = Default::default();
    session.remove(&Removal::whole(&earlier, name).unwrap(), None).await.unwrap();
    let is_empty = |snapshot: &Snapshot| snapshot.fleet.deployments.len() + snapshot.fleet.pods.len() == 0;
    assert!(timeout(PATIENCE, session.until(is_empty)).await.is_ok(), "Deployments or pods are left");
}

async fn every_scenario(ground: Ground) {
    a_delete_takes_what_a_driver_made_after_it_was_worked_out(&ground).await;
    a_crashing_surge_keeps_the_old_pod(&ground).await;
    kill_first_survives_a_bad_tag_and_is_repaired_after_a_crash(&ground).await;
    a_surge_is_withdrawn_from_an_offline_store_and_another_catches_up(&ground).await;
}

#[tokio::test(start_paused = true)]
async fn the_scenarios_hold_on_the_simulator() {
    every_scenario(Ground::Simulated(Sim::start(World::new(STORES, 1, Timestamp::UNIX_EPOCH), false))).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a control plane"]
async fn the_scenarios_hold_on_a_real_control_plane() {
    every_scenario(Ground::Real(Box::new(harness::Cluster::start(STORES)))).await;
}
