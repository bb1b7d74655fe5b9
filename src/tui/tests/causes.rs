use super::*;
use crate::rollout::engine::State;

#[tokio::test(start_paused = true)]
async fn the_demos_hardware_fault_is_named_and_one_key_marks_its_stores_or_those_waiting() {
    let mut rig = Rig::new(HALTED.clone()).await;
    rig.press("c")
        .await
        .shows("have example.com/hardware=mk2, and none of");
    rig.press(" ").await;
    let status = rig.app.status().unwrap().clone();
    assert_eq!(
        rig.app.board.marks,
        status
            .names(|store| store.state == State::Failing)
            .into_iter()
            .collect()
    );

    rig.press("c*").await;
    let is_old = |name: &str| {
        rig.app
            .snapshot
            .fleet
            .nodes
            .get(name)
            .unwrap()
            .labels
            .iter()
            .any(|(_, v)| v == "mk2")
    };
    let waiting = status.names(|store| store.state != State::Failing && is_old(&store.name));
    assert!(!waiting.is_empty());
    assert_eq!(rig.app.board.marks, waiting.into_iter().collect());
    assert!(rig.asked.is_empty());
}

#[tokio::test(start_paused = true)]
async fn with_no_failure_the_page_says_so_and_marks_nothing() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("c\t *").await.shows("No store has failed.");
    assert!(rig.app.board.marks.is_empty());
}
