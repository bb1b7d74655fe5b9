//! Asks Prometheus, or a server that speaks its API.

mod login;
mod query;
mod reply;
