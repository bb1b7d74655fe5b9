//! No node's clock shortens or stretches a wait.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::case::Case;

const SOAK: Duration = Duration::from_secs(20);

#[track_caller]
fn assert_the_soak_lasts_as_asked(name: &'static str, offset: SignedDuration) {
    let case = Case::with_wrong_clock(name, 1, offset);
    case.install("");
    case.ok(&format!(
        "start --image {name}:2 --soak {}s",
        SOAK.as_secs()
    ));
    let _promotion = case.call("promote --to all").spawn();

    let container = case.wait_until_serving("2");
    let reported: Timestamp = container["state"]["running"]["startedAt"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let error = reported.duration_since(Timestamp::now() + offset);
    assert!(
        error.abs() < SignedDuration::from_mins(10),
        "the store's clock is not wrong by {offset:#}: {reported}"
    );

    // A soak that is stretched by hours fails this wait.
    let soaked = case.start_of(2, "2") - case.start_of(1, "2");
    assert!(
        soaked >= SOAK - Duration::from_secs(1),
        "the soak lasted {soaked:?}"
    );
    assert_eq!(case.status()["failed"], 0);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_clock_that_is_two_hours_behind_shortens_no_soak() {
    assert_the_soak_lasts_as_asked("behind", SignedDuration::from_hours(-2));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_clock_that_is_two_hours_ahead_stretches_no_soak() {
    assert_the_soak_lasts_as_asked("early", SignedDuration::from_hours(2));
}
