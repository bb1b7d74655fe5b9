//! The same scenarios on real kubelets, on stand-ins and on the simulator, so that neither imitation can drift.

mod accidents;
mod ground;
mod releases;
mod scenario;

use harness::{Cluster, Options};
use jiff::SignedDuration;

use self::ground::Ground;

/// Scenarios that follow one another on the same stores.
#[derive(Clone, Copy)]
enum Series {
    NeverUp,
    SeemToWork,
    LostLinks,
    Accidents,
}

impl Series {
    const ALL: [Self; 4] = [
        Self::NeverUp,
        Self::SeemToWork,
        Self::LostLinks,
        Self::Accidents,
    ];

    fn stores(self) -> usize {
        if matches!(self, Self::LostLinks) {
            3
        } else {
            2
        }
    }

    /// Of its first store.
    fn clock_offset(self) -> SignedDuration {
        if matches!(self, Self::Accidents) {
            SignedDuration::from_hours(-2)
        } else {
            SignedDuration::ZERO
        }
    }

    async fn run(self, ground: &Ground<'_>) {
        match self {
            Self::NeverUp => releases::that_never_come_up(ground).await,
            Self::SeemToWork => releases::that_seem_to_work(ground).await,
            Self::LostLinks => {
                accidents::a_surge_is_withdrawn_from_an_offline_store_and_another_catches_up(ground)
                    .await
            }
            Self::Accidents => {
                accidents::none_is_held_against_the_release_or_shortens_its_soak(ground).await
            }
        }
    }
}

/// They mostly wait, so they run side by side.
fn run_every_series(options: Options) {
    let cluster = &Cluster::start_with(0, options);
    std::thread::scope(|threads| {
        for (series, first) in Series::ALL.into_iter().zip((1..).step_by(10)) {
            let ground = Ground::in_cluster(
                cluster,
                first..=first + series.stores() - 1,
                series.clock_offset(),
            );
            threads.spawn(move || {
                // The harness's calls block this thread, and the driver goes on in the runtime's.
                let runtime = tokio::runtime::Builder::new_multi_thread()
                    .worker_threads(1)
                    .enable_all()
                    .build();
                runtime.unwrap().block_on(series.run(&ground));
            });
        }
    });
}

#[tokio::test(start_paused = true)]
async fn the_scenarios_hold_on_the_simulator() {
    for series in Series::ALL {
        series
            .run(&Ground::simulated(series.stores(), series.clock_offset()))
            .await;
    }
}

#[test]
#[ignore = "needs a control plane"]
fn the_scenarios_hold_on_stand_ins() {
    run_every_series(Options::default());
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn the_scenarios_hold_on_real_kubelets() {
    run_every_series(Options {
        real_kubelets: true,
        ..Options::default()
    });
}
