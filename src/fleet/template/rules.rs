//! Adding one placement rule to a template and taking it out again, leaving the user's other rules as they are.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Fragment, REQUIRED, Template, array, descend};
use crate::fleet::selector::Requirement;
use crate::fleet::spec::{NodePreference, PodPreference, PodTerm, Spread};

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const NODE_TERMS: [&str; 5] = [
    "spec",
    "affinity",
    "nodeAffinity",
    REQUIRED,
    "nodeSelectorTerms",
];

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

impl Rule {
    /// The list that holds it, and its form there.
    fn entry(&self) -> Option<(Vec<&'static str>, Value)> {
        let affinity = |kind, strength| vec!["spec", "affinity", kind, strength];
        Some(match self {
            Self::Spread(spread) => (vec!["spec", "topologySpreadConstraints"], json!(spread)),
            Self::Repel(term) => (affinity("podAntiAffinity", REQUIRED), json!(term)),
            Self::PreferApart(term) => (affinity("podAntiAffinity", PREFERRED), json!(term)),
            Self::PreferTogether(term) => (affinity("podAffinity", PREFERRED), json!(term)),
            Self::PreferNodes(term) => (affinity("nodeAffinity", PREFERRED), json!(term)),
            Self::RequireNodes(_) | Self::HostPort(_) => return None,
        })
    }
}

impl Template {
    pub fn has(&self, rule: &Rule) -> bool {
        matches!(self.clone().add(rule), Addition::AlreadyThere)
    }

    pub fn add(&mut self, rule: &Rule) -> Addition {
        match (rule, rule.entry()) {
            (Rule::RequireNodes(alternatives), _) => self.require(alternatives),
            (Rule::HostPort(port), _) => self.open_port(*port),
            (_, None) => Addition::AlreadyThere,
            (_, Some((path, entry))) => {
                let is_rival = |old: &Value| {
                    let alike = ["topologyKey", "whenUnsatisfiable"]
                        .iter()
                        .all(|key| old[key] == entry[key]);
                    *old == entry || (matches!(rule, Rule::Spread(_)) && alike)
                };
                let list = array(descend(&mut self.0, &path));
                match list.iter().position(is_rival) {
                    Some(at) => swap(&mut list[at], entry),
                    None => {
                        list.push(entry);
                        Addition::New
                    }
                }
            }
        }
    }

    /// `displaced` is what the rule took the place of. A rule that the user has since edited is theirs, and stays.
    pub fn remove(&mut self, rule: &Rule, displaced: Option<&Fragment>) {
        let restore = |list: &mut Vec<Value>, is_ours: &dyn Fn(&Value) -> bool| {
            match (list.iter().position(is_ours), displaced) {
                (Some(at), Some(Fragment(old))) => list[at] = old.clone(),
                (Some(at), None) => drop(list.remove(at)),
                (None, _) => {}
            };
        };
        match (rule, rule.entry()) {
            (Rule::RequireNodes(alternatives), _) => self.unrequire(alternatives, displaced),
            (Rule::HostPort(port), _) => {
                for container in self.containers(&["containers"]) {
                    restore(array(descend(container, &["ports"])), &|old| {
                        is_port(old, "hostPort", *port)
                    });
                    prune(container, &["ports"]);
                }
            }
            (_, None) => {}
            (_, Some((path, entry))) => {
                restore(array(descend(&mut self.0, &path)), &|old| *old == entry);
                prune(&mut self.0["spec"], &path[1..]);
            }
        }
    }

    fn require(&mut self, alternatives: &[Requirement]) -> Addition {
        let wanted: Vec<Value> = alternatives
            .iter()
            .map(|requirement| json!(requirement))
            .collect();
        let has = |term: &Value| {
            term["matchExpressions"]
                .as_array()
                .is_some_and(|all| wanted.iter().any(|w| all.contains(w)))
        };
        let terms = array(descend(&mut self.0, &NODE_TERMS));
        let own = Fragment(json!(terms));
        if terms.is_empty() {
            terms.push(json!({}));
        }
        if terms.iter().all(has) {
            return Addition::AlreadyThere;
        }
        let with = |term: &Value, requirement: &Value| {
            let mut term = term.clone();
            array(descend(&mut term, &["matchExpressions"])).push(requirement.clone());
            term
        };
        *terms = terms
            .iter()
            .flat_map(|term| wanted.iter().map(|requirement| with(term, requirement)))
            .collect();
        Addition::Instead(own)
    }

    /// A term that is as the user wrote it holds nothing of ours, however alike it reads.
    fn unrequire(&mut self, alternatives: &[Requirement], own: Option<&Fragment>) {
        let own = own.and_then(|Fragment(terms)| terms.as_array());
        let terms = array(descend(&mut self.0, &NODE_TERMS));
        for term in terms
            .iter_mut()
            .filter(|term| own.is_none_or(|own| !own.contains(term)))
        {
            let expressions = array(descend(term, &["matchExpressions"]));
            let ours = expressions
                .iter()
                .rposition(|old| alternatives.iter().any(|ours| json!(ours) == *old));
            ours.map(|at| expressions.remove(at));
            prune(term, &["matchExpressions"]);
        }
        terms.dedup();
        terms.retain(|term| *term != json!({}));
        prune(&mut self.0["spec"], &NODE_TERMS[1..]);
    }

    /// On the container that listens on that port, or else on the first.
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
        self.containers(&["containers"])
            .take(1)
            .for_each(|first| array(descend(first, &["ports"])).push(entry.clone()));
        Addition::New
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

/// Drops what is empty along a path, from its end up.
pub(super) fn prune(tree: &mut Value, path: &[&str]) {
    let (Some((key, rest)), Some(entries)) = (path.split_first(), tree.as_object_mut()) else {
        return;
    };
    entries
        .get_mut(*key)
        .into_iter()
        .for_each(|inner| prune(inner, rest));
    if entries
        .get(*key)
        .is_some_and(|inner| *inner == json!([]) || *inner == json!({}))
    {
        entries.remove(*key);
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
