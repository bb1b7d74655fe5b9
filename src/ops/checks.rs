//! Runs a release's metric checks.

use futures::future::join_all;
use tokio::time::timeout;

use super::{Error, Session, Snapshot, commit};
use crate::fleet::metrics::Prometheus;
use crate::fleet::{Labels, text};
use crate::port::PortError;
use crate::rollout::checks::{self, Findings};
use crate::rollout::record::Checked;
use crate::rollout::{Name, Record, Survey, promql};

/// The labels by which scrape configs commonly name a node.
const NODE_LABELS: [&str; 6] = [
    "node",
    "nodename",
    "node_name",
    "kubernetes_node",
    "store",
    "instance",
];

impl Session {
    /// `None` when there is nothing to check.
    pub(super) async fn run_checks(&self, survey: &Survey) -> Option<Findings> {
        let (record, policy, [updated, rest]) = (
            &survey.record,
            survey.record.policy(),
            survey.groups_to_check()?,
        );
        let (source, at) = (policy.prometheus.as_ref()?, self.now());
        let run = async |query: &String| {
            let series = self
                .query(source, &promql::fill(query, &updated, &rest))
                .await
                .map_err(|error| error.to_string())?;
            let absent = if series.is_empty() {
                self.absent(record, source, query).await
            } else {
                Ok(None)
            };
            absent
                .map_err(|error| error.to_string())?
                .map_or(Ok(series), Err)
        };
        let (mut failure, mut stores) = (None, Some(Vec::new()));
        for (query, answer) in policy
            .checks
            .iter()
            .zip(join_all(policy.checks.iter().map(run)).await)
        {
            let check = format!("the check `{}`", text::shorten(query, 80));
            match answer {
                Ok(series) if series.is_empty() => {}
                Ok(series) => {
                    let named = series
                        .iter()
                        .filter_map(|labels| store_of(labels, query, survey));
                    stores.iter_mut().for_each(|stores| {
                        stores.extend(named.clone().map(|name| (name, format!("{check} fails"))))
                    });
                    failure.get_or_insert(format!("{check} fails"));
                }
                Err(cause) => {
                    (failure, stores) = (Some(format!("{check} gave no verdict: {cause}")), None)
                }
            }
        }
        Some(Findings {
            release: record.release.number,
            checked: Checked {
                stage: record.stage,
                at,
                failure,
            },
            stores,
        })
    }

    /// Runs checks that have failed again and stores the result, for a command that will not stay to see a driver do so.
    pub async fn recheck(&self, name: &str) -> Result<(), Error> {
        let snapshot = self.snapshot();
        let found = snapshot.rollout(name)?;
        if found
            .stored
            .checked
            .as_ref()
            .is_none_or(|checked| checked.failure.is_none())
        {
            return Ok(());
        }
        self.store_checks(name).await
    }

    /// Runs the checks and stores what they find, whatever was stored before.
    pub async fn store_checks(&self, name: &str) -> Result<(), Error> {
        let snapshot = self.snapshot();
        let found = snapshot.rollout(name)?;
        let (mut next, findings) = (
            Record::clone(&found.stored),
            self.run_checks(&found.survey).await,
        );
        checks::absorb(&mut next, findings.as_ref(), self.now());
        if next == *found.stored || !found.survey.is_record_current() {
            return Ok(());
        }
        match commit::store(self, next, Some(found)).await {
            Ok(()) => {
                let is_stored = |later: &Snapshot| {
                    later
                        .rollout(name)
                        .is_ok_and(|later| later.head != found.head)
                };
                let _ = timeout(commit::CATCH_UP, self.until(is_stored)).await;
            }
            // If another writer came first, that is a driver, and it runs them itself.
            Err(Error::Port(PortError::Conflict(_))) => {}
            Err(error) => self.remark(
                name,
                &format!("cannot store what the checks found: {error}"),
            ),
        }
        Ok(())
    }

    async fn query(&self, source: &Prometheus, query: &str) -> Result<Vec<Labels>, PortError> {
        let login = self
            .prometheus
            .login(source)
            .map_err(PortError::Unreachable)?;
        self.port.query(source, &login, query).await
    }

    /// A query on a misspelt metric or label, or on a label that holds no store's name, returns nothing and so would
    /// pass for ever.
    async fn absent(
        &self,
        record: &Record,
        source: &Prometheus,
        query: &str,
    ) -> Result<Option<String>, PortError> {
        let fleet = everywhere(record);
        for (metric, picker) in promql::metrics(query) {
            let having = picker
                .map(|picker| format!(",{}", picker.matching(&fleet)))
                .unwrap_or_default();
            let probe = format!("count({{__name__={metric:?}{having}}})");
            if !record
                .policy()
                .may_be_absent
                .iter()
                .any(|known| known == metric)
                && self.query(source, &probe).await?.is_empty()
            {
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

    /// Has Prometheus judge a new release's queries, and returns warnings.
    pub(super) async fn try_checks(&self, record: &Record) -> Result<Vec<String>, Error> {
        let (policy, fleet, mut warnings) = (record.policy(), everywhere(record), Vec::new());
        let Some(source) = &policy.prometheus else {
            return Ok(warnings);
        };
        for query in &policy.checks {
            // At its longest, which may be too long for a gateway or take another right.
            match self
                .query(source, &promql::fill(query, &fleet, &fleet))
                .await
            {
                Err(PortError::Refused { message, .. }) => {
                    return Err(Error::invalid(format!("--check '{query}': {message}")));
                }
                answer => drop(answer?),
            }
            // The new version may be the first to export it.
            warnings.extend(
                self.absent(record, source, query)
                    .await?
                    .map(|why| format!("the gate stays closed while {why}")),
            );
        }
        Ok(warnings)
    }
}

fn everywhere(record: &Record) -> Vec<&str> {
    record.stores.iter().map(|entry| &*entry.name).collect()
}

fn store_of(labels: &Labels, query: &str, survey: &Survey) -> Option<Name> {
    let own = promql::metrics(query)
        .into_iter()
        .filter_map(|(_, picker)| Some(picker?.label));
    let mut values = own.chain(NODE_LABELS).filter_map(|key| labels.get(key));
    values
        .find_map(|value| survey.store(value.split(':').next()?))
        .map(|store| store.name.clone())
}
