//! A real cluster. This is the only code that uses the Kubernetes client.

mod busy;
mod call;
mod cause;
mod clock;
mod connect;
mod dropped;
mod error;
mod exec;
mod handle;
mod inspect;
mod kubeconfig;
mod logs;
mod outside;
mod prometheus;
mod proxy;
mod request;
mod resource;
mod sign_in;
mod tls;
mod transport;
mod watch;
mod wire;

use async_trait::async_trait;
use futures::stream::BoxStream;
use jiff::Timestamp;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;

use self::call::{Call, Mode};
pub use self::exec::become_helper;
pub use self::handle::Cluster;
use self::request::Answer;
use crate::fleet::metrics::Prometheus;
use crate::fleet::write::Kind;
use crate::fleet::{Event, Labels, PlainWorkload, Write};
use crate::port::inspect::{About, ClusterEvent, Condition};
use crate::port::{Feed, LogRequest, Login, Place, Port, PortError, Right};

impl Cluster {
    /// Every change goes through here, so this is the one place that enforces read-only.
    async fn change(&self, write: &Write, mode: Mode) -> Result<Answer, PortError> {
        if self.place.read_only {
            return Err(PortError::ReadOnly);
        }
        self.call(Call::write(write, &self.place.namespace, mode))
            .await
    }
}

#[async_trait]
impl Port for Cluster {
    fn place(&self) -> &Place {
        &self.place
    }

    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    async fn user(&self) -> String {
        let answer = self.call(Call::who_am_i()).await.ok();
        let review = answer
            .and_then(|answer| serde_json::from_slice::<SelfSubjectReview>(&answer.body).ok());
        review
            .and_then(|review| review.status?.user_info?.username)
            .unwrap_or_else(|| self.fallback_user.clone())
    }

    async fn version(&self) -> Result<String, PortError> {
        Ok(self.ask(Call::version()).await?["gitVersion"]
            .as_str()
            .unwrap_or("(unknown)")
            .to_owned())
    }

    async fn may(&self, right: &Right<'_>) -> Result<bool, PortError> {
        Ok(self.ask(Call::may_i(right, &self.place.namespace)).await?["status"]["allowed"] == true)
    }

    fn watch(&self, feed: Feed) -> BoxStream<'static, Result<Event, PortError>> {
        watch::feed(self, feed)
    }

    async fn write(&self, write: &Write) -> Result<(), PortError> {
        self.change(write, Mode::ForReal).await.map(drop)
    }

    async fn rehearse(&self, write: &Write) -> Result<Vec<String>, PortError> {
        let Answer { body, mut warnings } = self.change(write, Mode::DryRun).await?;
        let kept = serde_json::from_slice(&body).unwrap_or_default();
        match write {
            // A recipe without one of its fields would not keep its promise.
            Write::PlainWorkload(workload) => {
                let dropped = dropped::fields(workload.document(), &kept);
                if !dropped.is_empty() {
                    return Err(PortError::Refused {
                        message: dropped.join("; "),
                        fields: Vec::new(),
                    });
                }
            }
            Write::Deployment { body, .. } => {
                warnings.extend(dropped::fields(&serde_json::json!(body), &kept))
            }
            _ => {}
        }
        Ok(warnings)
    }

    fn logs(&self, request: &LogRequest) -> BoxStream<'static, Result<String, PortError>> {
        logs::lines(self, request)
    }

    async fn conditions(&self, node: &str) -> Result<Vec<Condition>, PortError> {
        self.read_conditions(node).await
    }

    async fn events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError> {
        self.read_events(about).await
    }

    async fn namespaces(&self) -> Result<Vec<String>, PortError> {
        self.read_namespaces().await
    }

    async fn query(
        &self,
        source: &Prometheus,
        login: &Login,
        query: &str,
    ) -> Result<Vec<Labels>, PortError> {
        self.ask_prometheus(source, login, query).await
    }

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

    async fn list(&self, kind: Kind) -> Result<Vec<PlainWorkload>, PortError> {
        let answer = self
            .call(Call::list(
                resource::Resource::of(kind),
                &self.place.namespace,
            ))
            .await?;
        let list = serde_json::from_slice::<wire::Wholes>(&answer.body);
        let list =
            list.map_err(|error| PortError::Failed(format!("its answer cannot be read: {error}")))?;
        Ok(list
            .items
            .into_iter()
            .map(|whole| whole.into_plain_workload(kind))
            .collect())
    }

    async fn fetch(&self, kind: Kind, name: &str) -> Result<Option<PlainWorkload>, PortError> {
        match self
            .call(Call::get(
                resource::Resource::of(kind),
                &self.place.namespace,
                name,
            ))
            .await
        {
            Ok(answer) => serde_json::from_slice::<wire::Whole>(&answer.body)
                .map(|whole| Some(whole.into_plain_workload(kind)))
                .map_err(|error| PortError::Failed(format!("its answer cannot be read: {error}"))),
            Err(PortError::Conflict(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
