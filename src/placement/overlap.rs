//! Whether an old and a new pod may share a node for a moment.

use crate::fleet::Needs;
use crate::fleet::spec::Volume;

/// What forbids two of these pods on one node, however much room it has.
pub fn forbidden_by(needs: &Needs) -> Option<String> {
    let spec = &needs.spec;
    let containers = || spec.containers.iter().chain(&spec.init_containers);
    if spec.host_network {
        return Some("it uses the host's network".to_owned());
    }
    if let Some(port) = needs.footprint.ports.first() {
        return Some(format!("it uses host port {port}"));
    }
    let mut repelled = spec
        .affinity
        .pod_anti_affinity
        .required
        .iter()
        .filter_map(|term| term.label_selector.as_ref());
    if repelled.any(|selector| selector.matches(&needs.labels)) {
        return Some("it has anti-affinity to itself".to_owned());
    }
    if let Some((device, _)) = needs
        .footprint
        .requests
        .iter()
        .find(|(resource, _)| resource.contains('/'))
    {
        return Some(format!("it uses the device {device}"));
    }
    if !spec.resource_claims.is_empty()
        || containers().any(|container| !container.volume_devices.is_empty())
    {
        return Some("it claims a device".to_owned());
    }
    let written = |volume: &Volume| {
        containers()
            .flat_map(|c| &c.volume_mounts)
            .any(|m| m.name == volume.name && !m.read_only)
    };
    spec.volumes.iter().find_map(|volume| {
        match (&volume.host_path, &volume.persistent_volume_claim) {
            (Some(host), _) if host.kind.ends_with("Device") => {
                Some(format!("it uses the device {}", host.path))
            }
            (Some(host), _) if written(volume) => {
                Some(format!("it writes to the host's {}", host.path))
            }
            (_, Some(claim)) if !claim.read_only && written(volume) => {
                Some(format!("it writes to the claim {}", claim.claim_name))
            }
            _ => None,
        }
    })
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
