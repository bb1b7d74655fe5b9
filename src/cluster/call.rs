//! Each read and write as HTTP, with its preconditions.

use http::{Method, Request};
use k8s_openapi::ByteString;
use kube::client::Body;
use serde_json::{Value, json};

use super::error::Attempt;
use super::resource::{self, Resource};
use super::stack_write::{self, Sent};
use super::wire::{BYTES_KEY, MANAGER, TEXT_KEY};
use crate::fleet::objects::Seen;
use crate::fleet::stack::StackWrite;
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
    resource: String,
    namespace: Option<String>,
    path: String,
    body: Value,
    /// The form of answer that it asks for.
    accept: &'static str,
    /// Whether its PATCH is a server-side apply, and not a merge.
    is_an_apply: bool,
}

impl Call {
    fn new(
        method: Method,
        resource: &Resource,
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
            resource: resource.plural.to_string(),
            namespace: namespace.map(str::to_owned),
            body,
            accept: JSON,
            is_an_apply: false,
        }
    }

    pub fn get(resource: &Resource, namespace: &str, name: &str) -> Self {
        Self::new(Method::GET, resource, Some(namespace), name, Value::Null)
    }

    pub fn list(resource: &Resource, namespace: &str) -> Self {
        Self {
            path: resource.path(Some(namespace)),
            ..Self::get(resource, namespace, "")
        }
    }

    pub fn select(resource: &Resource, namespace: Option<&str>, fields: &str) -> Self {
        Self::query(resource, namespace, "fieldSelector", fields)
    }

    pub fn labelled(resource: &Resource, namespace: Option<&str>, labels: &str) -> Self {
        Self::query(resource, namespace, "labelSelector", labels)
    }

    fn query(resource: &Resource, namespace: Option<&str>, key: &str, value: &str) -> Self {
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair(key, value)
            .finish();
        Self {
            path: format!("{}?{query}", resource.path(namespace)),
            ..Self::new(Method::GET, resource, namespace, "", Value::Null)
        }
    }

    /// Has a list hold only its objects' metadata.
    pub fn only_metadata(self) -> Self {
        Self {
            accept: METADATA_LIST,
            ..self
        }
    }

    pub fn discover(api_version: &str) -> Self {
        let root = if api_version.contains('/') {
            "apis"
        } else {
            "api"
        };
        Self {
            resource: "kinds".to_owned(),
            path: format!("/{root}/{api_version}"),
            ..Self::version()
        }
    }

    pub fn who_am_i() -> Self {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        Self::new(Method::POST, &resource::SELF_REVIEWS, None, "", review)
    }

    pub fn version() -> Self {
        Self {
            method: Method::GET,
            resource: "version".to_owned(),
            namespace: None,
            path: "/version".to_owned(),
            body: Value::Null,
            accept: JSON,
            is_an_apply: false,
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
        let delete = |uid, version, grace_seconds| {
            call(
                Method::DELETE,
                delete_options(uid, version, grace_seconds, mode),
            )
        };
        let call = match write {
            Write::Stack(write) => return Self::write_of_a_stack(write, mode),
            Write::Deployment { body, over } => put(json!(body), over.as_ref()),
            Write::Head { blob, over } | Write::News { blob, over } => {
                put(config_map(blob, false), over.as_ref())
            }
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
            Write::ScaleToZero { over, .. } => call(
                Method::PATCH,
                json!({"metadata": {"resourceVersion": over.version}, "spec": {"replicas": 0}}),
            )
            .of_scale(),
            Write::Delete { uid, version, .. } => return delete(uid, version.as_deref(), None),
            Write::ForceDeletePod { over, .. } => {
                return delete(&over.uid, Some(&over.version), Some(0));
            }
        };
        call.with_options(mode)
    }

    fn write_of_a_stack(write: &StackWrite, mode: Mode) -> Self {
        let resource = Resource::from(&*write.resource);
        let namespace = write.namespace_if_any();
        let call = |method, body| Self::new(method, &resource, namespace, &write.name, body);
        let call = match stack_write::request(write) {
            Sent::Create(body) => call(Method::POST, body),
            Sent::Apply(body) => Self {
                is_an_apply: true,
                ..call(Method::PATCH, body)
            },
            Sent::Merge(body) => call(Method::PATCH, body),
            Sent::Scale(body) => call(Method::PATCH, body).of_scale(),
            Sent::ForceDelete { uid } => {
                return call(Method::DELETE, delete_options(uid, None, Some(0), mode));
            }
            Sent::Delete { uid, version } => {
                return call(Method::DELETE, delete_options(uid, version, None, mode));
            }
        };
        call.with_options(mode)
    }

    /// One of the several requests that make up some writes. A PATCH is a merge.
    pub fn change(
        method: Method,
        resource: &Resource,
        namespace: Option<&str>,
        name: &str,
        body: Value,
    ) -> Self {
        Self::new(method, resource, namespace, name, body).with_options(Mode::ForReal)
    }

    /// The fields that it changes go to this manager.
    pub fn by(mut self, manager: &str) -> Self {
        self.path = self.path.replace(
            &format!("fieldManager={MANAGER}"),
            &format!("fieldManager={manager}"),
        );
        self
    }

    pub fn delete(resource: &Resource, namespace: &str, name: &str) -> Self {
        Self::new(Method::DELETE, resource, Some(namespace), name, Value::Null)
    }

    fn of_scale(self) -> Self {
        Self {
            path: self.path + "/scale",
            resource: self.resource + "/scale",
            ..self
        }
    }

    fn with_options(mut self, mode: Mode) -> Self {
        self.path += &format!("?fieldManager={MANAGER}&fieldValidation=Strict");
        if self.is_an_apply {
            self.path += "&force=true";
        }
        if mode == Mode::DryRun {
            self.path += "&dryRun=All";
        }
        self
    }

    pub fn to_request(&self) -> http::Result<Request<Body>> {
        let media = if self.is_an_apply {
            "application/apply-patch+yaml"
        } else if self.method == Method::PATCH {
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
            resource: &self.resource,
            namespace: self.namespace.as_deref(),
            server,
        }
    }

    fn verb(&self) -> &'static str {
        let is_collection = self.path.ends_with(&self.resource) || self.path.contains("Selector=");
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

/// A DELETE with a body takes its options from there alone.
fn delete_options(
    uid: &str,
    version: Option<&str>,
    grace_seconds: Option<u32>,
    mode: Mode,
) -> Value {
    json!({
        "preconditions": {"uid": uid, "resourceVersion": version},
        "gracePeriodSeconds": grace_seconds,
        "propagationPolicy": "Background",
        "dryRun": if mode == Mode::DryRun { &["All"][..] } else { &[] },
    })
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
