//! Every store against every rollout.

use std::collections::HashMap;

use serde::Serialize;

use super::rollout::Status;
use crate::fleet::{Fleet, ReleaseNumber, Template, text};
use crate::rollout::engine::{State, Store};
use crate::rollout::record::{Record, Release};
use crate::rollout::spec::{Components, Site, StoreId, Zone, short_image};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoreTable {
    /// They are the table's columns.
    pub rollouts: Vec<RolloutName>,
    /// They are in natural name order.
    pub stores: Vec<StoreRow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RolloutName {
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StoreRow {
    pub name: StoreId,
    pub zone: Zone,
    /// There is one for each rollout that has the store.
    pub rollouts: Vec<Standing>,
}

/// How one store stands in one rollout.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    #[serde(flatten)]
    pub rollout: RolloutName,
    /// The release that serves the store.
    pub release: Option<ReleaseNumber>,
    /// That release's image, as in `pos:1.5.0`.
    pub version: Option<String>,
    pub target: Option<ReleaseNumber>,
    pub state: State,
    pub serving: bool,
    pub reason: Option<String>,
}

impl StoreTable {
    /// Adds a column.
    pub fn add(&mut self, status: &Status, fleet: &Fleet) {
        let record = &status.record;
        let rollout = RolloutName {
            namespace: record.namespace.clone(),
            name: record.name.clone(),
        };
        let names = self.stores.iter().map(|row| row.name.clone());
        let positions: HashMap<StoreId, usize> = names.zip(0..).collect();
        let sites = record.sites(fleet);
        for store in &status.stores {
            let standing = Standing::new(&rollout, record, store, sites.of(&store.name));
            match positions.get(&store.name) {
                Some(position) => self.stores[*position].rollouts.push(standing),
                None => self.stores.push(StoreRow {
                    name: store.name.clone(),
                    zone: store.zone.clone(),
                    rollouts: vec![standing],
                }),
            }
        }
        self.stores.sort_by(|a, b| text::natural(&a.name, &b.name));
        self.rollouts.push(rollout);
    }
}

impl StoreRow {
    pub fn standing_in(&self, rollout: &RolloutName) -> Option<&Standing> {
        self.rollouts
            .iter()
            .find(|standing| standing.rollout == *rollout)
    }
}

impl Standing {
    fn new(rollout: &RolloutName, record: &Record, store: &Store, site: Option<Site>) -> Self {
        let running = store.running.and_then(|number| record.find_release(number));
        let remarks = store.remarks();
        Self {
            rollout: rollout.clone(),
            release: store.running,
            version: running.and_then(|release| version(record, release, site)),
            target: store.target,
            state: store.state,
            serving: store.serving,
            reason: (!remarks.is_empty()).then_some(remarks),
        }
    }

    /// Such as `pos:1.5.0 updated`, or `failing, NOT SERVING`.
    pub fn summary(&self) -> String {
        let version = self
            .version
            .as_ref()
            .map_or(String::new(), |version| format!("{version} "));
        let alarm = if self.serving { "" } else { ", NOT SERVING" };
        format!("{version}{}{alarm}", self.state)
    }
}

/// Of several images it is the first that differs between the releases, as that is the app's and not a sidecar's.
fn version(record: &Record, release: &Release, site: Option<Site>) -> Option<String> {
    let own = release.spec.components().short_images();
    let others = record.releases().map(|other| &**other.spec.components());
    let position = match own.len() {
        1 => None,
        _ => others
            .filter_map(|other| first_difference(&own, other))
            .min(),
    };
    let position = position.unwrap_or(0);
    let image = own.get(position)?;
    if !image.contains("${") {
        return Some(image.clone());
    }
    let site = site?;
    release.spec.check_details(&site).ok()?;
    let templates = release.spec.templates_as_far_as_known(&site);
    let (_, image) = templates.iter().flat_map(Template::images).nth(position)?;
    Some(short_image(image))
}

fn first_difference(images: &[String], other: &Components) -> Option<usize> {
    let others = other.short_images();
    images.iter().position(|image| !others.contains(image))
}
