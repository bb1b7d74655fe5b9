//! How a release is staged and judged. To add a setting, add a row here or in `policy.rs`.

use std::ops::Not;

use super::choices::Strategy;
use super::cluster_pattern::ClusterPattern;
use super::flags::{
    Flag, OFF, Off, Setting, SettingValue, Shape, Single, parse, settings_table, switch,
};
use super::period::Period;
use super::policy::{Policy, PolicyPatch};
use super::share::{Share, Slots, Stages};
use super::sites::StoreKind;
use super::store_namespace;
use crate::fleet::{Selector, labels};

settings_table! {
    /// Every setting of a release. The next release starts from these.
    pub struct Settings, SettingsPatch {
        /// The nodes that are stores [default: all]
        fleet: Selector = Selector::default(),
            flag("fleet", "SELECTOR", Shape::Once, fleet_selector);

        /// Make control-plane nodes stores too, such as the servers of k3s
        #[serde(skip_serializing_if = "Not::not")]
        control_plane: bool = false,
            flag("control-plane", "on|off", Shape::Bare("on"), switch), requires("control-plane");

        /// The node label that names a zone [default: topology.kubernetes.io/zone]
        zone_label: Option<String> = None,
            flag("zone-label", "LABEL", Shape::Once, label_key);

        /// Cumulative numbers of stores [default: 1,10,100,all]
        stages: Stages = Stages::default(),
            flag("stages", "LIST", Shape::Once, parse);

        /// Have every value of this node label, inventory column or version (kernel, kubelet, runtime) appear in the waves as early as it can
        cover: Vec<String> = Vec::new(),
            flag("cover", "KEY", Shape::Repeated, trait_key);

        /// Leave this column of the inventory out of the record, such as one that holds passwords
        #[serde(skip_serializing_if = "Vec::is_empty")]
        drop_columns: Vec<String> = Vec::new(),
            flag("drop-column", "COLUMN", Shape::Repeated, column), requires("drop-column");

        /// auto, surge or kill-first [default: auto]
        strategy: Strategy = Strategy::Auto,
            flag("strategy", "STRATEGY", Shape::Once, parse);

        /// How many stores may update at once [default: 50]
        max_in_flight: Slots = Slots::DEFAULT,
            flag("max-in-flight", "N", Shape::Once, parse);

        /// More failures than this halt the release; a percentage is of the stores admitted [default: 2%]
        max_failed: Share = Share::percent(2),
            flag("max-failed", "N|N%", Shape::Once, parse);

        /// How long a store has to come up [default: 10m]
        deadline: Period = Period::minutes(10),
            flag("deadline", "DURATION", Shape::Once, parse);

        /// How long a store may be offline after its admission before it counts as failing [default: 5m]
        offline_grace: Period = Period::minutes(5),
            flag("offline-grace", "DURATION", Shape::Once, parse);

        /// Stage every object of the manifest, Secrets too, in a namespace for each store
        #[serde(skip_serializing_if = "Not::not")]
        stack: bool = false,
            flag("stack", "on|off", Shape::Bare("on"), switch), requires("stack");
        /// With --stack, each store's namespace, such as shop-${store.name} [default: ROLLOUT-STORE]
        #[serde(skip_serializing_if = "Option::is_none")]
        store_namespace: Option<String> = None,
            flag("store-namespace", "PATTERN", Shape::Once, store_namespace::pattern), requires("stack");
        /// With --stack, give each store this Secret of the rollout's namespace, such as a pull secret
        #[serde(skip_serializing_if = "Vec::is_empty")]
        copy: Vec<String> = Vec::new(),
            flag("copy", "secret/NAME", Shape::Repeated, secret), requires("stack");
        /// Make a store of the nodes that share a value of this label. It implies --stack
        #[serde(skip_serializing_if = "Option::is_none")]
        store_label: Option<String> = None,
            flag("store-label", "KEY", Shape::Once, label_key), requires("store-label");

        /// Make a store of each cluster whose context matches, as in 'store-*,!store-13'. It implies --stack
        #[serde(skip_serializing_if = "Option::is_none")]
        clusters: Option<ClusterPattern> = None,
            flag("clusters", "PATTERN", Shape::Once, parse), requires("clusters");

        /// With --clusters, take over the objects that a store has already. `--adopt existing` says the same
        #[serde(skip_serializing_if = "Not::not")]
        adopt_existing: bool = false,
            flag("adopt-existing", "on|off", Shape::Bare("on"), switch), requires("clusters");

        /// Run beside another workload whose pods have the same labels
        alongside: bool = false,
            flag("alongside", "on|off", Shape::Bare("on"), switch);
    }
    includes policy: Policy, PolicyPatch;
}

impl Settings {
    pub fn store_kind(&self) -> StoreKind {
        match &self.store_label {
            _ if self.clusters.is_some() => StoreKind::Cluster,
            Some(key) => StoreKind::Group(key.as_str().into()),
            None => StoreKind::Node,
        }
    }

    /// These settings with the pace, the budgets, the schedule and the gates of `other`. Those can change in the
    /// middle of a release, as they decide neither what a store gets nor in which wave.
    pub fn with_policy_of(&self, other: &Self) -> Self {
        Self {
            max_in_flight: other.max_in_flight,
            max_failed: other.max_failed,
            deadline: other.deadline,
            offline_grace: other.offline_grace,
            policy: other.policy.clone(),
            ..self.clone()
        }
    }
}

impl SettingsPatch {
    /// Whether it asks for a stack, in so many words or by the kind of store.
    pub fn asks_for_a_stack(&self) -> bool {
        let given = self.clone().over(Settings::default());
        given.stack || given.store_kind() != StoreKind::Node
    }

    /// Reads one value of the setting that has this flag.
    pub fn read(&mut self, flag: &str, word: &str) -> Result<(), String> {
        if let Some(row) = Self::FLAGS.iter().find(|row| row.name == flag) {
            return (row.read)(self, word);
        }
        match PolicyPatch::FLAGS.iter().find(|row| row.name == flag) {
            Some(row) => (row.read)(&mut self.policy, word),
            None => Err(format!("there is no setting {flag}")),
        }
    }
}

impl Single for Selector {}

/// A label's key. The empty text clears the setting, as `off` does.
pub fn label_key(text: &str) -> Result<Off<String>, String> {
    if text.is_empty() || text == OFF {
        return Ok(Off(None));
    }
    if !labels::is_valid_key(text) {
        return Err(format!("`{text}` is not a label key"));
    }
    Ok(Off(Some(text.to_owned())))
}

/// A label's key or a column's name, which may be any text.
fn trait_key(text: &str) -> Result<Off<String>, String> {
    match text.trim() {
        "" | OFF => Ok(Off(None)),
        key => Ok(Off(Some(key.to_owned()))),
    }
}

/// A column's name, in lower case as an inventory has it.
fn column(text: &str) -> Result<Off<String>, String> {
    if text.trim().is_empty() {
        return Err("the column's name is empty".to_owned());
    }
    trait_key(&text.to_lowercase())
}

/// `secret/NAME`, with the kind as kubectl takes it.
fn secret(text: &str) -> Result<Off<String>, String> {
    if text == OFF {
        return Ok(Off(None));
    }
    let (kind, name) = text.split_once('/').unwrap_or_default();
    let is_a_secret = matches!(kind.to_lowercase().as_str(), "secret" | "secrets");
    if !is_a_secret || !name.split('.').all(labels::is_dns_word) {
        return Err(format!("`{text}` is not secret/NAME"));
    }
    Ok(Off(Some(format!("secret/{name}"))))
}

/// A selector of nodes. `off` selects them all again.
fn fleet_selector(text: &str) -> Result<Selector, String> {
    if text == OFF {
        return Ok(Selector::default());
    }
    text.parse()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch<P: Default>(table: &[Flag<P>], given: &[(&str, &str)]) -> P {
        let mut patch = P::default();
        for (name, text) in given {
            let flag = table.iter().find(|flag| flag.name == *name).unwrap();
            (flag.read)(&mut patch, text).unwrap();
        }
        patch
    }

    #[test]
    fn a_patch_changes_only_what_it_names_and_off_clears() {
        let given = [
            ("cover", "a"),
            ("cover", "b"),
            ("zone-label", "z"),
            ("alongside", "YES"),
        ];
        let first = patch(SettingsPatch::FLAGS, &given).over(Settings::default());
        assert_eq!(first.cover, ["a", "b"]);
        assert_eq!(SettingsPatch::default().over(first.clone()), first);

        let given = [("cover", "c"), ("zone-label", "off")];
        let second = patch(SettingsPatch::FLAGS, &given).over(first);
        let expected = Settings {
            cover: vec!["c".to_owned()],
            alongside: true,
            ..Settings::default()
        };
        assert_eq!(second, expected);
    }

    #[test]
    fn each_default_in_the_help_is_the_real_one() {
        fn stated<P>(table: &[Flag<P>]) -> Vec<(&str, &str)> {
            let default = |flag: &Flag<P>| {
                let (_, default) = flag.help.strip_suffix(']')?.split_once("[default: ")?;
                Some((flag.name, default))
            };
            // These have no value by default, and their help says what that comes to.
            let in_words = [
                "fleet",
                "zone-label",
                "time-zone",
                "min-uptime",
                "store-namespace",
            ];
            let defaults = table.iter().filter_map(default);
            defaults
                .filter(|(name, _)| !in_words.contains(name))
                .collect()
        }
        let mut all = patch(SettingsPatch::FLAGS, &stated(SettingsPatch::FLAGS));
        all.policy = patch(PolicyPatch::FLAGS, &stated(PolicyPatch::FLAGS));
        assert!(all.deadline.is_some() && all.policy.on_failure.is_some());
        assert_eq!(all.over(Settings::default()), Settings::default());
    }

    /// Version 0.1.0 drops a setting that it does not know, unless the record requires a feature.
    #[test]
    fn each_setting_that_0_1_0_lacks_requires_a_feature() {
        assert_eq!(SettingsPatch::FLAGS.len() - Settings::FEATURES.len(), 10);
        assert_eq!(PolicyPatch::FLAGS.len() - Policy::FEATURES.len(), 12);
    }
}
