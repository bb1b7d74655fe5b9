//! New details for a store, on the release that it runs.

use super::*;

fn set_on(stores: Vec<StoreId>, detail: &str) -> Intent {
    Intent::Set {
        stores,
        details: vec![detail.parse().unwrap()],
    }
}

fn set(store: &str, detail: &str) -> Intent {
    set_on(only(store), detail)
}

#[test]
fn set_replaces_the_named_stores_pod_and_no_other_and_makes_no_release() {
    let mut shop = running(3, "");
    let pods = shop.pod_uids();
    assert!(
        shop.requires()
            .iter()
            .all(|feature| feature != "set-and-restart")
    );

    shop.command(set(SECOND, "TAG=b")).unwrap();
    assert_eq!(shop.serves(SECOND), "pos:1-b");
    assert_eq!(shop.replaced_since(&pods), [false, true, false]);
    assert_eq!(shop.releases(), "1 1 1");
    assert_eq!(shop.status().phase, Phase::Complete);
    assert!(shop.requires().contains(&"set-and-restart".to_owned()));
    let stored = shop.stored();
    let event = stored.history.iter().next_back().unwrap();
    assert_eq!(
        event.in_full(),
        "Set tag on 1 store: store-0002 (why); tag: a -> b"
    );
    assert_says(
        &shop.ask(set(SECOND, "tag=b")),
        "already have those details",
    );
}

#[test]
fn a_column_that_nothing_uses_changes_without_a_restart() {
    let mut shop = running(3, "");
    let pods = shop.pod_uids();
    assert_says(
        &shop.ask(set(CANARY, "city=New York")),
        "1 store with no pod to replace",
    );
    shop.drive(60);
    assert_eq!(shop.replaced_since(&pods), [false; 3]);
    assert_eq!(
        shop.stored().release.spec.inventory.cell(CANARY, "city"),
        Some("New York")
    );
}

#[test]
fn later_releases_and_rollbacks_keep_a_detail_until_an_inventory_has_another() {
    let mut shop = running(3, "");
    shop.ask(with_tags("2", ""));
    shop.command(to_stage(3, false)).unwrap();
    shop.command(set(CANARY, "tag=b")).unwrap();
    shop.command(Intent::RollBackRelease).unwrap();
    assert_eq!(shop.serves(CANARY), "pos:1-b");

    let release = |shop: &mut Shop, start: Start| {
        let said = shop.ask(start);
        shop.command(to_stage(3, false)).unwrap();
        shop.complete();
        said
    };
    release(&mut shop, with_tags("3", ""));
    assert_eq!(shop.serves(CANARY), "pos:3-b");
    release(
        &mut shop,
        Start {
            origin: Origin::Release(ReleaseNumber(1)),
            ..start_with("")
        },
    );
    assert_eq!(shop.serves(CANARY), "pos:1-b");

    let silent = Some(sheet("tag", &["", "a", "a"]));
    release(
        &mut shop,
        Start {
            inventory: silent,
            ..with_tags("5", "")
        },
    );
    assert_eq!(shop.serves(CANARY), "pos:5-b");
    let said = release(
        &mut shop,
        Start {
            inventory: Some(tags(3)),
            ..with_tags("6", "")
        },
    );
    assert_says(
        &said,
        "OVERWRITES 1 detail that `set` gave: tag of store-0001",
    );
    assert_eq!(shop.serves(CANARY), "pos:6-a");
    assert!(
        shop.requires()
            .iter()
            .all(|feature| feature != "set-and-restart")
    );
}

#[test]
fn set_goes_now_but_brings_no_release_past_the_window() {
    let mut shop = running(3, "");
    shop.ask(with_tags("2", AT_NIGHT));
    shop.promote(1);
    assert_says(
        &shop.ask(set(CANARY, "tag=b")),
        "outside the window or under a freeze, to be restarted NOW",
    );
    shop.drive(120);
    assert_eq!(shop.serves(CANARY), "pos:1-b");
    assert_says(&shop.reason(), "outside its window");
    shop.drive(17 * 3600);
    assert_eq!(shop.serves(CANARY), "pos:2-b");
}

#[test]
fn details_that_leave_a_store_with_no_pod_are_taken_back_and_count() {
    for value in ["crash", "late"] {
        let mut shop = running(3, "--strategy kill-first --pre-pull never");
        shop.ask(set(CANARY, &format!("tag={value}")));
        shop.drive(120);
        assert_eq!(shop.serves(CANARY), "pos:1-a", "{value}");
        assert_eq!(
            shop.stored().release.spec.inventory.cell(CANARY, "tag"),
            Some("a")
        );
        assert_says(&shop.reason(), "its new details were taken back");
        assert_eq!(shop.status().phase, Phase::Halted);

        shop.command(set(CANARY, "tag=b")).unwrap();
        assert_eq!(shop.serves(CANARY), "pos:1-b");
        assert_eq!(shop.failed(), 0);
    }
}

#[test]
fn the_command_waits_for_the_details_to_be_taken_back_and_a_retry_clears_the_failure() {
    let mut shop = running(3, "--strategy kill-first --pre-pull never");
    assert_stopped(
        shop.command(set(CANARY, "tag=crash")),
        "its new details were taken back",
    );
    assert_eq!(shop.serves(CANARY), "pos:1-a");
    shop.command(Intent::Retry(None)).unwrap();
    assert_eq!(shop.failed(), 0);
}

#[test]
fn a_retry_with_new_details_does_not_start_the_failed_template_again() {
    let mut shop = running(3, "");
    shop.ask(with_tags("2-crash", ""));
    shop.promote(1);
    shop.until(CANARY, State::Failing);
    shop.ask(set(CANARY, "tag=b"));
    shop.ask(Intent::Retry(None));
    let failed = shop.newest_pod(CANARY).meta.name;
    let deletes_it = |write: &Write| write.target() == (Kind::Pod, failed.as_str());
    assert!(!shop.drive_until(20, |shop| shop.writes().iter().any(deletes_it)));
    assert_eq!(
        &*shop.newest_pod(CANARY).containers[0].image,
        "pos:2-crash-b"
    );
}

#[test]
fn a_surge_that_fails_on_its_details_leaves_the_old_pod_and_is_undone_by_setting_them_back() {
    let mut shop = running(3, "");
    let pod = shop.newest_pod(CANARY).meta.uid;
    assert_stopped(
        shop.command(set(CANARY, "tag=crash")),
        "it failed: store-0001",
    );
    assert_eq!(shop.serves(CANARY), "pos:1-a");

    shop.command(set(CANARY, "tag=a")).unwrap();
    shop.drive(60);
    assert_eq!(shop.pods_on(CANARY).len(), 1);
    assert_eq!(shop.newest_pod(CANARY).meta.uid, pod);
    assert_eq!(shop.failed(), 0);
}

#[test]
fn a_rollback_withdraws_a_surge_with_the_details_that_the_old_pod_has() {
    let mut shop = running(3, "");
    let pod = shop.newest_pod(CANARY).meta.uid;
    shop.ask(with_tags("2-crash", ""));
    shop.command(to_stage(1, false)).unwrap_err();
    shop.world.edit_node(CANARY, |node| node.ready = false);
    shop.ask(set(CANARY, "tag=b"));
    shop.ask(Intent::RollBackRelease);
    shop.drive(30);
    let live: Vec<_> = shop
        .pods_on(CANARY)
        .into_iter()
        .filter(|pod| pod.is_live())
        .collect();
    assert_eq!(live.len(), 1);
    assert_eq!(live[0].meta.uid, pod);

    shop.world.edit_node(CANARY, |node| node.ready = true);
    shop.drive(120);
    assert_eq!(shop.serves(CANARY), "pos:1-b");
}

fn halted_by_the_canary() -> Shop {
    let mut shop = running(3, "");
    let inventory = Some(sheet("tag", &["crash", "a", "a"]));
    shop.ask(Start {
        inventory,
        ..with_tags("2", "")
    });
    shop.command(to_stage(1, false)).unwrap_err();
    shop
}

#[test]
fn under_a_halt_new_details_reach_only_the_stores_that_failed() {
    let mut shop = halted_by_the_canary();

    assert_stopped(shop.command(set_on(all(2), "tag=b")), "pos is halted");
    assert_eq!(
        [shop.serves(CANARY), shop.serves(SECOND)],
        ["pos:2-b", "pos:1-a"]
    );
    shop.command(Intent::Resume { force: false }).unwrap();
    assert_eq!(shop.serves(SECOND), "pos:1-b");
}

#[test]
fn a_store_that_is_offline_or_held_gets_its_details_later_and_the_command_says_so() {
    let mut shop = running(3, "");
    shop.world.edit_node(CANARY, |node| node.ready = false);
    shop.ask(Intent::Hold(only(SECOND)));
    assert!(matches!(
        shop.command(set(CANARY, "tag=b")),
        Err(Rejection::NotYet(_))
    ));
    assert_stopped(shop.command(set(SECOND, "tag=b")), "store-0002 (held)");
    assert_says(&shop.store(SECOND).remarks(), "has new details to get");

    shop.world.edit_node(CANARY, |node| node.ready = true);
    shop.ask(Intent::Unhold(None));
    shop.drive(120);
    assert_eq!(
        [shop.serves(CANARY), shop.serves(SECOND)],
        ["pos:1-b", "pos:1-b"]
    );
}

#[test]
fn details_that_cannot_work_are_refused() {
    let mut shop = Shop::empty(3);
    let template = json!({"metadata": {"labels": {"till": "${store.data.tag}"}}, "spec": {"containers": [{"name": "pos", "image": "pos:1"}]}});
    shop.ask(Start {
        inventory: Some(tags(3)),
        ..start_of(template.into(), WAVES)
    });
    shop.is_refused(
        set(CANARY, "tga=b"),
        "the inventory has no column tga; did you mean tag?",
    );
    shop.is_refused(set(CANARY, "node=b"), "node holds the stores' names");
    shop.is_refused(set(CANARY, "tag=a b"), "`a b` is not a label value");
    shop.is_refused(set("store-0009", "tag=b"), "pos has no store store-0009");
}

#[test]
fn a_value_that_looks_secret_stays_out_of_the_history() {
    let mut shop = Shop::empty(3);
    let inventory = Some(sheet("wifi_password", &["hunter1"; 3]));
    shop.ask(Start {
        inventory,
        ..start_of(plain("pos:1"), "")
    });
    let said = shop.ask(set(CANARY, "wifi_password=hunter2"));
    let history: Vec<String> = shop
        .stored()
        .history
        .iter()
        .map(|event| event.in_full())
        .collect();
    assert!(
        !format!("{said}{history:?}").contains("hunter"),
        "{said} {history:?}"
    );
}

#[test]
fn a_store_that_was_waived_does_not_halt_the_release_again_by_being_given_new_details() {
    let mut shop = halted_by_the_canary();
    shop.ask(Intent::Resume { force: true });
    shop.command(set(CANARY, "tag=b")).unwrap();
    assert_eq!(shop.status().phase, Phase::Waiting);
}

#[test]
fn a_detail_outlasts_the_rollback_to_a_release_that_had_no_such_column() {
    let mut shop = Shop::running(3, plain("pos:1"), "--min-uptime off");
    shop.ask(start_of(plain("pos:2-${store.data.tag:-a}"), ""));
    shop.command(to_stage(1, false)).unwrap();
    shop.command(set(CANARY, "tag=b")).unwrap();
    shop.command(Intent::RollBackRelease).unwrap();
    shop.ask(start_of(plain("pos:3-${store.data.tag:-a}"), ""));
    shop.command(to_stage(1, false)).unwrap();
    assert_eq!(shop.serves(CANARY), "pos:3-b");
}

#[test]
fn after_a_halt_for_details_the_next_step_is_no_rollback_of_the_release() {
    let mut shop = running(3, "");
    shop.command(set(CANARY, "tag=crash")).unwrap_err();
    assert_eq!(NextStep::find(&shop.status(), true).command, Command::Retry);
}
