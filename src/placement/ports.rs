//! Host ports.

use super::reason::{Reason, pod_name};
use crate::fleet::{Needs, Pod};

pub fn check(needs: &Needs, residents: &[&Pod], reasons: &mut Vec<Reason>) {
    for port in &needs.footprint.ports {
        if let Some(pod) = residents
            .iter()
            .find(|pod| pod.footprint.ports.iter().any(|taken| taken.clashes(port)))
        {
            reasons.push(Reason::HostPort {
                port: port.clone(),
                pod: pod_name(pod),
            });
        }
    }
}
