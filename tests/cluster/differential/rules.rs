//! Random pod templates: every rule that the scheduler filters by, and the soft ones that it must not.

use serde_json::{Value, json};

use super::dice::{
    DISK, Dice, EFFECTS, FLOOR, GPU, HOST, RACK, TAINTS, TEAMS, ZONE, tidy, values_of,
};
use super::fleet::{CLAIMS, Fleet};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub struct Rules<'a> {
    pub dice: &'a Dice,
    pub fleet: &'a Fleet,
}

impl Rules<'_> {
    /// Most have few rules, so that one wrong verdict is not hidden behind another rule's refusal.
    pub fn template(&self) -> Value {
        let dice = self.dice;
        let mut spec = json!({"containers": [{"name": "app", "image": "probe:1"}]});
        let rules: [fn(&Self, &mut Value); 12] = [
            Self::node_selector,
            Self::node_affinity,
            Self::resources,
            Self::resources,
            Self::ports,
            Self::ports,
            Self::pod_affinity,
            Self::pod_anti_affinity,
            Self::spread,
            Self::spread,
            Self::volumes,
            Self::preferences,
        ];
        dice.some(&rules, dice.pick(&[1, 2, 4]))
            .iter()
            .for_each(|rule| rule(self, &mut spec));
        spec["tolerations"] = dice.maybe(60, || dice.list(1..=3, || self.toleration()));
        tidy(json!({"metadata": {"labels": self.labels()}, "spec": spec}))
    }

    pub fn labels(&self) -> Value {
        let dice = self.dice;
        json!({"app": dice.label(100, "app"), "tier": dice.label(70, "tier"), "track": dice.label(60, "track")})
    }

    fn toleration(&self) -> Value {
        let dice = self.dice;
        let effect = dice.maybe(50, || dice.pick(&EFFECTS));
        let seconds = if effect == "NoExecute" {
            dice.maybe(50, || 60)
        } else {
            Value::Null
        };
        let mut toleration = match dice.number(1..=8) {
            1 => json!({"operator": "Exists"}),
            2 => json!({"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}),
            3..=5 => json!({"key": dice.pick(&TAINTS), "operator": "Exists"}),
            _ => json!({
                "key": dice.pick(&TAINTS),
                "operator": dice.maybe(50, || "Equal"),
                "value": dice.maybe(70, || dice.pick(&["yes", "no"])),
            }),
        };
        (toleration["effect"], toleration["tolerationSeconds"]) = (effect, seconds);
        toleration
    }

    fn node_selector(&self, spec: &mut Value) {
        for key in self
            .dice
            .some(&[ZONE, DISK, FLOOR], self.dice.pick(&[1, 1, 2]))
        {
            spec["nodeSelector"][key] = self.dice.label(100, key);
        }
    }

    fn node_affinity(&self, spec: &mut Value) {
        let dice = self.dice;
        let field = || {
            let (operator, name) = (dice.pick(&["In", "NotIn"]), dice.pick(&self.fleet.nodes));
            json!({"key": "metadata.name", "operator": operator, "values": [name]})
        };
        let term = || {
            json!({
                "matchExpressions": dice.maybe(85, || dice.list(1..=2, || self.node_expression())),
                "matchFields": dice.maybe(25, || dice.list(1..=2, field)),
            })
        };
        spec["affinity"]["nodeAffinity"][REQUIRED] =
            json!({"nodeSelectorTerms": dice.list(1..=3, term)});
    }

    pub fn node_expression(&self) -> Value {
        let dice = self.dice;
        if dice.chance(25) {
            let bound = dice.pick(&["1", "5", "07", "9"]);
            return json!({"key": FLOOR, "operator": dice.pick(&["Gt", "Lt"]), "values": [bound]});
        }
        self.expression(dice.pick(&[ZONE, RACK, DISK, FLOOR]))
    }

    fn expression(&self, key: &str) -> Value {
        let operator = self
            .dice
            .pick(&["In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"]);
        let values = operator
            .ends_with("In")
            .then(|| self.dice.some(values_of(key), 2));
        json!({"key": key, "operator": operator, "values": values})
    }

    /// Round amounts, so that an exact fit is common.
    pub fn resources(&self, spec: &mut Value) {
        let dice = self.dice;
        let amounts = || {
            json!({
                "cpu": dice.maybe(65, || dice.pick(&["0", "250m", "0.5", "500m", "1", "1500m"])),
                "memory": dice.maybe(45, || dice.pick(&["256Mi", "512Mi", "1G", "1Gi", "15e8"])),
                "ephemeral-storage": dice.maybe(12, || dice.pick(&["1Gi", "3Gi"])),
            })
        };
        let resources = || {
            let mut resources = json!({dice.pick(&["requests", "requests", "limits"]): amounts()});
            // A limit of zero would be under a LimitRange's default request.
            if resources["limits"]["cpu"] == "0" {
                resources = json!({"requests": {"cpu": "0"}, "limits": {"cpu": "2"}});
            }
            resources["limits"][GPU] = dice.maybe(6, || "1");
            resources
        };
        let container = |name: String| json!({"name": name, "image": "extra:1", "resources": dice.maybe(85, resources)});
        if dice.chance(15) && !self.fleet.is_old {
            let whole = json!({"cpu": dice.pick(&["2", "3"]), "memory": dice.maybe(40, || "2Gi")});
            spec["resources"] = json!({dice.pick(&["requests", "limits"]): whole});
            spec["containers"][0]["resources"] =
                dice.maybe(50, || json!({"requests": {"cpu": "500m"}}));
            spec["containers"].as_array_mut().unwrap().truncate(1);
            spec["initContainers"] = Value::Null;
            return;
        }
        spec["resources"] = Value::Null;
        spec["containers"][0]["resources"] = resources();
        let containers = spec["containers"].as_array_mut().unwrap();
        if dice.chance(25) {
            containers.push(container(format!("extra-{}", containers.len())));
        }
        let init = |number| {
            let mut init = container(format!("init-{number}"));
            init["restartPolicy"] = dice.maybe(50, || "Always");
            init
        };
        spec["initContainers"] =
            dice.maybe(40, || (0..dice.number(1..=3)).map(init).collect::<Value>());
    }

    pub fn ports(&self, spec: &mut Value) {
        let dice = self.dice;
        let (number, host_network) = (dice.pick(&[80, 80, 443]), dice.chance(25));
        let ports = json!([{
            "containerPort": number,
            "hostPort": dice.maybe(if host_network { 20 } else { 90 }, || number),
            "protocol": dice.maybe(40, || dice.pick(&["TCP", "UDP"])),
            "hostIP": dice.maybe(40, || dice.pick(&["0.0.0.0", "127.0.0.1", "127.0.0.2", "::"])),
        }]);
        spec["hostNetwork"] = host_network.into();
        // A second container's LimitRange defaults could exceed the pod's own resources.
        if dice.chance(25) && spec["resources"].is_null() && !self.fleet.is_old {
            let policy = dice.maybe(60, || "Always");
            spec["initContainers"] = json!([{"name": "side", "image": "side:1", "ports": ports, "restartPolicy": policy}]);
        } else {
            spec["containers"][0]["ports"] = ports;
        }
    }

    /// Never on `track`, which is left for `matchLabelKeys`: the API server refuses a key that is in both.
    fn selector(&self) -> Value {
        let dice = self.dice;
        match dice.number(1..=20) {
            1 => Value::Null,
            2 => json!({}),
            3..=13 => {
                json!({"matchLabels": {"app": dice.label(100, "app"), "tier": dice.label(15, "tier")}})
            }
            _ => {
                json!({"matchExpressions": dice.list(1..=2, || self.expression(dice.pick(&["app", "tier"])))})
            }
        }
    }

    pub fn pod_term(&self, key: &str) -> Value {
        let dice = self.dice;
        let namespaces = || match dice.number(1..=4) {
            1 => json!({}),
            2 => {
                json!({"matchExpressions": [{"key": "team", "operator": "NotIn", "values": [dice.pick(&TEAMS)]}]})
            }
            3 => {
                json!({"matchLabels": {"kubernetes.io/metadata.name": dice.pick(&self.fleet.namespaces)}})
            }
            _ => json!({"matchLabels": {"team": dice.pick(&TEAMS)}}),
        };
        let mut term = json!({
            "topologyKey": key,
            "labelSelector": self.selector(),
            "namespaces": dice.maybe(25, || dice.some(&self.fleet.namespaces, 2)),
            "namespaceSelector": dice.maybe(35, namespaces),
        });
        if !term["labelSelector"].is_null() && !self.fleet.is_old {
            term[dice.pick(&["matchLabelKeys", "mismatchLabelKeys"])] = self.label_keys();
        }
        term
    }

    fn label_keys(&self) -> Value {
        self.dice.maybe(30, || {
            vec![
                self.dice
                    .pick(&["track", "track", "pod-template-hash", "absent"]),
            ]
        })
    }

    fn pod_terms(&self) -> Value {
        let dice = self.dice;
        dice.list(1..=dice.pick(&[1, 2]), || {
            self.pod_term(dice.pick(&[HOST, RACK, ZONE]))
        })
    }

    fn pod_affinity(&self, spec: &mut Value) {
        spec["affinity"]["podAffinity"][REQUIRED] = self.pod_terms();
    }

    fn pod_anti_affinity(&self, spec: &mut Value) {
        spec["affinity"]["podAntiAffinity"][REQUIRED] = self.pod_terms();
    }

    fn spread(&self, spec: &mut Value) {
        let dice = self.dice;
        let constraint = |key| {
            let (hard, selector) = (dice.chance(90), self.selector());
            json!({
                "topologyKey": key,
                "maxSkew": dice.pick(&[1, 1, 1, 2, 3]),
                "whenUnsatisfiable": if hard { "DoNotSchedule" } else { "ScheduleAnyway" },
                "matchLabelKeys": if selector.is_null() { Value::Null } else { self.label_keys() },
                "labelSelector": selector,
                "minDomains": dice.maybe(if hard { 35 } else { 0 }, || dice.number(1..=9)),
                "nodeAffinityPolicy": dice.maybe(50, || dice.pick(&["Honor", "Ignore"])),
                "nodeTaintsPolicy": dice.maybe(50, || dice.pick(&["Honor", "Ignore"])),
            })
        };
        spec["topologySpreadConstraints"] = dice
            .some(&[HOST, RACK, ZONE], 2)
            .into_iter()
            .map(constraint)
            .collect();
        // The policies matter only where some nodes are not selected.
        if dice.chance(30) {
            self.node_affinity(spec);
        }
    }

    fn volumes(&self, spec: &mut Value) {
        let claims = if self.dice.chance(5) {
            vec!["missing"]
        } else {
            self.dice.some(&CLAIMS, 2)
        };
        let volume = |claim| json!({"name": claim, "persistentVolumeClaim": {"claimName": claim}});
        spec["volumes"] = claims.into_iter().map(volume).collect();
    }

    fn preferences(&self, spec: &mut Value) {
        let preference = json!({"matchExpressions": [self.node_expression()]});
        spec["affinity"]["nodeAffinity"][PREFERRED] =
            json!([{"weight": 50, "preference": preference}]);
        let kind = self.dice.pick(&["podAffinity", "podAntiAffinity"]);
        spec["affinity"][kind][PREFERRED] =
            json!([{"weight": 100, "podAffinityTerm": self.pod_term(ZONE)}]);
    }
}
