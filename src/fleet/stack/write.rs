//! A change to one object of a stack.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::live::Live;
use super::object::Object;
use super::resource::{ApiResource, Category};
use crate::fleet::numbers::Serial;
use crate::fleet::objects::{ClusterId, Meta, Seen};
use crate::fleet::pod::Pod;

#[derive(Clone, Debug, PartialEq)]
pub struct StackWrite {
    /// It is `None` for the cluster that has the record.
    pub cluster: Option<Arc<ClusterId>>,
    pub resource: Arc<ApiResource>,
    /// It is empty for a kind that has none.
    pub namespace: String,
    pub name: String,
    /// Without it the write creates its object, and fails if there is one.
    pub over: Option<Seen>,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// A server-side apply, which leaves alone what others have added, such as a Service's address.
    Apply {
        object: Object,
        /// The data of a Secret.
        values: SecretValues,
        others: OthersFields,
    },
    /// Changes only a label, and so the version: a write planned against the old one then fails.
    Fence(Serial),
    /// Puts an adopted object back as it was.
    HandBack,
    /// Lets a suspended Job go.
    Start,
    ScaleToZero,
    /// Has a StatefulSet let go of its claims.
    RetainClaims,
    /// Takes a claim from its owners, so that the garbage collector leaves it.
    Detach,
    Delete,
    /// Deletes a pod without waiting for its kubelet to confirm.
    ForceDelete,
    /// Deletes it only as it was seen.
    DeleteUnchanged,
}

/// What an apply does with the fields that others have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OthersFields {
    Keep,
    /// It takes out what somebody has added by hand.
    UndoEdits,
    /// The object is somebody else's. It is saved as it is, and then becomes the rollout's.
    Adopt,
}

/// By key, the parts that make up its value.
pub type SecretValues = BTreeMap<String, Vec<SecretPart>>;

#[derive(Clone, PartialEq)]
pub enum SecretPart {
    /// What the record holds in the value's place. It is looked up just before the write is sent.
    Hidden(String),
    Plain(Vec<u8>),
}

impl fmt::Debug for SecretPart {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

impl StackWrite {
    pub fn create(resource: Arc<ApiResource>, namespace: &str, name: &str, edit: Edit) -> Self {
        Self {
            cluster: None,
            resource,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            over: None,
            edit,
        }
    }

    /// It lands only on this very object. An apply, a start and a scaling also need it to be unchanged.
    pub fn over(resource: Arc<ApiResource>, meta: &Meta, edit: Edit) -> Self {
        Self {
            cluster: meta.cluster.clone(),
            over: Some(meta.seen()),
            ..Self::create(resource, &meta.namespace, &meta.name, edit)
        }
    }

    pub fn namespace_if_any(&self) -> Option<&str> {
        Some(self.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }

    pub fn to(live: &Live, edit: Edit) -> Self {
        Self::over(Arc::clone(&live.resource), &live.meta, edit)
    }

    pub fn delete_pod(pod: &Pod) -> Self {
        Self::over(Category::Pod.resource(), &pod.meta, Edit::Delete)
    }
}

/// Such as `Service pos-store-1/db`.
impl fmt::Display for StackWrite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(
            f,
            "{} {}{slash}{}",
            self.resource.kind, self.namespace, self.name
        )?;
        match &self.cluster {
            Some(cluster) => write!(f, " in {}", cluster.store),
            None => Ok(()),
        }
    }
}
