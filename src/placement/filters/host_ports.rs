//! Host ports.

use super::attempt::Attempt;
use crate::fleet::Pod;
use crate::fleet::needs::HostPort;
use crate::placement::reason::{Reason, pod_name};

pub fn check(attempt: &Attempt, reasons: &mut Vec<Reason>) {
    for port in &attempt.needs.footprint.ports {
        if let Some(pod) = attempt.residents.iter().find(|pod| takes(pod, port)) {
            reasons.push(Reason::HostPort {
                port: port.clone(),
                pod: pod_name(pod),
            });
        }
    }
}

fn takes(pod: &Pod, port: &HostPort) -> bool {
    pod.footprint.ports.iter().any(|taken| taken.clashes(port))
}
