//! From a record to a rollout file, and the files that it names.

use std::iter;

use serde::Serialize;
use serde_json::{Value, json};

use super::keys::{Key, Takes};
use crate::fleet::{Labels, text};
use crate::input::Source;
use crate::input::rollout_file::{API_VERSION, KIND};
use crate::ops::error::Error;
use crate::ops::files::{Manifest, read_inventory};
use crate::rollout::record::{Record, Release};
use crate::rollout::spec::{
    Components, ConfigMap, Inventory, SettingValue, Settings, SingleWorkload, Spec, Stack, Stage,
    Workload, WorkloadKind, is_the_users,
};

const ROLLOUT_FILE: &str = "rollout.yaml";
const MANIFEST: &str = "manifest.yaml";
const INVENTORY: &str = "stores.csv";

pub struct ExportedFile {
    pub name: &'static str,
    pub text: String,
}

/// Returns the release that it is of, and the files. Applying them changes nothing.
pub fn export(record: &Record) -> Result<(&Release, Vec<ExportedFile>), Error> {
    let Some(release) = record.standing_release() else {
        return Err(Error::invalid(format!(
            "release {} of {} was rolled back, and no completed release is left to export",
            record.release.number, record.name
        )));
    };
    let spec = &release.spec;
    let mut files = vec![
        rollout_file(record, release)?,
        manifest(&record.name, spec.components())?,
    ];
    if has_an_inventory(spec) {
        files.push(inventory(spec)?);
    }
    Ok((release, files))
}

fn has_an_inventory(spec: &Spec) -> bool {
    !spec.inventory.columns.is_empty()
}

/// A mapping that keeps its order.
struct Fields(Vec<(String, Value)>);

impl Serialize for Fields {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    api_version: &'static str,
    kind: &'static str,
    metadata: Value,
    spec: Fields,
}

fn rollout_file(record: &Record, release: &Release) -> Result<ExportedFile, Error> {
    let spec = &release.spec;
    let one = |flag, word: &str| SettingValue {
        flag,
        words: vec![word.to_owned()],
    };
    let mut values = vec![one("manifest", MANIFEST)];
    if has_an_inventory(spec) {
        values.push(one("inventory", INVENTORY));
    }
    values.push(SettingValue {
        flag: "wave",
        words: record.wave_flags(release),
    });
    let is_planned = release.is_open() && record.stage == Stage::NONE;
    values.extend(
        spec.at
            .iter()
            .filter(|_| is_planned)
            .map(|at| one("at", &at.given)),
    );
    // Only the current release's policy is ever followed.
    let settings = spec.settings.with_policy_of(record.settings());
    let defaults = Settings::default().values();
    let is_worth_a_line =
        |value: &SettingValue| value.flag == "stages" || !defaults.contains(value);
    values.extend(settings.values().into_iter().filter(is_worth_a_line));

    let mut fields = Vec::new();
    for key in Key::all() {
        let value = values
            .iter()
            .find(|value| value.flag == key.flag && !value.words.is_empty());
        fields.extend(value.map(|value| (key.name(), as_yaml(key, &value.words))));
    }
    let document = Document {
        api_version: API_VERSION,
        kind: KIND,
        metadata: json!({"name": record.name, "namespace": record.namespace}),
        spec: Fields(fields),
    };
    Ok(ExportedFile {
        name: ROLLOUT_FILE,
        text: text::document(&document).map_err(unwritable)?,
    })
}

fn as_yaml(key: Key, words: &[String]) -> Value {
    let first = words.first().map_or("", String::as_str);
    let number_or_text = |word: &str| {
        word.parse::<u32>()
            .map_or_else(|_| word.into(), Value::from)
    };
    match key.takes {
        Takes::Parts if key.flag == "stages" => first.split(',').map(number_or_text).collect(),
        Takes::OneOrTrue(_) => first
            .parse::<bool>()
            .map_or_else(|_| first.into(), Value::from),
        Takes::One | Takes::Parts => number_or_text(first),
        Takes::SeveralWithCommas => words.iter().map(|word| number_or_text(word)).collect(),
        Takes::Several if key.flag == "manifest" => first.into(),
        Takes::Several | Takes::Pairs => words.into(),
    }
}

fn manifest(name: &str, components: &Components) -> Result<ExportedFile, Error> {
    match components {
        Components::Single(single) => manifest_of_a_workload(name, single),
        Components::Stack(stack) => manifest_of_a_stack(stack),
    }
}

/// A Secret's values stay hidden. Only this rollout can read them back.
fn manifest_of_a_stack(stack: &Stack) -> Result<ExportedFile, Error> {
    let components = stack.without_copied_in();
    let documents: Result<Vec<String>, _> = components
        .iter()
        .map(|it| text::document(&it.as_written()))
        .collect();
    Ok(ExportedFile {
        name: MANIFEST,
        text: documents.map_err(unwritable)?.join("---\n"),
    })
}

fn manifest_of_a_workload(name: &str, components: &SingleWorkload) -> Result<ExportedFile, Error> {
    let workload = workload_object(name, &components.workload);
    let objects = components
        .config_maps
        .iter()
        .map(config_map_object)
        .chain(iter::once(workload));
    let documents: Result<Vec<String>, _> = objects.map(|object| text::document(&object)).collect();
    let text = documents.map_err(unwritable)?.join("---\n");

    let mut again = Manifest::read(&Source::decode(MANIFEST, text.as_bytes())?, None)?.components;
    again.workload.prepare(name).map_err(unwritable)?;
    let comparable = |single| Components::Single(single).without_pressure_tolerations();
    if comparable(again) != comparable(components.clone()) {
        return Err(unwritable(format!(
            "{MANIFEST} would not read back as it is on record"
        )));
    }
    Ok(ExportedFile {
        name: MANIFEST,
        text,
    })
}

fn config_map_object(config_map: &ConfigMap) -> Value {
    let mut object =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": config_map.name}});
    for (field, entries) in [
        ("data", &config_map.data),
        ("binaryData", &config_map.binary_data),
    ] {
        if !entries.is_empty() {
            object[field] = json!(entries);
        }
    }
    object
}

fn workload_object(name: &str, workload: &Workload) -> Value {
    let mut template = workload.template.clone();
    let mut pod_labels = template.labels();
    pod_labels.retain(is_the_users);
    template.set_labels(&pod_labels);
    if workload.kind == WorkloadKind::Pod {
        let mut pod = json!(template);
        pod["apiVersion"] = "v1".into();
        pod["kind"] = "Pod".into();
        pod["metadata"]["name"] = name.into();
        return pod;
    }

    let same_on_every_store = pod_labels.iter().filter(|(_, value)| !value.contains("${"));
    let selector: Labels = same_on_every_store.collect();
    let mut object = json!({
        "apiVersion": "apps/v1",
        "kind": workload.kind,
        "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": selector}, "template": template},
    });
    for (field, pairs) in [
        ("labels", &workload.labels),
        ("annotations", &workload.annotations),
    ] {
        if !pairs.is_empty() {
            object["metadata"][field] = json!(pairs);
        }
    }
    let spec = &mut object["spec"];
    if workload.min_ready_seconds > 0 {
        spec["minReadySeconds"] = workload.min_ready_seconds.into();
    }
    match (workload.asks_kill_first, workload.kind) {
        (false, _) => {}
        (true, WorkloadKind::DaemonSet) => {
            spec["updateStrategy"] = json!({"rollingUpdate": {"maxSurge": 0}})
        }
        (true, _) => spec["strategy"] = json!({"type": "Recreate"}),
    }
    object
}

/// The cells are as they are on record, since they go back into pods. A dropped column is there, and empty.
fn inventory(spec: &Spec) -> Result<ExportedFile, Error> {
    let mut whole = Inventory::clone(&spec.inventory);
    whole
        .columns
        .extend(spec.settings.drop_columns.iter().cloned());
    let mut sheet = csv::Writer::from_writer(Vec::new());
    for row in whole.to_sheet() {
        sheet.write_record(row).map_err(unwritable)?;
    }
    let source = Source::decode(INVENTORY, &sheet.into_inner().map_err(unwritable)?)?;

    let again = read_inventory(&source)?;
    if again.to_sheet() != whole.to_sheet() {
        return Err(unwritable(format!(
            "{INVENTORY} would not read back as it is on record"
        )));
    }
    Ok(ExportedFile {
        name: INVENTORY,
        text: source.text,
    })
}

fn unwritable(cause: impl ToString) -> Error {
    Error::invalid(format!("it cannot be exported: {}", cause.to_string()))
}
