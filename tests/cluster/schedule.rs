//! Time as a gate: schedules, soaks, windows and freezes.

use std::time::Duration;

use harness::support::{App, NAMESPACE, NOT_YET, STOPPED, USAGE};
use harness::{Cluster, Signal, User, store, wait_for};
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

const ONE_BY_ONE: &str =
    "--stages 1,2,3,all --wave 1=store-0001 --wave 2=store-0002 --wave 3=store-0003";

fn time(value: &Value) -> Timestamp {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no time"))
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs a control plane"]
fn a_schedule_outlives_killed_drivers_never_hurries_and_waits_for_an_approval() {
    let cluster = Cluster::start(4);
    let app = App::installed(&cluster, "pos", ONE_BY_ONE);
    let first = app.bare("run").spawn();
    first.wait_for_text("driving", 1);
    let standby = app.as_user(User::SecondAdmin).bare("run").spawn();
    standby.wait_for_text("standing by", 1);

    let at = Timestamp::from_second(Timestamp::now().as_second() + 4).unwrap();
    app.ok(&format!(
        "start --image pos:2 --every 3s --at {at} --approve 4"
    ));
    wait_for("the first store to start", || {
        !app.started_on("2").is_empty()
    });
    first.kill();
    // Several periods pass before the Lease runs out.
    standby.wait_for_text("driving", 1);
    app.wait_for_tags("2 2 2 1");
    app.wait_for_states("updated updated updated waiting");
    std::thread::sleep(Duration::from_secs(4));
    standby.kill();
    assert_eq!(app.status()["stage"], 3);
    app.ok("status").says("approv");

    app.ok("promote --to 4");
    app.wait_for_tags("2 2 2 2");
    (1..=4).for_each(|number| assert_eq!(app.story(number), "+1 +2 -1"));
    let promotions: Vec<_> = app
        .events("promote")
        .into_iter()
        .filter(|event| event["release"] == 2)
        .collect();
    let times: Vec<_> = promotions.iter().map(|event| time(&event["at"])).collect();
    assert!(times.len() == 4 && times[0] >= at, "{promotions:?}");
    assert!(
        times
            .windows(2)
            .all(|pair| pair[1] >= pair[0] + 3.seconds()),
        "{times:?}"
    );
    assert_eq!(promotions[3]["by"], "admin");
}

#[test]
#[ignore = "needs a control plane"]
fn start_says_whether_a_schedule_that_it_inherits_promotes_at_once() {
    const AT_ONCE: &str = "stage 1 is promoted NOW";
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages 1,all");
    app.ok("start --image pos:2 --every 24h").says(AT_ONCE);

    let waits = ["--at 2201-01-01T00:00Z", "--approve 1", "--every off"];
    for (tag, flags) in (3..).zip(waits) {
        let started = app.ok(&format!("start --image pos:{tag} --replace {flags}"));
        assert!(!started.text().contains(AT_ONCE), "{started}");
        assert_eq!(app.status()["stage"], 0, "{flags}");
    }

    app.ok("start --image pos:6 --replace --every 24h --approve off");
    app.ok("start --image pos:7 --replace").says(AT_ONCE);
    assert_eq!(app.status()["stage"], 1);
}

#[test]
#[ignore = "needs a control plane"]
fn a_stage_must_soak_without_a_restart_and_with_enough_of_its_wave_online() {
    let cluster = Cluster::start(3);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 2,all --wave 1=store-0001,store-0002",
    );
    app.ok("start --image pos:2 --soak 4s");
    app.ok("promote --to all");
    let started = |number| {
        app.started()
            .iter()
            .rfind(|run| run.store == store(number))
            .unwrap()
            .started
    };
    // A pod's time of readiness is rounded down to a second.
    assert!(started(3) - started(1).max(started(2)) >= Duration::from_secs(3));

    app.ok("start --image pos:3 --soak 1h --replace");
    app.ok("promote --to 1");
    app.exits(NOT_YET, "promote --to 2 --timeout 1s");
    app.ok("status").says("soak");
    let waiting = app.call("promote --to 2").spawn();
    cluster.restart_containers(&store(1));
    waiting.exits(STOPPED);
    let status = app.status();
    assert!(status.reason(1).contains("restart"), "{}", *status);
    assert_eq!(
        (&status["phase"], &status["failed"]),
        (&json!("halted"), &json!(1))
    );
    app.ok("rollback");

    cluster.offline(&[&store(2)]);
    app.ok("start --image pos:4 --soak 1s --max-offline 0 --wave 1=store-0001,store-0002");
    app.ok("promote --to 1");
    app.exits(NOT_YET, "promote --to 2 --timeout 3s");
    app.ok("status").says("offline");
    assert_eq!(app.status()["stage"], 1);
    cluster.online(&[&store(2)]);
    app.ok("promote --to 2");
    app.wait_for_tags("4 4 4");
}

#[test]
#[ignore = "needs a control plane"]
fn a_store_waits_for_its_own_window_and_for_the_end_of_a_freeze() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages all");
    app.write(
        "zones.csv",
        "node,tz\nstore-0001,UTC\nstore-0002,Asia/Tokyo\n",
    );
    let now = Timestamp::now();
    let [opens, closes] =
        [now - 1.hour(), now + 1.hour()].map(|at| at.strftime("%H:%M").to_string());
    let local = "--inventory zones.csv --time-zone ${store.data.tz}";
    app.ok(&format!(
        "start --image pos:2 {local} --window {opens}-{closes} --pre-pull"
    ));
    app.ok("promote --to all --no-wait");
    let driver = app.call("run").spawn();
    app.wait_for_tags("2 1");
    let status = app.wait_for_states("updated queued");
    let until = time(&status.store(2)["until"]);
    assert_eq!(
        until.as_second() / 60,
        (now + 14.hours()).as_second() / 60,
        "Tokyo is nine hours ahead"
    );
    wait_for("a pull ahead of the window", || {
        cluster.pulls().iter().any(|pull| pull.store == store(2))
    });
    driver.signal(Signal::TERM);
    driver.exits(0);

    let [first, last] =
        [now - 48.hours(), now + 48.hours()].map(|at| at.strftime("%F").to_string());
    app.ok(&format!(
        "start --image pos:3 --replace --freeze {first}..{last}"
    ));
    app.exits(NOT_YET, "promote --to all --timeout 2s");
    let status = app.wait_for_states("queued queued");
    assert!(
        (1..=2).all(|number| time(&status.store(number)["until"]) > now + 36.hours()),
        "{}",
        *status
    );
    assert_eq!(app.started_on("3"), [""; 0]);

    // A visit fetches for the stores that wait, and a rollback does not wait.
    app.ok("start --image pos:4 --replace --every 24h");
    app.ok("run --once");
    assert_eq!(
        cluster
            .pulls()
            .iter()
            .filter(|pull| pull.images == ["pos:4"])
            .count(),
        2
    );
    let pull_pods = cluster.list("pods", NAMESPACE, "rollwave.dev/pull");
    assert_eq!(
        pull_pods.len(),
        2,
        "each keeps its images in use until its store starts them"
    );
    app.ok("rollback --nodes store-0001");
    app.wait_for_tags("1 1");
}

#[test]
#[ignore = "needs a control plane"]
fn a_bad_duration_window_zone_or_query_is_refused_with_its_cause_and_writes_nothing() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "pos");
    app.write("zones.csv", "node,tz\nstore-0001,Mars/Olympus\n");
    for (flags, cause) in [
        ("--every soon", "soon"),
        ("--soak 5", "--soak"),
        ("--every 1h --at teatime", "teatime"),
        ("--every 1h --approve 9", "9"),
        ("--max-offline 120%", "120%"),
        ("--window 25:00-26:00", "25:00"),
        ("--window 01:00", "01:00"),
        (
            "--window 01:00-05:00 --time-zone Europe/Atlantis",
            "Europe/Atlantis",
        ),
        (
            "--window 01:00-05:00 --time-zone ${store.data.tz} --inventory zones.csv",
            "Mars/Olympus",
        ),
        (
            "--window 01:00-05:00 --time-zone ${store.labels.tz}",
            "store-0001",
        ),
        ("--freeze 2027-11-29..2027-11-24", "2027-11-2"),
        ("--freeze 2027-02-30..2027-03-01", "2027-02-30"),
        ("--on-failure shrug", "shrug"),
        ("--check up==0", "--prometheus"),
        ("--check up==0 --prometheus nowhere", "nowhere"),
    ] {
        app.exits(USAGE, &format!("start --image pos:1 {flags}"))
            .says(cause);
    }
    assert!(
        !cluster
            .audit(User::Admin)
            .iter()
            .any(|entry| entry.is_write())
    );
}
