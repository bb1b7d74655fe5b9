//! What a pod asks of a node, worked out from its spec as the API server and the scheduler do.

use std::fmt;

use super::labels::Labels;
use super::resources::{Quantities, Resources};
use super::spec::{PodSpec, Port, Requirements};

const ANY_ADDRESS: &str = "0.0.0.0";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub address: String,
    pub port: u16,
    pub protocol: String,
}

impl HostPort {
    pub fn clashes(&self, other: &Self) -> bool {
        let is_same_port = self.port == other.port && self.protocol == other.protocol;
        is_same_port && self.shares_an_address(other)
    }

    fn shares_an_address(&self, other: &Self) -> bool {
        self.address == other.address || self.address == ANY_ADDRESS || other.address == ANY_ADDRESS
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.address != ANY_ADDRESS {
            write!(f, "{}:", self.address)?;
        }
        write!(f, "{}/{}", self.port, self.protocol)
    }
}

/// What a pod takes up on its node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Footprint {
    pub requests: Resources,
    pub ports: Vec<HostPort>,
    /// A pod of a higher priority can take this room by preempting.
    pub priority: i32,
}

impl Footprint {
    pub fn of(spec: &PodSpec) -> Self {
        Self {
            requests: (&pod_requests(spec)).into(),
            ports: host_ports(spec),
            priority: spec.priority,
        }
    }
}

/// A pod that is yet to be placed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    pub namespace: String,
    pub labels: Labels,
    pub spec: PodSpec,
    pub footprint: Footprint,
}

impl Needs {
    pub fn new(namespace: &str, labels: Labels, spec: PodSpec) -> Self {
        Self {
            namespace: namespace.to_owned(),
            labels,
            footprint: Footprint::of(&spec),
            spec,
        }
    }

    /// As a pod of a Deployment's revision, which `matchLabelKeys` can tell from the pods of any other.
    pub fn of_revision(mut self, revision: &str) -> Self {
        self.labels.set(super::labels::TEMPLATE_HASH, revision);
        self
    }
}

/// A missing request is taken from the limit, on a Pod though not on its template.
fn container_requests(Requirements { requests, limits }: &Requirements) -> Quantities {
    limits
        .iter()
        .chain(requests)
        .map(|(name, amount)| (name.clone(), *amount))
        .collect()
}

fn add(total: &mut Quantities, more: &Quantities) {
    for (name, amount) in more {
        let sum = total.entry(name.clone()).or_default();
        *sum = sum.plus(*amount);
    }
}

fn raise(peak: &mut Quantities, level: Quantities) {
    for (name, amount) in level {
        let highest = peak.entry(name).or_default();
        *highest = amount.max(*highest);
    }
}

/// The most that the containers ask for at any one time. An init container runs beside the sidecars before it.
fn containers_total(spec: &PodSpec) -> Quantities {
    let mut running = Quantities::new();
    let mut peak = Quantities::new();
    for init in &spec.init_containers {
        let mut own = container_requests(&init.resources);
        if init.is_sidecar() {
            add(&mut running, &own);
        } else {
            add(&mut own, &running);
            raise(&mut peak, own);
        }
    }
    for app in &spec.containers {
        add(&mut running, &container_requests(&app.resources));
    }
    raise(&mut peak, running);
    peak
}

/// The requests of the pod as a whole. One that has only a limit is the containers' total, or else that limit.
pub fn pod_level_requests(spec: &PodSpec) -> Quantities {
    let mut requests = spec.resources.requests.clone();
    for (name, limit) in &spec.resources.limits {
        if !requests.contains_key(name) {
            let total = containers_total(spec).get(name).copied();
            requests.insert(name.clone(), total.unwrap_or(*limit));
        }
    }
    requests
}

fn pod_requests(spec: &PodSpec) -> Quantities {
    let mut total = containers_total(spec);
    total.extend(pod_level_requests(spec));
    add(&mut total, &spec.overhead);
    total
}

fn host_ports(spec: &PodSpec) -> Vec<HostPort> {
    let sidecars = spec.init_containers.iter().filter(|init| init.is_sidecar());
    spec.containers
        .iter()
        .chain(sidecars)
        .flat_map(|container| &container.ports)
        .filter_map(|port| host_port(port, spec.host_network))
        .collect()
}

fn host_port(declared: &Port, host_network: bool) -> Option<HostPort> {
    let port = if host_network && declared.host_port == 0 {
        declared.container_port
    } else {
        declared.host_port
    };
    if port == 0 {
        return None;
    }
    Some(HostPort {
        address: or_default(&declared.host_ip, ANY_ADDRESS),
        port,
        protocol: or_default(&declared.protocol, "TCP"),
    })
}

fn or_default(text: &str, default: &str) -> String {
    let text = if text.is_empty() { default } else { text };
    text.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn footprint(yaml: &str) -> Footprint {
        Footprint::of(&serde_saphyr::from_str(yaml).unwrap())
    }

    #[test]
    fn an_init_container_adds_only_the_sidecars_before_it() {
        let found = footprint(
            "initContainers:
            - {restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 1Gi}}}
            - {resources: {requests: {cpu: 2}}}
            - {restartPolicy: Always, resources: {requests: {cpu: 300m}}}\ncontainers:
            - {resources: {requests: {cpu: 500m}, limits: {cpu: 4, memory: 2Gi}}}\noverhead: {cpu: 10m}",
        );
        assert_eq!(
            found.requests.iter().collect::<Vec<_>>(),
            [("cpu", 2110), ("memory", 3 << 30)]
        );
    }

    #[test]
    fn the_host_network_turns_declared_ports_into_host_ports() {
        let ports = "containers: [{ports: [{containerPort: 53, protocol: UDP}]}]";
        assert_eq!(footprint(ports).ports, []);
        assert_eq!(
            footprint(&format!("hostNetwork: true\n{ports}")).ports[0].to_string(),
            "53/UDP"
        );
    }
}
