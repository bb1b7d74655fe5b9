//! Undoing what somebody has changed in an object by hand. An apply alone would leave each field that they have added.

use serde_json::{Value, json};

use super::call::Call;
use super::handle::Cluster;
use super::resource::Resource;
use super::wire::{MANAGER, ManagedFields};
use crate::fleet::stack::{Marks, StackWrite};
use crate::port::PortError;
use http::Method;

impl Cluster {
    /// Makes those fields rollwave's own, and returns the write as it goes over the object then.
    pub(super) async fn take_over_edits(
        &self,
        write: &StackWrite,
    ) -> Result<StackWrite, PortError> {
        let found = self.find(write, Call::only_metadata).await?;
        // If the apply then fails, only the missing digest shows that the object is not as it should be.
        let marks = json!({"annotations": {Marks::ANNOTATION: null}});
        self.take_over(write, &found, ManagedFields::is_an_edit, marks)
            .await
    }

    /// The object that a write is for, or null. It is a list of one, as the roles give no right to get.
    pub(super) async fn find(
        &self,
        write: &StackWrite,
        form: fn(Call) -> Call,
    ) -> Result<Value, PortError> {
        let resource = Resource::from(&*write.resource);
        let by_name = format!("metadata.name={}", write.name);
        let call = Call::select(&resource, write.namespace_if_any(), &by_name);
        let items: Vec<Value> = self.items(form(call)).await?;
        Ok(items.into_iter().next().unwrap_or_default())
    }

    /// Takes the fields of the managers that are `wanted`, and changes `metadata` in the same request.
    pub(super) async fn take_over(
        &self,
        write: &StackWrite,
        found: &Value,
        wanted: fn(&ManagedFields) -> bool,
        mut metadata: Value,
    ) -> Result<StackWrite, PortError> {
        let mut write = write.clone();
        let Some(over) = &write.over else {
            return Ok(write);
        };
        let entries = found["metadata"]["managedFields"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        metadata["uid"] = json!(over.uid);
        metadata["resourceVersion"] = json!(over.version);
        metadata["managedFields"] =
            json!(taken_over(entries, wanted, &write.resource.api_version()));
        let resource = Resource::from(&*write.resource);
        let body = json!({"metadata": metadata});
        let patched = self
            .ask(Call::change(
                Method::PATCH,
                &resource,
                write.namespace_if_any(),
                &write.name,
                body,
            ))
            .await?;
        if let Some(over) = &mut write.over {
            over.version = patched["metadata"]["resourceVersion"]
                .as_str()
                .unwrap_or_default()
                .to_owned();
        }
        Ok(write)
    }
}

fn taken_over(
    entries: Vec<Value>,
    wanted: fn(&ManagedFields) -> bool,
    api_version: &str,
) -> Vec<Value> {
    let is_wanted =
        |entry: &Value| serde_json::from_value(entry.clone()).is_ok_and(|it| wanted(&it));
    let is_own = |entry: &Value| entry["manager"] == MANAGER && entry["operation"] == "Apply";
    let (taken, mut left): (Vec<Value>, Vec<Value>) = entries
        .into_iter()
        .partition(|entry| is_own(entry) || is_wanted(entry));
    let mut fields = json!({});
    for entry in &taken {
        add_fields(&mut fields, &entry["fieldsV1"]);
    }
    left.push(json!({
        "manager": MANAGER, "operation": "Apply", "apiVersion": api_version, "fieldsType": "FieldsV1", "fieldsV1": fields,
    }));
    left
}

fn add_fields(own: &mut Value, more: &Value) {
    for (key, fields) in more.as_object().into_iter().flatten() {
        match own.get_mut(key) {
            Some(known) => add_fields(known, fields),
            None => own[key] = fields.clone(),
        }
    }
}
