//! TLS by the rules of Go, which are kubectl's. rustls alone follows the public web's, which differ both ways.

mod authorities;
mod certificate;
mod identity;
mod keys;
mod pem_blocks;
mod settings;
mod signatures;
mod verifier;

pub use identity::expiry;
pub use pem_blocks::{certificates, read_pem};
pub use settings::settings;
