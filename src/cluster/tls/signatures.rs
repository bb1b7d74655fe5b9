//! The signatures that can be verified: those of ring, and those that Go knows beyond them.

use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::sha2::{Digest, Sha256, Sha384, Sha512};
use rsa::traits::PublicKeyParts;
use rustls::SignatureScheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use webpki::ring;
use x509_cert::der::EncodeValue;
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};

use self::Curve::{P256, P384, P521};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

const P521_SHA512: Algorithm = &Ecdsa(P521, Hash::Sha512);
const PSS_SHA256: Algorithm = &Rsa(Padding::Pss, Hash::Sha256);
const PSS_SHA384: Algorithm = &Rsa(Padding::Pss, Hash::Sha384);
const PSS_SHA512: Algorithm = &Rsa(Padding::Pss, Hash::Sha512);
const PKCS1_SHA256: Algorithm = &Rsa(Padding::Pkcs1, Hash::Sha256);
const PKCS1_SHA384: Algorithm = &Rsa(Padding::Pkcs1, Hash::Sha384);
const PKCS1_SHA512: Algorithm = &Rsa(Padding::Pkcs1, Hash::Sha512);

pub static ALL: WebPkiSupportedAlgorithms = WebPkiSupportedAlgorithms {
    all: &[
        ring::ECDSA_P256_SHA256,
        ring::ECDSA_P256_SHA384,
        &Ecdsa(P256, Hash::Sha512),
        ring::ECDSA_P384_SHA256,
        ring::ECDSA_P384_SHA384,
        &Ecdsa(P384, Hash::Sha512),
        &Ecdsa(P521, Hash::Sha256),
        &Ecdsa(P521, Hash::Sha384),
        P521_SHA512,
        ring::ED25519,
        PSS_SHA256,
        PSS_SHA384,
        PSS_SHA512,
        PKCS1_SHA256,
        PKCS1_SHA384,
        PKCS1_SHA512,
        ring::RSA_PKCS1_2048_8192_SHA256_ABSENT_PARAMS,
        ring::RSA_PKCS1_2048_8192_SHA384_ABSENT_PARAMS,
        ring::RSA_PKCS1_2048_8192_SHA512_ABSENT_PARAMS,
    ],
    // TLS 1.3 uses the first of each list. In TLS 1.2 a scheme fixes the hash, but not the curve.
    mapping: &[
        (
            SignatureScheme::ECDSA_NISTP256_SHA256,
            &[
                ring::ECDSA_P256_SHA256,
                ring::ECDSA_P384_SHA256,
                &Ecdsa(P521, Hash::Sha256),
            ],
        ),
        (
            SignatureScheme::ECDSA_NISTP384_SHA384,
            &[
                ring::ECDSA_P384_SHA384,
                ring::ECDSA_P256_SHA384,
                &Ecdsa(P521, Hash::Sha384),
            ],
        ),
        (
            SignatureScheme::ECDSA_NISTP521_SHA512,
            &[
                P521_SHA512,
                &Ecdsa(P256, Hash::Sha512),
                &Ecdsa(P384, Hash::Sha512),
            ],
        ),
        (SignatureScheme::ED25519, &[ring::ED25519]),
        (SignatureScheme::RSA_PSS_SHA256, &[PSS_SHA256]),
        (SignatureScheme::RSA_PSS_SHA384, &[PSS_SHA384]),
        (SignatureScheme::RSA_PSS_SHA512, &[PSS_SHA512]),
        (SignatureScheme::RSA_PKCS1_SHA256, &[PKCS1_SHA256]),
        (SignatureScheme::RSA_PKCS1_SHA384, &[PKCS1_SHA384]),
        (SignatureScheme::RSA_PKCS1_SHA512, &[PKCS1_SHA512]),
    ],
};

/// Whether `key` made `signature`, by the algorithm that a certificate names.
pub fn verify(
    key: &SubjectPublicKeyInfoOwned,
    by: &AlgorithmIdentifierOwned,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let is = |named: &AlgorithmIdentifierOwned, known: AlgorithmIdentifier| {
        let mut encoded = Vec::new();
        named.encode_value(&mut encoded).is_ok() && encoded == known.as_ref()
    };
    ALL.all.iter().any(|algorithm| {
        is(&key.algorithm, algorithm.public_key_alg_id())
            && is(by, algorithm.signature_alg_id())
            && algorithm
                .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
                .is_ok()
    })
}

#[derive(Debug)]
enum Hash {
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

#[derive(Debug)]
struct Ecdsa(Curve, Hash);

impl Ecdsa {
    fn verify(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), p256::ecdsa::Error> {
        let Self(curve, hash) = self;
        let digest = match hash {
            Hash::Sha256 => Sha256::digest(message).to_vec(),
            Hash::Sha384 => Sha384::digest(message).to_vec(),
            Hash::Sha512 => Sha512::digest(message).to_vec(),
        };
        match curve {
            P256 => p256::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&digest, &p256::ecdsa::Signature::from_der(signature)?),
            P384 => p384::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&digest, &p384::ecdsa::Signature::from_der(signature)?),
            P521 => p521::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&digest, &p521::ecdsa::Signature::from_der(signature)?),
        }
    }
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        self.verify(key, message, signature)
            .map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            P256 => alg_id::ECDSA_P256,
            P384 => alg_id::ECDSA_P384,
            P521 => alg_id::ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self.1 {
            Hash::Sha256 => alg_id::ECDSA_SHA256,
            Hash::Sha384 => alg_id::ECDSA_SHA384,
            Hash::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}

#[derive(Debug)]
enum Padding {
    Pkcs1,
    Pss,
}

/// ring takes keys from 2048 bits, and Go from 1024.
#[derive(Debug)]
struct Rsa(Padding, Hash);

impl Rsa {
    const SMALLEST_FOR_RING: u32 = 2048;
    const SMALLEST: u32 = 1024;

    fn by_ring(&self) -> Algorithm {
        match self {
            Self(Padding::Pkcs1, Hash::Sha256) => ring::RSA_PKCS1_2048_8192_SHA256,
            Self(Padding::Pkcs1, Hash::Sha384) => ring::RSA_PKCS1_2048_8192_SHA384,
            Self(Padding::Pkcs1, Hash::Sha512) => ring::RSA_PKCS1_2048_8192_SHA512,
            Self(Padding::Pss, Hash::Sha256) => ring::RSA_PSS_2048_8192_SHA256_LEGACY_KEY,
            Self(Padding::Pss, Hash::Sha384) => ring::RSA_PSS_2048_8192_SHA384_LEGACY_KEY,
            Self(Padding::Pss, Hash::Sha512) => ring::RSA_PSS_2048_8192_SHA512_LEGACY_KEY,
        }
    }

    fn verify_small(
        &self,
        key: &rsa::PublicKey,
        message: &[u8],
        signature: &[u8],
    ) -> rsa::Result<()> {
        match self {
            Self(Padding::Pkcs1, Hash::Sha256) => key.pkcs1v15_verify::<Sha256>(message, signature),
            Self(Padding::Pkcs1, Hash::Sha384) => key.pkcs1v15_verify::<Sha384>(message, signature),
            Self(Padding::Pkcs1, Hash::Sha512) => key.pkcs1v15_verify::<Sha512>(message, signature),
            Self(Padding::Pss, Hash::Sha256) => key.pss_verify::<Sha256>(message, signature),
            Self(Padding::Pss, Hash::Sha384) => key.pss_verify::<Sha384>(message, signature),
            Self(Padding::Pss, Hash::Sha512) => key.pss_verify::<Sha512>(message, signature),
        }
    }
}

impl SignatureVerificationAlgorithm for Rsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        if self
            .by_ring()
            .verify_signature(key, message, signature)
            .is_ok()
        {
            return Ok(());
        }
        let key = rsa::PublicKey::from_pkcs1_der(key).map_err(|_| InvalidSignature)?;
        if !(Self::SMALLEST..Self::SMALLEST_FOR_RING).contains(&key.n().bit_width()) {
            return Err(InvalidSignature);
        }
        self.verify_small(&key, message, signature)
            .map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::RSA_ENCRYPTION
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.by_ring().signature_alg_id()
    }
}
