//! The ports of a real cluster.

use async_trait::async_trait;
use futures::stream::BoxStream;
use jiff::Timestamp;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use serde::de::DeserializeOwned;

use super::call::{Call, Mode};
use super::handle::Cluster;
use super::request::Answer;
use super::resource::Resource;
use super::watch::Extent;
use super::{dropped, logs, outside, watch, wire};
use crate::fleet::metrics::Prometheus;
use crate::fleet::stack::{Edit, OthersFields};
use crate::fleet::write::Kind;
use crate::fleet::{Labels, PlainWorkload, Pod, Write};
use crate::port::inspect::{About, ClusterEvent, Condition};
use crate::port::{
    Clock, Events, Feed, Identity, Inspector, LogRequest, Login, Metrics, PortError, Right,
    Watcher, Webhook, WorkloadReader, Writer,
};

impl Clock for Cluster {
    fn now(&self) -> Timestamp {
        self.clock.now()
    }
}

impl Watcher for Cluster {
    fn watch(&self, feed: Feed) -> Events {
        watch::feed(self, feed, Extent::Changes)
    }
}

/// Every change goes through here, so this is the one place that enforces read-only.
async fn change(cluster: &Cluster, write: &Write, mode: Mode) -> Result<Answer, PortError> {
    if cluster.place.read_only {
        return Err(PortError::ReadOnly);
    }
    if let Write::Stack(write) = write
        && mode == Mode::ForReal
    {
        let prepared = match write.edit {
            Edit::HandBack => return cluster.hand_back(write).await,
            Edit::Apply {
                others: OthersFields::Adopt,
                ..
            } => Some(cluster.adopt(write).await?),
            Edit::Apply {
                others: OthersFields::UndoEdits,
                ..
            } => Some(cluster.take_over_edits(write).await?),
            _ => None,
        };
        if let Some(prepared) = prepared {
            return cluster
                .call(Call::write(
                    &prepared.into(),
                    &cluster.place.namespace,
                    mode,
                ))
                .await;
        }
    }
    cluster
        .call(Call::write(write, &cluster.place.namespace, mode))
        .await
}

#[async_trait]
impl Writer for Cluster {
    async fn write(&self, write: &Write) -> Result<(), PortError> {
        change(self, write, Mode::ForReal).await.map(drop)
    }

    async fn dry_run(&self, write: &Write) -> Result<Vec<String>, PortError> {
        let Answer { body, mut warnings } = change(self, write, Mode::DryRun).await?;
        let kept = serde_json::from_slice(&body).unwrap_or_default();
        match write {
            // A recipe without one of its fields would not keep its promise.
            Write::PlainWorkload(workload) => refuse_if_dropped(workload.document(), &kept)?,
            Write::Stack(write)
                if write.cluster.is_some() && write.resource.category.has_pods() =>
            {
                if let Edit::Apply { object, .. } = &write.edit {
                    refuse_if_dropped(&serde_json::json!(object), &kept)?;
                }
            }
            Write::Deployment { body, .. } => {
                warnings.extend(dropped::fields(&serde_json::json!(body), &kept))
            }
            _ => {}
        }
        Ok(warnings)
    }
}

#[async_trait]
impl Identity for Cluster {
    async fn user(&self) -> String {
        let answer = self.call(Call::who_am_i()).await.ok();
        let review = answer
            .and_then(|answer| serde_json::from_slice::<SelfSubjectReview>(&answer.body).ok());
        review
            .and_then(|review| review.status?.user_info?.username)
            .unwrap_or_else(|| self.fallback_user.clone())
    }

    async fn may(&self, right: &Right<'_>) -> Result<bool, PortError> {
        let review = self.ask(Call::may_i(right, &self.place.namespace)).await?;
        Ok(review["status"]["allowed"] == true)
    }

    async fn server_version(&self) -> Result<String, PortError> {
        let answer = self.ask(Call::version()).await?;
        let version = answer["gitVersion"].as_str().unwrap_or("(unknown)");
        Ok(version.to_owned())
    }
}

#[async_trait]
impl Inspector for Cluster {
    fn logs(&self, request: &LogRequest) -> BoxStream<'static, Result<String, PortError>> {
        logs::lines(self, request)
    }

    async fn conditions(&self, node: &str) -> Result<Vec<Condition>, PortError> {
        self.read_conditions(node).await
    }

    async fn events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError> {
        self.read_events(about).await
    }

    async fn object(&self, about: &About) -> Result<Option<serde_json::Value>, PortError> {
        self.read_object(about).await
    }

    async fn namespaces(&self) -> Result<Vec<String>, PortError> {
        self.read_namespaces().await
    }

    async fn namespaces_with_rollouts(&self) -> Result<Vec<String>, PortError> {
        self.read_namespaces_with_rollouts().await
    }
}

#[async_trait]
impl Metrics for Cluster {
    async fn query(
        &self,
        source: &Prometheus,
        login: &Login,
        query: &str,
    ) -> Result<Vec<Labels>, PortError> {
        self.ask_prometheus(source, login, query).await
    }
}

#[async_trait]
impl Webhook for Cluster {
    async fn post(&self, url: &str, body: String) -> Result<(), PortError> {
        let headers =
            http::Request::builder().header(http::header::CONTENT_TYPE, "application/json");
        let status = outside::post(url, headers, body)
            .await
            .map_err(PortError::Unreachable)?
            .status;
        if status.is_success() {
            Ok(())
        } else {
            Err(PortError::Unreachable(format!("it answered {status}")))
        }
    }
}

#[async_trait]
impl WorkloadReader for Cluster {
    async fn list(&self, kind: Kind) -> Result<Vec<PlainWorkload>, PortError> {
        let call = Call::list(Resource::of(kind), &self.place.namespace);
        let list: wire::Wholes = parse(&self.call(call).await?)?;
        let items = list.items.into_iter();
        Ok(items.map(|whole| whole.into_plain_workload(kind)).collect())
    }

    async fn fetch(&self, kind: Kind, name: &str) -> Result<Option<PlainWorkload>, PortError> {
        let call = Call::get(Resource::of(kind), &self.place.namespace, name);
        match self.call(call).await {
            Ok(answer) => Ok(Some(
                parse::<wire::Whole>(&answer)?.into_plain_workload(kind),
            )),
            Err(PortError::Conflict(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn pods_on(&self, node: &str) -> Result<Vec<Pod>, PortError> {
        let namespace = Some(self.place.namespace.as_str());
        let call = Call::select(
            Resource::of(Kind::Pod),
            namespace,
            &format!("spec.nodeName={node}"),
        );
        let pods: Vec<wire::Pod> = self.items(call).await?;
        Ok(pods.into_iter().map(wire::Wire::slim).collect())
    }
}

fn parse<T: DeserializeOwned>(answer: &Answer) -> Result<T, PortError> {
    serde_json::from_slice(&answer.body)
        .map_err(|error| PortError::Failed(format!("its answer cannot be read: {error}")))
}

fn refuse_if_dropped(sent: &serde_json::Value, kept: &serde_json::Value) -> Result<(), PortError> {
    let dropped = dropped::fields(sent, kept);
    if dropped.is_empty() {
        return Ok(());
    }
    Err(PortError::Refused {
        message: dropped.join("; "),
        fields: Vec::new(),
    })
}
