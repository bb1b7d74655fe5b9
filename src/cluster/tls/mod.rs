//! TLS by the rules of Go, which are kubectl's. rustls alone follows the public web's, which differ both ways.

mod authorities;
mod certificate;
mod identity;
mod keys;
mod signatures;
mod verifier;

use std::fs;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube::Config;
use pem::Pem;
use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, ring};
use rustls::sign::SingleCertAndKey;

use self::verifier::Verifier;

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

/// The PEM blocks of a kubeconfig's `FIELD-data`, or else of the file that its `FIELD` names.
pub fn read_pem(
    field: &str,
    data: Option<&str>,
    path: Option<&str>,
) -> Result<Option<Vec<Pem>>, String> {
    let bytes = match (data, path) {
        (Some(data), _) => {
            let unbroken: String = data.split_whitespace().collect();
            STANDARD
                .decode(unbroken)
                .map_err(|_| format!("its {field}-data is not base64"))?
        }
        (None, Some(path)) => {
            fs::read(path).map_err(|error| format!("cannot read its {field} {path}: {error}"))?
        }
        (None, None) => return Ok(None),
    };
    // Each is parsed alone, so that a damaged block does not hide the others.
    let text = String::from_utf8_lossy(&bytes);
    let blocks = text
        .match_indices("-----BEGIN ")
        .filter_map(|(start, _)| pem::parse(&text[start..]).ok());
    Ok(Some(blocks.collect()))
}

/// The certificates among `blocks`, as DER. There must be one.
pub fn certificates(field: &str, blocks: Vec<Pem>) -> Result<Vec<Vec<u8>>, String> {
    let found: Vec<_> = blocks
        .into_iter()
        .filter(|block| block.tag() == "CERTIFICATE")
        .map(Pem::into_contents)
        .collect();
    if found.is_empty() {
        return Err(format!("its {field} holds no PEM certificate"));
    }
    Ok(found)
}
