//! The private keys that can sign: those of ring, and those that Go knows beyond them.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use p521::ecdsa::signature::Signer as _;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey};
use rsa::sha2::Sha256;
use rsa::traits::PublicKeyParts;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::{PrivateKeyDer, SubjectPublicKeyInfoDer};
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

const RSA_BITS: RangeInclusive<u32> = 1024..=8192;

/// From PKCS#1, PKCS#8 or SEC1. As in Go, the bytes tell which, and not the PEM label.
pub fn load(der: &[u8]) -> Option<Arc<dyn SigningKey>> {
    by_ring(der)
        .or_else(|| by_ring(&with_public_half(der)?))
        .or_else(|| Some(Arc::new(RareKey::parse(der)?)))
}

fn by_ring(der: &[u8]) -> Option<Arc<dyn SigningKey>> {
    any_supported_type(&PrivateKeyDer::try_from(der).ok()?).ok()
}

/// ring needs an ECDSA key to include its public half, which Java leaves out.
fn with_public_half(der: &[u8]) -> Option<Vec<u8>> {
    let whole = match p256::SecretKey::from_der(der) {
        Ok(key) => key.to_pkcs8_der(),
        Err(_) => p384::SecretKey::from_der(der).ok()?.to_pkcs8_der(),
    };
    Some(whole.ok()?.as_bytes().to_vec())
}

/// A key that ring refuses.
#[derive(Clone)]
enum RareKey {
    P521(Arc<p521::SecretKey>),
    /// Of less than 2048 bits, more than 4096, or an uncommon size between.
    Rsa(Arc<rsa::PrivateKey>),
}

impl RareKey {
    fn parse(der: &[u8]) -> Option<Self> {
        if let Ok(key) = p521::SecretKey::from_der(der) {
            return Some(Self::P521(Arc::new(key)));
        }
        let key =
            rsa::PrivateKey::from_pkcs8_der(der).or_else(|_| rsa::PrivateKey::from_pkcs1_der(der));
        let key = key
            .ok()
            .filter(|key| RSA_BITS.contains(&key.n().bit_width()))?;
        Some(Self::Rsa(Arc::new(key)))
    }
}

impl fmt::Debug for RareKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

impl SigningKey for RareKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        if offered.contains(&self.scheme()) {
            Some(Box::new(self.clone()))
        } else {
            None
        }
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        let encoded = match self {
            Self::P521(key) => key.public_key().to_public_key_der(),
            Self::Rsa(key) => key.as_public_key().to_public_key_der(),
        };
        Some(encoded.ok()?.into_vec().into())
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        match self {
            Self::P521(_) => SignatureAlgorithm::ECDSA,
            Self::Rsa(_) => SignatureAlgorithm::RSA,
        }
    }
}

impl Signer for RareKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let failed = |cause: String| Error::General(format!("the client-key cannot sign: {cause}"));
        match self {
            Self::P521(key) => {
                let signed = p521::ecdsa::SigningKey::from(&**key).try_sign(message);
                let signature: p521::ecdsa::Signature =
                    signed.map_err(|error| failed(error.to_string()))?;
                Ok(signature.to_der().as_bytes().to_vec())
            }
            Self::Rsa(key) => key
                .pss_sign::<Sha256>(message)
                .map_err(|error| failed(error.to_string())),
        }
    }

    fn scheme(&self) -> SignatureScheme {
        match self {
            Self::P521(_) => SignatureScheme::ECDSA_NISTP521_SHA512,
            Self::Rsa(_) => SignatureScheme::RSA_PSS_SHA256,
        }
    }
}
