//! The rollouts as Prometheus gauges.

use std::collections::BTreeMap;

use super::service::Report;
use crate::ops::{Link, Role};
use crate::rollout::codec::check_writable;
use crate::rollout::{State, Survey};

type Measure = fn(&Survey) -> usize;

const OF_A_ROLLOUT: [(&str, &str, Measure); 7] = [
    ("release", "The current release's number.", |survey| {
        survey.record.release.number as usize
    }),
    ("stage", "How many stages are promoted.", |survey| {
        survey.record.stage
    }),
    ("stages", "How many stages there are.", |survey| {
        survey.record.waves
    }),
    (
        "failures",
        "Stores that count as failed in this release.",
        |survey| survey.record.failed(),
    ),
    (
        "failures_allowed",
        "More failures than this halt the release.",
        |survey| survey.record.failures_allowed(),
    ),
    (
        "stores_not_serving",
        "Stores that have no ready pod, of any release.",
        Survey::not_serving,
    ),
    (
        "stores_behind",
        "Stores that are off their target with nothing under way.",
        Survey::behind,
    ),
];

pub fn page(Report { snapshot, roles }: &Report) -> String {
    let mut page = Page::default();
    page.gauge("view_live", "Whether the view of the cluster is live.")
        .add(&[], (snapshot.link == Link::Live).into());
    for (name, role) in roles {
        let rollout = [("rollout", name.as_str())];
        page.gauge("driving", "Whether this process holds the Lease.")
            .add(&rollout, (*role == Role::Driving).into());
        let usable = snapshot
            .find(name)
            .is_ok_and(|found| found.is_none_or(|found| check_writable(&found.stored).is_ok()));
        let stuck = matches!(role, Role::Failed(_)) || !usable;
        page.gauge("driver_error", "Whether this process is unable to drive.")
            .add(&rollout, stuck.into());
    }
    for survey in snapshot
        .rollouts
        .values()
        .flatten()
        .map(|found| &found.survey)
    {
        let rollout = ("rollout", survey.record.name.as_str());
        for (name, help, measure) in OF_A_ROLLOUT {
            page.gauge(name, help).add(&[rollout], measure(survey));
        }
        page.gauge("phase", "1 for the current phase.")
            .add(&[rollout, ("phase", &survey.phase.to_string())], 1);
        let mut counts: BTreeMap<(&str, State), usize> = BTreeMap::new();
        survey
            .stores
            .iter()
            .for_each(|store| *counts.entry((&store.zone, store.state)).or_default() += 1);
        for ((zone, state), count) in counts {
            let labels = [rollout, ("zone", zone), ("state", &state.to_string())];
            page.gauge("stores", "Stores by zone and state.")
                .add(&labels, count);
        }
    }
    page.0.into_values().map(|gauge| gauge.text).collect()
}

/// The format wants all series of one metric together.
#[derive(Default)]
struct Page(BTreeMap<&'static str, Gauge>);

struct Gauge {
    name: &'static str,
    text: String,
}

impl Page {
    fn gauge(&mut self, name: &'static str, help: &str) -> &mut Gauge {
        let header = || format!("# HELP rollwave_{name} {help}\n# TYPE rollwave_{name} gauge\n");
        self.0.entry(name).or_insert_with(|| Gauge {
            name,
            text: header(),
        })
    }
}

impl Gauge {
    fn add(&mut self, labels: &[(&str, &str)], value: usize) {
        let escaped = |text: &str| {
            text.replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n")
        };
        let labels: Vec<_> = labels
            .iter()
            .map(|(key, text)| format!("{key}=\"{}\"", escaped(text)))
            .collect();
        let labels = if labels.is_empty() {
            String::new()
        } else {
            format!("{{{}}}", labels.join(","))
        };
        self.text += &format!("rollwave_{}{labels} {value}\n", self.name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_value_cannot_add_a_label_or_a_series() {
        let mut gauge = Gauge {
            name: "stores",
            text: String::new(),
        };
        gauge.add(&[("zone", "a\\\"} 1\nup")], 2);
        assert_eq!(
            gauge.text.lines().collect::<Vec<_>>(),
            [r#"rollwave_stores{zone="a\\\"} 1\nup"} 2"#]
        );
    }
}
