//! A paced update against sending every update at once, with the controller manager at its default rate.

use std::process::Stdio;
use std::time::{Duration, Instant};

use harness::support::{NAMESPACE, deployment};
use harness::{Cluster, Options, wait_within};
use serde_json::json;

use super::{IMAGE, install, rollwave, run, stores};

const PATIENCE: Duration = Duration::from_mins(30);

fn set_image(cluster: &Cluster, name: &str, container: &str, image: &str) {
    let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": container, "image": image}]}}}});
    cluster.patch_strategic("deployments", NAMESPACE, name, &patch);
}

fn wait_until_only(cluster: &Cluster, app: &str, tag: &str, pods: usize) {
    wait_within(PATIENCE, "an update", || {
        let running: Vec<_> = cluster
            .running()
            .into_iter()
            .filter(|run| run.pod.starts_with(app))
            .collect();
        running.len() == pods && running.iter().all(|run| run.tag() == tag)
    });
}

#[test]
#[ignore = "a benchmark"]
fn pace() {
    let cluster = Cluster::start_with(
        stores(),
        Options {
            default_qps: true,
            ..Options::default()
        },
    );
    install(&cluster);
    cluster.apply(NAMESPACE, &deployment("other", "", ""));
    wait_until_only(&cluster, "other", "1", 1);

    run(&cluster, &format!("start pos --image {IMAGE}:paced"));
    let began = Instant::now();
    let mut stage = rollwave(&cluster, "promote pos --to all")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_within(PATIENCE, "the stage to get going", || {
        cluster
            .running()
            .iter()
            .filter(|run| run.tag() == "paced")
            .count()
            > stores() / 3
    });
    let asked = Instant::now();
    set_image(&cluster, "other", "app", "other:2");
    wait_until_only(&cluster, "other", "2", 1);
    let other = asked.elapsed();
    wait_until_only(&cluster, "pos", "paced", stores());
    let paced = began.elapsed();
    assert!(stage.wait().unwrap().success());

    let began = Instant::now();
    (1..=stores()).for_each(|number| {
        set_image(
            &cluster,
            &format!("pos-store-{number:04}"),
            "pos",
            "pos:at-once",
        )
    });
    wait_until_only(&cluster, "pos", "at-once", stores());
    let (at_once, ratio) = (began.elapsed(), paced.div_duration_f64(began.elapsed()));
    println!(
        "\n{} stores: paced {paced:.0?}, all at once {at_once:.0?}, ratio {ratio:.2}; another Deployment meanwhile {other:.0?}",
        stores()
    );
}
