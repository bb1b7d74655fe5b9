//! Whether an old and a new pod may share a node for a moment.

use super::filters::pod_affinity::anti_affinity_terms;
use crate::fleet::Needs;
use crate::fleet::spec::{PodSpec, Volume};

/// What forbids two of these pods on one node, however much room it has.
pub fn forbidden_by(needs: &Needs) -> Option<String> {
    let spec = &needs.spec;
    if spec.host_network {
        return Some("it uses the host's network".to_owned());
    }
    if let Some(port) = needs.footprint.ports.first() {
        return Some(format!("it uses host port {port}"));
    }
    if repels_itself(needs) {
        return Some("it has anti-affinity to itself".to_owned());
    }
    for (resource, _) in needs.footprint.requests.iter() {
        let is_extended_resource = resource.contains('/');
        if is_extended_resource {
            return Some(format!("it uses the device {resource}"));
        }
    }
    if claims_a_device(spec) {
        return Some("it claims a device".to_owned());
    }
    let mut volumes = spec.volumes.iter();
    volumes.find_map(|volume| why_not_shared(spec, volume))
}

fn repels_itself(needs: &Needs) -> bool {
    anti_affinity_terms(needs)
        .iter()
        .filter_map(|term| term.label_selector.as_ref())
        .any(|selector| selector.matches(&needs.labels))
}

fn claims_a_device(spec: &PodSpec) -> bool {
    let mut containers = spec.containers.iter().chain(&spec.init_containers);
    !spec.resource_claims.is_empty()
        || containers.any(|container| !container.volume_devices.is_empty())
}

fn why_not_shared(spec: &PodSpec, volume: &Volume) -> Option<String> {
    if let Some(host) = &volume.host_path {
        if host.kind.ends_with("Device") {
            return Some(format!("it uses the device {}", host.path));
        }
        if is_mounted_writable(spec, volume) {
            return Some(format!("it writes to the host's {}", host.path));
        }
    }
    if let Some(claim) = &volume.persistent_volume_claim
        && !claim.read_only
        && is_mounted_writable(spec, volume)
    {
        return Some(format!("it writes to the claim {}", claim.claim_name));
    }
    None
}

fn is_mounted_writable(spec: &PodSpec, volume: &Volume) -> bool {
    let containers = spec.containers.iter().chain(&spec.init_containers);
    let mut mounts = containers.flat_map(|container| &container.volume_mounts);
    mounts.any(|mount| mount.name == volume.name && !mount.read_only)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::Template;

    fn cause(spec: &str) -> Option<String> {
        let yaml = format!("{{metadata: {{labels: {{app: pos}}}}, spec: {{{spec}}}}}");
        forbidden_by(
            &serde_saphyr::from_str::<Template>(&yaml)
                .unwrap()
                .needs("")
                .unwrap(),
        )
    }

    #[test]
    fn whatever_two_pods_cannot_share_is_named() {
        let repels = |app: &str| {
            format!(
                "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{labelSelector: {{matchLabels: {{app: {app}}}}}}}]}}}}"
            )
        };
        let mounts = |read_only: bool| {
            format!(
                "volumes: [{{name: v, hostPath: {{path: /till}}}}], containers: [{{volumeMounts: [{{name: v, readOnly: {read_only}}}]}}]"
            )
        };
        assert_eq!(
            cause("containers: [{ports: [{hostPort: 80}]}]").unwrap(),
            "it uses host port 80/TCP"
        );
        assert_eq!(
            cause("containers: [{resources: {limits: {a.io/gpu: 1}}}]").unwrap(),
            "it uses the device a.io/gpu"
        );
        assert_eq!(
            cause(&repels("pos")).unwrap(),
            "it has anti-affinity to itself"
        );
        assert_eq!(
            cause(&mounts(false)).unwrap(),
            "it writes to the host's /till"
        );
        assert_eq!(
            (cause(&repels("other")), cause(&mounts(true))),
            (None, None)
        );
    }
}
