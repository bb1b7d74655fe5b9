//! `rollwave stores`

use std::iter;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::cli::backend::Backend;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::ops::Subject;
use crate::ops::visits::round::{self, Need};
use crate::rollout::status::{Standing, StoreRow, StoreTable};

const CSV_HEADER: [&str; 10] = [
    "store",
    "zone",
    "namespace",
    "rollout",
    "release",
    "version",
    "target",
    "state",
    "serving",
    "reason",
];

#[derive(Args)]
pub struct Stores {
    /// The rollouts of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// The form of the output
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Text,
    Json,
    Csv,
}

#[derive(Serialize)]
struct Report<'a> {
    stores: &'a [StoreRow],
}

impl Stores {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        let mut table = StoreTable::default();
        let mut unreadable = Vec::new();
        for namespace in self.namespaces(shell).await? {
            shell.globals.namespace = namespace;
            let session = shell.open(Subject::All).await?;
            shell.forget_session();
            for name in session.view.ready().await?.rollouts.keys() {
                round::refresh(&session, name, Need::Show).await?;
            }
            let snapshot = session.view.ready_without_lag().await?;
            for found in snapshot.readable_rollouts() {
                table.add(&found.status, &snapshot.fleet);
            }
            unreadable.extend(snapshot.unreadable_rollouts());
        }
        match self.output {
            Form::Text => self.print(&table),
            Form::Json => out::json(&Report {
                stores: &table.stores,
            })?,
            Form::Csv => out::csv(CSV_HEADER, table.stores.iter().flat_map(csv_rows))?,
        }
        anyhow::ensure!(unreadable.is_empty(), unreadable.join("; "));
        Ok(())
    }

    /// `None` stands for the context's own.
    async fn namespaces(&self, shell: &Shell<impl Backend>) -> Result<Vec<Option<String>>> {
        if !self.all_namespaces {
            return Ok(vec![shell.globals.namespace.clone()]);
        }
        let inspector = shell.connect().await?.inspector;
        let found = inspector.namespaces_with_rollouts().await?;
        Ok(found.into_iter().map(Some).collect())
    }

    fn print(&self, table: &StoreTable) {
        if table.rollouts.is_empty() {
            let place = if self.all_namespaces { "any" } else { "this" };
            out::aside(format!("There is no rollout in {place} namespace."));
            return;
        }
        let mut header = vec!["STORE".to_owned(), "ZONE".to_owned()];
        for rollout in &table.rollouts {
            header.push(if self.all_namespaces {
                format!("{}/{}", rollout.namespace, rollout.name)
            } else {
                rollout.name.clone()
            });
        }
        let row = |store: &StoreRow| {
            let standings = table
                .rollouts
                .iter()
                .map(|rollout| store.standing_in(rollout));
            let cells = standings.map(|found| found.map_or("-".to_owned(), Standing::summary));
            let place = [store.name.to_string(), store.zone.to_string()];
            Vec::from_iter(iter::chain(place, cells))
        };
        out::wide_table(&header, table.stores.iter().map(row));
    }
}

fn csv_rows(store: &StoreRow) -> impl Iterator<Item = [String; CSV_HEADER.len()]> {
    store.rollouts.iter().map(|standing| {
        [
            store.name.to_string(),
            store.zone.to_string(),
            standing.rollout.namespace.clone(),
            standing.rollout.name.clone(),
            cell(standing.release),
            cell(standing.version.as_ref()),
            cell(standing.target),
            standing.state.to_string(),
            standing.serving.to_string(),
            cell(standing.reason.as_ref()),
        ]
    })
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}
