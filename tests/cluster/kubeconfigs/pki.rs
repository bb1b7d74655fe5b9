//! Keys and certificates from `openssl`, as `NAME.key` and `NAME.crt` in the cluster's folder.

use std::fs;

use harness::Cluster;

pub const P256: &str = "EC -pkeyopt ec_paramgen_curve:P-256";
pub const P224: &str = "EC -pkeyopt ec_paramgen_curve:P-224";
pub const P384: &str = "EC -pkeyopt ec_paramgen_curve:P-384";
pub const P521: &str = "EC -pkeyopt ec_paramgen_curve:P-521";
pub const ED25519: &str = "ED25519";
pub const RSA_512: &str = "RSA -pkeyopt rsa_keygen_bits:512";
pub const RSA_1024: &str = "RSA -pkeyopt rsa_keygen_bits:1024";
pub const RSA_2048: &str = "RSA -pkeyopt rsa_keygen_bits:2048";
pub const RSA_2560: &str = "RSA -pkeyopt rsa_keygen_bits:2560";

pub const AUTHORITY: &str = "basicConstraints=critical,CA:TRUE";
pub const LOOPBACK: &str = "subjectAltName=IP:127.0.0.1";

/// A certificate that is yet to be issued.
#[derive(Clone)]
pub struct Order {
    pub name: &'static str,
    pub subject: String,
    pub key: &'static str,
    /// `None` for one that signs itself.
    pub issuer: Option<&'static str>,
    /// With none, it is X.509 v1.
    pub extensions: Vec<&'static str>,
    /// More flags for the signing.
    pub flags: &'static str,
}

impl Order {
    pub fn new(name: &'static str, extensions: &[&'static str]) -> Self {
        let subject = format!("/CN={name}/O=system:masters");
        Self {
            name,
            subject,
            key: P256,
            issuer: None,
            extensions: extensions.to_vec(),
            flags: "",
        }
    }

    pub fn by(self, issuer: &'static str) -> Self {
        Self {
            issuer: Some(issuer),
            ..self
        }
    }

    pub fn key(self, key: &'static str) -> Self {
        Self { key, ..self }
    }

    pub fn flags(self, flags: &'static str) -> Self {
        Self { flags, ..self }
    }

    /// It lasts for the second in which it is issued.
    pub fn expired(self) -> Self {
        self.flags("-days 0")
    }
}

pub struct Pki<'a>(pub &'a Cluster);

impl Pki<'_> {
    #[track_caller]
    pub fn openssl(&self, words: &str) -> String {
        let output = self.0.run_tool("openssl", words);
        assert!(
            output.status.success(),
            "openssl {words}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.dir().join(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.0.dir().join(file), text).unwrap();
    }

    /// Writes the files of `parts`, which are split at spaces, into one.
    pub fn join(&self, file: &str, parts: &str) {
        let joined: String = parts.split(' ').map(|part| self.read(part)).collect();
        self.write(file, &joined);
    }

    pub fn issue(&self, order: &Order) {
        let Order {
            name,
            subject,
            key,
            issuer,
            extensions,
            flags,
        } = order;
        self.write("empty.cnf", "");
        self.write("extensions.cnf", &extensions.join("\n"));
        self.openssl(&format!("genpkey -out {name}.key -algorithm {key}"));
        self.openssl(&format!(
            "req -new -config empty.cnf -key {name}.key -subj {subject} -out {name}.csr"
        ));
        let signer = match issuer {
            Some(issuer) => format!("-CA {issuer}.crt -CAkey {issuer}.key"),
            None => format!("-key {name}.key"),
        };
        let common = format!("-in {name}.csr -out {name}.crt {signer} {flags}");
        if extensions.is_empty() {
            self.issue_version_1(name, &common);
        } else {
            self.openssl(&format!("x509 -req -extfile extensions.cnf {common}"));
        }
        if flags.contains("-days 0") {
            std::thread::sleep(std::time::Duration::from_millis(1100));
        }
    }

    fn issue_version_1(&self, name: &str, common: &str) {
        let is_version_1 = || {
            self.openssl(&format!("x509 -in {name}.crt -noout -text"))
                .contains("Version: 1 ")
        };
        self.openssl(&format!("x509 -req {common}"));
        // Since 3.2, openssl has to be asked.
        if !is_version_1() {
            self.openssl(&format!("req -x509v1 -config empty.cnf {common}"));
        }
        assert!(is_version_1(), "{name}.crt is not X.509 v1");
    }
}
