//! Each read and write as HTTP, with its preconditions.

use http::{Method, Request};
use k8s_openapi::ByteString;
use kube::client::Body;
use serde_json::{Value, json};

use super::error::Attempt;
use super::resource::{self, Resource};
use super::wire::{BYTES_KEY, TEXT_KEY};
use crate::fleet::objects::Seen;
use crate::fleet::write::Notice;
use crate::fleet::{Blob, Lease, Write, labels};
use crate::port::Right;

const JSON: &str = "application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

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
    /// The form of answer that it asks for.
    accept: &'static str,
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
            accept: JSON,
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

    /// Lists only the metadata of the objects with these labels, in every namespace.
    pub fn metadata_everywhere(resource: &'static Resource, labels: &str) -> Self {
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("labelSelector", labels)
            .finish();
        Self {
            path: format!("{}?{query}", resource.path(None)),
            accept: METADATA_LIST,
            ..Self::new(Method::GET, resource, None, "", Value::Null)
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
            accept: JSON,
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
                body["metadata"]["uid"] = json!(uid);
                body["metadata"]["resourceVersion"] = json!(version);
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
        if mode == Mode::DryRun {
            call.path += "&dryRun=All";
        }
        call
    }

    pub fn to_request(&self) -> http::Result<Request<Body>> {
        let media = if self.method == Method::PATCH {
            "application/merge-patch+json"
        } else {
            JSON
        };
        let body = if self.body.is_null() {
            Body::empty()
        } else {
            self.body.to_string().into_bytes().into()
        };
        Request::builder()
            .method(&self.method)
            .uri(&self.path)
            .header(http::header::CONTENT_TYPE, media)
            .header(http::header::ACCEPT, self.accept)
            .body(body)
    }

    pub fn attempt<'a>(&'a self, server: &'a str) -> Attempt<'a> {
        Attempt {
            verb: self.verb(),
            resource: self.resource,
            namespace: self.namespace.as_deref(),
            server,
        }
    }

    fn verb(&self) -> &'static str {
        let is_collection = self.path.ends_with(self.resource) || self.path.contains("Selector=");
        match self.method {
            Method::POST => "create",
            Method::PUT => "update",
            Method::PATCH => "patch",
            Method::DELETE => "delete",
            Method::GET if is_collection => "list",
            _ => "get",
        }
    }
}

fn event(notice: &Notice, namespace: &str) -> Value {
    let (kind, about) = &notice.about;
    let at = format!("{:.0}", notice.at);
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
