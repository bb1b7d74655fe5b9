//! The preview against the real kube-scheduler, node by node, on seeded random fleets and templates.

mod dice;
mod fleet;
mod rules;

use std::collections::BTreeMap;

use harness::support::Call;
use harness::{Answer, Cluster, User};
use serde_json::{Value, json};

use self::dice::Dice;
use self::fleet::Fleet;
use self::rules::Rules;

const QUICK: u64 = 6000;
const TEMPLATES: usize = 30;
const AT_ONCE: usize = 6;
const SIZES: [usize; 4] = [60, 12, 150, 400];

/// Words that tell the rules apart in a reason. The first match counts.
const RULES: [&str; 13] = [
    "cordoned",
    "volume",
    "ReadWriteOncePod",
    "spread",
    "taint",
    "node selector",
    "node affinity",
    "host port",
    "not enough cpu",
    "not enough memory",
    "has anti-affinity",
    "anti-affinity",
    "pod affinity",
];

#[test]
#[ignore = "needs a control plane"]
fn the_preview_and_the_real_scheduler_agree_on_every_node() {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|value| value.parse::<u64>().expect(name))
    };
    let wanted = setting("ROLLWAVE_VERDICTS").unwrap_or(QUICK);
    let cluster = Cluster::start(0);
    let mut tally = Tally::default();
    let mut seed = setting("ROLLWAVE_FIRST_SEED").unwrap_or(0);
    while tally.verdicts < wanted && tally.disagreements.is_empty() {
        compare(&cluster, seed, &mut tally);
        seed += 1;
    }
    let Tally {
        templates,
        verdicts,
        fits,
        sole_reasons,
        disagreements,
    } = tally;
    println!(
        "{verdicts} verdicts on {templates} templates; {fits} fit; the only reason: {sole_reasons:?}"
    );
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
    assert!(
        (verdicts / 5..verdicts * 4 / 5).contains(&fits),
        "one verdict is too rare to prove much"
    );
    for rule in RULES {
        let count = sole_reasons.get(rule).copied().unwrap_or(0);
        assert!(
            count >= verdicts / 1000,
            "`{rule}` was the only reason just {count} times"
        );
    }
}

fn compare(cluster: &Cluster, seed: u64, tally: &mut Tally) {
    let dice = Dice::new(seed);
    let fleet = Fleet::build(cluster, &dice, seed, SIZES[seed as usize % SIZES.len()]);
    let rules = Rules {
        dice: &dice,
        fleet: &fleet,
    };
    let deployment = |number| {
        let template = rules.template();
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": format!("probe-{number}"), "namespace": dice.pick(&fleet.namespaces)},
            "spec": {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template},
        })
    };
    let deployments: Vec<_> = (0..TEMPLATES).map(deployment).collect();
    let answers = cluster
        .oracle()
        .ask(&deployments.iter().map(pod_of).collect::<Vec<_>>());
    let kubeconfig = cluster.kubeconfig(User::Admin);
    let preview = |deployment: &Value| {
        let call = Call::new(cluster.dir(), "preview -f - -o json").env("KUBECONFIG", &kubeconfig);
        call.stdin(&deployment.to_string()).spawn()
    };
    for (deployments, answers) in deployments.chunks(AT_ONCE).zip(answers.chunks(AT_ONCE)) {
        let jobs: Vec<_> = deployments.iter().map(preview).collect();
        for ((job, deployment), answer) in jobs.into_iter().zip(deployments).zip(answers) {
            tally.add(&fleet, deployment, &job.exits(0).json(), answer);
        }
    }
    fleet.remove(cluster);
}

/// The pod that the controller would make for a new revision.
fn pod_of(deployment: &Value) -> Value {
    let template = &deployment["spec"]["template"];
    let mut metadata = deployment["metadata"].clone();
    metadata["labels"] = template["metadata"]["labels"].clone();
    metadata["labels"]["pod-template-hash"] = "new".into();
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]})
}

#[derive(Default)]
struct Tally {
    templates: u64,
    verdicts: u64,
    fits: u64,
    sole_reasons: BTreeMap<&'static str, u64>,
    disagreements: Vec<String>,
}

impl Tally {
    fn add(&mut self, fleet: &Fleet, deployment: &Value, preview: &Value, answer: &Answer) {
        let nodes = preview["nodes"].as_array().unwrap();
        assert_eq!(nodes.len(), fleet.nodes.len());
        self.templates += 1;
        for node in nodes {
            let reasons = node["reasons"].as_array().unwrap();
            assert_eq!(node["fits"], reasons.is_empty(), "{node}");
            self.verdicts += 1;
            self.fits += u64::from(reasons.is_empty());
            if let [Value::String(reason)] = &reasons[..] {
                let rule = RULES.into_iter().find(|rule| reason.contains(rule));
                *self
                    .sole_reasons
                    .entry(rule.unwrap_or("other"))
                    .or_default() += 1;
            }
        }
        let differs =
            |node: &&Value| node["fits"] != answer.fits.contains(node["name"].as_str().unwrap());
        if let Some(first) = nodes.iter().find(differs) {
            self.disagreements.push(format!(
                "ROLLWAVE_FIRST_SEED={}: {} nodes differ\npreview: {first}\nunchecked: {}\nscheduler: {}\n{deployment}",
                fleet.seed,
                nodes.iter().filter(differs).count(),
                preview["unchecked"],
                answer.message,
            ));
        }
    }
}
