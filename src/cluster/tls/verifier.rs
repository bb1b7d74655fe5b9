//! Whom to believe about a server.

use std::sync::{Arc, OnceLock};

use kube::Config;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, Error, OtherError, SignatureScheme};

use super::authorities::Authorities;
use super::signatures;

#[derive(Debug)]
pub enum Verifier {
    /// The `certificate-authority`.
    Named(Authorities),
    /// The system's authorities. They are loaded at the first handshake, as a plain HTTP server needs none.
    System {
        provider: Arc<CryptoProvider>,
        loaded: OnceLock<Result<rustls_platform_verifier::Verifier, Error>>,
    },
    /// `insecure-skip-tls-verify`
    Anyone,
}

impl Verifier {
    pub fn new(config: &Config, provider: &Arc<CryptoProvider>) -> Result<Self, String> {
        match (&config.root_cert, config.accept_invalid_certs) {
            (Some(_), true) => {
                Err("its cluster has both a certificate-authority and insecure-skip-tls-verify: remove one".to_owned())
            }
            (Some(certificates), false) => Authorities::new(certificates).map(Self::Named),
            (None, false) => Ok(Self::System { provider: Arc::clone(provider), loaded: OnceLock::new() }),
            (None, true) => Ok(Self::Anyone),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self {
            Self::Named(authorities) => {
                match authorities.vouch_for(server, intermediates, name, now) {
                    Ok(()) => Ok(ServerCertVerified::assertion()),
                    Err(refusal) => Err(Error::Other(OtherError(Arc::new(refusal)))),
                }
            }
            Self::System { provider, loaded } => {
                let system = loaded
                    .get_or_init(|| rustls_platform_verifier::Verifier::new(Arc::clone(provider)));
                system.as_ref().map_err(Error::clone)?.verify_server_cert(
                    server,
                    intermediates,
                    name,
                    ocsp,
                    now,
                )
            }
            Self::Anyone => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self {
            // Owning an unchecked certificate proves nothing, and rustls cannot read the v1 ones that Go can.
            Self::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls12_signature(message, server, signed, &signatures::ALL),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self {
            Self::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls13_signature(message, server, signed, &signatures::ALL),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        signatures::ALL.supported_schemes()
    }
}
