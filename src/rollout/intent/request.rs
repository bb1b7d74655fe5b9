//! What an operator asks for.

use super::rejection::Rejection;
use crate::fleet::ReleaseNumber;
use crate::fleet::write::Kind;
use crate::rollout::engine::CheckResults;
use crate::rollout::record::Record;
use crate::rollout::spec::stack::Component;
use crate::rollout::spec::{
    Assignment, Components, Inventory, NamedWave, Settings, SettingsPatch, Stage, StoreId,
    StoreKind, Vault,
};

/// An intent with the release that its author saw, so that it cannot land on another.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub rollout: String,
    pub release: Option<ReleaseNumber>,
    pub intent: Intent,
    pub reason: Option<String>,
    pub by: String,
    /// What the checks said as it was made.
    pub check_results: Option<CheckResults>,
    /// Where its secret values go, if it can have any.
    pub vault: Option<Vault>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Start(Box<Start>),
    Promote {
        target: Target,
        force: bool,
    },
    /// Promotes stores by name, and lets each be updated once outside its window.
    IgnoreWindow {
        stores: Vec<StoreId>,
        force: bool,
    },
    /// Withdraws the goal of an earlier promotion.
    CancelGoal,
    RollBackRelease,
    RollBack(Vec<StoreId>),
    /// Goes below the floors that one-way Jobs have set. With no names, it is for the whole release.
    ForceRollBack(Option<Vec<StoreId>>),
    /// With no names, it is for every failing store.
    Retry(Option<Vec<StoreId>>),
    Hold(Vec<StoreId>),
    HoldUntil {
        stores: Vec<StoreId>,
        /// It is as it was typed.
        until: String,
    },
    /// With no names, it is for every held store.
    Unhold(Option<Vec<StoreId>>),
    /// Changes the stores' details now.
    Set {
        stores: Vec<StoreId>,
        details: Vec<Assignment>,
    },
    /// With no names, it is for every store.
    Restart(Option<Vec<StoreId>>),
    CancelRestart(Option<Vec<StoreId>>),
    Pause,
    Resume {
        force: bool,
    },
    Move {
        stores: Vec<StoreId>,
        wave: Stage,
    },
    Enroll(Inventory),
    /// Hands every store to the DaemonSet of this name.
    Eject(String),
    /// Forgets gone stores, whose Deployments have been deleted.
    Prune(Vec<StoreId>),
    /// Brings a record that is older than the cluster up to date.
    Recover,
}

impl Intent {
    pub fn rolls_the_release_back(&self) -> bool {
        matches!(self, Self::RollBackRelease | Self::ForceRollBack(None))
    }

    /// Whether it depends on how the stores stand. One that only brakes or notes something must not wait for news.
    pub fn goes_by_news(&self) -> bool {
        !matches!(
            self,
            Self::Pause
                | Self::CancelGoal
                | Self::CancelRestart(_)
                | Self::Hold(_)
                | Self::HoldUntil { .. }
                | Self::Move { .. }
        )
    }

    /// Whether it passes a safeguard, which takes a reason for the record.
    pub fn needs_reason(&self) -> bool {
        match self {
            Self::Promote { force, .. } | Self::Resume { force } => *force,
            Self::IgnoreWindow { .. } | Self::ForceRollBack(_) => true,
            Self::Start(start) => start.force,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Stage(Stage),
    Stores(Vec<StoreId>),
}

/// A new release, as a patch to an earlier one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Start {
    pub namespace: String,
    pub asked_by: AskedBy,
    pub origin: Origin,
    /// The names of the manifest's ConfigMaps that no volume and no variable refers to.
    pub unstaged_configs: Vec<String>,
    /// Each is `IMAGE` or `CONTAINER=IMAGE`.
    pub images: Vec<String>,
    pub env: Vec<(String, String)>,
    pub inventory: Option<Inventory>,
    pub settings: SettingsPatch,
    /// What a first release's settings start from.
    pub defaults: Settings,
    pub waves: Vec<NamedWave>,
    /// Whether to forget which store the last release had in which wave.
    pub fresh_waves: bool,
    pub replace: bool,
    /// The DaemonSet or Deployment to take over.
    pub adopt: Option<(Kind, String)>,
    /// When the first stage is due, as it was typed.
    pub at: Option<String>,
    /// The Secrets that `--copy` names, as they are now.
    pub copies: Vec<Component>,
    /// Whether it may change a secret value that a workload with a claim uses.
    pub rotate: bool,
    /// Whether it may go below the stores' floors.
    pub force: bool,
}

impl Start {
    /// The settings of the release, after those of `old`.
    pub fn settings_after(&self, old: Option<&Record>) -> Settings {
        let unnamed = match self.asked_by {
            AskedBy::Flags => old.map_or(&self.defaults, Record::settings).clone(),
            AskedBy::File { .. } => Settings::default(),
        };
        let mut settings = self.settings.clone().over(unnamed);
        settings.stack |= settings.store_kind() != StoreKind::Node;
        settings
    }

    /// The same, unless they ask for another kind of store than the rollout has, or for what its kind lacks.
    pub fn checked_settings_after(&self, old: Option<&Record>) -> Result<Settings, Rejection> {
        let settings = self.settings_after(old);
        let never = "a rollout never changes its kind of store";
        let has_clusters = settings.clusters.is_some();
        let fault = match old {
            _ if has_clusters && settings.store_label.is_some() => {
                "--clusters and --store-label are two kinds of store: choose one".to_owned()
            }
            Some(old) if old.settings().store_kind() != settings.store_kind() => {
                let kind = old.settings().store_kind();
                format!("the stores of {} are {kind}, and {never}", old.name)
            }
            Some(old) if old.is_stack() && !settings.stack => {
                format!("{} stages a stack, and {never}: keep --stack on", old.name)
            }
            Some(old) if !old.is_stack() && settings.stack => format!(
                "{} stages one workload, and {never}: give the stack another name",
                old.name
            ),
            _ if has_clusters && settings.store_namespace.is_some() => {
                "--store-namespace cannot go with --clusters, where objects keep their namespaces"
                    .to_owned()
            }
            _ if !has_clusters && settings.adopt_existing => {
                "--adopt existing needs --clusters".to_owned()
            }
            _ if has_clusters && self.adopt.is_some() => {
                "with --clusters, write --adopt existing".to_owned()
            }
            _ if settings.stack && self.adopt.is_some() => {
                "--adopt takes over one workload, and cannot go with --stack".to_owned()
            }
            _ if !settings.stack && settings.store_namespace.is_some() => {
                "--store-namespace needs --stack".to_owned()
            }
            _ if !settings.stack && !settings.copy.is_empty() => "--copy needs --stack".to_owned(),
            _ => return Ok(settings),
        };
        Err(Rejection::Invalid(fault))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AskedBy {
    /// What they leave out is inherited.
    #[default]
    Flags,
    /// What it leaves out has its default. If only its policy is new, it makes no release.
    File {
        /// Whether it may bring back what was rolled back.
        again: bool,
    },
}

/// Where a new release's components come from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    /// The newest release that was not rolled back.
    #[default]
    Latest,
    Release(ReleaseNumber),
    Manifest(Components),
}

impl Request {
    pub(super) fn check_reason(&self) -> Result<(), Rejection> {
        let reason = self.reason.as_deref().unwrap_or_default();
        if !self.intent.needs_reason() || !reason.trim().is_empty() {
            return Ok(());
        }
        let flag = match self.intent {
            Intent::IgnoreWindow { .. } => "--ignore-window",
            _ => "--force",
        };
        Err(Rejection::Invalid(format!(
            "{flag} needs a --reason, for the record"
        )))
    }

    /// It fails only for a caller that has not opened one.
    pub(super) fn vault(&self) -> Result<&Vault, Rejection> {
        let closed =
            || Rejection::Invalid("the rollout's secret values are not at hand".to_owned());
        self.vault.as_ref().ok_or_else(closed)
    }

    /// Refuses a request that was made for another release than the current one.
    pub(super) fn check_release(&self, record: &Record) -> Result<(), Rejection> {
        let name = &record.name;
        let current = record.release.number;
        let Some(seen) = self.release else {
            let by = &record.release.by;
            return Err(Rejection::Stopped(format!(
                "{by} started release {current} of {name} meanwhile"
            )));
        };
        if seen > current {
            return Err(Rejection::Invalid(format!(
                "{name} has no release {seen}; its newest is {current}"
            )));
        }
        if seen < current {
            return Err(Rejection::Stopped(format!(
                "release {seen} of {name} was replaced by release {current}"
            )));
        }
        Ok(())
    }
}
