//! Certificates, tokens and kubeconfigs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;

use super::cluster::Cluster;
use super::process::locate;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rcgen::{Issuer, date_time_ymd};

/// Who a test can be. Only the two admins have any rights until a role is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum User {
    Admin,
    SecondAdmin,
    Operator,
    Viewer,
    Guest,
}

impl User {
    pub const ALL: [Self; 5] = [
        Self::Admin,
        Self::SecondAdmin,
        Self::Operator,
        Self::Viewer,
        Self::Guest,
    ];

    /// The name that RBAC and the audit log know.
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::SecondAdmin => "second-admin",
            Self::Operator => "operator",
            Self::Viewer => "viewer",
            Self::Guest => "guest",
        }
    }

    pub(super) fn groups(self) -> &'static [&'static str] {
        if matches!(self, Self::Admin | Self::SecondAdmin) {
            &[MASTERS]
        } else {
            &[]
        }
    }
}

/// The address of the Service `kubernetes`, where the kubelets are real.
pub const API_SERVICE: &str = "10.96.0.1";
/// The user of the harness and the controllers, kept apart so that the audit log shows the product alone.
pub const HARNESS: &str = "harness";

const MASTERS: &str = "system:masters";

impl Cluster {
    /// Runs `kubectl` or `openssl` in the cluster's folder, with `words` split at spaces.
    pub fn run_tool(&self, program: &str, words: &str) -> Output {
        let mut command = Command::new(locate(program));
        command
            .args(words.split_whitespace())
            .current_dir(self.dir())
            .env_clear()
            .env("HOME", self.dir());
        command.output().unwrap()
    }
}

pub struct Credentials {
    dir: PathBuf,
    secret: u128,
}

impl Credentials {
    /// Writes the files that the control plane's flags name.
    pub fn write(dir: &Path) -> Self {
        let save = |name: &str, text: String| fs::write(dir.join(name), text).unwrap();

        let authority =
            CertifiedIssuer::self_signed(authority_params(), KeyPair::generate().unwrap()).unwrap();
        save("ca.crt", authority.pem());
        save("ca.key", authority.key().serialize_pem());

        let key = KeyPair::generate().unwrap();
        let server =
            CertificateParams::new(["127.0.0.1", "localhost", API_SERVICE].map(String::from))
                .unwrap();
        save(
            "server.crt",
            server.signed_by(&key, &authority).unwrap().pem(),
        );
        save("server.key", key.serialize_pem());

        let key = KeyPair::generate().unwrap();
        let admin = admin_params().signed_by(&key, &authority).unwrap();
        save("admin.crt", admin.pem());
        save("admin.key", key.serialize_pem());

        let accounts = KeyPair::generate().unwrap();
        save("accounts.key", accounts.serialize_pem());
        save("accounts.pub", accounts.public_key_pem());

        let credentials = Self {
            dir: dir.to_owned(),
            secret: fastrand::u128(..),
        };
        let row = |name: &str, groups: &[&str]| {
            [&[&*credentials.token(name), name, name], groups]
                .concat()
                .join(",")
                + "\n"
        };
        let users = User::ALL.map(|user| row(user.name(), user.groups()));
        save("tokens.csv", users.concat() + &row(HARNESS, &[MASTERS]));
        credentials
    }

    pub fn token(&self, user: &str) -> String {
        format!("{user}-{:x}", self.secret)
    }

    /// An admin's certificate that ends so many days from now, and its key.
    pub fn admin_until(&self, days: i64) -> [String; 2] {
        let authority =
            KeyPair::from_pem(&fs::read_to_string(self.dir.join("ca.key")).unwrap()).unwrap();
        let issuer = Issuer::new(authority_params(), authority);
        let (key, mut admin) = (KeyPair::generate().unwrap(), admin_params());
        let end =
            (Timestamp::now() + SignedDuration::from_hours(24 * days)).to_zoned(TimeZone::UTC);
        admin.not_after = date_time_ymd(end.year().into(), end.month() as u8, end.day() as u8);
        [
            admin.signed_by(&key, &issuer).unwrap().pem(),
            key.serialize_pem(),
        ]
    }

    pub fn authority(&self) -> PathBuf {
        self.dir.join("ca.crt")
    }

    /// A kubeconfig whose one context, `test`, leads to `port` on loopback.
    pub fn kubeconfig(&self, user: &str, port: u16) -> PathBuf {
        let path = self.dir.join(format!("{user}-{port}.kubeconfig"));
        // A running program may be reading it.
        if !path.exists() {
            let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": self.authority()});
            let config = json!({
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": "test", "cluster": cluster}],
                "users": [{"name": user, "user": {"token": self.token(user)}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
                "current-context": "test",
            });
            let draft = tempfile::NamedTempFile::new_in(&self.dir).unwrap();
            fs::write(&draft, format!("{config:#}")).unwrap();
            draft.persist(&path).unwrap();
        }
        path
    }
}

fn authority_params() -> CertificateParams {
    let mut authority = CertificateParams::default();
    authority
        .distinguished_name
        .push(DnType::CommonName, "rollwave test authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority
}

fn admin_params() -> CertificateParams {
    let mut admin = CertificateParams::default();
    admin
        .distinguished_name
        .push(DnType::CommonName, User::Admin.name());
    admin
        .distinguished_name
        .push(DnType::OrganizationName, MASTERS);
    admin
}
