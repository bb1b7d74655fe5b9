//! Whether each rollout can be read, and has a driver if it needs one.

use super::check::Check;
use crate::ops::snapshot::{Rollout, Snapshot};
use crate::rollout::record::format::Unreadable;

/// What to do about a record that cannot be read.
pub fn mend_for(cause: &Unreadable, name: &str) -> String {
    match cause {
        Unreadable::Newer(_) => "use the newest rollwave".to_owned(),
        Unreadable::Unseen(_) => {
            "as an admin, bind a role of assets/rbac/stack.yaml across the cluster".to_owned()
        }
        Unreadable::Damaged(_) => format!(
            "restore every ConfigMap rollwave.{name}.* from the same backup; or drop the record with `eject {name}` and \
             `start {name} -f FILE` with what the stores run, which restarts none"
        ),
    }
}

pub fn check(snapshot: &Snapshot) -> Vec<Check> {
    if snapshot.rollouts.is_empty() {
        return vec![Check::ok("driver", "there is no rollout in this namespace")];
    }
    let check = |(name, found): (&String, &Result<Rollout, Unreadable>)| match found {
        Ok(found) => driver(snapshot, name, found),
        Err(error) => Check::failed("driver", format!("{name}: {error}"), mend_for(error, name)),
    };
    snapshot.rollouts.iter().map(check).collect()
}

fn driver(snapshot: &Snapshot, name: &str, found: &Rollout) -> Check {
    let namespace = &snapshot.namespace;
    if let Some(ahead) = found.status.ahead() {
        let recover = format!("rollwave recover {name} -n {namespace}");
        return Check::failed("driver", format!("{name}: {ahead}"), recover);
    }
    if let Some(holder) = snapshot
        .driver(name)
        .and_then(|lease| lease.holder.as_ref())
    {
        return Check::ok("driver", format!("{name} is driven by {holder}"));
    }
    let need = if found.status.wants_driver() {
        "work waiting"
    } else if found.status.scheduled().is_some() {
        "a stage scheduled"
    } else {
        return Check::ok("driver", format!("{name} needs none just now"));
    };
    let run = format!("rollwave run {name} -n {namespace}");
    Check::warning("driver", format!("{name} has {need}, and no driver"), run)
}
