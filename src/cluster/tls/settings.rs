//! The TLS settings for one context.

use std::sync::Arc;

use kube::Config;
use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, ring};
use rustls::sign::SingleCertAndKey;

use super::verifier::Verifier;
use super::{identity, signatures};

pub fn settings(config: &Config) -> Result<ClientConfig, String> {
    #[allow(deprecated, reason = "its successor needs a second crypto library")]
    let usual = ring::default_provider();
    let provider = Arc::new(CryptoProvider {
        signature_verification_algorithms: signatures::ALL,
        ..usual
    });
    let verifier = Verifier::new(config, &provider)?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    Ok(match identity::read(&config.auth_info)? {
        Some(identity) => {
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        None => builder.with_no_client_auth(),
    })
}
