//! Benchmarks of the engine. `tests/bench/run` builds them optimised; they print figures and assert no speed.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::fleet::foreign::Pace;
use crate::fleet::needs::Footprint;
use crate::fleet::{Fleet, Meta, Needs, OnDemand, Pod, Template};
use crate::placement::Scene;
use crate::placement::outlook::Replicas;
use crate::placement::preview::Preview;
use crate::sim::World;

const TEMPLATE: &str = "
metadata: {labels: {app: web}}
spec:
  containers: [{resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: team-1}}}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}";

fn needs() -> Needs {
    serde_saphyr::from_str::<Template>(TEMPLATE).unwrap().needs("retail").unwrap()
}

/// Ten other teams' pods on each store.
pub fn crowd(fleet: &mut Fleet) {
    let footprint = Footprint::of(&needs().spec);
    let pods = fleet.nodes.iter().flat_map(|node| (0..10).map(move |team| (node, team))).map(|(node, team)| {
        let (name, labels) = (format!("{}-{team}", node.name), [("app", format!("team-{team}"))].into_iter().collect());
        let meta = Meta { uid: name.clone(), name, namespace: "retail".into(), labels, ..Meta::default() };
        Pod { meta, node: Some(node.name.clone()), footprint: footprint.clone(), ..Pod::default() }
    });
    fleet.neighbours = OnDemand::Loaded(pods.collect());
}

pub fn median(mut work: impl FnMut()) -> Duration {
    let mut times = [(); 11].map(|()| {
        let began = Instant::now();
        work();
        began.elapsed()
    });
    times.sort();
    times[5]
}

#[test]
#[ignore = "a benchmark"]
fn preview() {
    let (mut fleet, needs) = (World::new(1000, 1, Timestamp::UNIX_EPOCH).fleet, needs());
    crowd(&mut fleet);
    let indexing = median(|| drop(Scene::new(&fleet)));
    for count in [10, 100, 1000] {
        let time = median(|| {
            let (scene, pace) = (&Scene::new(&fleet), Pace::Rolling { surge: count / 4, unavailable: count / 4 });
            let preview = Preview::of_replicas(&Replicas { scene, needs: &needs, count, pace, zone_label: None });
            assert_eq!((preview.nodes.len(), preview.pending), (1000, 0));
        });
        let ratio = time.div_duration_f64(indexing);
        println!(
            "preview of {count} replicas on 1000 nodes and 10,000 pods: {time:.1?}, {ratio:.0}x indexing the pods"
        );
    }
}
