//! Adding one placement rule to a template and taking it out again, leaving the user's other rules as they are.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::pod_template::{Fragment, Template};
use super::scheduling::{NODE_TERMS, REQUIRED};
use crate::fleet::selector::Requirement;
use crate::fleet::spec::{NodePreference, PodPreference, PodTerm, Spread};
use crate::fleet::tree::{array, descend, prune};

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rule {
    Spread(Spread),
    Repel(PodTerm),
    PreferApart(PodPreference),
    PreferTogether(PodPreference),
    PreferNodes(NodePreference),
    /// One of these must hold, beside whatever the template's own terms ask.
    RequireNodes(Vec<Requirement>),
    HostPort(u16),
}

pub enum Addition {
    AlreadyThere,
    New,
    /// It took the place of this: a rule of which the API server takes only one, or the node terms as they were.
    Instead(Fragment),
}

/// Where a rule stands in a template, and in what form.
enum Location<'a> {
    /// It is one entry of the list at this path.
    List {
        path: Vec<&'static str>,
        entry: Value,
    },
    NodeTerms(&'a [Requirement]),
    Port(u16),
}

impl Rule {
    fn location(&self) -> Location<'_> {
        let affinity = |kind, strength, entry| Location::List {
            path: vec!["spec", "affinity", kind, strength],
            entry,
        };
        match self {
            Self::Spread(spread) => Location::List {
                path: vec!["spec", "topologySpreadConstraints"],
                entry: json!(spread),
            },
            Self::Repel(term) => affinity("podAntiAffinity", REQUIRED, json!(term)),
            Self::PreferApart(term) => affinity("podAntiAffinity", PREFERRED, json!(term)),
            Self::PreferTogether(term) => affinity("podAffinity", PREFERRED, json!(term)),
            Self::PreferNodes(term) => affinity("nodeAffinity", PREFERRED, json!(term)),
            Self::RequireNodes(alternatives) => Location::NodeTerms(alternatives),
            Self::HostPort(port) => Location::Port(*port),
        }
    }

    /// Whether the rule, written as `entry`, cannot stand beside `other` in its list.
    fn displaces(&self, entry: &Value, other: &Value) -> bool {
        if !matches!(self, Self::Spread(_)) {
            return entry == other;
        }
        // The API server takes only one spread for each pair of these.
        entry["topologyKey"] == other["topologyKey"]
            && entry["whenUnsatisfiable"] == other["whenUnsatisfiable"]
    }
}

impl Template {
    pub fn has(&self, rule: &Rule) -> bool {
        matches!(self.clone().add(rule), Addition::AlreadyThere)
    }

    pub fn add(&mut self, rule: &Rule) -> Addition {
        match rule.location() {
            Location::NodeTerms(alternatives) => self.require(alternatives),
            Location::Port(port) => self.open_port(port),
            Location::List { path, entry } => {
                let list = array(descend(&mut self.0, &path));
                if let Some(old) = list.iter_mut().find(|old| rule.displaces(&entry, old)) {
                    return swap(old, entry);
                }
                list.push(entry);
                Addition::New
            }
        }
    }

    /// `displaced` is what the rule took the place of. A rule that the user has since edited is theirs, and stays.
    pub fn remove(&mut self, rule: &Rule, displaced: Option<&Fragment>) {
        match rule.location() {
            Location::NodeTerms(alternatives) => self.stop_requiring(alternatives, displaced),
            Location::Port(port) => {
                for container in self.containers(&["containers"]) {
                    let ports = array(descend(container, &["ports"]));
                    restore(ports, |old| is_port(old, "hostPort", port), displaced);
                    prune(container, &["ports"]);
                }
            }
            Location::List { path, entry } => {
                let list = array(descend(&mut self.0, &path));
                restore(list, |old| *old == entry, displaced);
                prune(&mut self.0["spec"], &path[1..]);
            }
        }
    }

    /// Terms are alternatives too, so each of the user's terms is repeated once for each requirement.
    fn require(&mut self, alternatives: &[Requirement]) -> Addition {
        let wanted: Vec<Value> = alternatives.iter().map(|one| json!(one)).collect();
        let has_one = |term: &Value| {
            term["matchExpressions"]
                .as_array()
                .is_some_and(|all| wanted.iter().any(|one| all.contains(one)))
        };
        let terms = array(descend(&mut self.0, &NODE_TERMS));
        let original = Fragment(json!(terms));
        if terms.is_empty() {
            terms.push(json!({}));
        }
        if terms.iter().all(has_one) {
            return Addition::AlreadyThere;
        }
        for term in std::mem::take(terms) {
            for requirement in &wanted {
                let mut narrowed = term.clone();
                array(descend(&mut narrowed, &["matchExpressions"])).push(requirement.clone());
                terms.push(narrowed);
            }
        }
        Addition::Instead(original)
    }

    fn stop_requiring(&mut self, alternatives: &[Requirement], original: Option<&Fragment>) {
        let original = original.and_then(|Fragment(terms)| terms.as_array());
        let is_ours = |expression: &Value| alternatives.iter().any(|one| json!(one) == *expression);
        let terms = array(descend(&mut self.0, &NODE_TERMS));
        for term in terms.iter_mut() {
            // A term that is as the user wrote it holds nothing of ours, however alike it reads.
            if original.is_some_and(|original| original.contains(term)) {
                continue;
            }
            let expressions = array(descend(term, &["matchExpressions"]));
            if let Some(at) = expressions.iter().rposition(is_ours) {
                expressions.remove(at);
            }
            prune(term, &["matchExpressions"]);
        }
        terms.dedup();
        terms.retain(|term| *term != json!({}));
        prune(&mut self.0["spec"], &NODE_TERMS[1..]);
    }

    /// Opens it on the container that listens on that port, or else on the first.
    fn open_port(&mut self, port: u16) -> Addition {
        let lists = self
            .containers(&["containers"])
            .filter_map(|container| container.get_mut("ports")?.as_array_mut());
        let mut declared: Vec<&mut Value> = lists.flatten().collect();
        if declared.iter().any(|old| is_port(old, "hostPort", port)) {
            return Addition::AlreadyThere;
        }
        if let Some(old) = declared
            .iter_mut()
            .find(|old| is_port(old, "containerPort", port) && old["hostPort"].is_null())
        {
            let mut opened = old.clone();
            opened["hostPort"] = port.into();
            return swap(old, opened);
        }
        let entry = json!({"containerPort": port, "hostPort": port, "protocol": "TCP"});
        if let Some(first) = self.containers(&["containers"]).next() {
            array(descend(first, &["ports"])).push(entry);
        }
        Addition::New
    }
}

/// Takes our entry out of a list, and puts back what it displaced.
fn restore(list: &mut Vec<Value>, is_ours: impl Fn(&Value) -> bool, displaced: Option<&Fragment>) {
    let Some(at) = list.iter().position(is_ours) else {
        return;
    };
    if let Some(Fragment(old)) = displaced {
        list[at] = old.clone();
    } else {
        list.remove(at);
    }
}

fn is_port(entry: &Value, field: &str, port: u16) -> bool {
    entry[field] == port
        && entry["protocol"]
            .as_str()
            .is_none_or(|protocol| protocol == "TCP")
}

fn swap(old: &mut Value, new: Value) -> Addition {
    if *old == new {
        Addition::AlreadyThere
    } else {
        Addition::Instead(Fragment(std::mem::replace(old, new)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::selector::Operator;

    #[test]
    fn a_rule_goes_in_once_and_comes_out_without_a_trace() {
        let busy = "spec: {containers: [{ports: [{containerPort: 80, name: http}]}],
            topologySpreadConstraints: [{topologyKey: k, whenUnsatisfiable: DoNotSchedule, maxSkew: 5}],
            affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
                {matchExpressions: [{key: a, operator: Exists}]}, {matchFields: [{key: b, operator: In, values: [c]}]}]}}}}";
        let zones = ["new", "old"].map(|key| Requirement::new(key, Operator::In, ["east"]));
        let rules = [
            Rule::Spread(Spread {
                topology_key: "k".into(),
                max_skew: 1,
                ..Spread::default()
            }),
            Rule::Repel(PodTerm::default()),
            Rule::RequireNodes(zones.to_vec()),
            Rule::HostPort(80),
            Rule::HostPort(81),
        ];
        for (yaml, rule) in [busy, "spec: {containers: [{name: a}]}"]
            .iter()
            .flat_map(|y| rules.iter().map(move |r| (y, r)))
        {
            let original: Template = serde_saphyr::from_str(yaml).unwrap();
            let mut edited = original.clone();
            let displaced = if let Addition::Instead(old) = edited.add(rule) {
                Some(old)
            } else {
                None
            };
            assert_ne!(edited, original, "{rule:?}");
            assert!(
                matches!(edited.add(rule), Addition::AlreadyThere),
                "{rule:?}"
            );
            edited.remove(rule, displaced.as_ref());
            assert_eq!(edited, original, "{rule:?}");
        }
    }
}
