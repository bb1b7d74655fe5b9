//! The flags that make a placement recipe, for `place` and `preview`.

use anyhow::Result;
use clap::Args;

use super::select::read_list;
use crate::config::Config;
use crate::placement::recipes::{Recipe, Spreading};
use crate::rollout::spec::{Off, Period, label_key};

#[derive(Args)]
#[command(next_help_heading = "Placement")]
pub struct Placement {
    /// How many pods [default: the workload's own number]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=150_000))]
    replicas: Option<u32>,
    /// soft, even, one-per-node or host-port:PORT
    #[arg(long, value_name = "HOW")]
    spread: Option<Spreading>,
    /// Stop one old pod before each new one starts
    #[arg(long)]
    kill_first: bool,
    /// Keep it in these zones
    #[arg(long, value_name = "LIST")]
    only_zones: Vec<String>,
    /// Lean towards these zones, and towards staying together
    #[arg(long, value_name = "LIST")]
    prefer_zones: Vec<String>,
    /// Keep every replica in one zone, which `rollwave run` changes if that zone fails
    #[arg(long)]
    one_zone: bool,
    /// How long the zone must be unable to serve first [default: 60s]
    #[arg(long, value_name = "DURATION")]
    failover_after: Option<Period>,
    /// The node label that names a zone
    #[arg(long, value_name = "LABEL", value_parser = label_key)]
    zone_label: Option<Off<String>>,
}

impl Placement {
    pub fn recipe(&self, config: &Config) -> Result<Recipe> {
        let zones = |flag, list| {
            read_list(flag, list).map(|all| all.into_iter().map(|zone| zone.name).collect())
        };
        Ok(Recipe {
            spread: self.spread,
            kill_first: self.kill_first,
            only_zones: zones("--only-zones", &self.only_zones)?,
            prefer_zones: zones("--prefer-zones", &self.prefer_zones)?,
            one_zone: self.one_zone,
            failover_after: self.failover_after.map(Period::get),
            zone_label: match &self.zone_label {
                Some(Off(given)) => given.clone(),
                None => config.defaults().zone_label,
            },
            replicas: self.replicas.map(|replicas| replicas as usize),
        })
    }
}
