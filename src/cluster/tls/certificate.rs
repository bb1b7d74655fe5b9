//! What a certificate says of itself.

use jiff::Timestamp;
use rustls::pki_types::{CertificateDer, UnixTime};
use x509_cert::Version;
use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc5280::{ANY_EXTENDED_KEY_USAGE, ID_KP_SERVER_AUTH};
use x509_cert::der::{self, Decode, Encode};
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints};
use x509_cert::time::Time;

use super::signatures;

/// Why a certificate will not do. Each reads on from the certificate's name.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("expired at {0}")]
    Expired(Timestamp),
    #[error("is not valid until {0}: check this machine's clock")]
    NotYetValid(Timestamp),
    #[error("is not meant for servers: its extended key usage lacks serverAuth")]
    NotForServers,
    #[error("may not sign other certificates: it lacks CA:TRUE or keyCertSign")]
    MayNotSign,
    #[error("cannot be read: {0}")]
    Unreadable(#[from] der::Error),
}

#[derive(Debug)]
pub struct Certificate {
    pub der: CertificateDer<'static>,
    parsed: CertificateInner<Raw>,
}

impl Certificate {
    pub fn parse(der: &[u8]) -> Result<Self, Flaw> {
        Ok(Self {
            parsed: CertificateInner::from_der(der)?,
            der: der.to_vec().into(),
        })
    }

    /// As a `SubjectPublicKeyInfo`.
    pub fn public_key(&self) -> Result<Vec<u8>, Flaw> {
        Ok(self
            .parsed
            .tbs_certificate()
            .subject_public_key_info()
            .to_der()?)
    }

    pub fn expiry(&self) -> Timestamp {
        timestamp(
            self.parsed
                .tbs_certificate()
                .validity()
                .not_after
                .to_unix_duration()
                .as_secs(),
        )
    }

    pub fn check_dates(&self, now: UnixTime) -> Result<(), Flaw> {
        let validity = self.parsed.tbs_certificate().validity();
        let seconds = |time: Time| time.to_unix_duration().as_secs();
        if now.as_secs() < seconds(validity.not_before) {
            return Err(Flaw::NotYetValid(timestamp(seconds(validity.not_before))));
        }
        if now.as_secs() > seconds(validity.not_after) {
            return Err(Flaw::Expired(timestamp(seconds(validity.not_after))));
        }
        Ok(())
    }

    /// What Go asks of every certificate in a server's chain, the authority's too.
    pub fn check_fit_for_servers(&self, now: UnixTime) -> Result<(), Flaw> {
        self.check_dates(now)?;
        let Some(ExtendedKeyUsage(purposes)) = self.extension()? else {
            return Ok(());
        };
        if purposes.contains(&ID_KP_SERVER_AUTH) || purposes.contains(&ANY_EXTENDED_KEY_USAGE) {
            Ok(())
        } else {
            Err(Flaw::NotForServers)
        }
    }

    pub fn check_may_sign(&self) -> Result<(), Flaw> {
        let is_authority = match self.extension::<BasicConstraints>()? {
            Some(constraints) => constraints.ca,
            // Before v3 a certificate had no way to say so.
            None => self.parsed.tbs_certificate().version() != Version::V3,
        };
        let is_allowed = self
            .extension::<KeyUsage>()?
            .is_none_or(|usage| usage.key_cert_sign());
        if is_authority && is_allowed {
            Ok(())
        } else {
            Err(Flaw::MayNotSign)
        }
    }

    /// Whether this many intermediates may stand between it and a server.
    pub fn allows_intermediates(&self, count: usize) -> bool {
        self.extension::<BasicConstraints>()
            .is_ok_and(|constraints| {
                let most = constraints.and_then(|constraints| constraints.path_len_constraint);
                most.is_none_or(|most| count <= usize::from(most))
            })
    }

    pub fn constrains_names(&self) -> bool {
        !matches!(self.extension::<NameConstraints>(), Ok(None))
    }

    pub fn is_signed_by(&self, issuer: &Self) -> bool {
        let signed = self.parsed.tbs_certificate();
        let signer = issuer.parsed.tbs_certificate();
        let Ok(message) = signed.to_der() else {
            return false;
        };
        signed.issuer() == signer.subject()
            && signatures::verify(
                signer.subject_public_key_info(),
                signed.signature(),
                &message,
                self.parsed.signature().raw_bytes(),
            )
    }

    fn extension<'a, T: Decode<'a, Error = der::Error> + AssociatedOid>(
        &'a self,
    ) -> der::Result<Option<T>> {
        Ok(self
            .parsed
            .tbs_certificate()
            .get_extension()?
            .map(|(_is_critical, extension)| extension))
    }
}

pub fn timestamp(unix_seconds: u64) -> Timestamp {
    Timestamp::from_second(unix_seconds.cast_signed()).unwrap_or(Timestamp::MAX)
}
