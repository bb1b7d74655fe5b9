//! The releases that the demo leads its user through.

use crate::rollout::record::Release;

#[derive(Clone, Copy)]
pub struct Tour {
    /// An image that crashes everywhere.
    pub bad_image: &'static str,
    /// An image that crashes on one kind of hardware.
    pub hardware_image: &'static str,
    pub hardware_stages: &'static str,
}

impl Tour {
    pub(super) fn is_bad(self, release: &Release) -> bool {
        uses(release, self.bad_image)
    }

    pub(super) fn fails_on_some_hardware(self, release: &Release) -> bool {
        uses(release, self.hardware_image)
    }
}

fn uses(release: &Release, image: &str) -> bool {
    let images = release.spec.components().images();
    images.iter().any(|(_, used)| *used == image)
}
