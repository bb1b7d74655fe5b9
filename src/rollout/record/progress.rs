//! How far a store has got with its latest admission, and the one table of how that changes.

use jiff::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    /// The store holds a slot, and is being written or is coming up. Every admission begins here.
    #[default]
    InFlight,
    /// The store has run what it was admitted to. It may have failed since.
    Done,
    /// The store did not come up, or somebody edited it first. It holds no slot.
    Failed,
    /// The cluster turned the write down.
    Refused {
        reason: String,
        at: Option<Timestamp>,
    },
    /// Nothing was written, and the store must be admitted again.
    CalledOff,
    /// An operator has asked for the store to be admitted again.
    RetryAsked,
}

/// What can happen to an admission.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transition {
    /// The store runs its target, and nothing is wrong with it.
    Healthy,
    /// The store runs its target, but has crashed or been edited on the way.
    Running,
    /// The store is failing, or somebody has edited it.
    Fails,
    WriteRefused {
        reason: String,
        at: Timestamp,
    },
    /// A hold, an outage, a closed window or a recovery came before the write.
    Overtaken,
    Retry,
    /// A new release has started, to which a retry does not carry over.
    NewRelease,
}

impl Progress {
    /// The table of transitions. It is `None` where the progress stays as it is.
    pub fn after(&self, transition: Transition) -> Option<Self> {
        match (self, transition) {
            (_, Transition::Healthy) => Some(Self::Done),
            (Self::RetryAsked, Transition::Running) => None,
            (_, Transition::Running) => Some(Self::Done),
            (Self::InFlight, Transition::Fails) => Some(Self::Failed),
            (Self::InFlight, Transition::WriteRefused { reason, at }) => Some(Self::Refused {
                reason,
                at: Some(at),
            }),
            (Self::InFlight, Transition::Overtaken) => Some(Self::CalledOff),
            (_, Transition::Retry) => Some(Self::RetryAsked),
            (Self::RetryAsked, Transition::NewRelease) => Some(Self::Failed),
            _ => None,
        }
    }

    pub fn is_refused(&self) -> bool {
        matches!(self, Self::Refused { .. })
    }

    /// Whether its write is known to have reached the store.
    pub fn has_landed(&self) -> bool {
        matches!(self, Self::Done | Self::Failed)
    }

    pub fn needs_a_new_admission(&self) -> bool {
        matches!(self, Self::CalledOff | Self::RetryAsked)
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    fn name(variant: &impl Debug) -> String {
        let text = format!("{variant:?}");
        text.split(' ').next().unwrap().to_owned()
    }

    #[test]
    fn the_docs_show_the_table_as_it_is() {
        let at = Timestamp::UNIX_EPOCH;
        let states = [
            Progress::InFlight,
            Progress::Done,
            Progress::Failed,
            Progress::Refused {
                reason: String::new(),
                at: None,
            },
            Progress::CalledOff,
            Progress::RetryAsked,
        ];
        let transitions = [
            Transition::Healthy,
            Transition::Running,
            Transition::Fails,
            Transition::WriteRefused {
                reason: String::new(),
                at,
            },
            Transition::Overtaken,
            Transition::Retry,
            Transition::NewRelease,
        ];
        let heads: Vec<String> = transitions.iter().map(name).collect();
        let mut table = format!("| from | {} |\n|{}\n", heads.join(" | "), "---|".repeat(8));
        for state in &states {
            table += &format!("| {} |", name(state));
            for transition in &transitions {
                match state.after(transition.clone()).filter(|next| next != state) {
                    Some(next) => table += &format!(" {} |", name(&next)),
                    None => table += " |",
                }
            }
            table += "\n";
        }
        let docs = std::fs::read_to_string("docs/internals.md").unwrap();
        assert!(
            docs.contains(&table),
            "docs/internals.md should have\n{table}"
        );
    }
}
