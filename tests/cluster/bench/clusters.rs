//! Every node as a cluster of its own, behind a front with a slow link. rollwave may have 1024 files open.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use harness::support::NAMESPACE;
use harness::support::stack::{manifest, object, service, till};
use harness::{Cluster, Front, User, store};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::pty::{Link, Pty};
use super::{binary, install, output_of, stores};

const ROUND_TRIP: Duration = Duration::from_millis(100);
/// A driver visits every store once in this time. One visit in eight reads all of the stack's objects.
const ROUND: Duration = Duration::from_mins(4);
const ROUNDS_IN_A_DAY: f64 = 360.0;

struct Chain {
    home: Cluster,
    fronts: Vec<Front>,
    /// A script that runs rollwave with the limit and the stores' kubeconfigs.
    program: String,
}

impl Chain {
    fn on(home: Cluster) -> Self {
        let folder = home.dir().join("stores");
        fs::create_dir(&folder).unwrap();
        let user = home.user_with_a_token(User::Admin);
        let front = |number| {
            let front = home.front(number, ROUND_TRIP, SignedDuration::ZERO);
            let kubeconfig = home.kubeconfig_of_a_store(front.port(), &user);
            fs::write(folder.join(store(number)), kubeconfig).unwrap();
            front
        };
        let fronts = (1..=stores()).map(front).collect();
        let program = home.dir().join("limited");
        let script = format!(
            "#!/bin/sh\nulimit -n 1024\nexec {} --clusters-from {} \"$@\"\n",
            binary(),
            folder.display()
        );
        fs::write(&program, script).unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        let program = program.display().to_string();
        Self {
            home,
            fronts,
            program,
        }
    }

    fn run(&self, words: &str) -> String {
        output_of(&self.home, &self.program, words)
    }

    fn spawn(&self, words: &str) -> Pty {
        Pty::spawn(
            &self.home,
            &self.program,
            &format!("{words} -n {NAMESPACE}"),
            Link::default(),
        )
    }

    fn time_to_release(&self, what: &str) -> Duration {
        self.run(&format!("start tills {what}"));
        let began = Instant::now();
        self.run("promote tills --to all");
        began.elapsed()
    }

    fn time_to_fill_the_console(&self, rollout: &str) -> Duration {
        let open = |_| {
            let mut console = self.spawn(&format!("console {rollout}"));
            console.wait_for(&format!("{} updated", stores()), true) - console.began
        };
        let mut times: Vec<Duration> = (0..5).map(open).collect();
        times.sort();
        times[2]
    }

    fn age_of_the_oldest_news(&self) -> SignedDuration {
        let status: Value = self.run("status tills -o json").parse().unwrap();
        let seen = |store: &Value| {
            store["cluster"]["seen"]
                .as_str()
                .unwrap()
                .parse::<Timestamp>()
                .unwrap()
        };
        let oldest = status["stores"].as_array().unwrap().iter().map(seen).min();
        Timestamp::now().duration_since(oldest.unwrap())
    }

    fn bytes_for_a_store(&self) -> f64 {
        self.fronts.iter().map(Front::bytes).sum::<u64>() as f64 / stores() as f64
    }

    /// Prints what one round costs, and returns its bytes for a store.
    fn watch_a_round(&self, what: &str, driver: &mut Pty) -> f64 {
        let (began, cpu, bytes) = (
            Instant::now(),
            driver.cpu_seconds(),
            self.bytes_for_a_store(),
        );
        let mut oldest = SignedDuration::ZERO;
        while began.elapsed() < ROUND {
            oldest = oldest.max(self.age_of_the_oldest_news());
            driver.watch(Duration::from_secs(5));
        }
        let share = 100.0 * (driver.cpu_seconds() - cpu) / began.elapsed().as_secs_f64();
        let bytes = self.bytes_for_a_store() - bytes;
        println!(
            "{what}: {share:.1}% of a core, {bytes:.0} bytes for a store, and the oldest news {oldest:.0}"
        );
        bytes
    }
}

fn shop() -> String {
    let objects = [
        till("1", "envFrom: [{configMapRef: {name: till}}]"),
        object(
            "v1",
            "ConfigMap",
            "name: till",
            "data: {STORE: '${store.name}'}",
        ),
        service("till", "clusterIP: None"),
    ];
    let place = |object: String| object.replacen("metadata: {", "metadata: {namespace: shop, ", 1);
    manifest(&objects.map(place))
}

fn compare_waves(chain: &Chain) {
    let tenth: Vec<usize> = (10..=stores()).step_by(10).collect();
    let names: Vec<String> = tenth.iter().copied().map(store).collect();
    let set_silent = |is_silent| {
        for number in &tenth {
            chain.fronts[number - 1].set_silent(is_silent);
        }
    };
    chain.run(&format!("hold tills --nodes {}", names.join(",")));
    let calm = chain.time_to_release("--image till:2");
    chain.run("pause tills");
    chain.run("unhold tills");
    chain.run("start tills --image till:3 --replace");
    set_silent(true);
    let began = Instant::now();
    chain.run("promote tills --to all");
    let troubled = began.elapsed();
    let ratio = troubled.div_duration_f64(calm);
    println!(
        "nine tenths of the stores: {calm:.1?} with the rest held, {troubled:.1?} with it silent, ratio {ratio:.2}"
    );
    set_silent(false);
}

#[test]
#[ignore = "a benchmark"]
fn over_slow_links() {
    let chain = Chain::on(Cluster::start(stores()));
    install(&chain.home);
    let of_nodes = chain.time_to_fill_the_console("pos");
    let file = chain.home.dir().join("shop.yaml");
    fs::write(&file, shop()).unwrap();

    let driver = chain.spawn("run");
    let settings = "--clusters store-* --stages all --min-uptime off --deadline 30m";
    let took = chain.time_to_release(&format!("-f {} {settings}", file.display()));
    println!("\n{} clusters took {took:.0?} to install", stores());
    let of_clusters = chain.time_to_fill_the_console("tills");
    let ratio = of_clusters.div_duration_f64(of_nodes);
    println!(
        "a full console: {of_nodes:.0?} for nodes, {of_clusters:.0?} for clusters, ratio {ratio:.2}"
    );
    compare_waves(&chain);
    println!("the driver's peak: {:.1} MB", driver.peak_megabytes());
    drop(driver);

    chain.run("run tills --once");
    let mut driver = chain.spawn("run tills");
    let full = chain.watch_a_round("an idle round that reads everything", &mut driver);
    let usual = chain.watch_a_round("a usual idle round", &mut driver);
    let daily = ROUNDS_IN_A_DAY * (full + 7.0 * usual) / 8.0;
    println!(
        "an idle store's link: {:.1} MB a day; the idle driver's peak: {:.1} MB",
        daily / 1e6,
        driver.peak_megabytes()
    );
}
