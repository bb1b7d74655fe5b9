//! All that happened to one store.

use super::shop::*;
use crate::rollout::intent::Intent;
use crate::rollout::record::format;
use crate::rollout::spec::Strategy;
use crate::rollout::status::StoreHistory;

fn history(shop: &Shop, store: &str) -> Vec<String> {
    let record = shop.stored();
    let events = StoreHistory::of(&record, store).events;
    events.iter().map(|event| event.text.clone()).collect()
}

#[test]
fn a_store_has_its_own_steps_between_the_decisions_in_their_order() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.start(plain("pos:crash"), "");
    shop.command(to_stage(1, false)).unwrap_err();
    shop.drive(5);
    shop.command(Intent::RollBackRelease).unwrap();
    shop.drive(5);

    let lines = history(&shop, CANARY);
    let expected = [
        "Start release 1",
        "Promote release 1",
        "admitted to release 1",
        "updated to release 1",
        "Start release 2",
        "Promote release 2",
        "admitted to release 2",
        "failed: ",
        "Halt: 1 failed",
        "Roll back release 2",
        "rolling back to release 1",
        "returned to release 1",
    ];
    assert_eq!(lines.len(), expected.len(), "{lines:#?}");
    for (line, start) in lines.iter().zip(expected) {
        assert!(line.starts_with(start), "{lines:#?}");
    }
    assert_eq!(
        history(&shop, THIRD).last().unwrap(),
        "Start release 2 of pos, pos:crash"
    );
    assert_eq!(StoreHistory::of(&shop.stored(), CANARY).gap, None);
}

#[test]
fn a_store_is_found_among_900_and_their_names_stay_out_of_the_head() {
    let mut shop = Shop::empty(1000);
    shop.start(plain("pos:1"), "");
    let many = shop.stored().stores.names(|_| true)[..900].to_vec();
    for _ in 0..5 {
        shop.ask(Intent::Hold(many.clone()));
        shop.ask(Intent::Unhold(None));
    }
    let holds = |store| {
        history(&shop, store)
            .iter()
            .filter(|line| line.starts_with("Hold 900"))
            .count()
    };
    assert_eq!([holds("store-0777"), holds("store-0901")], [5, 0]);
    let head = format::encode(&shop.stored(), shop.world.now).unwrap().head;
    assert!(head.text.len() < 24 << 10, "{}", head.text.len());
}
