//! What the good files in `tests/inputs` read as. The binary shows that only to a cluster.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::inventory::read_inventory;
use super::manifest::read_manifest;
use super::source::Source;

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/inputs/good")
        .join(name)
}

fn assert_are_all_files(name: &str, files: &[&str]) {
    let entries = fs::read_dir(folder(name)).unwrap();
    let found: BTreeSet<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert_eq!(
        found,
        files.iter().map(|file| folder(name).join(file)).collect()
    );
}

#[test]
fn each_good_inventory_gives_the_same_two_stores() {
    let cases = [
        ("plain.csv", ["node", "city"]),
        ("title-and-bom.csv", ["node", "city"]),
        ("excel-windows-1252.csv", ["city", "node"]),
        ("excel-utf-16.txt", ["store", "city"]),
    ];
    assert_are_all_files("inventories", &cases.map(|(file, _)| file));
    for (file, columns) in cases {
        let source = Source::read(&folder("inventories").join(file)).unwrap();
        let sheet = read_inventory(&source).unwrap();
        assert_eq!(sheet.columns, columns, "{file}");
        let city = columns.iter().position(|name| *name == "city").unwrap();
        let stores: Vec<_> = sheet
            .rows()
            .map(|row| format!("{} in {}", row.node, row.cells[city]))
            .collect();
        assert_eq!(
            stores,
            ["store-0001 in Zürich", "store-0002 in Washington, D.C."],
            "{file}"
        );
    }
}

struct Sample {
    file: &'static str,
    documents: &'static [&'static str],
    /// The pod template of the workload that is picked, or the Pod itself.
    pod: Value,
}

fn samples() -> [Sample; 6] {
    let city = json!({"name": "CITY", "value": "${store.data.city}"});
    [
        Sample {
            file: "pod.yaml",
            documents: &["Pod/till"],
            pod: json!({
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": "till", "labels": {"app": "till"}},
                "spec": {"containers": [{"name": "till", "image": "till:1", "env": [city]}]},
            }),
        },
        Sample {
            file: "exported-list.json",
            documents: &["Deployment/kiosk"],
            pod: json!({
                "metadata": {"creationTimestamp": null, "labels": {"app": "kiosk"}},
                "spec": {"containers": [{"name": "kiosk", "image": "kiosk:1", "resources": {}, "env": [city]}]},
            }),
        },
        Sample {
            file: "helm-template.yaml",
            documents: &[
                "Service/shop-menu",
                "Deployment/shop-menu",
                "Pod/pos-is-ready",
            ],
            pod: json!({
                "metadata": {"annotations": null, "labels": {"app.kubernetes.io/name": "menu"}},
                "spec": {
                    "securityContext": {},
                    "containers": [
                        {"name": "menu", "securityContext": null, "image": "menu:1", "env": [city], "resources": {}},
                    ],
                },
            }),
        },
        Sample {
            file: "kustomize-build.yaml",
            documents: &["ConfigMap/shop-signs-4fccgk88hf", "Deployment/shop-signs"],
            pod: json!({
                "metadata": {"labels": {"app": "signs"}},
                "spec": {"containers": [{
                    "name": "signs",
                    "image": "signs:1",
                    "env": [city],
                    "envFrom": [{"configMapRef": {"name": "shop-signs-4fccgk88hf"}}],
                }]},
            }),
        },
        Sample {
            file: "daemonset-among-others.yaml",
            documents: &["ConfigMap/scales", "DaemonSet/scales"],
            pod: json!({
                "metadata": {"labels": {"app": "scales"}},
                "spec": {
                    "hostNetwork": true,
                    "containers": [
                        {"name": "scales", "image": "scales:1", "env": [city, {"name": "EMPTY", "value": null}]},
                    ],
                    "volumes": [{"name": "settings", "configMap": {"name": "scales", "defaultMode": 0o640}}],
                },
            }),
        },
        Sample {
            file: "windows-merge-keys.yaml",
            documents: &["Deployment/labels"],
            pod: json!({
                "metadata": {"labels": {"app": "labels", "tier": "store"}},
                "spec": {"containers": [
                    {"name": "labels", "image": "labels:1", "args": ["two\nlines\n"], "env": [city]},
                ]},
            }),
        },
    ]
}

#[test]
fn each_good_manifest_gives_its_documents_and_its_pod() {
    assert_are_all_files("manifests", &samples().map(|sample| sample.file));
    for sample in samples() {
        let source = Source::read(&folder("manifests").join(sample.file)).unwrap();
        let manifest = read_manifest(&source).unwrap();
        let documents = manifest.documents.iter();
        let names: Vec<_> = documents
            .map(|document| format!("{}/{}", document.kind, document.name))
            .collect();
        assert_eq!(names, sample.documents);
        let body = manifest.workload(None).unwrap().body().unwrap();
        let pod = body.pointer("/spec/template").unwrap_or(&body);
        assert_eq!(*pod, sample.pod, "{}", sample.file);
    }
}

#[test]
fn a_config_maps_values_stay_as_they_were_written() {
    for (file, data) in [
        ("kustomize-build.yaml", json!({"OPEN": "0800"})),
        ("daemonset-among-others.yaml", json!({"unit": "${UNIT:kg}"})),
    ] {
        let source = Source::read(&folder("manifests").join(file)).unwrap();
        let manifest = read_manifest(&source).unwrap();
        assert_eq!(manifest.documents[0].body().unwrap()["data"], data);
    }
}
