//! What the image registry holds and how it fails. Real kubelets reach it over HTTP, and stand-ins ask it directly.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub const LATE_CRASH: Duration = Duration::from_secs(20);

/// How an image behaves, which a word in its tag chooses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Healthy,
    /// `crash`: exits with 1 at once.
    Crash,
    /// `late`: exits with 1 after [`LATE_CRASH`].
    Late,
    /// `quit`: exits with 0 at once.
    Quit,
    /// `unready`: runs, and never listens. On a real kubelet only a probe of port 8080 shows that.
    Unready,
}

impl Fate {
    pub fn of_tag(tag: &str) -> Self {
        let words = [
            ("crash", Self::Crash),
            ("late", Self::Late),
            ("quit", Self::Quit),
            ("unready", Self::Unready),
        ];
        let is_in_tag = |word: &str| {
            tag.split(|letter: char| !letter.is_alphabetic())
                .any(|part| part == word)
        };
        words
            .into_iter()
            .find(|(word, _)| is_in_tag(word))
            .map_or(Self::Healthy, |(_, fate)| fate)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// It answers with this HTTP status, such as 503, 429, 401 or 404.
    Status(u16),
    /// It takes the request, and answers only once it is mended.
    Stall,
}

/// Every image exists, unless its tag holds `nopull`. Images are named here without a host or a folder, as `pos:2`.
#[derive(Clone, Default)]
pub struct Registry(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// By repository, or by image.
    outages: HashMap<String, Outage>,
    /// By image.
    pushes: HashMap<String, u32>,
    spoilt: HashSet<String>,
}

impl Registry {
    /// Fails a repository, such as `pos`, or one image, such as `pos:2`. Other tests' images are still served.
    pub fn fail(&self, repository_or_image: &str, outage: Outage) {
        self.0
            .lock()
            .unwrap()
            .outages
            .insert(repository_or_image.to_owned(), outage);
    }

    pub fn mend(&self, repository_or_image: &str) {
        self.0.lock().unwrap().outages.remove(repository_or_image);
    }

    /// Moves the tag to a new digest. The image behaves as before.
    pub fn push_again(&self, image: &str) {
        *self
            .0
            .lock()
            .unwrap()
            .pushes
            .entry(image.to_owned())
            .or_default() += 1;
    }

    /// Makes an image that is yet to be pulled crash on real kubelets, whatever its tag says.
    pub fn spoil(&self, image: &str) {
        self.0.lock().unwrap().spoilt.insert(image.to_owned());
    }

    pub(super) fn fate(&self, repository: &str, tag: &str) -> Fate {
        let image = format!("{repository}:{tag}");
        if self.0.lock().unwrap().spoilt.contains(&image) {
            return Fate::Crash;
        }
        Fate::of_tag(tag)
    }

    /// What a pull of this tag would meet now.
    pub(super) fn outage(&self, repository: &str, tag: &str) -> Option<Outage> {
        let outages = &self.0.lock().unwrap().outages;
        let ordered = outages
            .get(&format!("{repository}:{tag}"))
            .or_else(|| outages.get(repository));
        let missing = tag.contains("nopull").then_some(Outage::Status(404));
        ordered.copied().or(missing)
    }

    /// How often the tag has moved.
    pub(super) fn pushes(&self, repository: &str, tag: &str) -> u32 {
        self.0
            .lock()
            .unwrap()
            .pushes
            .get(&format!("{repository}:{tag}"))
            .copied()
            .unwrap_or(0)
    }
}
