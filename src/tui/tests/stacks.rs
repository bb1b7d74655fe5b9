//! A stack in the console.

use insta::assert_snapshot;

use super::*;

/// The demo's stack, halted by a migration that has failed on the first store.
fn halted() -> World {
    let scene = demo::Scene {
        stores: 12,
        seed: 1,
        content: demo::Content::Stack,
    };
    let mut world = scene.build(NOON).unwrap();
    let start = Start {
        images: vec!["migrate=migrate:2-fail".to_owned(), "pos=pos:2".to_owned()],
        ..Start::default()
    };
    replace_the_release(&mut world, start);
    promote(&mut world, Stage(1));
    demo::drive(&mut world).unwrap();
    world
}

#[tokio::test(start_paused = true)]
async fn a_store_is_one_cell_and_its_page_has_its_steps_and_a_diff_for_each_object() {
    let mut rig = Rig::new(halted()).await;
    assert_snapshot!("stack_grid", rig.screen());
    rig.app.resize(Size::new(100, 70));
    assert_snapshot!("stack_store", rig.press("\n").await.screen());
}

#[tokio::test(start_paused = true)]
async fn the_log_begins_with_the_step_that_failed_and_goes_on_to_the_others() {
    let mut rig = Rig::new(halted()).await;
    rig.press("L").await.until_it_shows("migrate-").await;
    let mut others = String::new();
    for _ in 0..2 {
        others += &rig.press("c").await.screen();
    }
    assert!(
        others.contains("db-") && others.contains("till-"),
        "{others}"
    );
}

#[tokio::test(start_paused = true)]
async fn the_page_of_a_store_that_is_a_cluster_says_when_it_was_seen() {
    let scene = demo::Scene {
        stores: 12,
        seed: 1,
        content: demo::Content::StackInACluster,
    };
    let mut rig = Rig::new(scene.build(NOON).unwrap()).await;
    rig.app.resize(Size::new(100, 40));
    rig.press("\n").await.until_it_shows("seen").await;
    assert_snapshot!("cluster_store", rig.screen());
}
