use super::*;
use crate::rollout::record::Action as Recorded;

fn behind_a_closed_gate() -> World {
    let mut world = planned(20);
    promote(&mut world, Stage(1));
    world
}

#[tokio::test(start_paused = true)]
async fn a_reason_typed_into_a_dialog_goes_on_the_record_and_its_letters_answer_nothing() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("x\tsay no, quay 3 is busy").await;
    assert!(rig.committed().is_empty());
    rig.press("\ny").await.save().await;
    let event = rig
        .app
        .status()
        .unwrap()
        .record
        .history
        .iter()
        .last()
        .unwrap();
    assert_eq!(event.action, Recorded::Hold);
    assert_eq!(event.reason.as_deref(), Some("say no, quay 3 is busy"));
}

#[tokio::test(start_paused = true)]
async fn a_closed_gate_is_passed_only_with_a_reason_and_the_typed_number_of_stores() {
    let mut rig = Rig::new(behind_a_closed_gate()).await;
    rig.press("p").await.shows("f pass the gate, on the record");
    rig.press("f")
        .await
        .shows("it passes a closed gate: stage 1 has not settled");
    rig.press(" \n\t").await.shows("Say why, for the record.");
    rig.press("INC-7\ny\n").await.shows("Type 9 and enter");
    assert!(rig.committed().is_empty());

    let request = rig.press("9\n").await.committed()[0].request.clone();
    let forced = Intent::Promote {
        target: Target::Stage(Stage(2)),
        force: true,
    };
    assert_eq!(request.intent, forced);
    assert_eq!(request.reason.as_deref(), Some("INC-7"));
}

#[tokio::test(start_paused = true)]
async fn marked_stores_can_pass_a_gate_too() {
    let mut rig = Rig::new(behind_a_closed_gate()).await;
    rig.press("G pfurgent\n1\n").await;
    let forced = Intent::Promote {
        target: Target::Stores(names(&[rig.cursor()])),
        force: true,
    };
    assert_eq!(rig.committed()[0].request.intent, forced);
}

#[tokio::test(start_paused = true)]
async fn failures_are_waived_by_name_and_on_the_record() {
    let mut rig = Rig::new(HALTED.clone()).await;
    let failed = rig.app.failed_stores();
    rig.press("b").await.shows("f waive, on the record");
    rig.press("f")
        .await
        .shows(&format!("waiving {} failures", failed.len()));
    rig.shows("failed, and no longer counted");
    let Mode::Confirm(confirm) = &rig.app.mode else {
        panic!("nothing is asked")
    };
    let number = confirm.number().unwrap();
    rig.press(&format!("old readers\n{number}\n"))
        .await
        .save()
        .await;

    let status = rig.app.status().unwrap();
    assert_eq!(status.record.brake, None);
    assert_eq!(status.failures().waived, failed.len());
    let event = status.record.history.iter().last().unwrap();
    assert_eq!(event.reason.as_deref(), Some("old readers"));
}

#[tokio::test(start_paused = true)]
async fn force_is_not_offered_against_a_brake_or_where_it_would_add_nothing() {
    let mut rig = Rig::new(HALTED.clone()).await;
    rig.press("p").await.shows("pos is halted");
    rig.lacks("on the record");
    let mut rig = Rig::new(planned(20)).await;
    rig.press("pf").await.shows("y confirm");
    rig.lacks("on the record");
}

#[tokio::test(start_paused = true)]
async fn an_offer_of_force_is_for_the_release_that_was_refused() {
    let mut world = behind_a_closed_gate();
    let mut rig = Rig::new(world.clone()).await;
    rig.press("p").await;
    let start = Start {
        namespace: world.namespace.clone(),
        images: vec!["pos:9".to_owned()],
        replace: true,
        ..Start::default()
    };
    demo::request(&mut world, Intent::Start(Box::new(start))).unwrap();
    let later = Rig::new(world).await;
    rig.app.observe(later.app.snapshot);
    rig.jobs = later.jobs;
    rig.press("f")
        .await
        .shows("release 2 of pos was replaced by release 3");
}
