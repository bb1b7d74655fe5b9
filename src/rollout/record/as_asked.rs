//! The release that a rollout file is compared with, and that `export` writes out.

use super::release::Release;
use super::rollout::Record;
use crate::rollout::spec::{Members, NamedWave, OFF, Stage};

impl Record {
    /// The current release or, once that is rolled back, the completed one that its stores return to.
    pub fn standing_release(&self) -> Option<&Release> {
        if self.release.is_rolled_back() {
            self.predecessor()
        } else {
            Some(&self.release)
        }
    }

    /// A release's named waves, each as `--wave` takes it.
    pub fn wave_flags(&self, release: &Release) -> Vec<String> {
        let spec = &release.spec;
        let names_some = spec
            .named_waves
            .iter()
            .any(|digest| *digest != NamedWave::digest(OFF));
        if !spec.wave_flags.is_empty() || !names_some {
            return spec.wave_flags.to_vec();
        }
        // Version 0.1.0 kept only the digests, so the early waves are named as they are.
        let early = Stage::FIRST.through(self.last_stage.previous());
        let filled = early.filter(|wave| self.stores_in(*wave) > 0);
        filled
            .map(|wave| self.wave_by_name(wave).to_string())
            .collect()
    }

    fn wave_by_name(&self, wave: Stage) -> NamedWave {
        let stores = self.stores.names(|entry| entry.wave == wave);
        let members = Members::Stores(stores.iter().map(ToString::to_string).collect());
        NamedWave { wave, members }
    }
}
