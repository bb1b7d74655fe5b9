//! What the registry does to a release, and what it must not.

use std::time::Duration;

use harness::Outage;
use harness::support::{NAMESPACE, NOT_YET, STOPPED};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::bad_releases::assert_it_stops_at_the_first_store;
use crate::case::{CLUSTER, Case, PATIENCE, wait_until};

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_release_goes_on_after_the_registry_has_answered_503_or_429_for_a_while() {
    let case = Case::on_shared_stores("blip", 2);
    case.install("");
    for code in [503, 429] {
        case.ok(&format!("start --image blip:after-{code}"));
        CLUSTER.registry.fail("blip", Outage::Status(code));
        let promotion = case.call("promote --to all").patience(PATIENCE).spawn();
        let status = case.wait_for_first_store(
            json!({"state": "updating", "fault": "unknown", "serving": true}),
        );
        assert!(
            status.reason(case.number(1)).contains("ImagePull"),
            "{}",
            *status
        );

        std::thread::sleep(Duration::from_secs(6));
        CLUSTER.registry.mend("blip");
        promotion.exits(0);
        assert_eq!(case.status().states(), "updated updated");
    }
    assert_eq!(case.events("halt"), [] as [Value; 0]);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_halt_keeps_saying_what_caused_it_and_that_its_store_has_since_come_up() {
    let case = Case::on_shared_stores("outage", 2);
    case.install("");
    case.ok("start --image outage:2 --deadline 100s");
    CLUSTER.registry.fail("outage", Outage::Status(503));
    case.call("promote --to all")
        .patience(PATIENCE)
        .exits(STOPPED);
    let lasted = case.start_of(1, "2").elapsed();
    assert!(
        lasted >= Duration::from_secs(19),
        "a fifth of the deadline is 20 s, and it halted after {lasted:?}"
    );

    CLUSTER.registry.mend("outage");
    let _driver = case.call("run").spawn();
    let status = case.wait_for_status("the recovery", |status| {
        status["brake"]["recovered"] == json!([case.store(1)])
    });
    assert_eq!(
        (&status["phase"], &status["failed"]),
        (&json!("halted"), &json!(0))
    );
    let cause = status["brake"]["reason"].as_str().unwrap();
    assert!(
        cause.contains(&case.store(1)) && cause.contains("ImagePull"),
        "{cause}"
    );
    case.ok("status").says(cause);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn an_image_that_is_missing_or_forbidden_fails_at_once() {
    let case = Case::on_shared_stores("denied", 2);
    case.install("");
    let serving = case.pods();
    for code in [404, 401] {
        CLUSTER
            .registry
            .fail(&format!("denied:{code}"), Outage::Status(code));
        // A fifth of this deadline is longer than the case waits.
        case.ok(&format!("start --image denied:{code} --deadline 1h"));
        assert_it_stops_at_the_first_store(&case);
        case.ok("rollback");
        wait_until("only the old pods to be left", || {
            (case.pods() == serving).then_some(())
        });
    }
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn start_warns_of_an_image_that_is_pulled_at_every_start() {
    let case = Case::on_shared_stores("always", 1);
    let start = |flags: &str| case.ok(&format!("start {} {flags} --dry-run", case.fleet_flags()));
    start(&case.manifest("imagePullPolicy: Always", "")).says("imagePullPolicy");
    start("--image always:latest").says("imagePullPolicy");
    assert!(!start("--image always:1").text().contains("imagePullPolicy"));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_fetched_image_stays_in_use_until_its_store_starts_it_without_the_registry() {
    let case = Case::on_shared_stores("ahead", 1);
    case.install("--strategy kill-first");
    // A window opens on the minute, so this one opens in 30 to 90 s.
    let opens = Timestamp::now() + SignedDuration::from_secs(90);
    let closes = opens + SignedDuration::from_hours(1);
    let window = format!("{}-{}", opens.strftime("%H:%M"), closes.strftime("%H:%M"));
    case.ok(&format!("start --image ahead:2 --window {window}"));
    case.ok("promote --to all --no-wait");
    let _driver = case.call("run").spawn();

    // The kubelet's garbage collector spares an image for as long as a pod has a container of it.
    let fetchers = || {
        let mut pods = CLUSTER.list("pods", NAMESPACE, "rollwave.dev/pull");
        pods.retain(|pod| pod["spec"]["containers"][0]["image"] == "ahead:2");
        pods
    };
    wait_until("the fetch to end", || {
        fetchers()
            .into_iter()
            .find(|pod| pod["status"]["phase"] == "Failed")
    });
    CLUSTER.registry.fail("ahead", Outage::Status(503));
    wait_until("the pod that fetched it to go", || {
        fetchers().is_empty().then_some(())
    });
    assert_eq!(
        case.started_on("2"),
        [case.store(1)],
        "the image was let go before the store had started it"
    );
    case.wait_for_first_store(json!({"state": "updated", "running": 2}));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_stuck_pull_does_not_delay_the_revert() {
    // A kubelet pulls one image at a time, so this would hold up other cases on a shared store.
    let case = Case::with_own_store("stuck", 1);
    case.install("--strategy kill-first");
    CLUSTER.registry.fail("stuck", Outage::Stall);
    case.ok("start --image stuck:2 --pre-pull=never --deadline 30s");
    case.call("promote --to all")
        .patience(PATIENCE)
        .exits(STOPPED);

    // The registry never answers.
    case.wait_until_serving("1");
    assert_eq!(case.started_on("2"), [case.store(1)]);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_tag_that_is_pushed_again_in_mid_release_closes_the_gate_which_names_both_digests() {
    let case = Case::on_shared_stores("moved", 3);
    case.install("");
    case.ok("start --image moved:2");
    case.call("promote --to 1").patience(PATIENCE).ok();
    CLUSTER.registry.push_again("moved:2");
    let _promotion = case.call("promote --to all").spawn();

    let digests = wait_until("two stores to run the tag", || {
        let pods = case.objects("pods");
        let containers = pods
            .iter()
            .map(|pod| &pod["status"]["containerStatuses"][0]);
        let of_the_tag =
            containers.filter(|container| container["image"] == "docker.io/library/moved:2");
        let digests: Vec<_> = of_the_tag
            .filter_map(|container| container["imageID"].as_str()?.split_once("sha256:"))
            .map(|(_, hex)| hex[..12].to_owned())
            .collect();
        (digests.len() >= 2).then_some(digests)
    });
    assert_ne!(digests[0], digests[1]);
    case.wait_for_status("the gate to name both digests", |status| {
        status["gate"]
            .as_str()
            .is_some_and(|gate| digests.iter().all(|digest| gate.contains(digest)))
    });
    case.exits(NOT_YET, "promote --to all --timeout 5s")
        .says(&digests[0])
        .says(&digests[1]);
    assert_eq!(case.started_on("2"), [case.store(1), case.store(2)]);
}
