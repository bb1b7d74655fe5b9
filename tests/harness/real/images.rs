//! The registry's HTTP side. Every image is busybox, and runs a script that its tag chooses. The repository
//! `migrate` holds a program that ends.

use std::collections::HashMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io};

use http::{Method, StatusCode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;

use super::super::process::locate;
use super::super::registry::{Fate, LATE_CRASH, Outage, Registry};
use super::http::{read_request, write_head};
use crate::api::{items, text};

/// A pod's `/dev/shm` outlasts its containers, so a mark there makes each later one crash too.
const PROLOGUE: &str = "trap 'exit 0' TERM; trap 'exit 1' USR1; [ -e /dev/shm/broken ] && exit 1";
const IDLE: &str = "sleep 999999 & wait";

/// What a test can run in a container.
const PROGRAMS: [(&str, &str); 2] = [
    ("crash-once", "kill -USR1 1"),
    ("crash-for-good", ": >/dev/shm/broken; kill -USR1 1"),
];

#[derive(Clone)]
pub struct Images {
    registry: Registry,
    /// The one layer that all images share.
    layer: Value,
    /// By digest.
    blobs: Arc<Mutex<HashMap<String, Blob>>>,
    /// The digests of the images that a test has pushed, under their names.
    pushed: Arc<Mutex<HashMap<String, String>>>,
}

#[derive(Clone)]
struct Blob {
    media_type: String,
    bytes: Arc<[u8]>,
}

impl Images {
    pub fn build(dir: &Path, registry: Registry) -> Self {
        let mut images = Self {
            registry,
            layer: Value::Null,
            blobs: Arc::default(),
            pushed: Arc::default(),
        };
        images.layer = images.keep("layer.v1.tar", &root_file_system(&dir.join("image")));
        images
    }

    pub(super) async fn serve(self, mut store: UnixStream) -> io::Result<()> {
        let request = read_request(&mut store).await?;
        let [.., repository, _kind, reference] =
            request.uri().path().split('/').collect::<Vec<_>>()[..]
        else {
            return write_head(&mut store, StatusCode::NOT_FOUND, &[]).await;
        };
        while let Some(outage) = self.registry.outage(repository, reference) {
            match outage {
                Outage::Stall => tokio::time::sleep(Duration::from_millis(100)).await,
                Outage::Status(code) => return refuse(&mut store, code).await,
            }
        }

        let is_digest = reference.starts_with("sha256:");
        let digest = if is_digest {
            reference.to_owned()
        } else {
            self.publish(repository, reference)
        };
        let Some(blob) = self.blobs.lock().unwrap().get(&digest).cloned() else {
            return refuse(&mut store, 404).await;
        };
        let length = blob.bytes.len().to_string();
        let headers = [
            ("content-type", &*blob.media_type),
            ("content-length", &length),
            ("docker-content-digest", &digest),
        ];
        write_head(&mut store, StatusCode::OK, &headers).await?;
        if request.method() == Method::GET {
            store.write_all(&blob.bytes).await?;
        }
        Ok(())
    }

    /// Serves the one image of an OCI layout, in place of busybox. Each blob is kept under the digest that it really has.
    pub(super) fn push(&self, image: &str, layout: &Path) {
        let read = |descriptor: &Value| {
            let path = text(&descriptor["digest"]).replace(':', "/");
            let bytes = fs::read(layout.join("blobs").join(path)).unwrap();
            let kind =
                text(&descriptor["mediaType"]).trim_start_matches("application/vnd.oci.image.");
            self.keep(kind, &bytes);
            bytes
        };
        let index: Value =
            serde_json::from_slice(&fs::read(layout.join("index.json")).unwrap()).unwrap();
        let descriptor = &index["manifests"][0];
        let manifest: Value = serde_json::from_slice(&read(descriptor)).unwrap();
        for blob in items(&manifest["layers"])
            .iter()
            .chain([&manifest["config"]])
        {
            read(blob);
        }
        let digest = text(&descriptor["digest"]).to_owned();
        self.pushed.lock().unwrap().insert(image.to_owned(), digest);
    }

    /// Returns the digest of the manifest.
    fn publish(&self, repository: &str, tag: &str) -> String {
        if let Some(digest) = self
            .pushed
            .lock()
            .unwrap()
            .get(&format!("{repository}:{tag}"))
        {
            return digest.clone();
        }
        let fate = self.registry.fate(repository, tag);
        let script = if repository == "migrate" {
            migration(fate)
        } else {
            script(fate)
        };
        let build = format!(
            "BUILD={repository}:{tag}+{}",
            self.registry.pushes(repository, tag)
        );
        let config = json!({
            "os": "linux",
            "architecture": if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
            "rootfs": {"type": "layers", "diff_ids": [self.layer["digest"]]},
            "config": {"Env": ["PATH=/bin", build], "Cmd": ["sh", "-c", format!("{PROLOGUE}; {script}")]},
        });
        let config = self.keep("config.v1+json", config.to_string().as_bytes());
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": [self.layer]});
        let manifest = self.keep("manifest.v1+json", manifest.to_string().as_bytes());
        manifest["digest"].as_str().unwrap().to_owned()
    }

    /// Returns the descriptor by which a manifest names it.
    fn keep(&self, kind: &str, bytes: &[u8]) -> Value {
        let media_type = format!("application/vnd.oci.image.{kind}");
        let digest = format!("sha256:{:x}", Sha256::digest(bytes));
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": bytes.len()});
        self.blobs.lock().unwrap().insert(
            digest,
            Blob {
                media_type,
                bytes: bytes.into(),
            },
        );
        descriptor
    }
}

fn script(fate: Fate) -> String {
    let listen = "httpd -p 8080; echo listening on :8080";
    match fate {
        Fate::Healthy => format!("{listen}; {IDLE}"),
        Fate::Crash => "echo till 3 is missing; exit 1".to_owned(),
        Fate::Late => format!(
            "{listen}; sleep {} & wait; echo till 3 timed out; exit 1",
            LATE_CRASH.as_secs()
        ),
        Fate::Quit => "exit 0".to_owned(),
        Fate::Unready => IDLE.to_owned(),
    }
}

fn migration(fate: Fate) -> String {
    match fate {
        Fate::Crash => "echo column till_id already exists; exit 1".to_owned(),
        _ => "echo migrated".to_owned(),
    }
}

async fn refuse(store: &mut UnixStream, code: u16) -> io::Result<()> {
    let status = StatusCode::from_u16(code).unwrap();
    let challenge = (status == StatusCode::UNAUTHORIZED)
        .then_some(("www-authenticate", "Basic realm=\"tests\""));
    write_head(store, status, challenge.as_slice()).await
}

/// As a tar archive.
fn root_file_system(root: &Path) -> Vec<u8> {
    let bin = root.join("bin");
    fs::create_dir_all(&bin).unwrap();
    fs::copy(locate("busybox"), bin.join("busybox")).unwrap();
    for applet in ["sh", "sleep", "httpd", "cat", "true"] {
        symlink("busybox", bin.join(applet)).unwrap();
    }
    for (name, script) in PROGRAMS {
        fs::write(bin.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let archive = Command::new("tar")
        .args(["--create", "--mode=a+rX", "bin"])
        .current_dir(root)
        .output()
        .unwrap();
    assert!(
        archive.status.success(),
        "tar failed: {}",
        String::from_utf8_lossy(&archive.stderr)
    );
    archive.stdout
}
