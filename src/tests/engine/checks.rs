//! What the engine makes of a run of the metric checks.

use super::shop::{CANARY, SECOND, Shop, THIRD, only};
use crate::rollout::engine::{CheckResults, Gate, Phase, State};
use crate::rollout::intent::Intent;
use crate::rollout::record::Checked;
use crate::rollout::spec::Strategy;

enum Answer {
    Passes,
    Names(&'static str),
    None,
}

/// The canary is updated, and the release is asked for everywhere.
fn checked_release(flags: &str) -> Shop {
    let mut shop = Shop::installed(Strategy::Surge);
    let checks = "--check errors>0 --prometheus http://localhost:9090 --min-uptime off";
    shop.release("pos:2", &format!("{checks} {flags}"));
    shop.until_updated();
    shop
}

impl Shop {
    fn run_checks(&mut self, answer: Answer) {
        let (failure, stores) = match answer {
            Answer::Passes => (None, Some(Vec::new())),
            Answer::Names(store) => (
                Some("errors"),
                Some(vec![(store.into(), "errors".to_owned())]),
            ),
            Answer::None => (Some("no answer"), None),
        };
        let record = self.stored();
        let checked = Checked {
            stage: record.stage,
            at: self.world.now,
            failure: failure.map(str::to_owned),
        };
        self.evidence.check_results = Some(CheckResults {
            release: record.release.number,
            queries: record.policy().checks.clone(),
            checked,
            stores,
        });
    }
}

#[test]
fn each_stage_needs_a_pass_of_its_own_and_so_does_the_completion() {
    let mut shop = checked_release("");
    assert_eq!(shop.status().gate(), Some(Gate::Unchecked));
    shop.run_checks(Answer::None);
    shop.drive(10);
    assert_eq!(shop.status().gate(), Some(Gate::Check("no answer".into())));
    for stage in 1..=3 {
        assert_eq!((shop.stage(), shop.status().phase), (stage, Phase::Waiting));
        assert!(shop.status().wants_driver());
        shop.run_checks(Answer::Passes);
        shop.drive(30);
    }
    assert_eq!(shop.status().phase, Phase::Complete);
    assert_eq!(shop.status().groups_to_check(), None);
}

#[test]
fn an_old_pass_promotes_nothing() {
    let mut shop = checked_release("");
    shop.ask(Intent::Pause);
    shop.run_checks(Answer::Passes);
    shop.drive(46);
    shop.ask(Intent::Resume { force: false });
    shop.promote(2);
    shop.drive(10);
    assert_eq!(shop.stage(), 1);
    shop.run_checks(Answer::Passes);
    shop.promote(2);
    assert_eq!(shop.stage(), 2);
}

#[test]
fn a_pass_counts_only_after_the_soak_and_is_stored_only_when_it_is_news() {
    let mut shop = checked_release("--soak 30s");
    shop.run_checks(Answer::Passes);
    shop.drive(5);
    let before = shop.stored();
    shop.run_checks(Answer::Passes);
    shop.drive(5);
    assert_eq!(shop.stored(), before);
    shop.drive(25);
    assert_eq!(
        (shop.stage(), shop.status().gate()),
        (1, Some(Gate::Unchecked))
    );
    shop.run_checks(Answer::Passes);
    shop.drive(5);
    assert_eq!(shop.stage(), 2);
}

#[test]
fn a_store_that_a_check_names_fails_until_an_answer_leaves_it_out() {
    let mut shop = checked_release("");
    for (answer, state) in [
        (Answer::Names(CANARY), State::Failing),
        (Answer::None, State::Failing),
        (Answer::Names(CANARY), State::Failing),
        (Answer::Passes, State::Updated),
    ] {
        shop.run_checks(answer);
        shop.drive(5);
        assert_eq!(
            (shop.canary().state, shop.status().phase),
            (state, Phase::Halted)
        );
    }

    shop.run_checks(Answer::Names(CANARY));
    shop.ask(Intent::RollBack(only(CANARY)));
    shop.run_checks(Answer::Passes);
    shop.drive(20);
    assert_eq!(
        shop.failed(),
        1,
        "taking a store back proves nothing for the release"
    );
}

#[test]
fn the_checks_compare_the_updated_stores_with_the_rest_that_are_online() {
    let mut shop = checked_release("");
    shop.world.set_online(THIRD, false);
    assert_eq!(
        shop.status().groups_to_check(),
        Some([vec![CANARY], vec![SECOND]])
    );
}
