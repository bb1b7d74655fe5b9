//! The request that makes each change to an object of a stack.

use k8s_openapi::ByteString;
use serde_json::{Value, json};

use crate::fleet::labels;
use crate::fleet::objects::Seen;
use crate::fleet::stack::{Category, Edit, Object, SecretPart, SecretValues, StackWrite};

/// No object has this version. The server ignores it when it creates one, so an apply with it can do nothing else.
/// A POST would leave the fields to another manager than the later applies, which could then never take one out.
const NO_VERSION: &str = "1";

pub enum Sent<'a> {
    Create(Value),
    Apply(Value),
    Merge(Value),
    Scale(Value),
    Delete {
        uid: &'a str,
        version: Option<&'a str>,
    },
    ForceDelete {
        uid: &'a str,
    },
}

pub fn request(write: &StackWrite) -> Sent<'_> {
    let (uid, version) = write
        .over
        .as_ref()
        .map_or(("", ""), |Seen { uid, version }| (uid, version));
    let unchanged = json!({"uid": uid, "resourceVersion": version});
    match &write.edit {
        Edit::Apply { object, values, .. } => apply(write, with_data(object, values)),
        Edit::Fence(serial) => Sent::Merge(
            json!({"metadata": {"uid": uid, "labels": {labels::FENCE: serial.to_string()}}}),
        ),
        Edit::Start => Sent::Merge(json!({"metadata": unchanged, "spec": {"suspend": false}})),
        Edit::ScaleToZero => Sent::Scale(json!({"metadata": unchanged, "spec": {"replicas": 0}})),
        Edit::RetainClaims => {
            let policy = json!({"whenDeleted": "Retain", "whenScaled": "Retain"});
            Sent::Merge(
                json!({"metadata": {"uid": uid}, "spec": {"persistentVolumeClaimRetentionPolicy": policy}}),
            )
        }
        // Only its dry run comes here, for which a write that changes nothing will do.
        Edit::HandBack => Sent::Merge(json!({"metadata": unchanged})),
        Edit::Detach => Sent::Merge(json!({"metadata": {"uid": uid, "ownerReferences": null}})),
        Edit::Delete => Sent::Delete { uid, version: None },
        Edit::ForceDelete => Sent::ForceDelete { uid },
        Edit::DeleteUnchanged => Sent::Delete {
            uid,
            version: Some(version),
        },
    }
}

fn apply(write: &StackWrite, mut body: Value) -> Sent<'_> {
    match &write.over {
        Some(Seen { uid, version }) => {
            body["metadata"]["uid"] = json!(uid);
            body["metadata"]["resourceVersion"] = json!(version);
        }
        None if matches!(write.resource.category, Category::Job | Category::Pod) => {
            return Sent::Create(body);
        }
        None => body["metadata"]["resourceVersion"] = NO_VERSION.into(),
    }
    Sent::Apply(body)
}

/// A value that is still hidden goes as it is. It is no base64, so the server refuses the write.
fn with_data(object: &Object, values: &SecretValues) -> Value {
    let mut body = json!(object);
    for (key, parts) in values {
        let plain = |part: &SecretPart| match part {
            SecretPart::Plain(bytes) => Some(bytes.clone()),
            SecretPart::Hidden(_) => None,
        };
        body["data"][key] = match parts.iter().map(plain).collect::<Option<Vec<_>>>() {
            Some(pieces) => json!(ByteString(pieces.concat())),
            None => "(hidden)".into(),
        };
    }
    body
}
