//! Each certificate and key goes to the real kubectl and to rollwave, against the real API server.

use harness::support::Call;
use harness::{Cluster, User, wait_for};
use serde_json::{Value, json};

use self::Verdict::{BothConnect, BothRefuse, OnlyKubectl, Unsafe};
use super::pki::{
    AUTHORITY, ED25519, LOOPBACK, Order, P224, P256, P384, P521, Pki, RSA_512, RSA_1024, RSA_2048,
    RSA_2560,
};

/// A refusal holds the words of rollwave's message.
#[derive(Clone, Copy)]
enum Verdict {
    BothConnect,
    BothRefuse(&'static str),
    /// A limit that the docs name.
    OnlyKubectl(&'static str),
    /// rollwave refuses it. Whether kubectl does depends on how it was built.
    Unsafe(&'static str),
}

#[track_caller]
fn compare(cluster: &Cluster, server: Value, user: &Value, verdict: Verdict) {
    let case = format!("{server} {user}");
    let kubeconfig = cluster.custom_kubeconfig(server, user);
    let kubectl = cluster.run_tool(
        "kubectl",
        &format!(
            "--kubeconfig {} get --raw /api/v1/nodes",
            kubeconfig.display()
        ),
    );
    let rollwave = Call::new(cluster.dir(), "list")
        .env("KUBECONFIG", &kubeconfig)
        .spawn()
        .finish();
    let said = format!(
        "{case}\nkubectl printed: {}\n{rollwave}",
        String::from_utf8_lossy(&kubectl.stderr)
    );
    if !matches!(verdict, Unsafe(_)) {
        assert_eq!(
            kubectl.status.success(),
            !matches!(verdict, BothRefuse(_)),
            "{said}"
        );
    }
    match verdict {
        BothConnect => assert_eq!(rollwave.code, Some(0), "{said}"),
        BothRefuse(cause) | OnlyKubectl(cause) | Unsafe(cause) => {
            assert!(
                rollwave.code == Some(1) && rollwave.text().contains(cause),
                "`{cause}` was wanted of {said}"
            );
        }
    }
}

pub fn client_certificates_get_kubectls_verdict(cluster: &Cluster) {
    const CLIENT: &[&str] = &["extendedKeyUsage=clientAuth"];
    let pki = Pki(cluster);
    let sign_in = |certificate: &str, key: &str, verdict| {
        compare(
            cluster,
            json!({}),
            &json!({"client-certificate": certificate, "client-key": key}),
            verdict,
        );
    };

    // Each kind of key as PKCS#8, and then as PKCS#1 or SEC1.
    let kinds = [
        ("p256", P256),
        ("p384", P384),
        ("p521", P521),
        ("rsa1024", RSA_1024),
        ("rsa2560", RSA_2560),
    ];
    for (name, key) in kinds.into_iter().chain([("rsa", RSA_2048)]) {
        pki.issue(&Order::new(name, CLIENT).key(key).by("ca"));
        sign_in(&format!("{name}.crt"), &format!("{name}.key"), BothConnect);
        pki.openssl(&format!("pkey -in {name}.key -traditional -out {name}.old"));
        sign_in(&format!("{name}.crt"), &format!("{name}.old"), BothConnect);
    }
    pki.issue(&Order::new("ed25519", CLIENT).key(ED25519).by("ca"));
    sign_in("ed25519.crt", "ed25519.key", BothConnect);
    pki.issue(&Order::new("microk8s", &[]).key(RSA_2048).by("ca"));
    sign_in("microk8s.crt", "microk8s.key", BothConnect);

    let unused = json!({"token": cluster.token(User::Admin), "client-certificate": "", "client-key": "", "tokenFile": ""});
    compare(cluster, json!({}), &unused, BothConnect);

    pki.openssl("ecparam -name prime256v1 -out parameters");
    pki.join("with-parameters.key", "parameters p256.old");
    sign_in("p256.crt", "with-parameters.key", BothConnect);
    for name in ["p256", "p384", "p521"] {
        pki.openssl(&format!(
            "ec -in {name}.key -no_public -out private-half.key"
        ));
        sign_in(&format!("{name}.crt"), "private-half.key", BothConnect);
    }
    pki.write(
        "mislabelled.key",
        &pki.read("rsa.key")
            .replace("PRIVATE KEY", "RSA PRIVATE KEY"),
    );
    sign_in("rsa.crt", "mislabelled.key", BothConnect);
    let described = pki.openssl("x509 -in rsa.crt -text") + &pki.read("rsa.key");
    pki.write("both.pem", described.replace('\n', "\r\n").trim_end());
    sign_in("both.pem", "both.pem", BothConnect);

    pki.issue(&Order::new("team", &[AUTHORITY]).by("ca"));
    pki.issue(&Order::new("member", CLIENT).by("team"));
    pki.join("member-chain.crt", "member.crt team.crt");
    sign_in("member-chain.crt", "member.key", BothConnect);
    sign_in(
        "member.crt",
        "member.key",
        BothRefuse("did not accept your credentials"),
    );

    pki.issue(&Order::new("lapsed", CLIENT).by("ca").expired());
    sign_in(
        "lapsed.crt",
        "lapsed.key",
        BothRefuse("did not accept your credentials"),
    );
    sign_in(
        "p256.crt",
        "member.key",
        BothRefuse("does not belong to its client-certificate"),
    );
    sign_in(
        "microk8s.crt",
        "rsa1024.key",
        BothRefuse("does not belong to its client-certificate"),
    );
    sign_in(
        "p256.crt",
        "p256.crt",
        BothRefuse("holds no PEM private key"),
    );
    for form in ["", "-traditional"] {
        pki.openssl(&format!(
            "pkey -in rsa.key {form} -aes128 -passout pass:secret -out locked.key"
        ));
        sign_in(
            "rsa.crt",
            "locked.key",
            BothRefuse("encrypted with a passphrase"),
        );
    }
    for (name, key) in [("rsa512", RSA_512), ("p224", P224)] {
        pki.issue(&Order::new(name, CLIENT).key(key).by("ca"));
        sign_in(
            &format!("{name}.crt"),
            &format!("{name}.key"),
            BothRefuse("its client-key is not supported"),
        );
    }
}

/// The API server, which reads its certificate again whenever the file changes.
struct Server<'a> {
    cluster: &'a Cluster,
    pki: Pki<'a>,
}

impl Server<'_> {
    /// Issues a certificate, and has the server present it with those of `intermediates`.
    fn present(&self, order: &Order, intermediates: &[&str]) {
        let Self { cluster, pki } = self;
        pki.issue(order);
        let own = pki.read(&format!("{}.crt", order.name));
        let rest: String = intermediates
            .iter()
            .map(|name| pki.read(&format!("{name}.crt")))
            .collect();
        pki.join("server.key", &format!("{}.key", order.name));
        pki.write("server.crt", &format!("{own}{rest}"));
        let greet = format!(
            "s_client -connect {}",
            cluster.url().trim_start_matches("https://")
        );
        wait_for("the API server to present its new certificate", || {
            String::from_utf8_lossy(&cluster.run_tool("openssl", &greet).stdout).contains(&own)
        });
    }

    #[track_caller]
    fn trusting(&self, authority: &str, verdict: Verdict) {
        self.with(
            json!({"certificate-authority": format!("{authority}.crt")}),
            verdict,
        );
    }

    #[track_caller]
    fn with(&self, fields: Value, verdict: Verdict) {
        compare(
            self.cluster,
            fields,
            &json!({"token": self.cluster.token(User::Admin)}),
            verdict,
        );
    }
}

const OTHER_AUTHORITY: Verdict = BothRefuse("did not sign the server's certificate");
const WRONG_NAME: Verdict = BothRefuse("not valid for name");

pub fn server_certificates_get_kubectls_verdict(cluster: &Cluster) {
    let server = Server {
        cluster,
        pki: Pki(cluster),
    };
    server.pki.issue(&Order::new("root", &[AUTHORITY]));
    servers_that_are_their_own_authority(&server);
    chains_and_bundles(&server);
    authorities_that_may_not_vouch(&server);
    keys_and_hashes(&server);
    no_authority(&server);
}

fn servers_that_are_their_own_authority(server: &Server) {
    for extensions in [&[LOOPBACK, AUTHORITY][..], &[LOOPBACK]] {
        // The twin has the same subject and another key.
        server.pki.issue(&Order {
            name: "twin",
            ..Order::new("own", extensions)
        });
        server.present(&Order::new("own", extensions), &[]);
        server.trusting("own", BothConnect);
        server.trusting("twin", OTHER_AUTHORITY);
        server.trusting("root", OTHER_AUTHORITY);
        server.with(
            json!({"certificate-authority": "own.crt", "tls-server-name": "other.test"}),
            WRONG_NAME,
        );
    }
    server.present(&Order::new("own", &[LOOPBACK, AUTHORITY]).expired(), &[]);
    server.trusting("own", BothRefuse("the server's certificate expired at"));
    server.present(
        &Order::new("own", &[LOOPBACK, AUTHORITY, "extendedKeyUsage=clientAuth"]),
        &[],
    );
    server.trusting("own", BothRefuse("lacks serverAuth"));
    server.present(
        &Order::new("own", &[LOOPBACK, AUTHORITY, "1.2.3.4=critical,ASN1:NULL"]),
        &[],
    );
    server.trusting("own", BothRefuse("CriticalExtension"));
    server.present(
        &Order::new("own", &["subjectAltName=DNS:*.shop.test", AUTHORITY]),
        &[],
    );
    server.trusting("own", WRONG_NAME);
    server.with(
        json!({"certificate-authority": "own.crt", "tls-server-name": "api.shop.test"}),
        BothConnect,
    );
}

fn chains_and_bundles(server: &Server) {
    server
        .pki
        .issue(&Order::new("middle", &[AUTHORITY]).by("root"));
    server.present(&Order::new("leaf", &[LOOPBACK]).by("middle"), &["middle"]);
    server.pki.issue(&Order::new("old", &[AUTHORITY]).expired());
    server.pki.write(
        "damaged.crt",
        "# a note\n-----BEGIN CERTIFICATE-----\nAQID\n-----END CERTIFICATE-----\n",
    );
    server
        .pki
        .join("bundle.crt", "damaged.crt old.crt ca.crt root.crt");
    for authority in ["root", "middle", "leaf", "bundle"] {
        server.trusting(authority, BothConnect);
    }
    server.trusting("ca", OTHER_AUTHORITY);
    server.trusting("damaged", BothRefuse("no certificate that can be read"));

    server.present(
        &Order::new("leaf", &[LOOPBACK, "extendedKeyUsage=anyExtendedKeyUsage"]).by("middle"),
        &[],
    );
    server.trusting("middle", BothConnect);
    server.trusting("root", OTHER_AUTHORITY);
    server.present(&Order::new("leaf", &[LOOPBACK]).by("root").expired(), &[]);
    server.trusting("root", BothRefuse("the server's certificate expired at"));

    server.pki.issue(&Order {
        name: "twin",
        ..Order::new("middle", &[AUTHORITY])
    });
    server.present(
        &Order::new("leaf", &[LOOPBACK, AUTHORITY]).by("middle"),
        &["middle"],
    );
    server.trusting("middle", BothConnect);
    server.trusting("twin", BothRefuse("says CA:TRUE"));
    server.trusting("root", OnlyKubectl("says CA:TRUE"));
}

fn authorities_that_may_not_vouch(server: &Server) {
    const ELSEWHERE: &str = "nameConstraints=critical,permitted;IP:192.0.2.0/255.255.255.0";
    let unfit = [
        (Order::new("unfit", &[AUTHORITY]).expired(), "expired at"),
        (
            Order::new("unfit", &["basicConstraints=CA:FALSE"]),
            "may not sign",
        ),
        (
            Order::new("unfit", &[AUTHORITY, "keyUsage=digitalSignature"]),
            "may not sign",
        ),
        (
            Order::new("unfit", &[AUTHORITY, "extendedKeyUsage=clientAuth"]),
            "lacks serverAuth",
        ),
        (Order::new("unfit", &[AUTHORITY, ELSEWHERE]), "onstraint"),
    ];
    for (authority, cause) in unfit {
        server.pki.issue(&authority.by("root"));
        server.present(&Order::new("leaf", &[LOOPBACK]).by("unfit"), &["unfit"]);
        server.trusting("unfit", BothRefuse(cause));
        server.trusting("root", BothRefuse("server's chain"));
        server.present(&Order::new("leaf", &[LOOPBACK, AUTHORITY]).by("unfit"), &[]);
        server.trusting("unfit", BothRefuse(cause));
    }
    server.pki.issue(&Order::new(
        "short",
        &["basicConstraints=CA:TRUE,pathlen:0"],
    ));
    server
        .pki
        .issue(&Order::new("middle", &[AUTHORITY]).by("short"));
    server.present(&Order::new("leaf", &[LOOPBACK]).by("middle"), &["middle"]);
    server.trusting("short", BothRefuse("PathLen"));
}

fn keys_and_hashes(server: &Server) {
    let unsupported = "a signature that is not supported";
    for (authority_key, server_key, flags, verdict) in [
        (P521, P521, "-sha256", BothConnect),
        (P521, P384, "-sha512", BothConnect),
        (P256, ED25519, "-sha512", BothConnect),
        (P384, RSA_2048, "-sha512", BothConnect),
        (ED25519, P256, "", BothConnect),
        (RSA_1024, RSA_1024, "", BothConnect),
        (
            RSA_2048,
            P256,
            "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest",
            BothConnect,
        ),
        (RSA_2048, P256, "-sha1", BothRefuse(unsupported)),
        (RSA_512, P256, "", Unsafe("did not sign")),
        (P224, P256, "", OnlyKubectl(unsupported)),
    ] {
        let authority = Order::new("signer", &[AUTHORITY]).key(authority_key);
        server.pki.issue(&Order {
            name: "twin",
            ..authority.clone()
        });
        server.pki.issue(&authority);
        server.present(
            &Order::new("leaf", &[LOOPBACK])
                .key(server_key)
                .by("signer")
                .flags(flags),
            &[],
        );
        server.trusting("signer", verdict);
        if matches!(verdict, BothConnect) {
            server.trusting("twin", OTHER_AUTHORITY);
        }
    }
    server
        .pki
        .issue(&Order::new("version-1", &[]).key(RSA_2048));
    server.present(&Order::new("leaf", &[LOOPBACK]).by("version-1"), &[]);
    server.trusting("version-1", BothConnect);
}

fn no_authority(server: &Server) {
    server.with(
        json!({"certificate-authority": ""}),
        BothRefuse("cannot reach the API server"),
    );
    server.with(
        json!({"insecure-skip-tls-verify": true}),
        BothRefuse("remove one"),
    );
    server.present(&Order::new("nameless", &[]), &[]);
    server.trusting("nameless", BothRefuse("X.509 v1"));
    server.with(
        json!({"certificate-authority": "", "insecure-skip-tls-verify": true}),
        BothConnect,
    );
}
