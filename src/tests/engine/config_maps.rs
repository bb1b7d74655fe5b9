//! The copies of a release's ConfigMaps: made before a pod needs them, and deleted only once none does.

use serde_json::json;

use super::shop::{CANARY, Shop, WAVES, assert_says, start_with, template, to_stage};
use crate::fleet::write::Kind;
use crate::fleet::{Meta, Write};
use crate::rollout::intent::{Intent, Origin, Start};
use crate::rollout::spec::{Components, ConfigMap, SingleWorkload, Workload};

fn with_prices(image: &str, prices: &str) -> Start {
    let volumes = json!({"volumes": [{"name": "prices", "configMap": {"name": "prices"}}]});
    let workload = Workload {
        template: template(image, volumes),
        ..Workload::default()
    };
    let config_map = ConfigMap {
        name: "prices".to_owned(),
        data: [("list".to_owned(), prices.to_owned())].into(),
        ..ConfigMap::default()
    };
    Start {
        origin: Origin::Manifest(Components::Single(SingleWorkload {
            workload,
            config_maps: vec![config_map],
        })),
        ..start_with(WAVES)
    }
}

fn installed() -> Shop {
    let mut shop = Shop::empty(3);
    shop.ask(with_prices("pos:1", "old"));
    shop.promote(3);
    shop.complete();
    shop
}

fn copies(shop: &Shop) -> Vec<Meta> {
    let all = shop
        .world
        .fleet
        .records
        .iter()
        .map(|blob| blob.meta.clone());
    all.filter(|meta| meta.name.contains("prices")).collect()
}

#[test]
fn a_copy_is_made_before_the_deployment_and_stays_while_any_store_uses_it() {
    let mut shop = installed();
    let old = copies(&shop);
    shop.ask(with_prices("pos:1", "new"));
    shop.promote(2);
    shop.until_admitted(CANARY);
    assert!(matches!(shop.writes()[..], [Write::Config(_)]));
    shop.step();
    assert!(matches!(shop.writes()[..], [Write::Deployment { .. }]));
    shop.drive(100);
    assert_eq!(copies(&shop).len(), 2);
    shop.promote(3);
    shop.complete();
    let [new] = copies(&shop).try_into().unwrap();
    assert!(!old.contains(&new));

    shop.ask(Intent::RollBackRelease);
    shop.drive(30);
    let [again] = copies(&shop).try_into().unwrap();
    assert_eq!(again.name, old[0].name);
}

#[test]
fn the_old_pod_of_a_failed_surge_keeps_its_copy_and_gets_it_back_if_it_is_deleted() {
    let mut shop = installed();
    let [old] = copies(&shop).try_into().unwrap();
    shop.ask(with_prices("pos:2-unready", "new"));
    shop.ask(to_stage(3, true));
    shop.drive(700);
    assert_eq!(shop.states(), "failing failing failing");
    assert!(copies(&shop).contains(&old));

    let started = shop.world.started.clone();
    shop.world
        .write(&Write::delete(Kind::ConfigMap, &old))
        .unwrap();
    assert_says(
        &shop.canary().remarks(),
        &format!("ConfigMap {} was deleted", old.name),
    );
    assert!(shop.status().wants_driver());
    shop.drive(10);
    assert_eq!((copies(&shop).len(), &shop.world.started), (2, &started));
}
