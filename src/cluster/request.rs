//! Single requests: each write as HTTP, with its preconditions, and a deadline on all.

use std::time::Duration;

use http::Method;
use k8s_openapi::ByteString;
use kube::client::Body;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::Cluster;
use super::busy::{self, Tries};
use super::error::Attempt;
use super::resource::{self, Resource};
use super::sign_in::copy;
use super::wire::{BYTES_KEY, TEXT_KEY};
use crate::fleet::objects::Seen;
use crate::fleet::write::Notice;
use crate::fleet::{Blob, Lease, Write, labels};
use crate::port::{PortError, Right};

const DEADLINE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    ForReal,
    DryRun,
}

pub struct Call {
    method: Method,
    /// As a role would name it.
    resource: &'static str,
    namespace: Option<String>,
    path: String,
    body: Value,
}

pub struct Answer {
    pub body: Vec<u8>,
    pub warnings: Vec<String>,
}

impl Call {
    fn new(
        method: Method,
        resource: &'static Resource,
        namespace: Option<&str>,
        name: &str,
        body: Value,
    ) -> Self {
        let tail = if method == Method::POST {
            String::new()
        } else {
            format!("/{name}")
        };
        Self {
            path: resource.path(namespace) + &tail,
            method,
            resource: resource.plural,
            namespace: namespace.map(str::to_owned),
            body,
        }
    }

    pub fn get(resource: &'static Resource, namespace: &str, name: &str) -> Self {
        Self::new(Method::GET, resource, Some(namespace), name, Value::Null)
    }

    pub fn list(resource: &'static Resource, namespace: &str) -> Self {
        Self {
            path: resource.path(Some(namespace)),
            ..Self::get(resource, namespace, "")
        }
    }

    pub fn select(resource: &'static Resource, namespace: Option<&str>, fields: &str) -> Self {
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("fieldSelector", fields)
            .finish();
        let path = format!("{}?{query}", resource.path(namespace));
        Self {
            path,
            ..Self::new(Method::GET, resource, namespace, "", Value::Null)
        }
    }

    pub fn who_am_i() -> Self {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        Self::new(Method::POST, &resource::SELF_REVIEWS, None, "", review)
    }

    pub fn version() -> Self {
        Self {
            method: Method::GET,
            resource: "version",
            namespace: None,
            path: "/version".to_owned(),
            body: Value::Null,
        }
    }

    pub fn may_i(right: &Right, namespace: &str) -> Self {
        let (resource, subresource) = right
            .resource
            .split_once('/')
            .unwrap_or((right.resource, ""));
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": {
                "verb": right.verb,
                "group": right.group,
                "resource": resource,
                "subresource": subresource,
                "namespace": if right.namespaced { namespace } else { "" },
            }},
        });
        Self::new(Method::POST, &resource::ACCESS_REVIEWS, None, "", review)
    }

    pub fn write(write: &Write, namespace: &str, mode: Mode) -> Self {
        let (kind, name) = write.target();
        let call =
            |method, body| Self::new(method, Resource::of(kind), Some(namespace), name, body);
        let put = |mut body: Value, over: Option<&Seen>| match over {
            Some(Seen { uid, version }) => {
                (body["metadata"]["uid"], body["metadata"]["resourceVersion"]) =
                    (json!(uid), json!(version));
                call(Method::PUT, body)
            }
            None => call(Method::POST, body),
        };
        // A DELETE with a body takes its options from there alone.
        let delete = |uid: &str, version: Option<&str>, grace_seconds: Option<u32>| {
            let options = json!({
                "preconditions": {"uid": uid, "resourceVersion": version},
                "gracePeriodSeconds": grace_seconds,
                "propagationPolicy": "Background",
                "dryRun": if mode == Mode::DryRun { &["All"][..] } else { &[] },
            });
            call(Method::DELETE, options)
        };
        let mut call = match write {
            Write::Deployment { body, over } => put(json!(body), over.as_ref()),
            Write::Head { blob, over } => put(config_map(blob, false), over.as_ref()),
            Write::Chunk(blob) => put(config_map(blob, true), None),
            Write::Lease { lease, over } => {
                let spec = json!({"holderIdentity": lease.holder, "leaseDurationSeconds": lease.seconds, "renewTime": format!("{:.6}", lease.renewed)});
                let annotations = json!({Lease::FEATURES: lease.features.join(",")});
                let metadata =
                    json!({"name": name, "labels": lease.meta.labels, "annotations": annotations});
                put(json!({"metadata": metadata, "spec": spec}), over.as_ref())
            }
            Write::PlainWorkload(workload) => {
                put(workload.document().clone(), write.over().as_ref())
            }
            Write::Config(body) => put(json!(body), None),
            Write::Relabel { pod, labels } => call(
                Method::PATCH,
                json!({"metadata": {"uid": pod.uid, "labels": labels}}),
            ),
            Write::Pod(body) => {
                let mut pod = json!(body.pod);
                pod["metadata"]["name"] = json!(name);
                put(pod, None)
            }
            Write::Event(notice) => put(event(notice, namespace), None),
            Write::Fence { over, serial, .. } => call(
                Method::PATCH,
                json!({"metadata": {"resourceVersion": over.version, "labels": {labels::FENCE: serial.to_string()}}}),
            ),
            Write::ScaleToZero { over, .. } => {
                let whole = call(
                    Method::PATCH,
                    json!({"metadata": {"resourceVersion": over.version}, "spec": {"replicas": 0}}),
                );
                Self {
                    path: whole.path + "/scale",
                    resource: "replicasets/scale",
                    ..whole
                }
            }
            Write::Delete { uid, version, .. } => return delete(uid, version.as_deref(), None),
            Write::ForceDeletePod { over, .. } => {
                return delete(&over.uid, Some(&over.version), Some(0));
            }
        };
        call.path += "?fieldManager=rollwave&fieldValidation=Strict";
        call.path += if mode == Mode::DryRun {
            "&dryRun=All"
        } else {
            ""
        };
        call
    }

    fn verb(&self) -> &'static str {
        match self.method {
            Method::POST => "create",
            Method::PUT => "update",
            Method::PATCH => "patch",
            Method::DELETE => "delete",
            _ if self.path.ends_with(self.resource) || self.path.contains("?fieldSelector=") => {
                "list"
            }
            _ => "get",
        }
    }
}

fn event(notice: &Notice, namespace: &str) -> Value {
    let ((kind, about), at) = (&notice.about, format!("{:.0}", notice.at));
    json!({
        "metadata": {"name": notice.name},
        "involvedObject": {
            "apiVersion": Resource::of(*kind).api_version(),
            "kind": format!("{kind:?}"),
            "namespace": namespace,
            "name": about.name,
            "uid": about.uid,
        },
        "type": if notice.warning { "Warning" } else { "Normal" },
        "reason": notice.reason,
        "message": notice.message,
        "source": {"component": "rollwave"},
        "firstTimestamp": at,
        "lastTimestamp": at,
        "count": 1,
    })
}

fn config_map(blob: &Blob, immutable: bool) -> Value {
    let mut body = json!({
        "metadata": {"name": blob.meta.name, "labels": blob.meta.labels},
        "immutable": immutable,
        "binaryData": {BYTES_KEY: ByteString(blob.bytes.to_vec())},
    });
    if !blob.text.is_empty() {
        body["data"] = json!({TEXT_KEY: blob.text});
    }
    body
}

impl Cluster {
    pub(super) async fn ask(&self, call: Call) -> Result<Value, PortError> {
        serde_json::from_slice(&self.call(call).await?.body)
            .map_err(|error| PortError::Failed(format!("its answer cannot be read: {error}")))
    }

    pub(super) async fn call(&self, call: Call) -> Result<Answer, PortError> {
        let attempt = Attempt {
            verb: call.verb(),
            resource: call.resource,
            namespace: call.namespace.as_deref(),
            server: &self.server,
        };
        let media = if call.method == Method::PATCH {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let body = if call.body.is_null() {
            Body::empty()
        } else {
            call.body.to_string().into_bytes().into()
        };
        let request = http::Request::builder()
            .method(&call.method)
            .uri(&call.path)
            .header(http::header::CONTENT_TYPE, media)
            .body(body);
        let request = request.map_err(|error| attempt.failed(&kube::Error::HttpError(error)))?;
        let mut tries = Tries::new(&call.method);
        let (head, body) = loop {
            let once = self.send_once(copy(&request));
            let exchange = async {
                let (head, body) = once.await?.into_parts();
                Ok((head, body.collect_bytes().await?.to_vec()))
            };
            let answered = timeout(DEADLINE, exchange)
                .await
                .map_err(|_| attempt.unreachable("no answer came in time"))?;
            let (head, body) = answered.map_err(|error| attempt.failed(&error))?;
            if !tries.again(head.status, &head.headers).await {
                break (head, body);
            }
        };
        if !head.status.is_success() {
            return Err(attempt.refused(head.status, &body));
        }
        // Each is `299 - "text"`.
        let quoted = head
            .headers
            .get_all(http::header::WARNING)
            .iter()
            .filter_map(|warning| warning.to_str().ok()?.splitn(3, ' ').nth(2));
        Ok(Answer {
            warnings: quoted
                .filter_map(|text| serde_json::from_str(text).ok())
                .collect(),
            body,
        })
    }

    pub(super) async fn send(
        &self,
        request: http::Request<Body>,
    ) -> kube::Result<http::Response<Body>> {
        busy::persist(request, |request| self.send_once(request)).await
    }

    async fn send_once(&self, request: http::Request<Body>) -> kube::Result<http::Response<Body>> {
        let sent = Instant::now();
        let response = self.sign_in.send(request).await?;
        self.clock.learn(response.headers(), sent.elapsed());
        Ok(response)
    }
}
