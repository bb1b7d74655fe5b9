use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use super::*;
use crate::config::keys::{GROUPS, Keymap};
use crate::rollout::engine::State;

#[test]
fn the_docs_list_every_key_as_the_help_does() {
    let keymap = Keymap::default();
    let row = |binding: &crate::config::keys::Binding| {
        let keys: Vec<_> = keymap
            .names(binding.action)
            .map(|key| format!("`{key}`"))
            .collect();
        format!(
            "| {} | {} | `{}` |\n",
            keys.join(" "),
            binding.help,
            binding.action.name()
        )
    };
    let table: String = GROUPS
        .iter()
        .flat_map(|(_, bindings)| *bindings)
        .map(row)
        .collect();
    assert!(
        include_str!("../../../docs/console.md").contains(&table),
        "docs/console.md should hold:\n{table}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_rebound_key_works_and_shows_in_the_footer() {
    let mut rig = Rig::new(planned(20)).await;
    rig.app.config = config("keys.promote = 'P'");
    rig.press("p").await.shows("P promote");
    rig.press("P").await.shows("Promote release 2");
}

#[tokio::test(start_paused = true)]
async fn marks_cover_a_range_a_zone_a_wave_or_the_matches() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.press("g").await;
    for (keys, marked) in [
        ("Vl\x1b", 0),
        ("VlllV", 4),
        ("z", 200),
        ("zz", 0),
        ("nw", 90),
        ("/00[0-4]0$\n*", 4),
        ("/state:failing\n*", 1),
    ] {
        assert_eq!(
            rig.press(keys).await.app.board.marks.len(),
            marked,
            "{keys:?}"
        );
        rig.press("\x1b\x1bg").await;
    }
    assert_eq!(
        rig.press("/-l topology.kubernetes.io/zone in (east,west)\n*")
            .await
            .app
            .board
            .marks
            .len(),
        400
    );
}

#[tokio::test(start_paused = true)]
async fn a_filter_that_does_not_parse_is_not_kept() {
    let mut rig = Rig::new(planned(20)).await;
    assert!(matches!(
        rig.press("/store(\n").await.app.mode,
        Mode::Filter(_)
    ));
    assert!(!rig.press("\x1b").await.app.filter.is_on());
}

#[tokio::test(start_paused = true)]
async fn trouble_is_visited_worst_first_and_round_again() {
    let mut rig = Rig::new(FLEET.clone()).await;
    let mut seen = Vec::new();
    for key in ["gn", "n", "N", "N", "n"] {
        seen.push(rig.press(key).await.app.store().unwrap().state);
    }
    assert_eq!(
        seen,
        [
            State::Failing,
            State::Offline,
            State::Failing,
            State::Offline,
            State::Failing
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn the_cursor_stays_on_its_store_when_another_joins_before_it() {
    let mut world = planned(20);
    let mut rig = Rig::new(world.clone()).await;
    let store = rig.press("G ").await.cursor().to_owned();
    (21..30).for_each(|number| world.open_store(number));
    rig.app.observe(Rig::new(world).await.app.snapshot);
    assert_eq!(
        (
            rig.app.board.items.len(),
            rig.cursor(),
            rig.app.board.marked()
        ),
        (29, &*store, names(&[&store]))
    );
}

#[tokio::test(start_paused = true)]
async fn the_mouse_moves_and_marks() {
    let mut rig = Rig::new(FLEET.clone()).await;
    let at = |kind, column, row| {
        Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })
    };
    let click = MouseEventKind::Down(MouseButton::Left);
    rig.send(&at(click, 13, 6));
    assert_eq!((rig.app.board.cursor, rig.app.board.marks.len()), (202, 0));
    rig.send(&at(click, 13, 6));
    rig.send(&at(MouseEventKind::ScrollDown, 0, 0));
    assert_eq!((rig.app.board.cursor, rig.app.board.marks.len()), (270, 1));
    rig.send(&at(click, 3, 3));
    assert_eq!(rig.app.board.marks.len(), 201);
}
