//! Which gates hold for stores that are promoted by name, and what force says that it passes.

use super::*;
use crate::rollout::engine::{CheckResults, Phase};
use crate::rollout::intent;
use crate::rollout::record::Checked;
use crate::rollout::status::next_step::{Command, NextStep};

enum Checks {
    NotRun,
    Pass,
    Fail,
}

/// Tries an intent on a release that has a check.
fn ask(world: &World, intent: Intent, checks: Checks) -> Result<Effect, Rejection> {
    let mut record = record(world);
    record.release.spec.settings.policy.checks = vec!["errors > 0".to_owned()];
    let failure = matches!(checks, Checks::Fail).then(|| "the check fails".to_owned());
    let checked = Checked {
        stage: record.stage,
        at: world.now,
        failure,
    };
    let findings = CheckResults {
        release: ReleaseNumber(2),
        queries: record.policy().checks.clone(),
        checked,
        stores: Some(Vec::new()),
    };
    let request = Request {
        rollout: ROLLOUT.into(),
        release: Some(ReleaseNumber(2)),
        intent,
        reason: Some("why".into()),
        by: "sre".into(),
        check_results: (!matches!(checks, Checks::NotRun)).then_some(findings),
        vault: Some(demo::VAULT.clone()),
    };
    intent::apply(Some(&record), &world.fleet, &request, world.now).map(|applied| applied.effect)
}

#[test]
fn a_failing_or_unrun_check_holds_for_named_stores_whatever_gate_stands_in_front_of_it() {
    let mut before_the_first_stage = planned(SettingsPatch::default());
    run(&mut before_the_first_stage, by_name(&[4]));
    let mut soaking = planned(with_a_soak());
    command(&mut soaking, to(Stage(1))).is(DONE, "");
    let mut unproven = at_stage(Stage(1));
    set_cordoned(&mut unproven, &[2, 3], true);
    command(&mut unproven, to(Stage(2))).is(NOT_YET, "");

    for world in [
        &before_the_first_stage,
        &at_stage(Stage(1)),
        &soaking,
        &unproven,
    ] {
        let refusal = |checks| Ending::refused(&ask(world, by_name(&[5]), checks).unwrap_err());
        refusal(Checks::Fail).is(NOT_YET, "the check fails");
        refusal(Checks::NotRun).is(NOT_YET, "the checks have yet to pass");
        assert_eq!(
            ask(world, by_name(&[5]), Checks::Pass).unwrap().stores,
            stores(&[5])
        );
        let forced = Intent::Promote {
            target: Target::Stores(stores(&[5])),
            force: true,
        };
        assert_eq!(
            ask(world, forced, Checks::Fail).unwrap().warnings[0],
            "it passes a closed gate: the check fails"
        );
    }
    let first_stage = ask(&before_the_first_stage, to(Stage(1)), Checks::Fail).unwrap_err();
    Ending::refused(&first_stage).is(NOT_YET, "the check fails");
    assert!(
        ask(
            &planned(SettingsPatch::default()),
            by_name(&[5]),
            Checks::NotRun
        )
        .is_ok(),
        "nothing runs yet to check"
    );
}

#[test]
fn named_stores_say_that_they_pass_a_soak_or_an_unproven_wave() {
    let mut world = planned(with_a_soak());
    command(&mut world, to(Stage(1))).is(DONE, "");
    command(&mut world, by_name(&[5])).is(DONE, "it passes a closed gate: stage 1 soaks until");

    let mut world = planned(SettingsPatch::default());
    set_cordoned(&mut world, &[1], true);
    command(&mut world, to(Stage(1))).is(NOT_YET, "");
    command(&mut world, by_name(&[5])).is(
        DONE,
        "it passes a closed gate: no store of wave 1 is updated",
    );
}

#[test]
fn a_forced_resume_names_every_store_that_it_lets_go() {
    let mut world = installed(30, SettingsPatch::default());
    let pace = SettingsPatch {
        stages: "20,all".parse().ok(),
        max_in_flight: "8".parse().ok(),
        ..SettingsPatch::default()
    };
    run(&mut world, start("2-crash", pace));
    command(&mut world, to(Stage(2))).is(STOPPED, "halted");
    let ending = command(&mut world, Intent::Resume { force: true });
    let names_in = |what: &str| {
        let line = ending
            .words
            .lines()
            .find(|line| line.contains(what))
            .unwrap();
        line.matches("store-").count()
    };
    assert_eq!(
        [
            "no longer counted",
            "to be updated now",
            "on the way to stage 2"
        ]
        .map(names_in),
        [8, 12, 10]
    );
}

#[test]
fn a_tag_that_has_moved_holds_every_promotion_until_one_is_forced() {
    let mut moved = at_stage(Stage(1));
    moved.push_again("pos:2");
    command(&mut moved, to(Stage(2))).is(NOT_YET, "pos:2 was pushed again");
    for promotion in [to(Stage(2)), to(Stage(3)), by_name(&[5])] {
        command(&mut moved, promotion).is(NOT_YET, "pos:2 was pushed again");
    }
    assert_eq!(
        NextStep::find(&status(&moved), false).command,
        Command::StartDigest
    );

    for target in [
        Target::Stage(Stage(2)),
        Target::Stage(Stage(3)),
        Target::Stores(stores(&[2])),
        Target::Stores(stores(&[5])),
    ] {
        let mut world = moved.clone();
        let forced = Intent::Promote {
            target,
            force: true,
        };
        command(&mut world, forced).is(DONE, "it passes a closed gate: pos:2 was pushed again");
        command(&mut world, to(Stage(3))).is(DONE, "");
    }
}

#[test]
fn the_last_stage_waits_for_its_minimum_uptime_but_not_for_a_longer_soak() {
    let soak = |period: &str| PolicyPatch {
        soak: period.parse().ok(),
        ..PolicyPatch::default()
    };
    for (policy, phase) in [
        (soak("off"), Phase::Complete),
        (soak("10s"), Phase::Complete),
        (soak("1h"), Phase::Waiting),
    ] {
        let mut world = planned(SettingsPatch {
            policy,
            ..SettingsPatch::default()
        });
        command(&mut world, to(Stage(3))).is(DONE, "");
        assert_eq!(status(&world).phase, phase);
    }
}
