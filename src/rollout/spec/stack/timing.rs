//! When an object's turn comes, by Argo CD's annotations or else by Helm's.

use crate::fleet::Labels;
use crate::fleet::template::FieldError;

const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
const ARGO_WAVE: &str = "argocd.argoproj.io/sync-wave";
const HELM_HOOK: &str = "helm.sh/hook";
const HELM_WEIGHT: &str = "helm.sh/hook-weight";

const ARGO_NEVER_RUN: [&str; 4] = ["Skip", "SyncFail", "PreDelete", "PostDelete"];
const HELM_NEVER_RUN: [&str; 7] = [
    "test",
    "test-success",
    "test-failure",
    "pre-delete",
    "post-delete",
    "pre-rollback",
    "post-rollback",
];

/// It is decided for each store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Install,
    Upgrade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Pre,
    Main,
    Post,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// A hook has no phase on an occasion that it is not for.
    on_install: Option<Phase>,
    on_upgrade: Option<Phase>,
    wave: i64,
    pub is_hook: bool,
}

impl Timing {
    pub const PLAIN: Self = Self {
        on_install: Some(Phase::Main),
        on_upgrade: Some(Phase::Main),
        wave: 0,
        is_hook: false,
    };

    pub fn read(annotations: &Labels) -> Result<Self, FieldError> {
        let hook_key = [ARGO_HOOK, HELM_HOOK]
            .into_iter()
            .find(|key| annotations.get(key).is_some());
        let mut timing = Self::PLAIN;
        if let Some(key) = hook_key {
            timing = Self::of_hooks(key, annotations.get(key).unwrap_or_default())?;
        }
        let wave_key = if annotations.get(ARGO_WAVE).is_none() && timing.is_hook {
            HELM_WEIGHT
        } else {
            ARGO_WAVE
        };
        if let Some(text) = annotations.get(wave_key) {
            let wave = text.trim().parse();
            timing.wave =
                wave.map_err(|_| error(wave_key, format!("`{text}` is not a whole number")))?;
        }
        Ok(timing)
    }

    /// A hook that is named for two phases runs once, in the earlier.
    fn of_hooks(key: &str, hooks: &str) -> Result<Self, FieldError> {
        let mut on_install = Vec::new();
        let mut on_upgrade = Vec::new();
        let never_run: &[&str] = if key == ARGO_HOOK {
            &ARGO_NEVER_RUN
        } else {
            &HELM_NEVER_RUN
        };
        for hook in hooks.split(',').map(str::trim) {
            let (install, upgrade) = match (key, hook) {
                (ARGO_HOOK, "PreSync") => (Some(Phase::Pre), Some(Phase::Pre)),
                (ARGO_HOOK, "Sync") => (Some(Phase::Main), Some(Phase::Main)),
                (ARGO_HOOK, "PostSync") => (Some(Phase::Post), Some(Phase::Post)),
                (HELM_HOOK, "pre-install") => (Some(Phase::Pre), None),
                (HELM_HOOK, "post-install") => (Some(Phase::Post), None),
                (HELM_HOOK, "pre-upgrade") => (None, Some(Phase::Pre)),
                (HELM_HOOK, "post-upgrade") => (None, Some(Phase::Post)),
                _ if never_run.contains(&hook) => (None, None),
                _ => return Err(error(key, format!("`{hook}` is not a hook that is known"))),
            };
            on_install.extend(install);
            on_upgrade.extend(upgrade);
        }
        Ok(Self {
            on_install: on_install.into_iter().min(),
            on_upgrade: on_upgrade.into_iter().min(),
            wave: 0,
            is_hook: true,
        })
    }

    /// Whether it is a hook for a test, a deletion or a rollback.
    pub fn is_never_run(&self) -> bool {
        self.on_install.is_none() && self.on_upgrade.is_none()
    }

    /// Steps are taken in the order of these.
    pub(super) fn turn(&self, occasion: Occasion) -> Option<(Phase, i64)> {
        let phase = match occasion {
            Occasion::Install => self.on_install,
            Occasion::Upgrade => self.on_upgrade,
        };
        Some((phase?, self.wave))
    }

    /// A hook that is no Job is an object like any other, which the store has whatever the occasion.
    pub(super) fn on_every_occasion(self) -> Self {
        Self {
            on_install: self.on_install.or(self.on_upgrade),
            on_upgrade: self.on_upgrade.or(self.on_install),
            ..self
        }
    }
}

fn error(annotation: &str, cause: String) -> FieldError {
    FieldError {
        field: format!("metadata.annotations[{annotation}]"),
        cause,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pairs: &[(&str, &str)]) -> Result<Timing, FieldError> {
        Timing::read(&pairs.iter().copied().collect())
    }

    #[test]
    fn argo_cd_comes_before_helm() {
        let both = [
            (ARGO_HOOK, "PostSync"),
            (ARGO_WAVE, "-2"),
            (HELM_HOOK, "pre-install"),
            (HELM_WEIGHT, "5"),
        ];
        assert_eq!(
            read(&both).unwrap().turn(Occasion::Install),
            Some((Phase::Post, -2))
        );
    }

    #[test]
    fn a_helm_hook_has_a_phase_for_each_occasion() {
        let timing = read(&[
            (HELM_HOOK, "post-install, pre-upgrade"),
            (HELM_WEIGHT, "+3"),
        ])
        .unwrap();
        assert_eq!(timing.turn(Occasion::Install), Some((Phase::Post, 3)));
        assert_eq!(timing.turn(Occasion::Upgrade), Some((Phase::Pre, 3)));
        assert_eq!(
            read(&[(HELM_HOOK, "pre-install")])
                .unwrap()
                .turn(Occasion::Upgrade),
            None
        );
        assert!(
            read(&[(HELM_HOOK, "test,pre-delete")])
                .unwrap()
                .is_never_run()
        );
    }

    #[test]
    fn a_misspelt_hook_and_a_wave_that_is_no_number_are_refused() {
        assert_eq!(
            read(&[(ARGO_HOOK, "Presync")]).unwrap_err().cause,
            "`Presync` is not a hook that is known"
        );
        assert_eq!(
            read(&[(ARGO_WAVE, "1.5")]).unwrap_err().cause,
            "`1.5` is not a whole number"
        );
    }
}
