use super::*;
use crate::rollout::analysis::findings::Kind;
use crate::rollout::spec::{Stage, StoreId};

const VALUES: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
const KEYS: [(Kind, &str, usize); 6] = [
    (Kind::Zone, "zone", 5),
    (Kind::Version, "kernel", 8),
    (Kind::Version, "kubelet", 3),
    (Kind::Label, "model", 10),
    (Kind::Label, "link", 2),
    (Kind::Inventory, "tills", 9),
];

/// 200 stores with random traits, of which the first 150 were given the release.
fn analyse(
    seed: u64,
    fails: impl Fn(&dyn Fn(&str) -> usize, &mut fastrand::Rng) -> bool,
) -> Vec<Group> {
    let mut random = fastrand::Rng::with_seed(seed);
    let names: Vec<StoreId> = (0..200).map(|n| format!("s{n}").into()).collect();
    let cases = names.iter().enumerate().map(|(at, name)| {
        let traits = KEYS.map(|(kind, key, values)| Trait {
            kind,
            key,
            value: VALUES[random.usize(..values)],
        });
        let value = |key: &str| {
            traits
                .iter()
                .find(|one| one.key == key)
                .unwrap()
                .value
                .parse()
                .unwrap()
        };
        let fate = match at {
            150.. => Fate::Waiting,
            _ if fails(&value, &mut random) => Fate::Failed {
                reason: "crash".into(),
                at: FailedAt::Update,
            },
            _ => Fate::Healthy,
        };
        Case {
            name,
            wave: Stage(3 + at / 150),
            fate,
            traits: traits.into(),
        }
    });
    group(&cases.collect::<Vec<_>>())
}

fn found(groups: &[Group]) -> Vec<String> {
    groups
        .iter()
        .flat_map(|group| &group.findings)
        .map(|finding| finding.shared.to_string())
        .collect()
}

#[test]
fn a_planted_cause_of_any_kind_is_found_among_stray_failures() {
    for (seed, (kind, key, _)) in (0..60).zip(KEYS.into_iter().cycle()) {
        let groups = analyse(seed, |value, random| {
            random.f64() < if value(key) == 1 { 0.9 } else { 0.02 }
        });
        assert_eq!(
            groups[0].findings[0].shared,
            Trait {
                kind,
                key,
                value: "1"
            }
            .owned(),
            "seed {seed}"
        );
    }
}

#[test]
fn two_planted_causes_are_both_found() {
    let mut traits = found(&analyse(1, |value, _| {
        value("kernel") == 2 || value("model") == 7
    }));
    traits.sort();
    assert_eq!(traits, ["kernel 2", "model=7"]);
}

#[test]
fn random_failures_give_no_finding_but_for_the_promised_one_in_a_hundred() {
    let rates = [0.02, 0.1, 0.3, 0.7].into_iter().cycle();
    let alarms = (0..1000).zip(rates).filter(|(seed, rate)| {
        !found(&analyse(*seed, |_, random| random.f64() < *rate)).is_empty()
    });
    let alarms = alarms.count();
    assert!(alarms <= 10, "{alarms} of 1000");
}

#[test]
fn stores_that_were_not_given_the_release_are_no_evidence() {
    let groups = analyse(1, |_, _| true);
    assert_eq!((groups[0].stores.len(), found(&groups).len()), (150, 0));
}

#[test]
fn a_finding_counts_the_stores_that_are_next() {
    let finding = analyse(1, |value, _| value("model") == 7)
        .remove(0)
        .findings
        .remove(0);
    let (failed, next) = (finding.failed, finding.waiting.len());
    let healthy = 150 - failed;
    assert_eq!(
        finding.to_string(),
        format!(
            "all {failed} have model=7, and none of {healthy} healthy stores does; {next} more are in wave 4"
        )
    );
}
