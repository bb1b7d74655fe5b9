//! A user's certificate and key.

use kube::config::AuthInfo;
use pem::Pem;
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;

use super::certificate::Certificate;
use super::keys;
use super::pem_blocks::{certificates, read_pem};
use jiff::Timestamp;

pub fn read(user: &AuthInfo) -> Result<Option<CertifiedKey>, String> {
    let Some(chain) = read_chain(user)? else {
        return Ok(None);
    };
    let key_data = user
        .client_key_data
        .as_ref()
        .map(ExposeSecret::expose_secret);
    let key_blocks = read_pem("client-key", key_data, user.client_key.as_deref())?;
    let key_blocks = key_blocks.ok_or("its user has a client-certificate but no client-key")?;
    let key = keys::load(private_key(&key_blocks)?).ok_or(
        "its client-key is not supported: use RSA of 1024 to 8192 bits, ECDSA on P-256, P-384 or P-521, or Ed25519",
    )?;

    // rustls would check this too, but it cannot read the X.509 v1 certificates that MicroK8s issues.
    let certified = Certificate::parse(&chain[0]).and_then(|certificate| certificate.public_key());
    let certified = certified.map_err(|flaw| format!("its client-certificate {flaw}"))?;
    if key.public_key().is_some_and(|public| *public != *certified) {
        return Err("its client-key does not belong to its client-certificate".to_owned());
    }
    Ok(Some(CertifiedKey::new(
        chain.into_iter().map(Into::into).collect(),
        key,
    )))
}

/// When the user's certificate expires, if there is one that can be read.
pub fn expiry(user: &AuthInfo) -> Option<Timestamp> {
    let chain = read_chain(user).ok()??;
    Some(Certificate::parse(chain.first()?).ok()?.expiry())
}

/// The user's own certificate comes first.
fn read_chain(user: &AuthInfo) -> Result<Option<Vec<Vec<u8>>>, String> {
    const FIELD: &str = "client-certificate";
    let blocks = read_pem(
        FIELD,
        user.client_certificate_data.as_deref(),
        user.client_certificate.as_deref(),
    )?;
    blocks.map(|blocks| certificates(FIELD, blocks)).transpose()
}

/// The first key, past any parameters and certificates.
fn private_key(blocks: &[Pem]) -> Result<&[u8], &'static str> {
    let found = blocks
        .iter()
        .find(|block| block.tag().ends_with("PRIVATE KEY"));
    let block = found.ok_or("its client-key holds no PEM private key")?;
    if block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some() {
        return Err(
            "its client-key is encrypted with a passphrase, which a kubeconfig cannot give",
        );
    }
    Ok(block.contents())
}
