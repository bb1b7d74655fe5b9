use insta::assert_snapshot;

use super::*;
use crate::tui::fetch::{Fetched, LOG_LINES_KEPT, LogChunk};

fn write_log(rig: &mut Rig, numbers: std::ops::Range<usize>) {
    let Mode::Logs(logs) = &rig.app.mode else {
        panic!("no log is open")
    };
    let lines = numbers
        .map(|number| format!("sale {number} done"))
        .collect();
    rig.app.receive(Reply::Fetched(Fetched::Log(
        logs.ticket,
        LogChunk::Lines { skipped: 0, lines },
    )));
}

#[tokio::test(start_paused = true)]
async fn a_failing_store_shows_both_pods_its_events_and_its_logs() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.app.resize(Size::new(80, 50));
    rig.press("\n")
        .await
        .until_it_shows("Node conditions")
        .await;
    // The simulator names a pod by how many objects came before it.
    let serials = regex_lite::Regex::new(r"\d{4,}-\d{4,}-\d{4,}").unwrap();
    let screen = rig.screen();
    let masked = serials.replace_all(&screen, |found: &regex_lite::Captures| {
        found[0].replace(|c: char| c.is_ascii_digit(), "0")
    });
    assert_snapshot!("store", masked);
    rig.press("L")
        .await
        .until_it_shows("fatal: cannot open")
        .await;
    rig.press("c")
        .await
        .until_it_shows("ready for the tills")
        .await;
    rig.shows("old pod");
    rig.press("p").await.shows("previous run  old pod");
    rig.press("\x1b").await.shows("New pod");
}

#[tokio::test(start_paused = true)]
async fn a_flood_keeps_the_newest_lines_and_a_search_holds_its_place() {
    let mut rig = Rig::new(FLEET.clone()).await;
    write_log(rig.press("L").await, 0..20_000);
    rig.shows("sale 19999 done");
    rig.shows("15000 lines dropped");
    rig.press("/SALE 17000\n").await.shows("in 1 line");
    write_log(&mut rig, 20_000..21_000);
    rig.shows("sale 17000 done");
    rig.press("G").await.shows("sale 20999 done");
    assert!(matches!(&rig.app.mode, Mode::Logs(logs) if logs.lines.len() == LOG_LINES_KEPT));
}

#[tokio::test(start_paused = true)]
async fn the_table_puts_trouble_first_and_a_range_follows_its_order() {
    let mut rig = Rig::new(FLEET.clone()).await;
    assert_snapshot!("table", rig.press("tg").await.screen());
    rig.press("SSSIVjjVY").await.shows("store↑");
    let Some(Command::Copy(copied)) = rig.asked.last() else {
        panic!("nothing was copied")
    };
    let mut copied: Vec<_> = copied.split(',').collect();
    copied.sort_unstable();
    assert_eq!(copied, ["store-0998", "store-0999", "store-1000"]);
}

#[tokio::test(start_paused = true)]
async fn the_chart_shows_what_happened_before_the_console_opened() {
    let mut rig = Rig::new(FLEET.clone()).await;
    assert_snapshot!("trend", rig.press("T").await.screen());
}

#[tokio::test(start_paused = true)]
async fn a_halt_rings_once_and_stays_in_the_title() {
    let mut world = planned(12);
    (1..=12).for_each(|number| world.set_crashing(&World::store_name(number), "1.5.0", true));
    let mut rig = Rig::new(world.clone()).await;
    assert!(
        rig.app.title().starts_with("pos planned"),
        "{}",
        rig.app.title()
    );
    promote(&mut world, Stage(1));
    demo::drive(&mut world).unwrap();
    for _ in 0..2 {
        rig.app.observe(Rig::new(world.clone()).await.app.snapshot);
    }
    assert_eq!(
        rig.app
            .take_commands()
            .iter()
            .filter(|command| matches!(command, Command::Ring))
            .count(),
        1
    );
    assert!(rig.app.title().starts_with("HALTED pos"));
    rig.press("T").await.shows("failing: CrashLoopBackOff");
}

#[tokio::test(start_paused = true)]
async fn the_picker_finds_a_context_by_a_few_letters_and_esc_calls_the_move_off() {
    let mut rig = Rig::new(planned(12)).await;
    rig.app.host.contexts = vec!["qa".to_owned(), "prod-eu".to_owned(), "prod-us".to_owned()];
    rig.press("o").await.until_it_shows("namespace").await;
    assert_snapshot!("picker", rig.screen());
    rig.press("/pdus\n").await.shows("Connecting to prod-us");
    let Some(&Command::Run(Job::Connect(ticket, _))) = rig.asked.last() else {
        panic!("it went nowhere")
    };
    assert!(rig.app.awaits(ticket));
    assert!(!rig.press("\x1b").await.app.awaits(ticket));
}
