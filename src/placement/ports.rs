//! Host ports.

use super::Reason;
use crate::fleet::{Needs, Pod};

pub fn check(needs: &Needs, residents: &[&Pod], reasons: &mut Vec<Reason>) {
    for port in &needs.footprint.ports {
        if let Some(pod) = residents.iter().find(|pod| pod.footprint.ports.iter().any(|taken| taken.clashes(port))) {
            reasons.push(Reason::HostPort {
                port: port.clone(),
                pod: format!("{}/{}", pod.meta.namespace, pod.meta.name),
            });
        }
    }
}
