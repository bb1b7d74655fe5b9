//! `--nodes`, `--zones` and `--where`.

use std::path::Path;

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use crate::fleet::Fleet;
use crate::input::{self, InputError, Source};
use crate::rollout::spec::{Condition, StoreId, Traits};
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Selection {
    /// Stores, as a comma list or @FILE
    #[arg(long, value_name = "LIST")]
    nodes: Vec<String>,
    /// Zones, as a comma list or @FILE
    #[arg(long, value_name = "LIST")]
    zones: Vec<String>,
    /// Only the stores with this node label or inventory column, or with != those without. Repeat it to narrow further
    #[arg(long = "where", value_name = "KEY=VALUE")]
    conditions: Vec<Condition>,
}

/// A name, and the file and line that it came from.
pub struct Listed {
    pub name: String,
    origin: Option<(String, usize)>,
}

impl Listed {
    pub fn error(&self, cause: String) -> anyhow::Error {
        match self.origin.clone() {
            Some((file, line)) => InputError {
                file,
                line: Some(line),
                cause,
            }
            .into(),
            None => usage(cause),
        }
    }
}

/// An empty list is an error: an unset variable in a script must not turn "these stores" into "all".
pub fn read_list(flag: &str, values: &[String]) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for value in values {
        let before = listed.len();
        let file = value.strip_prefix('@');
        let source = match file {
            Some(file) => Source::read(Path::new(file))?,
            None => Source {
                name: String::new(),
                text: value.clone(),
            },
        };
        for (line, name) in input::read_names(&source) {
            let origin = file.map(|_| (source.name.clone(), line));
            listed.push(Listed { name, origin });
        }
        if listed.len() == before {
            return Err(usage(format!("{flag} '{value}' names nothing")));
        }
    }
    Ok(listed)
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        !self.has_lists() && self.conditions.is_empty()
    }

    /// Whether it has `--nodes` or `--zones`, which `--where` then narrows.
    pub fn has_lists(&self) -> bool {
        !self.nodes.is_empty() || !self.zones.is_empty()
    }

    /// Whether it picks stores by what they share, and not each by its name.
    pub fn is_a_group(&self) -> bool {
        !self.zones.is_empty() || (self.nodes.is_empty() && !self.conditions.is_empty())
    }

    /// The nodes, in lower case, and the zones.
    pub fn read(&self) -> Result<(Vec<Listed>, Vec<Listed>)> {
        let mut nodes = read_list("--nodes", &self.nodes)?;
        for node in &mut nodes {
            node.name.make_ascii_lowercase();
        }
        Ok((nodes, read_list("--zones", &self.zones)?))
    }

    /// `None` when none of the flags was given.
    pub fn resolve(&self, status: &Status, fleet: &Fleet) -> Result<Option<Vec<StoreId>>> {
        if self.is_empty() {
            return Ok(None);
        }
        let mut stores = self.listed(status)?;
        self.narrow(&mut stores, &status.record.traits(fleet), |store| store)?;
        Ok(Some(stores))
    }

    /// Keeps the items that meet `--where`. It is an error if none does.
    pub fn narrow<T>(
        &self,
        items: &mut Vec<T>,
        traits: &Traits,
        store_of: impl Fn(&T) -> &str,
    ) -> Result<()> {
        for condition in &self.conditions {
            let refuse = |cause: String| usage(format!("--where {condition}: {cause}"));
            traits.check(condition).map_err(refuse)?;
            items.retain(|item| traits.meets(store_of(item), condition));
            if items.is_empty() {
                return Err(refuse("it leaves no store".to_owned()));
            }
        }
        Ok(())
    }

    /// With no list, it is every store.
    fn listed(&self, status: &Status) -> Result<Vec<StoreId>> {
        if !self.has_lists() {
            return Ok(status.names(|_| true));
        }
        let (nodes, zones) = self.read()?;
        let mut stores = Vec::new();
        for node in &nodes {
            stores.push(
                status
                    .find_store(&node.name)
                    .map_err(|cause| node.error(cause))?,
            );
        }
        for zone in &zones {
            stores.extend(
                status
                    .find_zone(&zone.name)
                    .map_err(|cause| zone.error(cause))?,
            );
        }
        Ok(stores)
    }

    pub fn required(&self, status: &Status, fleet: &Fleet) -> Result<Vec<StoreId>> {
        self.resolve(status, fleet)?
            .ok_or_else(|| usage("say which stores, with --nodes or --zones, or with --where"))
    }
}
