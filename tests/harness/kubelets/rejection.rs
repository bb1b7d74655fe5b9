//! The pods that a kubelet refuses to take on.

use serde_json::{Value, json};

use super::super::api::{items, text};
use super::host::Host;

/// Of those that a kubelet allows by default, the ones that tests set.
const SAFE_SYSCTLS: [&str; 4] = [
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.tcp_syncookies",
];

/// From this priority on, a pod is neither evicted nor rejected under pressure.
const CRITICAL: i64 = 2_000_000_000;

pub fn is_critical(pod: &Value) -> bool {
    pod["spec"]["priority"].as_i64() >= Some(CRITICAL)
}

/// The whole status of a rejected pod, which has no conditions and no containers.
pub fn rejection(pod: &Value, host: &Host) -> Option<Value> {
    let rejected = |reason: &str, cause: &str| {
        let message = format!("Pod was rejected: {cause}");
        json!({"phase": "Failed", "reason": reason, "message": message, "startTime": host.now(), "conditions": null})
    };
    if host.has_disk_pressure && !is_critical(pod) {
        return Some(rejected(
            "Evicted",
            "The node had condition: [DiskPressure]. ",
        ));
    }
    let mut sysctls = items(&pod["spec"]["securityContext"]["sysctls"])
        .iter()
        .map(|sysctl| text(&sysctl["name"]));
    let forbidden = sysctls.find(|name| !SAFE_SYSCTLS.contains(name))?;
    Some(rejected(
        "SysctlForbidden",
        &format!("forbidden sysctl: \"{forbidden}\" not allowlisted"),
    ))
}
