//! The keys of a rollout file's `spec`. Each is a flag of `start`, in camelCase.

use crate::rollout::spec::{Flag, PolicyPatch, SettingsPatch, Shape};

/// The keys that may also be written in the plural, as the JSON of `status` has them.
const WITH_A_PLURAL: [&str; 6] = ["image", "wave", "drop-column", "window", "freeze", "check"];

/// The flags of `start` that are no settings.
const OWN: [Key; 8] = [
    Key::new(
        "manifest",
        Takes::Several,
        "The manifest: a file, a folder or a list of them. Paths are relative to this file",
    ),
    Key::new("workload", Takes::One, "Which of the manifest's workloads"),
    Key::new(
        "inventory",
        Takes::One,
        "The CSV file of store details. Its path is relative to this file",
    ),
    Key::new(
        "image",
        Takes::Pairs,
        "Images to set in the manifest, each as IMAGE or CONTAINER=IMAGE",
    ),
    Key::new("env", Takes::Pairs, "Variables to set in every container"),
    Key::new(
        "adopt",
        Takes::One,
        "The DaemonSet or Deployment that a first release takes over, as KIND/NAME",
    ),
    Key::new(
        "wave",
        Takes::Pairs,
        "The stores of wave K: NODE,NODE or zone:ZONE or label:SELECTOR or data:COLUMN=VALUE",
    ),
    Key::new(
        "at",
        Takes::One,
        "Promote the first stage at this time: 02:00, 2027-03-01T02:00, or one with an offset",
    ),
];

#[derive(Clone, Copy)]
pub struct Key {
    /// It has no dashes in front.
    pub flag: &'static str,
    pub takes: Takes,
    /// Only the schema shows it.
    #[cfg_attr(not(test), expect(dead_code))]
    pub help: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    One,
    /// One value. `true` stands for this one, as the bare flag does.
    OneOrTrue(&'static str),
    /// One value with commas, or a list of its parts.
    Parts,
    /// One value or a list.
    Several,
    /// The same, where a value may also hold several with commas between them.
    SeveralWithCommas,
    /// One `KEY=VALUE`, a list of them, or a mapping.
    Pairs,
}

impl Key {
    const fn new(flag: &'static str, takes: Takes, help: &'static str) -> Self {
        Self { flag, takes, help }
    }

    pub fn all() -> Vec<Self> {
        let settings = SettingsPatch::FLAGS.iter().map(Self::of_setting);
        let policy = PolicyPatch::FLAGS.iter().map(Self::of_setting);
        OWN.into_iter().chain(settings).chain(policy).collect()
    }

    fn of_setting<P>(row: &Flag<P>) -> Self {
        let takes = match row.shape {
            Shape::Once if matches!(row.name, "stages" | "fleet") => Takes::Parts,
            Shape::Once => Takes::One,
            Shape::Bare(value) => Takes::OneOrTrue(value),
            Shape::Repeated => Takes::Several,
            Shape::Commas => Takes::SeveralWithCommas,
        };
        Self::new(row.name, takes, row.help)
    }

    /// Such as `maxInFlight`.
    pub fn name(&self) -> String {
        let mut words = self.flag.split('-');
        let mut name = words.next().unwrap_or_default().to_owned();
        for word in words {
            let (first, rest) = word.split_at(1);
            name += &first.to_uppercase();
            name += rest;
        }
        name
    }

    pub fn spellings(&self) -> Vec<String> {
        let mut spellings = vec![self.name()];
        if WITH_A_PLURAL.contains(&self.flag) {
            spellings.push(self.name() + "s");
        }
        spellings
    }
}
