//! A table that is not always loaded.

use super::table::{Change, Keyed, Table};
use std::sync::Arc;

/// A table that is loaded when something needs it, and that may be out of the user's reach.
#[derive(Clone, Debug, Default)]
pub enum OnDemand<T> {
    #[default]
    NotLoaded,
    /// As much as the user may see, and why that is not all.
    Partial(Table<T>, String),
    Loaded(Table<T>),
}

impl<T: Keyed> OnDemand<T> {
    pub fn table(&self) -> Option<&Table<T>> {
        match self {
            Self::Loaded(table) | Self::Partial(table, _) => Some(table),
            Self::NotLoaded => None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.table().into_iter().flat_map(Table::iter)
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        self.table()?.get(key)
    }

    /// Whether nothing has changed since one was cloned from the other.
    pub fn same_as(&self, other: &Self) -> bool {
        match (self.table(), other.table()) {
            (Some(mine), Some(theirs)) => mine.same_as(theirs) && self.gap() == other.gap(),
            (None, None) => true,
            _ => false,
        }
    }

    /// An empty one, that is loaded or denied as this one is.
    pub fn emptied(&self) -> Self {
        match self {
            Self::NotLoaded => Self::NotLoaded,
            Self::Partial(_, why) => Self::Partial(Table::default(), why.clone()),
            Self::Loaded(_) => Self::Loaded(Table::default()),
        }
    }

    pub fn put(&mut self, item: Arc<T>) {
        if let Self::Loaded(table) | Self::Partial(table, _) = self {
            table.put(item);
        }
    }

    /// Says why the table is incomplete, if it is.
    pub fn gap(&self) -> Option<&str> {
        match self {
            Self::Loaded(_) => None,
            Self::NotLoaded => Some("still loading"),
            Self::Partial(_, why) => Some(why),
        }
    }

    /// Why the user may not see all of it, if they may not.
    pub fn denial(&self) -> Option<&str> {
        self.gap().filter(|_| self.answered())
    }

    pub fn deny(&mut self, why: String) {
        *self = Self::Partial(Table::default(), why);
    }

    /// Whether the cluster has answered, with the table or with a refusal.
    pub fn answered(&self) -> bool {
        !matches!(self, Self::NotLoaded)
    }

    pub fn apply(&mut self, change: Change<T>) {
        if let Self::Loaded(table) | Self::Partial(table, _) = self {
            table.apply(change);
        } else if let Change::Listed(all) = change {
            *self = Self::Loaded(Table::from_list(all));
        }
    }
}
