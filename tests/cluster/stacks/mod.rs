//! A store's whole stack, on the real API server and its controllers. What pods do is in `tests/kubelet`.

mod access;
mod faults;
mod fixture;
mod floors;
mod input;
mod leaving;
mod objects;
mod policy;
mod released;
mod secrets;

pub use access::grant_stacks;
use harness::support::App;
use harness::support::stack::{Migration, database, secret, service, till};
use harness::{AuditEntry, Cluster, User, store};

const PASSWORD: &str = "open-sesame";
const USES_THE_SECRET: &str = "envFrom: [{secretRef: {name: db}}]";

fn cluster_with_volumes(stores: usize) -> Cluster {
    let cluster = Cluster::start(stores);
    (1..=stores).for_each(|number| cluster.add_volumes(&store(number), 1));
    cluster
}

/// A database that stays as it is, and a migration and a till of this tag.
fn shop(tag: &str) -> Vec<String> {
    vec![
        secret("db", PASSWORD),
        service("db", "clusterIP: None"),
        database("1"),
        Migration::of(tag).yaml(),
        till(tag, USES_THE_SECRET),
        service("till", "ports: [{port: 80}]"),
    ]
}

#[track_caller]
fn roll_out(app: &App, objects: &[String], flags: &str) {
    app.ok(&format!("start {} {flags}", app.stack(objects)));
    app.ok("promote --to all");
}

fn writes(cluster: &Cluster, user: User) -> Vec<AuditEntry> {
    let mut entries = cluster.audit(user);
    entries.retain(AuditEntry::is_write);
    entries
}
