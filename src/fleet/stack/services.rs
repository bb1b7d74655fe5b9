//! The fields by which traffic finds a store.

use serde_json::Value;

use super::object::Object;
use crate::fleet::labels::Labels;

impl Object {
    /// The pods that a Service selects.
    pub fn selector(&self) -> Labels {
        self.read("/spec/selector")
    }

    /// Whether a Service sends a client's traffic to the pods with these labels on any node, and not only on its own.
    pub fn spreads_over(&self, pods: &Labels) -> bool {
        let spec = &self.0["spec"];
        let stays_on_its_node =
            spec["internalTrafficPolicy"] == "Local" && spec["clusterIP"] != "None";
        let selector = self.selector();
        !selector.is_empty() && pods.includes(&selector) && !stays_on_its_node
    }

    /// Charts write an empty address or a port of 0 for "choose one". Sent again, that would ask for another.
    pub fn drop_blank_addresses(&mut self) {
        if self.0["spec"]["clusterIP"] == "" {
            self.remove("/spec", "clusterIP");
        }
        if self.items("/spec/clusterIPs").all(|address| address == "") {
            self.remove("/spec", "clusterIPs");
        }
        let ports = self
            .0
            .pointer_mut("/spec/ports")
            .and_then(Value::as_array_mut);
        for port in ports.into_iter().flatten().filter_map(Value::as_object_mut) {
            port.retain(|key, value| key != "nodePort" || *value != 0);
        }
    }

    /// What only one object in a cluster can have, each with its field: a node port, an address or a host.
    pub fn exclusive_addresses(&self) -> Vec<(String, String)> {
        match self.0["kind"].as_str() {
            Some("Service") => self.service_addresses(),
            Some("Ingress") => self.ingress_hosts(),
            Some("HTTPRoute" | "GRPCRoute" | "TLSRoute") => {
                let hosts = self.items("/spec/hostnames").filter_map(Value::as_str);
                hosts
                    .map(|host| ("spec.hostnames".to_owned(), format!("the host {host}")))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn service_addresses(&self) -> Vec<(String, String)> {
        let mut addresses = Vec::new();
        for (index, port) in self.items("/spec/ports").enumerate() {
            if let Some(number) = port["nodePort"].as_u64() {
                let field = format!("spec.ports[{index}].nodePort");
                addresses.push((field, format!("the node port {number}")));
            }
        }
        for field in ["clusterIP", "loadBalancerIP"] {
            let address = self.0["spec"][field].as_str().unwrap_or_default();
            if !matches!(address, "" | "None") {
                addresses.push((format!("spec.{field}"), format!("the address {address}")));
            }
        }
        addresses
    }

    /// Stores may share a host if each has paths of its own there.
    fn ingress_hosts(&self) -> Vec<(String, String)> {
        let mut hosts = Vec::new();
        for (index, rule) in self.items("/spec/rules").enumerate() {
            let host = rule["host"].as_str().unwrap_or("*");
            let paths = rule["http"]["paths"].as_array().into_iter().flatten();
            let mut paths: Vec<&str> = paths
                .map(|path| path["path"].as_str().unwrap_or("/"))
                .collect();
            // A rule with no path takes its whole host, for the default backend.
            if paths.is_empty() {
                paths.push("/");
            }
            for path in paths {
                let address = format!("the host {host}{}", path.trim_end_matches('/'));
                hosts.push((format!("spec.rules[{index}].host"), address));
            }
        }
        if hosts.is_empty() && self.0["spec"]["defaultBackend"].is_object() {
            hosts.push((
                "spec.defaultBackend".to_owned(),
                "the default backend".to_owned(),
            ));
        }
        hosts
    }
}
