use insta::assert_snapshot;

use super::*;
use crate::fleet::labels;
use crate::tui::theme::Colour;

#[tokio::test(start_paused = true)]
async fn a_thousand_stores_fit_on_80_by_24_and_a_larger_terminal_gets_a_panel() {
    let mut rig = Rig::new(FLEET.clone()).await;
    assert_snapshot!("grid_80x24", rig.screen());
    rig.app.resize(Size::new(200, 50));
    assert_snapshot!("grid_200x50", rig.screen());
    assert_snapshot!("affinity_200x50", rig.press("za").await.screen());
    rig.app.resize(Size::new(80, 24));
    assert_snapshot!("affinity_80x24", rig.screen());
}

#[tokio::test(start_paused = true)]
async fn pages_and_dialogs_fit_on_80_by_24() {
    let mut rig = Rig::new(FLEET.clone()).await;
    for (name, keys) in [
        ("promote", "p90"),
        ("roll_back", "U"),
        ("start", "s"),
        ("history", "H"),
        ("help", "?"),
    ] {
        assert_snapshot!(name, rig.press(keys).await.screen());
        rig.press("\x1b").await;
    }
    rig.press("\n")
        .await
        .shows("CrashLoopBackOff, exit 1, 3 restarts");
}

#[tokio::test(start_paused = true)]
async fn a_stale_view_stays_on_screen_and_says_for_how_long() {
    let mut rig = Rig::new(planned(12)).await;
    rig.lose_the_link();
    assert_snapshot!("stale", rig.screen());
}

#[tokio::test(start_paused = true)]
async fn without_a_rollout_the_grid_shows_the_nodes_and_one_can_be_started() {
    let mut rig = Rig::new(World::new(30, 1, NOON)).await;
    assert_snapshot!("fleet", rig.screen());
    rig.press("still\ttill:1\n")
        .await
        .shows("Start release 1 of till");
}

#[tokio::test(start_paused = true)]
async fn without_unicode_every_screen_is_ascii_and_loses_no_glyph() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.app.theme.unicode = false;
    assert_snapshot!("ascii", rig.screen());
    let screen = rig.press("?G").await.screen();
    assert!(
        screen.is_ascii() && screen.contains("? gone") && screen.matches('?').count() == 1,
        "{screen}"
    );
}

#[tokio::test(start_paused = true)]
async fn failing_is_red_whatever_the_colouring_and_the_filter() {
    let mut rig = Rig::new(FLEET.clone()).await;
    for keys in ["g", "v", "v", "v", "/nothing\n"] {
        let buffer = view::draw(&rig.press(keys).await.app);
        let cell = buffer.content[3 * 80..]
            .iter()
            .find(|cell| cell.symbol() == "✗")
            .unwrap();
        assert_eq!(Some(cell.fg), rig.app.theme.style(Colour::Bad).fg);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_out_of_sight_is_counted_and_one_key_away() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.app.resize(Size::new(40, 14));
    rig.press("g").await.shows("1 failing below");
    rig.press("n").await.shows("·✗");
    assert!(!rig.screen().contains("failing below"));
}

#[tokio::test(start_paused = true)]
async fn a_thousand_stores_in_fifty_zones_still_fit_on_80_by_24() {
    let mut world = World::new(1000, 1, NOON);
    for number in 1..=1000 {
        world.edit_node(&World::store_name(number), |node| {
            node.labels
                .set(labels::ZONE, &format!("zone-{}", number % 50))
        });
    }
    let screen = Rig::new(world).await.screen();
    assert_eq!(
        screen
            .lines()
            .filter(|line| line.contains('▎'))
            .map(|line| line.matches('·').count())
            .sum::<usize>(),
        1000
    );
}

#[tokio::test(start_paused = true)]
async fn text_from_the_cluster_is_spelt_out() {
    let mut world = planned(5);
    world.edit_node("store-0001", |node| {
        node.labels.set("note", "\x1b]0;title\x07\u{9b}2J")
    });
    let mut rig = Rig::new(world).await;
    rig.press("/0001\n\nG")
        .await
        .shows(r"\u{1b}]0;title\u{7}\u{9b}2J");
}

#[tokio::test(start_paused = true)]
async fn every_mode_is_drawn_at_every_size() {
    let mut rig = Rig::new(planned(40)).await;
    for keys in [
        "", "zaV", "\n", "?", "H", "/(", "s", "m", "p", "o", "o/zz", "m9\n", "L", "L/x", "T", "tV",
        "y", "e", "A", "Al", "i", "X", "=a=b\t", "W", "|", "zF", "zL", "x\twhy",
    ] {
        rig.press(keys).await;
        for width in [1, 2, 3, 4, 5, 7, 11, 13, 24, 41, 80, 120, 250] {
            for height in [1, 2, 3, 4, 5, 6, 8, 10, 14, 18, 22, 33] {
                rig.app.resize(Size::new(width, height));
                assert_eq!(
                    view::draw(&rig.app).content.len(),
                    usize::from(width * height)
                );
            }
        }
        rig.press("\x1b\x1b\x1b").await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_screen_is_due_again_only_when_an_age_on_it_changes() {
    let mut rig = Rig::new(planned(12)).await;
    let later = |seconds| NOON + jiff::SignedDuration::from_secs(seconds);
    rig.press("n").await.shows("offline 40m");
    assert!(!rig.app.clock.advance(later(59)));
    assert!(rig.app.clock.advance(later(60)));
    rig.shows("offline 41m");
}
