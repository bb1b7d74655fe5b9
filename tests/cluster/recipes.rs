//! What each recipe of `place` promises, on the real scheduler and controllers.

use harness::support::{App, NAMESPACE, Placed, USAGE};
use harness::{Cluster, Options, User, store};
use serde_json::json;

#[test]
#[ignore = "needs a control plane"]
fn a_spread_recipe_keeps_one_pod_on_each_node_through_five_updates() {
    let cluster = Cluster::start(3);
    for recipe in ["even", "one-per-node", "host-port:8080"] {
        let web = Placed::new(&cluster, "web", 3, "");
        let outcome = web.place(&format!("--spread {recipe}"));
        if recipe != "even" {
            outcome.says("Pending");
            assert_eq!(
                web.live()["spec"]["strategy"]["rollingUpdate"],
                json!({"maxSurge": 0, "maxUnavailable": 1})
            );
        }
        assert_eq!(web.per_node(), [1, 1, 1], "{recipe}");
        for tag in 2..=6 {
            assert_eq!(web.preview("")["outlook"]["deadlocks"], false, "{recipe}");
            web.set_image(tag);
            web.settle();
            assert_eq!(web.per_node(), [1, 1, 1], "{recipe}, image {tag}");
        }
        web.remove();
    }
}

#[test]
#[ignore = "needs a control plane"]
fn a_nudge_leaves_nothing_pending_and_the_deadlock_forecast_is_true_both_ways() {
    let cluster = Cluster::start(3);
    let web = Placed::new(&cluster, "web", 5, "");
    for flags in ["--spread soft", "--kill-first"] {
        assert_eq!(web.preview(flags)["pending"], 0);
        web.place(flags);
    }
    assert_eq!(
        web.live()["spec"]["strategy"]["rollingUpdate"],
        json!({"maxSurge": 0, "maxUnavailable": 1})
    );
    web.remove();

    let apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                 [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: api}}}]}}";
    let api = Placed::new(&cluster, "api", 3, apart);
    let forecast = || {
        let outlook = &api.preview("")["outlook"];
        (
            outlook["deadlocks"].as_bool().unwrap(),
            outlook["spareNodes"].as_u64().unwrap(),
        )
    };
    assert_eq!(forecast(), (true, 0));
    api.set_image(2);
    api.wait_for_pods(3, 1);
    assert!(api.app.started_on("2").is_empty());
    assert_eq!(forecast(), (true, 0), "it is stuck now");
    api.place("--kill-first");
    assert_eq!(forecast(), (false, 0));

    api.place("--undo");
    assert_eq!(forecast(), (true, 0));
    cluster.add_stores([4]);
    assert_eq!(forecast(), (false, 1));
    api.set_image(3);
    api.settle();

    // A quarter of four replicas is one that may be unavailable, which is room enough.
    api.patch(json!({"replicas": 4}));
    api.settle();
    assert_eq!(forecast(), (false, 0));
    api.set_image(4);
    api.settle();
}

#[test]
#[ignore = "needs a control plane"]
fn a_ramp_lands_on_new_nodes_restarts_nothing_and_its_surplus_is_foretold() {
    let cluster = Cluster::start(30);
    let web = Placed::new(&cluster, "web", 1, "");
    web.place("--spread one-per-node --replicas 1");
    let earlier = web.app.started().len() - 1;
    for (replicas, surplus) in [(10, 0), (30, 0), (34, 4)] {
        let flags = format!("--spread one-per-node --replicas {replicas}");
        assert_eq!(web.preview(&flags)["pending"], surplus);
        web.call(&format!("place {flags}")).ok();
        web.wait_for_pods(replicas - surplus, surplus);
        assert_eq!(web.per_node(), vec![1; replicas - surplus]);
        assert_eq!(
            web.app.started().len() - earlier,
            replicas - surplus,
            "a pod was restarted"
        );
    }
    assert_eq!(web.preview("")["pending"], 4);
}

#[test]
#[ignore = "needs a control plane"]
fn zones_are_kept_or_preferred_under_the_current_label_and_the_legacy_one() {
    for legacy_zones in [false, true] {
        let cluster = Cluster::start_with(
            10,
            Options {
                legacy_zones,
                ..Options::default()
            },
        );
        let web = Placed::new(&cluster, "web", 6, "");
        web.place("--only-zones east,west");
        assert!(
            web.zones().is_subset(&["east", "west"].into()),
            "{:?}",
            web.zones()
        );
        web.place("--only-zones north");
        assert_eq!(web.zones(), ["north"].into());
        assert_eq!(web.preview("")["outlook"]["fatalZones"], json!(["north"]));
        web.call("place --only-zones nowhere")
            .exits(USAGE)
            .says("nowhere");

        let api = Placed::new(&cluster, "api", 2, "");
        api.call("preview --prefer-zones south").ok().says("split");
        api.place("--prefer-zones south");
        assert!(api.zones().contains("south"), "{:?}", api.zones());
        [3, 8]
            .into_iter()
            .for_each(|number| cluster.cordon(&store(number)));
        api.set_image(2);
        api.settle();
        assert!(!api.zones().contains("south"));
    }
}

#[test]
#[ignore = "needs a control plane"]
fn a_recipe_keeps_the_users_rules_changes_nothing_twice_and_is_undone_exactly() {
    let cluster = Cluster::start(10);
    let rules = "affinity: {\
        nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [\
            {matchExpressions: [{key: example.com/size, operator: In, values: [small]}]}, \
            {matchExpressions: [{key: example.com/till, operator: Exists}]}]}}, \
        podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
            [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: rival}}}]}}, \
        topologySpreadConstraints: [{topologyKey: example.com/rack, maxSkew: 2, whenUnsatisfiable: ScheduleAnyway}]";
    let web = Placed::new(&cluster, "web", 2, rules);
    let before = web.live();
    let writes = || {
        cluster
            .audit(User::Admin)
            .iter()
            .filter(|entry| entry.is_write())
            .count()
    };
    for flags in [
        "--spread soft",
        "--spread even",
        "--spread one-per-node",
        "--spread host-port:8080",
        "--kill-first",
        "--only-zones east,north --replicas 3",
        "--prefer-zones east",
        "--one-zone",
    ] {
        let (earlier, generation) = (writes(), web.generation());
        web.call(&format!("place {flags} --dry-run")).ok();
        assert_eq!(
            (writes(), web.generation()),
            (earlier, generation),
            "{flags} --dry-run"
        );

        web.place(flags);
        let placed = web.live();
        assert_ne!(placed["spec"], before["spec"], "{flags}");
        let pod = placed["spec"]["template"]["spec"].to_string();
        for kept in [
            "example.com/size",
            "example.com/till",
            "rival",
            "example.com/rack",
        ] {
            assert!(pod.contains(kept), "{flags} lost {kept}: {pod}");
        }
        assert_eq!(
            web.preview("")["nodes"][6]["fits"],
            false,
            "{flags} lets the pod onto the large store"
        );

        web.place(flags);
        assert_eq!(
            web.generation(),
            placed["metadata"]["generation"],
            "{flags} again"
        );
        web.place("--undo");
        assert_eq!(web.live()["spec"], before["spec"], "{flags} undone");
    }

    web.place("--spread even");
    web.set_image(2);
    web.place("--undo");
    let pod = &web.live()["spec"]["template"]["spec"];
    assert_eq!(
        pod["containers"][0]["image"], "web:2",
        "an undo must not take back a later release"
    );
    assert_eq!(
        pod["topologySpreadConstraints"],
        before["spec"]["template"]["spec"]["topologySpreadConstraints"]
    );

    let pos = App::installed(&cluster, "pos", "--stages all");
    pos.bare("place deployment/pos-store-0001 --spread even")
        .exits(USAGE)
        .says("rollout");
    assert_eq!(
        cluster
            .get("deployments", NAMESPACE, "pos-store-0001")
            .unwrap()["metadata"]["generation"],
        1
    );
}

#[test]
#[ignore = "needs a control plane"]
fn one_per_node_is_undone_with_no_spare_node_and_a_preview_judges_what_is_live() {
    let cluster = Cluster::start(3);
    let web = Placed::new(&cluster, "web", 3, "");
    let before = web.live();
    web.place("--spread one-per-node");
    assert_eq!(web.preview("")["outlook"]["deadlocks"], false);
    web.patch(json!({"strategy": before["spec"]["strategy"]}));
    assert_eq!(web.preview("")["outlook"]["deadlocks"], true);

    let stores = ["store-0001", "store-0002", "store-0003"];
    for leaving in ["--spread soft", "--undo"] {
        web.place("--spread one-per-node");
        // The scheduler refuses a new pod while the old one is still stopping, and does not look at it again.
        cluster.stall(&stores);
        let job = web.call(&format!("place {leaving}")).spawn();
        web.wait_for_pods(3, 1);
        cluster.online(&stores);
        job.exits(0)
            .says("deletes a new pod that the scheduler leaves Pending");
        web.settle();
    }
    assert_eq!(web.live()["spec"], before["spec"]);

    web.place("--replicas 2");
    web.patch(json!({"replicas": 4}));
    web.place("--undo");
    assert_eq!(
        web.live()["spec"]["replicas"],
        4,
        "an undo must not take back an autoscaler's work"
    );
}

#[test]
#[ignore = "needs a control plane"]
fn a_users_own_zone_terms_outlive_a_recipe_whatever_is_applied_over_it() {
    let cluster = Cluster::start(5);
    let web = Placed::new(&cluster, "web", 1, "");
    let term = |zone: &str| json!({"matchExpressions": [{"key": "topology.kubernetes.io/zone", "operator": "In", "values": [zone]}]});
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term("east"), term("west")]}}});
    let apply = || web.patch(json!({"template": {"spec": {"affinity": affinity}}}));
    for again in ["--undo", "--kill-first"] {
        apply();
        web.place("--only-zones east");
        apply();
        web.place(again);
        web.place("--undo");
        assert_eq!(web.live()["spec"]["template"]["spec"]["affinity"], affinity);
    }
}
