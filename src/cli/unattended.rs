//! The flags of `start` that let a release run with nobody watching.

use clap::Args;

use crate::fleet::metrics::Prometheus;
use crate::rollout::calendar::{Freeze, Window};
use crate::rollout::policy::{Amendments, MinUptime, Off, OnFailure, PrePull};
use crate::rollout::settings::{Period, Share};

#[derive(Args)]
#[command(
    next_help_heading = "Running unattended; later releases keep these too, and `off` clears one"
)]
pub struct Unattended {
    /// Promote the first stage now, and each later one this long after the one before
    #[arg(long, value_name = "DURATION")]
    every: Option<Off<Period>>,
    /// Promote the first stage at this time: 02:00, 2027-03-01T02:00, or one with an offset. Not kept
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,
    /// This stage waits for a person's `promote --to STAGE`
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    approve: Vec<Off<usize>>,
    /// A stage must stay healthy this long after it settles
    #[arg(long, value_name = "DURATION")]
    soak: Option<Off<Period>>,
    /// How long a wave must stay up before the next stage [default: auto, which is 30s in an upgrade with no readiness
    /// probe and no minReadySeconds]
    #[arg(long, value_name = "DURATION")]
    min_uptime: Option<MinUptime>,
    /// With more of a wave offline, the gate stays closed
    #[arg(long, value_name = "N|N%")]
    max_offline: Option<Off<Share>>,
    /// Update stores only within 01:00-05:00, or 'Mon-Fri 22:00-04:00'
    #[arg(long, value_name = "HOURS")]
    window: Vec<Off<Window>>,
    /// Update no store on these dates: 2027-11-24..2027-11-29
    #[arg(long, value_name = "DATES")]
    freeze: Vec<Off<Freeze>>,
    /// An IANA name, or a store detail such as ${store.data.tz} [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<Off<String>>,
    /// Fetch the images ahead: always, as the bare flag does; auto, where the old pod must stop first; or never
    #[arg(long, value_name = "WHEN", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    pre_pull: Option<PrePull>,
    /// revert a store left with no pod; rollback the release too when it halts; or keep [default: revert]
    #[arg(long, value_name = "HOW")]
    on_failure: Option<OnFailure>,
    /// A query that fails the gate by returning any series. It may use ${stores.updated} and ${stores.rest}
    #[arg(long, value_name = "PROMQL")]
    check: Vec<Off<String>>,
    /// A metric that a check may name although it has no series
    #[arg(long, value_name = "METRIC")]
    may_be_absent: Vec<Off<String>>,
    /// A URL, or service/NAMESPACE/NAME:PORT[/PATH] to go through the API server
    #[arg(long, value_name = "WHERE")]
    prometheus: Option<Off<Prometheus>>,
}

impl From<Unattended> for Amendments {
    fn from(flags: Unattended) -> Self {
        Self {
            every: flags.every,
            approve: flags.approve,
            soak: flags.soak,
            min_uptime: flags.min_uptime,
            max_offline: flags.max_offline,
            windows: flags.window,
            freezes: flags.freeze,
            time_zone: flags.time_zone,
            pre_pull: flags.pre_pull,
            on_failure: flags.on_failure,
            checks: flags.check,
            may_be_absent: flags.may_be_absent,
            prometheus: flags.prometheus,
        }
    }
}
