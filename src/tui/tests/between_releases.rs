//! The keys for the days between releases.

use insta::assert_snapshot;

use super::*;

fn last_intent(rig: &Rig) -> Intent {
    rig.committed().last().unwrap().request.intent.clone()
}

#[tokio::test(start_paused = true)]
async fn a_timed_hold_shows_why_by_whom_and_until_when() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("Xsoon\n").await.shows("--until: ");
    rig.press("\x1bX2h\n\tstocktaking\ny").await.save().await;
    let intent = Intent::HoldUntil {
        stores: names(&[rig.cursor()]),
        until: "2h".to_owned(),
    };
    assert_eq!(last_intent(&rig), intent);
    for keys in ["", "\n"] {
        rig.press(keys)
            .await
            .shows("by you 0s ago, until Mon 1 Jun 14:00Z: stocktaking");
    }
    rig.app.resize(Size::new(140, 24));
    rig.press("\x1bt").await.shows("held by you until");
}

#[tokio::test(start_paused = true)]
async fn set_takes_several_details_of_any_text_and_shows_them_before_and_after() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("/0001\n=").await.shows("city      Bucharest");
    rig.press("ctiy=Cluj\n").await.shows("did you mean city?");
    rig.press("\x1b=city=St. Ives; tills=1\ttills=4\n").await;
    rig.shows("city Bucharest → St. Ives; tills=1");
    rig.press("y").await;
    let details = ["city=St. Ives; tills=1", "tills=4"].map(|words| words.parse().unwrap());
    let intent = Intent::Set {
        stores: names(&["store-0001"]),
        details: details.to_vec(),
    };
    assert_eq!(last_intent(&rig), intent);
}

#[tokio::test(start_paused = true)]
async fn one_key_restarts_a_store_and_calls_off_a_restart_that_has_not_begun() {
    let mut rig = Rig::new(planned(20)).await;
    let this_store = Some(names(&[rig.cursor()]));
    rig.press("ry")
        .await
        .save()
        .await
        .shows("is to be restarted");
    assert_eq!(last_intent(&rig), Intent::Restart(this_store.clone()));
    rig.press("ry").await;
    assert_eq!(last_intent(&rig), Intent::CancelRestart(this_store));
}

#[tokio::test(start_paused = true)]
async fn the_window_is_ignored_only_with_a_reason_and_the_typed_number() {
    let night_only = PolicyPatch {
        windows: vec!["01:00-05:00".parse().unwrap()],
        ..PolicyPatch::default()
    };
    let mut rig = Rig::new(started_with(night_only)).await;
    rig.press("P").await.shows("to be updated NOW");
    assert!(rig.press("\nshop is shut\ny").await.committed().is_empty());
    rig.press("1\n").await.save().await;
    let intent = Intent::IgnoreWindow {
        stores: names(&[rig.cursor()]),
        force: false,
    };
    assert_eq!(last_intent(&rig), intent);
}

#[tokio::test(start_paused = true)]
async fn a_goal_names_the_key_that_withdraws_it() {
    let mut world = planned(20);
    promote(&mut world, Stage(3));
    let mut rig = Rig::new(world).await;
    rig.press("D")
        .await
        .app
        .receive(Reply::Role(crate::ops::Role::Driving));
    rig.shows("Going on to stage 3, as you asked; C withdraws that.");
    rig.press("Cy").await.save().await;
    assert_eq!(last_intent(&rig), Intent::CancelGoal);
    assert_eq!(rig.app.status().unwrap().record.goal, None);
}

#[tokio::test(start_paused = true)]
async fn a_stores_history_has_the_events_in_which_it_was_one_of_many_and_no_others() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.press("gxy")
        .await
        .save()
        .await
        .press("i")
        .await
        .shows("Hold 1 store");
    rig.press("ni")
        .await
        .press("\ni")
        .await
        .shows("store-1000  central");
    rig.shows("Promote release 2 to stage 3");
    rig.shows("failed: ");
    rig.lacks("Hold 1 store");
}

#[tokio::test(start_paused = true)]
async fn every_store_is_shown_against_every_rollout_with_trouble_first() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.app.rollout = None;
    rig.press("still\ttill:7\ny").await.save().await;
    rig.press("gA").await.shows("1000 stores in 2 rollouts");
    assert_snapshot!("stores", rig.screen());
    rig.press("l").await.lacks("1.4.2");
}
