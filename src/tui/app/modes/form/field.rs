//! The form's fields. Each is a flag of `start` or of `apply`, and takes the same words.

use crate::rollout::spec::{Flag, PolicyPatch, SettingsPatch, Shape};

const TICK_HELP: &str = "Space ticks it, or takes the tick away";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Name,
    Image,
    File,
    Inventory,
    /// The tick box that supersedes an unfinished release.
    Replace,
    /// A rollout file, which stands in for every field but the tick boxes.
    Apply,
    /// The tick box that lets a rollout file bring back what was rolled back.
    Again,
    /// The tick box that lets a stack's stored password change.
    Rotate,
    Wave,
    Env,
    At,
    Workload,
    FromRelease,
    Adopt,
    Setting(About),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct About {
    pub name: &'static str,
    /// What it shows while it is empty and inherits nothing.
    pub example: &'static str,
    pub help: &'static str,
    pub shape: Shape,
}

impl<P> From<&Flag<P>> for About {
    fn from(flag: &Flag<P>) -> Self {
        Self {
            name: flag.name,
            example: flag.value_name,
            help: flag.help,
            shape: flag.shape,
        }
    }
}

impl Field {
    /// What most releases need comes first. The settings are the rows of their tables.
    pub fn all() -> Vec<Self> {
        let settings = SettingsPatch::FLAGS.iter().map(About::from);
        let policy = PolicyPatch::FLAGS.iter().map(About::from);
        let (stages, others): (Vec<_>, Vec<_>) = settings
            .chain(policy)
            .map(Self::Setting)
            .partition(|field| field.is_setting("stages"));
        [
            vec![Self::Name, Self::Image, Self::File, Self::Inventory],
            stages,
            vec![
                Self::Replace,
                Self::Wave,
                Self::Apply,
                Self::Again,
                Self::Rotate,
                Self::Env,
            ],
            others,
            vec![Self::At, Self::Workload, Self::FromRelease, Self::Adopt],
        ]
        .concat()
    }

    pub fn is_setting(self, name: &str) -> bool {
        matches!(self, Self::Setting(about) if about.name == name)
    }

    /// Whether it has a row for each value, as its flag is repeated.
    pub fn repeats(self) -> bool {
        self.about().shape == Shape::Repeated
    }

    pub fn about(self) -> About {
        let (name, example, help) = match self {
            Self::Setting(about) => return about,
            Self::Name => ("name", "NAME", "The name of the new rollout"),
            Self::Image => (
                "image",
                "[CONTAINER=]IMAGE",
                "The new image; for several, CONTAINER=IMAGE with spaces between",
            ),
            Self::File => ("file", "FILE", "A manifest; or none, to keep the last"),
            Self::Inventory => (
                "inventory",
                "CSV",
                "Store details; or none, to keep the last",
            ),
            Self::Replace => ("replace", "", TICK_HELP),
            Self::Apply => (
                "apply",
                "ROLLOUT FILE",
                "A rollout file to apply, in place of the other fields",
            ),
            Self::Again => ("again", "", TICK_HELP),
            Self::Rotate => ("rotate", "", TICK_HELP),
            Self::Wave => (
                "wave",
                "K=STORES",
                "A wave's stores: 1=NODE,NODE, 1=@FILE, 1=zone:ZONE, 1=label:SELECTOR or 1=data:COLUMN=VALUE; off draws them afresh",
            ),
            Self::Env => ("env", "KEY=VALUE", "A variable to set in every container"),
            Self::At => (
                "at",
                "TIME",
                "When to promote the first stage: 02:00, or 2027-03-01T02:00",
            ),
            Self::Workload => ("workload", "NAME", "Which of the manifest's workloads"),
            Self::FromRelease => (
                "from-release",
                "N",
                "An earlier release to take the manifest and the store details of",
            ),
            Self::Adopt => (
                "adopt",
                "KIND/NAME",
                "A DaemonSet or a Deployment to take over as release 0",
            ),
        };
        let shape = match self {
            Self::Wave | Self::Env => Shape::Repeated,
            _ => Shape::Once,
        };
        About {
            name,
            example,
            help,
            shape,
        }
    }
}
