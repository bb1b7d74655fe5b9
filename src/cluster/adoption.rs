//! Taking over an object that a store's cluster has already, and handing it back.
//!
//! The object as it was is kept beside it in a Secret, as it may be one itself. So a hand-back needs nothing of the record.

use std::convert::identity;

use http::Method;
use k8s_openapi::ByteString;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::Call;
use super::handle::Cluster;
use super::request::Answer;
use super::resource::{Resource, SECRETS};
use super::wire::{HAND_BACK_MANAGER, ManagedFields};
use crate::fleet::labels;
use crate::fleet::objects::Seen;
use crate::fleet::stack::StackWrite;
use crate::port::PortError;

/// Where the Secret goes for an object that has no namespace.
const NO_NAMESPACE: &str = "kube-system";
const KEY: &str = "object.json";

impl Cluster {
    /// Saves the object and marks it, and returns the write as it goes over the object then.
    pub(super) async fn adopt(&self, write: &StackWrite) -> Result<StackWrite, PortError> {
        let over = expected(write)?;
        let found = self.find(write, identity).await?;
        if found["metadata"]["uid"] != *over.uid
            || found["metadata"]["resourceVersion"] != *over.version
        {
            return Err(PortError::Conflict(format!("{write} has changed")));
        }
        // A driver that was killed has saved it already, with the managers that it had.
        if found["metadata"]["labels"][labels::ADOPTED].is_null() {
            self.save(write, over, found.clone()).await?;
        }
        let mark = json!({"labels": {labels::ADOPTED: "true"}});
        self.take_over(write, &found, ManagedFields::is_a_deployer, mark)
            .await
    }

    pub(super) async fn hand_back(&self, write: &StackWrite) -> Result<Answer, PortError> {
        let over = expected(write)?;
        let (namespace, name) = place_of_the_secret(write, over);
        let secrets: Vec<Value> = self
            .items(Call::select(
                &SECRETS,
                Some(namespace),
                &format!("metadata.name={name}"),
            ))
            .await?;
        let Some(mut object) = secrets.first().and_then(saved_object) else {
            return Err(PortError::Refused {
                message: format!(
                    "it cannot be handed back, as the Secret {namespace}/{name} no longer holds what it was"
                ),
                fields: Vec::new(),
            });
        };
        object["metadata"]["resourceVersion"] = json!(over.version);
        let resource = Resource::from(&*write.resource);
        let answer = self
            .call(
                Call::change(
                    Method::PUT,
                    &resource,
                    write.namespace_if_any(),
                    &write.name,
                    object,
                )
                .by(HAND_BACK_MANAGER),
            )
            .await?;
        // One that stays does no harm, and the next adoption replaces it.
        let _ = self.call(Call::delete(&SECRETS, namespace, &name)).await;
        Ok(answer)
    }

    async fn save(
        &self,
        write: &StackWrite,
        over: &Seen,
        mut object: Value,
    ) -> Result<(), PortError> {
        let (api_version, kind) = (write.resource.api_version(), &write.resource.kind);
        object["apiVersion"] = json!(api_version);
        object["kind"] = json!(kind);
        if let Some(fields) = object.as_object_mut() {
            fields.remove("status");
        }
        let (namespace, name) = place_of_the_secret(write, over);
        let owner =
            json!({"apiVersion": api_version, "kind": kind, "name": write.name, "uid": over.uid});
        let secret = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "ownerReferences": [owner]},
            "type": labels::ADOPTED,
            "data": {KEY: ByteString(object.to_string().into_bytes())},
        });
        let send = |method| {
            self.call(Call::change(
                method,
                &SECRETS,
                Some(namespace),
                &name,
                secret.clone(),
            ))
        };
        match send(Method::POST).await {
            Err(PortError::Conflict(_)) => send(Method::PATCH).await.map(drop),
            other => other.map(drop),
        }
    }
}

fn expected(write: &StackWrite) -> Result<&Seen, PortError> {
    write
        .over
        .as_ref()
        .ok_or_else(|| PortError::Conflict(format!("{write} is not there")))
}

fn place_of_the_secret<'a>(write: &'a StackWrite, over: &Seen) -> (&'a str, String) {
    (
        write.namespace_if_any().unwrap_or(NO_NAMESPACE),
        format!("rollwave-adopted-{}", over.uid),
    )
}

fn saved_object(secret: &Value) -> Option<Value> {
    let ByteString(bytes) = ByteString::deserialize(&secret["data"][KEY]).ok()?;
    serde_json::from_slice(&bytes).ok().filter(Value::is_object)
}
