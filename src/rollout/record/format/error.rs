//! Why a record cannot be read or written.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("the record was written by a newer rollwave and needs {0}: upgrade this copy")]
    Newer(String),
    #[error("the record is damaged: {0}")]
    Damaged(String),
    #[error("its stores cannot be seen, as {0}; assets/rbac/stack.yaml has the roles for a stack")]
    Unseen(String),
}

pub fn damaged(cause: impl ToString) -> Unreadable {
    Unreadable::Damaged(cause.to_string())
}
