//! Undoing what somebody has changed in an object by hand. An apply alone would leave each field that they have added.

use serde_json::{Value, json};

use super::call::Call;
use super::handle::Cluster;
use super::resource::Resource;
use super::wire::{MANAGER, ManagedFields};
use crate::fleet::stack::{Marks, StackWrite};
use crate::port::PortError;

impl Cluster {
    /// Makes those fields rollwave's own, and returns the write as it goes over the object then.
    pub(super) async fn take_over_edits(
        &self,
        write: &StackWrite,
    ) -> Result<StackWrite, PortError> {
        let mut write = write.clone();
        let Some(over) = &mut write.over else {
            return Ok(write);
        };
        let resource = Resource::from(&*write.resource);
        let by_name = format!("metadata.name={}", write.name);
        let list = self
            .ask(Call::select(&resource, Some(&write.namespace), &by_name).only_metadata())
            .await?;
        let entries = list["items"][0]["metadata"]["managedFields"]
            .as_array()
            .cloned()
            .unwrap_or_default();

        // If the apply then fails, only the missing digest shows that the object is not as it should be.
        let metadata = json!({
            "uid": over.uid,
            "resourceVersion": over.version,
            "managedFields": taken_over(entries),
            "annotations": {Marks::ANNOTATION: null},
        });
        let patch = Call::merge(
            &resource,
            &write.namespace,
            &write.name,
            json!({"metadata": metadata}),
        );
        let patched = self.ask(patch).await?;
        over.version = patched["metadata"]["resourceVersion"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        Ok(write)
    }
}

fn taken_over(entries: Vec<Value>) -> Vec<Value> {
    let is_an_edit = |entry: &Value| {
        serde_json::from_value(entry.clone()).is_ok_and(|it: ManagedFields| it.is_an_edit())
    };
    let (edits, mut others): (Vec<Value>, Vec<Value>) = entries.into_iter().partition(is_an_edit);
    let is_own = |entry: &&mut Value| entry["manager"] == MANAGER && entry["operation"] == "Apply";
    if let Some(own) = others.iter_mut().find(is_own) {
        for edit in &edits {
            add_fields(&mut own["fieldsV1"], &edit["fieldsV1"]);
        }
    }
    others
}

fn add_fields(own: &mut Value, more: &Value) {
    for (key, fields) in more.as_object().into_iter().flatten() {
        match own.get_mut(key) {
            Some(known) => add_fields(known, fields),
            None => own[key] = fields.clone(),
        }
    }
}
