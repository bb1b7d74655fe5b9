//! Warning that the driver which holds the Lease is an older rollwave.

use jiff::Timestamp;

use crate::fleet::Fleet;
use crate::rollout::record::Record;
use crate::rollout::record::format::features;
use crate::rollout::spec::names;

/// The feature of the setting. Its default needs none, and a driver without it keeps no minimum uptime.
const MIN_UPTIME: &str = "min-uptime";

/// What an operator should know before `next` is stored.
pub fn warning(next: &Record, fleet: &Fleet, now: Timestamp) -> Option<String> {
    let lease = fleet.leases.get(&names::head(&next.name))?;
    let holder = lease.holder.as_ref().filter(|_| now < lease.expiry())?;
    let knows = |feature: &str| lease.features.iter().any(|known| known == feature);
    let lacking: Vec<&str> = features::used_by(next)
        .into_iter()
        .filter(|feature| !knows(feature))
        .collect();
    if !lacking.is_empty() {
        let lacking = lacking.join(", ");
        return Some(format!(
            "the driver {holder} is an older rollwave, without {lacking}, and will stop: upgrade it"
        ));
    }
    if next.min_uptime().is_some() && !knows(MIN_UPTIME) {
        return Some(format!(
            "the driver {holder} is an older rollwave, which keeps no minimum uptime: upgrade it"
        ));
    }
    None
}
