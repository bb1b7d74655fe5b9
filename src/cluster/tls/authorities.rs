//! Judges a server's certificate by a `certificate-authority`.
//!
//! webpki builds the chain. Go also takes a server's own certificate as its authority, and one that says CA:TRUE.
//! And it checks the authority's dates and rights, which webpki does not.

use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use webpki::{EndEntityCert, ExtendedKeyUsageValidator, KeyPurposeIdIter, VerifiedPath};

use super::certificate::{Certificate, Flaw, timestamp};
use super::signatures;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the server's certificate {0}")]
    Server(Flaw),
    #[error("the certificate-authority {0}")]
    Authority(Flaw),
    #[error("a certificate in the server's chain {0}")]
    Chain(Flaw),
    #[error("{0}")]
    Name(rustls::Error),
    #[error("the server's certificate is X.509 v1, which cannot hold the server's name")]
    Version1,
    #[error("the certificate-authority did not sign the server's certificate")]
    OtherAuthority,
    #[error(
        "the server's certificate says CA:TRUE, which is supported only if it is the certificate-authority, or is \
         signed directly by one with no name constraints"
    )]
    ServerIsAuthority,
    #[error(
        "the server's chain has a signature that is not supported, such as one by SHA-1 or a P-224 key"
    )]
    Algorithm,
    #[error("the server's chain is not valid: {0}")]
    Other(webpki::Error),
}

impl From<webpki::Error> for Refusal {
    fn from(error: webpki::Error) -> Self {
        use webpki::Error;
        match error {
            Error::UnknownIssuer | Error::InvalidSignatureForPublicKey => Self::OtherAuthority,
            Error::UnsupportedCertVersion => Self::Version1,
            Error::CaUsedAsEndEntity => Self::ServerIsAuthority,
            Error::CertExpired { not_after, .. } => {
                Self::Chain(Flaw::Expired(timestamp(not_after.as_secs())))
            }
            Error::UnsupportedSignatureAlgorithmContext(_)
            | Error::UnsupportedSignatureAlgorithmForPublicKeyContext(_) => Self::Algorithm,
            other => Self::Other(other),
        }
    }
}

#[derive(Debug)]
pub struct Authorities(Vec<Certificate>);

impl Authorities {
    /// As in Go, a certificate of the bundle that cannot be read is left out.
    pub fn new(bundle: &[Vec<u8>]) -> Result<Self, String> {
        let readable: Vec<_> = bundle
            .iter()
            .filter_map(|der| Certificate::parse(der).ok())
            .collect();
        if readable.is_empty() {
            return Err(
                "its certificate-authority holds no certificate that can be read".to_owned(),
            );
        }
        Ok(Self(readable))
    }

    pub fn vouch_for(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Refusal> {
        let chain = Chain {
            server: Certificate::parse(server).map_err(Refusal::Server)?,
            intermediates,
            now,
        };
        chain.check_server(name)?;
        let mut refusal = Refusal::OtherAuthority;
        for authority in &self.0 {
            match chain.check_leads_to(authority) {
                Ok(()) => return Ok(()),
                // In a bundle, the authority that comes closest has the most to say.
                Err(Refusal::OtherAuthority) => {}
                Err(closer) => refusal = closer,
            }
        }
        Err(refusal)
    }
}

/// What a server presented.
struct Chain<'a> {
    server: Certificate,
    intermediates: &'a [CertificateDer<'a>],
    now: UnixTime,
}

impl Chain<'_> {
    fn check_server(&self, name: &ServerName<'_>) -> Result<(), Refusal> {
        // This also refuses a critical extension that is unknown.
        EndEntityCert::try_from(&self.server.der)?;
        self.server
            .check_fit_for_servers(self.now)
            .map_err(Refusal::Server)?;
        let parsed = ParsedCertificate::try_from(&self.server.der).map_err(Refusal::Name)?;
        verify_server_name(&parsed, name).map_err(Refusal::Name)
    }

    fn check_leads_to(&self, authority: &Certificate) -> Result<(), Refusal> {
        if authority.der == self.server.der {
            return Ok(());
        }
        match self.check_path(authority) {
            Err(Refusal::ServerIsAuthority) => self.check_signed_directly(authority)?,
            other => other?,
        }
        authority.check_may_sign().map_err(Refusal::Authority)?;
        authority
            .check_fit_for_servers(self.now)
            .map_err(Refusal::Authority)
    }

    fn check_path(&self, authority: &Certificate) -> Result<(), Refusal> {
        let anchors = [webpki::anchor_from_trusted_cert(&authority.der)?];
        let obeys_go = |path: &VerifiedPath<'_>| {
            if !authority.allows_intermediates(path.intermediate_certificates().count()) {
                return Err(webpki::Error::PathLenConstraintViolated);
            }
            for intermediate in path.intermediate_certificates() {
                self.check_intermediate(&intermediate.der())
                    .map_err(|_| webpki::Error::EndEntityUsedAsCa)?;
            }
            Ok(())
        };
        let server = EndEntityCert::try_from(&self.server.der)?;
        let algorithms = signatures::ALL.all;
        server.verify_for_usage(
            algorithms,
            &anchors,
            self.intermediates,
            self.now,
            AnyUsage,
            None,
            Some(&obeys_go),
        )?;
        Ok(())
    }

    fn check_intermediate(&self, der: &[u8]) -> Result<(), Flaw> {
        let intermediate = Certificate::parse(der)?;
        intermediate.check_may_sign()?;
        intermediate.check_fit_for_servers(self.now)
    }

    /// For a server that webpki builds no chain for. Only webpki could apply name constraints.
    fn check_signed_directly(&self, authority: &Certificate) -> Result<(), Refusal> {
        let is_signed = self.server.is_signed_by(authority);
        if is_signed && !authority.constrains_names() {
            return Ok(());
        }
        if is_signed || !self.intermediates.is_empty() {
            return Err(Refusal::ServerIsAuthority);
        }
        Err(Refusal::OtherAuthority)
    }
}

/// Leaves the extended key usage to [`Certificate::check_fit_for_servers`], as webpki does not know "any usage".
struct AnyUsage;

impl ExtendedKeyUsageValidator for AnyUsage {
    fn validate(&self, _: KeyPurposeIdIter<'_, '_>) -> Result<(), webpki::Error> {
        Ok(())
    }
}
