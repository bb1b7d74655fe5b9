//! Why a workload cannot be taken over, or handed the stores.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Somebody has to change something.
    Lasting(String),
    /// It may pass by itself.
    Passing(String),
}
