//! The API server of a store that is a cluster. All but its identity is as for any other.

use async_trait::async_trait;
use futures::StreamExt;
use jiff::Timestamp;

use super::call::Call;
use super::handle::Cluster;
use super::resource::NAMESPACES;
use super::watch::{self, Extent};
use crate::fleet::Event;
use crate::port::{Feed, PortError, StoreApi};

#[async_trait]
impl StoreApi for Cluster {
    async fn uid(&self) -> Result<String, PortError> {
        let call = Call::select(&NAMESPACES, None, "metadata.name=kube-system").only_metadata();
        let answer = self.ask(call).await;
        if let (Err(PortError::Unauthorized(_)), Some((helpers, helper))) =
            (&answer, &self.login.helper)
        {
            helpers.note_refusal(helper).await;
        }
        let uid = answer?["items"][0]["metadata"]["uid"]
            .as_str()
            .map(str::to_owned);
        uid.ok_or_else(|| PortError::Failed("it has no namespace kube-system".to_owned()))
    }

    async fn list(&self, feed: Feed) -> Result<Event, PortError> {
        let first = watch::feed(self, feed, Extent::List).next().await;
        first.unwrap_or_else(|| Err(PortError::Failed("its list has ended early".to_owned())))
    }

    fn certificate_expiry(&self) -> Option<Timestamp> {
        self.login.expires
    }
}
