//! What can be told from the screen without pressing a key, and the way back to it.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier};

use super::*;
use crate::rollout::engine::State;

#[tokio::test(start_paused = true)]
async fn the_console_opens_with_the_cursor_on_a_failure() {
    let rig = Rig::new(FLEET.clone()).await;
    assert_eq!(rig.app.store().unwrap().state, State::Failing);
}

#[tokio::test(start_paused = true)]
async fn each_stage_is_labelled_with_its_number_and_its_size() {
    let rig = Rig::new(planned(200)).await;
    rig.shows("· stage 1 (1)  · stage 2 (10)  · stage 3 (100)  · stage 4 (200)");
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.shows("✓ 1 (1)  ✓ 2 (10)  ✗ 3 (99/100)  · 4 (1000)");
    rig.app.resize(Size::new(200, 50));
    rig.shows("✗ stage 3 (99/100 stores)");
}

#[tokio::test(start_paused = true)]
async fn the_screen_says_what_the_next_key_would_do() {
    let mut world = planned(20);
    let mut rig = Rig::new(world.clone()).await;
    rig.shows("p promotes stage 1: 1 more store");
    rig.press(" ").await.shows("p promotes only it  x holds it");
    rig.app.place.read_only = true;
    rig.lacks("promotes");

    promote(&mut world, Stage(1));
    Rig::new(world).await.shows("b pauses");
    Rig::new(HALTED.clone())
        .await
        .shows("c shows why  F starts a hotfix on the");
}

#[tokio::test(start_paused = true)]
async fn esc_leaves_the_preview_and_keeps_the_mark_so_that_p_offers_only_that_store() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press(" a\x1b").await;
    assert!(!rig.app.is_previewing());
    rig.press("p").await.shows("Promote 1 store to release 2");
}

#[tokio::test(start_paused = true)]
async fn esc_undoes_the_levels_last_first_and_clears_the_marks_only_on_the_plain_grid() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("t/0003\n a\n").await;
    for expected in [
        [true, true, true, true],
        [true, true, true, false],
        [true, true, false, false],
        [true, false, false, false],
        [false, false, false, false],
    ] {
        let app = &rig.press("\x1b").await.app;
        let has_marks = !app.board.marks.is_empty();
        let open = [
            has_marks,
            app.table.is_some(),
            app.filter.is_on(),
            app.is_previewing(),
        ];
        assert_eq!(open, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn the_preview_keeps_a_thousand_stores_in_sight_on_80_by_24() {
    let mut rig = Rig::new(FLEET.clone()).await;
    let screen = rig.press("za").await.screen();
    let rows = screen.lines().filter(|line| line.contains('▎'));
    let cells: usize = rows.map(|row| row.matches(['·', '✗']).count()).sum();
    assert_eq!(cells, 1000);
    rig.shows("affinity  topology.kubernetes.io/zone=central");
    Rig::new(planned(20))
        .await
        .press("za")
        .await
        .shows("nodeSelectorTerms:");
}

#[tokio::test(start_paused = true)]
async fn waiting_next_and_updated_stores_have_unlike_shapes() {
    let mut world = planned(20);
    promote(&mut world, Stage(1));
    demo::drive(&mut world).unwrap();
    let rig = Rig::new(world).await;
    rig.shows("● 1 updated  ○ 1 offline  + 9 next  · 9 waiting");
}

/// The colours of the first letter of each of these texts.
fn colours_of(buffer: &Buffer, texts: &[&str]) -> HashSet<Color> {
    let begins_at = |at: &usize, text: &str| {
        let cells = buffer.content[*at..].iter().take(text.chars().count());
        cells.map(|cell| cell.symbol()).collect::<String>() == text
    };
    let place = |text: &&str| {
        (0..buffer.content.len())
            .find(|at| begins_at(at, text))
            .unwrap()
    };
    texts
        .iter()
        .map(place)
        .map(|at| buffer.content[at].fg)
        .collect()
}

#[tokio::test(start_paused = true)]
async fn waves_and_zones_never_have_colours_at_the_same_time() {
    let zones = ["central", "east", "north", "south", "west"];
    let waves = ["stage 1", "stage 2", "stage 3", "stage 4"];
    let plain = HashSet::from([Color::Reset]);
    let mut rig = Rig::new(planned(200)).await;
    let by_wave = view::draw(&rig.app);
    assert_eq!(colours_of(&by_wave, &waves).len(), 4);
    assert_eq!(colours_of(&by_wave, &zones), plain);
    let by_zone = view::draw(&rig.press("v").await.app);
    assert_eq!(colours_of(&by_zone, &zones).len(), 5);
    assert_eq!(colours_of(&by_zone, &waves), plain);
}

#[tokio::test(start_paused = true)]
async fn moving_stores_shows_the_new_stage_sizes_first() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("/state:offline\nm9\n")
        .await
        .shows("there is no wave 9");
    rig.send(&Event::Key(KeyCode::Backspace.into()));
    rig.press("2\n")
        .await
        .shows("the stages will have 1, 11, 20 stores");
}

#[tokio::test(start_paused = true)]
async fn without_colour_a_failure_is_a_bold_x_among_dim_dots() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.app.theme.depth = Depth::None;
    let screen = view::draw(&rig.press("g").await.app);
    let grid = &screen.content[4 * 80..];
    let style_of = |glyph| {
        grid.iter()
            .find(|cell| cell.symbol() == glyph)
            .unwrap()
            .modifier
    };
    let styles = ["X", "●", "·"].map(style_of);
    assert_eq!(styles, [Modifier::BOLD, Modifier::empty(), Modifier::DIM]);
}
