//! A night's incident from the page to the handover, by keys alone, on 80×24.

use std::time::Duration;

use harness::support::{App, STOPPED, project_file};
use harness::{Cluster, Terminal, keys, store};

const IMAGE: &str = "registry.example.com/retail/pos";
const PATIENCE: Duration = Duration::from_mins(15);

/// Every 50th store is an arm64 one. These are in the first wave.
const EARLY_ARM: [usize; 6] = [50, 100, 150, 200, 250, 300];
/// The hotfix does not help this one.
const BROKEN: usize = 300;

struct OnCall(Terminal);

impl OnCall {
    #[track_caller]
    fn sees(&self, words: &str) -> &Self {
        self.0.wait_for_text(words);
        self
    }

    /// For what takes hundreds of updates.
    #[track_caller]
    fn waits_for(&self, words: &str) -> &Self {
        self.0
            .wait_within(PATIENCE, words, |screen| screen.contains(words));
        self
    }

    fn types(&self, keys: &str) -> &Self {
        self.0.send(keys);
        self
    }

    #[track_caller]
    fn confirms_because(&self, reason: &str) -> &Self {
        self.sees("y confirm").types(keys::TAB).sees("enter done");
        self.types(reason).types(keys::ENTER).sees("y confirm");
        self.types("y").sees("Recorded: ")
    }

    #[track_caller]
    fn confirms_for(&self, stores: usize) -> &Self {
        self.sees(&format!("Type {stores} and enter"));
        self.types(&format!("{stores}{}", keys::ENTER))
            .sees("Recorded: ")
    }

    /// Any key takes the last message away, and brings back the line about the next key.
    fn looks_up(&self) -> &Self {
        self.types("g")
    }
}

/// Release 1 is on every store. Release 2 has crashed on the arm64 stores of its first wave, and has halted.
fn halted_at_night(cluster: &Cluster) -> App<'_> {
    let app = App::new(cluster, "pos");
    app.call("start --stages all --max-in-flight 200")
        .flag("-f", project_file("assets/examples/pos.yaml"))
        .flag("--inventory", project_file("assets/examples/stores.csv"))
        .ok();
    app.call("promote --to all").patience(PATIENCE).ok();
    for number in EARLY_ARM {
        cluster.crash(&store(number), "1.5.0");
    }
    cluster.crash(&store(BROKEN), "1.5.1");
    let first_wave: Vec<_> = (1..=44).chain(EARLY_ARM).map(store).collect();
    app.call(&format!(
        "start --image {IMAGE}:1.5.0 --stages 50,200,all --max-failed 0"
    ))
    .flag("--wave", format!("1={}", first_wave.join(",")))
    .ok();
    app.call("promote --to 1").patience(PATIENCE).exits(STOPPED);
    // The halt may have ended that command before it had written to every store that it had admitted.
    app.call("run --once").patience(PATIENCE).exits(STOPPED);
    app
}

/// The console sees a release complete a moment before a driver stores the time of that.
fn settled_lines(report: &str) -> Vec<&str> {
    let (_, sections) = report.split_once("## Versions").unwrap();
    let lines = sections.lines();
    lines.filter(|line| !line.contains("`Complete: ")).collect()
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn an_incident_on_a_thousand_stores_goes_from_the_page_to_the_handover_by_keys_alone() {
    let cluster = Cluster::start(1000);
    let app = halted_at_night(&cluster);
    let sre = OnCall(app.on_terminal("console"));

    // The page: the cursor is on a failure, and one key names the cause.
    sre.sees("halted").sees("wave 1  failing");
    sre.sees("44 updated")
        .sees("F starts a hotfix on the 6 failed");
    sre.types("c").sees("kubernetes.io/arch=arm64");
    sre.types(" ").sees("6 marked");
    sre.types("L").sees("Logs of 6 stores").sees("store-0300  ");
    sre.types(keys::ESC).sees("6 marked");

    // The failed stores go back, and those that would fail next are held.
    sre.types("u")
        .sees("Roll back 6 stores")
        .confirms_because("INC-7: arm64 crashes");
    sre.sees("6 rolled back");
    sre.types("c")
        .sees("mark those waiting")
        .types("*")
        .sees("14 marked");
    sre.types("x")
        .sees("Hold 14 stores")
        .confirms_because("INC-7: wait for the day shift");

    // The hotfix goes to the failed stores first.
    sre.types("F")
        .sees("Start a hotfix for 6 stores")
        .sees("max-failed 0");
    sre.types(&format!("{IMAGE}:1.5.1{}", keys::ENTER));
    sre.sees("pos:1.5.0 → pos:1.5.1")
        .confirms_because("INC-7: hotfix");
    sre.looks_up().sees("p promotes stage 1: 6 more stores");
    sre.types("p").sees("y confirm").types("y");

    // One store fails for a reason of its own, which is waived.
    sre.sees("halted").sees("5 updated");
    sre.types("b").sees("f waive, on the record");
    sre.types("f").sees("waiving 1 failure").sees("Say why");
    sre.types("INC-8: its card reader is dead")
        .types(keys::ENTER)
        .confirms_for(1);
    sre.looks_up().sees("p promotes stage 2: 194 more stores");
    sre.types("p").confirms_for(194);
    sre.looks_up().waits_for("p promotes stage 3");
    sre.types("p").confirms_for(800);
    sre.waits_for("complete").sees("985 updated");

    sre.types("W").sees("File: handover-pos-");
    sre.types(&format!("{}night.md{}", keys::CTRL_U, keys::ENTER))
        .sees("Wrote /");
    let handover = std::fs::read_to_string(cluster.dir().join("night.md")).unwrap();
    let printed = app.ok("report").stdout;
    assert_eq!(settled_lines(&handover), settled_lines(&printed));
    assert!(handover.contains("`Complete: 985 of 1000 stores updated`"));
    for reason in [
        "INC-7: arm64 crashes",
        "INC-7: wait for the day shift",
        "INC-7: hotfix",
        "INC-8: its card reader is dead",
    ] {
        assert!(handover.contains(reason), "no {reason} in\n{handover}");
    }
    assert!(String::from_utf8_lossy(&sre.0.raw()).contains("\x1b]52;c;"));

    // What really ran: the bad release stayed in its wave, and no held store got the hotfix.
    let is_held = |number: &usize| number.is_multiple_of(50) && !EARLY_ARM.contains(number);
    let reached: Vec<_> = (1..=1000)
        .filter(|number| !is_held(number))
        .map(store)
        .collect();
    assert_eq!(app.started_on("1.5.0").len(), 50);
    assert_eq!(app.started_on("1.5.1"), reached);
    assert_eq!(app.status()["notServing"], 0);
}
