//! Runs a release's metric checks.

use std::sync::Arc;

use futures::future::join_all;

use super::error::Error;
use crate::config::prometheus::Servers;
use crate::fleet::metrics::Prometheus;
use crate::fleet::{Labels, text};
use crate::port::{Clock, Metrics, PortError};
use crate::rollout::engine::CheckResults;
use crate::rollout::record::{Checked, Record};
use crate::rollout::spec::{StoreId, promql};
use crate::rollout::status::Status;

/// The labels by which scrape configs commonly name a node.
const NODE_LABELS: [&str; 6] = [
    "node",
    "nodename",
    "node_name",
    "kubernetes_node",
    "store",
    "instance",
];

#[derive(Clone)]
pub struct Checker {
    metrics: Arc<dyn Metrics>,
    clock: Arc<dyn Clock>,
    servers: Arc<Servers>,
}

impl Checker {
    pub fn new(metrics: Arc<dyn Metrics>, clock: Arc<dyn Clock>, servers: Servers) -> Self {
        Self {
            metrics,
            clock,
            servers: Arc::new(servers),
        }
    }

    /// Returns `None` when there is nothing to check.
    pub async fn run(&self, status: &Status) -> Option<CheckResults> {
        let record = &status.record;
        let policy = record.policy();
        let [updated, rest] = status.groups_to_check()?;
        let source = policy.prometheus.as_ref()?;
        let at = self.clock.now();
        let runs = policy.checks.iter().map(|query| {
            let filled = promql::fill(query, &updated, &rest);
            self.run_one(record, source, query, filled)
        });
        let answers = join_all(runs).await;

        let mut failure = None;
        // It becomes `None` once a query gives no answer, as no store is then known to pass.
        let mut stores = Some(Vec::new());
        for (query, answer) in policy.checks.iter().zip(answers) {
            let check = format!("the check `{}`", text::shorten(query, 80));
            match answer {
                Ok(series) if series.is_empty() => {}
                Ok(series) => {
                    let reason = format!("{check} fails");
                    if let Some(stores) = &mut stores {
                        let named = series
                            .iter()
                            .filter_map(|labels| store_of(labels, query, status));
                        stores.extend(named.map(|name| (name, reason.clone())));
                    }
                    failure.get_or_insert(reason);
                }
                Err(cause) => {
                    failure = Some(format!("{check} gave no verdict: {cause}"));
                    stores = None;
                }
            }
        }
        match &failure {
            None => tracing::info!(rollout = record.name, "the checks pass"),
            Some(cause) => tracing::warn!(rollout = record.name, cause, "the checks fail"),
        }
        Some(CheckResults {
            release: record.release.number,
            queries: policy.checks.clone(),
            checked: Checked {
                stage: record.stage,
                at,
                failure,
            },
            stores,
        })
    }

    /// The series that fail one check, or why it gave no verdict.
    async fn run_one(
        &self,
        record: &Record,
        source: &Prometheus,
        query: &str,
        filled: String,
    ) -> Result<Vec<Labels>, String> {
        let series = self
            .query(source, &filled)
            .await
            .map_err(|error| error.to_string())?;
        if !series.is_empty() {
            return Ok(series);
        }
        match self.find_absent_metric(record, source, query).await {
            Ok(None) => Ok(series),
            Ok(Some(why)) => Err(why),
            Err(error) => Err(error.to_string()),
        }
    }

    /// Has Prometheus judge a new release's queries, and returns warnings.
    pub async fn validate(&self, record: &Record) -> Result<Vec<String>, Error> {
        let policy = record.policy();
        let Some(source) = &policy.prometheus else {
            return Ok(Vec::new());
        };
        let fleet = all_stores(record);
        let mut warnings = Vec::new();
        for query in &policy.checks {
            // The query is tried at its longest, which may be too long for a gateway or take another right.
            match self
                .query(source, &promql::fill(query, &fleet, &fleet))
                .await
            {
                Ok(_) => {}
                Err(PortError::Refused { message, .. }) => {
                    return Err(Error::invalid(format!("--check '{query}': {message}")));
                }
                Err(error) => return Err(error.into()),
            }
            // This is only a warning, as the new version may be the first to export the metric.
            if let Some(why) = self.find_absent_metric(record, source, query).await? {
                warnings.push(format!("the gate stays closed while {why}"));
            }
        }
        Ok(warnings)
    }

    async fn query(&self, source: &Prometheus, query: &str) -> Result<Vec<Labels>, PortError> {
        let login = self.servers.login(source).map_err(PortError::Unreachable)?;
        self.metrics.query(source, &login, query).await
    }

    /// A query on a misspelt metric or label, or on a label that holds no store's name, returns nothing and so would
    /// pass for ever.
    async fn find_absent_metric(
        &self,
        record: &Record,
        source: &Prometheus,
        query: &str,
    ) -> Result<Option<String>, PortError> {
        let fleet = all_stores(record);
        let may_be_absent = &record.policy().may_be_absent;
        for (metric, picker) in promql::metrics(query) {
            if may_be_absent.iter().any(|known| known == metric) {
                continue;
            }
            let having = picker
                .map(|picker| format!(",{}", picker.matching(&fleet)))
                .unwrap_or_default();
            let probe = format!("count({{__name__={metric:?}{having}}})");
            if self.query(source, &probe).await?.is_empty() {
                let with = picker
                    .map(|picker| format!(" whose {} names a store", picker.label))
                    .unwrap_or_default();
                return Ok(Some(format!(
                    "Prometheus has no series of {metric}{with}; if that is as it should be, pass --may-be-absent {metric}"
                )));
            }
        }
        Ok(None)
    }
}

fn all_stores(record: &Record) -> Vec<&str> {
    record.stores.iter().map(|entry| &*entry.name).collect()
}

fn store_of(labels: &Labels, query: &str, status: &Status) -> Option<StoreId> {
    let own = promql::metrics(query)
        .into_iter()
        .filter_map(|(_, picker)| Some(picker?.label));
    let mut values = own.chain(NODE_LABELS).filter_map(|key| labels.get(key));
    values
        .find_map(|value| status.store(value.split(':').next()?))
        .map(|store| store.name.clone())
}
