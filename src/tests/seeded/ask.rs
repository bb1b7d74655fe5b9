//! What an operator asks for, in the tests' own words.

/// The detail that `Set` changes, and the pod's label that shows it.
pub const TILL: &str = "till";

#[derive(Clone, Debug, PartialEq)]
pub enum Ask {
    /// The flags are those of `rollwave start`.
    Start {
        tag: String,
        flags: String,
    },
    PromoteTo {
        stage: usize,
        force: bool,
    },
    PromoteStores {
        stores: Vec<String>,
        force: bool,
    },
    RollBackRelease,
    RollBack(Vec<String>),
    Retry,
    Hold(Vec<String>),
    Unhold,
    Restart(Option<Vec<String>>),
    Set {
        stores: Vec<String>,
        till: String,
    },
    Pause,
    Resume {
        force: bool,
    },
    Move {
        stores: Vec<String>,
        wave: usize,
    },
}

impl Ask {
    pub fn promote_to(stage: usize) -> Self {
        Self::PromoteTo {
            stage,
            force: false,
        }
    }
}
