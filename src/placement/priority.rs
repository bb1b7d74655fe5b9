//! What a pod's priority class lets it do.

use crate::fleet::Fleet;
use crate::fleet::surroundings::{PriorityClass, system_priority};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// The pod preempts those of a lower priority than this.
    Preempts(i32),
    NeverPreempts,
    /// Its class is not among those that could be read.
    Unknown,
}

impl Priority {
    pub fn of(class_name: &str, fleet: &Fleet) -> Self {
        if let Some(value) = system_priority(class_name) {
            return Self::Preempts(value);
        }
        if class_name.is_empty() {
            let defaults = fleet.priority_classes.iter().filter(|it| it.is_default);
            let lowest = defaults.min_by_key(|class| class.value);
            return lowest.map_or(Self::Preempts(0), Self::of_class);
        }
        let class = fleet.priority_classes.get(class_name);
        class.map_or(Self::Unknown, Self::of_class)
    }

    fn of_class(class: &PriorityClass) -> Self {
        if class.preempts {
            Self::Preempts(class.value)
        } else {
            Self::NeverPreempts
        }
    }
}
