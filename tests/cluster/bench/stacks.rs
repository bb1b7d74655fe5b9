//! One new image for a stack, beside the same for a single Deployment. The controller manager has no rate limit
//! that could hide what rollwave itself costs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use harness::support::stack::{Migration, manifest, object, secret, service, till};
use harness::support::{NAMESPACE, deployment};
use harness::{Cluster, User};

use super::pty::{Link, Pty};
use super::{binary, run, stores};

/// Three workloads, a Job that is no hook, and six other objects.
fn shop() -> String {
    let uses = "envFrom: [{configMapRef: {name: till}}, {secretRef: {name: db}}]";
    let database = deployment("db", "", "").replace("kind: Deployment", "kind: StatefulSet");
    manifest(&[
        till("1", uses),
        deployment("reporter", "", ""),
        database,
        Migration::of("1").yaml(),
        secret("db", "open"),
        object(
            "v1",
            "ConfigMap",
            "name: till",
            "data: {STORE: '${store.name}'}",
        ),
        object("v1", "ServiceAccount", "name: till", ""),
        service("till", "clusterIP: None"),
        object("v1", "ConfigMap", "name: menu", "data: {tea: '4'}"),
        service("db", "clusterIP: None"),
    ])
}

struct Change {
    took: Duration,
    /// By resource, with the record and its Lease left out.
    writes: BTreeMap<String, usize>,
}

fn change_the_image(cluster: &Cluster, rollout: &str, image: &str) -> Change {
    let before = cluster.audit(User::Admin).len();
    let began = Instant::now();
    run(cluster, &format!("start {rollout} --image {image}"));
    run(cluster, &format!("promote {rollout} --to all"));
    let took = began.elapsed();
    let mut writes = BTreeMap::new();
    for entry in cluster.audit(User::Admin).split_off(before) {
        let is_for_a_store = entry.namespace != NAMESPACE || entry.resource == "deployments";
        if entry.is_write() && is_for_a_store {
            *writes.entry(entry.resource).or_default() += 1;
        }
    }
    Change { took, writes }
}

#[test]
#[ignore = "a benchmark"]
fn one_image() {
    let cluster = Cluster::start(stores());
    cluster.create_namespace(NAMESPACE);
    for (rollout, text, flags) in [
        ("single", deployment("single", "", ""), ""),
        ("shop", shop(), " --stack"),
    ] {
        let file = cluster.dir().join(rollout);
        std::fs::write(&file, text).unwrap();
        let began = Instant::now();
        let settings = "--stages all --min-uptime off --deadline 30m";
        run(
            &cluster,
            &format!("start {rollout} -f {} {settings}{flags}", file.display()),
        );
        run(&cluster, &format!("promote {rollout} --to all"));
        eprintln!("{rollout} took {:.0?} to install.", began.elapsed());
    }

    let single = change_the_image(&cluster, "single", "single:2");
    // It is the very same Deployment. The till has a Service too, whose endpoints the control plane must then rewrite.
    let stack = change_the_image(&cluster, "shop", "reporter/app=reporter:2");
    let served = change_the_image(&cluster, "shop", "till/app=till:2");
    println!("\n{} stores, one new image:", stores());
    for (what, change) in [
        ("a Deployment", &single),
        ("the same in a stack", &stack),
        ("one behind a Service", &served),
    ] {
        let ratio = change.took.div_duration_f64(single.took);
        println!(
            "{what}: {:.1?}, ratio {ratio:.2}, and the writes {:?}",
            change.took, change.writes
        );
    }

    let mut console = Pty::spawn(
        &cluster,
        &binary(),
        "console shop -n retail",
        Link::default(),
    );
    let live = console.wait_for(&format!("{} updated", stores()), true) - console.began;
    console.watch(Duration::from_secs(10));
    println!(
        "the stack's console: live in {live:.1?}, and at most {:.1} MB",
        console.peak_megabytes()
    );
}
