//! `--nodes` and `--zones`.

use std::path::Path;

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use crate::input::{self, InputError, Source};
use crate::rollout::spec::StoreId;
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Selection {
    /// Stores, as a comma list or @FILE
    #[arg(long, value_name = "LIST")]
    nodes: Vec<String>,
    /// Zones, as a comma list or @FILE
    #[arg(long, value_name = "LIST")]
    zones: Vec<String>,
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
        self.nodes.is_empty() && self.zones.is_empty()
    }

    pub fn has_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    /// The nodes, in lower case, and the zones.
    pub fn read(&self) -> Result<(Vec<Listed>, Vec<Listed>)> {
        let mut nodes = read_list("--nodes", &self.nodes)?;
        for node in &mut nodes {
            node.name.make_ascii_lowercase();
        }
        Ok((nodes, read_list("--zones", &self.zones)?))
    }

    /// `None` when neither flag was given.
    pub fn resolve(&self, status: &Status) -> Result<Option<Vec<StoreId>>> {
        if self.is_empty() {
            return Ok(None);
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
        Ok(Some(stores))
    }

    pub fn required(&self, status: &Status) -> Result<Vec<StoreId>> {
        self.resolve(status)?
            .ok_or_else(|| usage("say which stores, with --nodes or --zones"))
    }
}
