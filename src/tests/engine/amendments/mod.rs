//! `set` and `restart`. A store's detail `tag` is a part of its image, so that a value can make its pod crash.

mod restart;
mod set;

use serde_json::json;

use super::shop::*;
use crate::fleet::write::Kind;
use crate::fleet::{ReleaseNumber, Write};
use crate::rollout::engine::{Phase, State};
use crate::rollout::intent::{Intent, Origin, Rejection, Start};
use crate::rollout::spec::{Inventory, StoreId};
use crate::rollout::status::next_step::{Command, NextStep};
use crate::sim::World;

const AT_NIGHT: &str = "--window 01:00-05:00";

fn with_tags(version: &str, flags: &str) -> Start {
    start_of(plain(&format!("pos:{version}-${{store.data.tag}}")), flags)
}

fn tags(stores: usize) -> Inventory {
    sheet("tag,city", &vec!["a,Ulm"; stores])
}

fn running(stores: usize, flags: &str) -> Shop {
    let mut shop = Shop::empty(stores);
    let inventory = Some(tags(stores));
    shop.ask(Start {
        inventory,
        ..with_tags("1", &format!("{WAVES} --min-uptime off {flags}"))
    });
    shop.promote(3);
    shop.complete();
    shop
}

fn all(stores: usize) -> Vec<StoreId> {
    (1..=stores)
        .map(|number| World::store_name(number).into())
        .collect()
}

impl Shop {
    /// The images of a store's pods that serve.
    fn serves(&self, store: &str) -> String {
        let serving = self
            .pods_on(store)
            .into_iter()
            .filter(|pod| pod.is_serving());
        let images: Vec<String> = serving
            .map(|pod| pod.containers[0].image.to_string())
            .collect();
        images.join(" ")
    }

    fn in_flight(&self) -> usize {
        self.stored().stores.count(|entry| entry.is_in_flight())
    }
}

#[track_caller]
fn assert_stopped(ending: Result<(), Rejection>, words: &str) {
    match ending {
        Err(Rejection::Stopped(why)) => assert_says(&why, words),
        other => panic!("{other:?}"),
    }
}
