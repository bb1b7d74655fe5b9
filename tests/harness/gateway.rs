//! A front for the API server that reads each request, and may answer it itself or change it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

use super::cluster::Cluster;
use super::credentials::User;

pub struct Passing {
    pub method: String,
    /// With the query.
    pub path: String,
    pub token: String,
    pub body: String,
}

pub enum Verdict {
    /// On to the API server, as the admin.
    Pass,
    /// With this status. A 429 asks for a second's wait.
    Refuse(u16),
    /// As the authorizer denies this verb.
    Forbid(&'static str),
    /// On to the API server, whose reply never comes back.
    LoseReply,
    /// On to the API server, and then this status in place of its reply.
    PassAndRefuse(u16),
    /// As a watch fails once it has begun: 200, and then an `ERROR` event with this code.
    BreakWatch(u16),
}

impl Cluster {
    /// Returns the URL, which is plain HTTP.
    pub fn gateway(
        &self,
        judge: impl Fn(&mut Passing) -> Verdict + Send + Sync + 'static,
    ) -> String {
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_file(self.credentials.authority()).unwrap())
            .unwrap();
        #[allow(deprecated, reason = "its successors need a second crypto library")]
        let tls = Arc::new(
            ClientConfig::builder()
                .with_root_certificates(roots)
                .with_no_client_auth(),
        );
        let upstream = Upstream {
            tls,
            port: self.port,
            token: self.token(User::Admin),
        };
        let port = serve(move |mut client| {
            let (mut passing, media) = read_request(&client)?;
            let (code, body) = match judge(&mut passing) {
                Verdict::Pass => return upstream.pass(&passing, &media, &mut client),
                Verdict::Refuse(code) => (code, failure(code, "said the gateway")),
                Verdict::Forbid(verb) => (
                    403,
                    failure(
                        403,
                        &format!("the user cannot {verb} resource of this kind"),
                    ),
                ),
                Verdict::BreakWatch(code) => (
                    200,
                    json!({"type": "ERROR", "object": failure(code, "said the gateway")}),
                ),
                Verdict::LoseReply => {
                    upstream.pass(&passing, &media, &mut io::sink())?;
                    // This returns when the client gives up.
                    return io::copy(&mut client, &mut io::sink()).map(drop);
                }
                Verdict::PassAndRefuse(code) => {
                    upstream.pass(&passing, &media, &mut io::sink())?;
                    (code, failure(code, "said the gateway"))
                }
            };
            let head = "content-type: application/json\r\nretry-after: 1\r\nconnection: close";
            client
                .write_all(format!("HTTP/1.1 {code} Gateway\r\n{head}\r\n\r\n{body}\n").as_bytes())
        });
        format!("http://127.0.0.1:{port}")
    }
}

struct Upstream {
    tls: Arc<ClientConfig>,
    port: u16,
    token: String,
}

impl Upstream {
    fn pass(&self, request: &Passing, media: &str, reply: &mut impl Write) -> io::Result<()> {
        let Passing {
            method, path, body, ..
        } = request;
        let session =
            ClientConnection::new(Arc::clone(&self.tls), "localhost".try_into().unwrap()).unwrap();
        let mut server = StreamOwned::new(session, TcpStream::connect(("127.0.0.1", self.port))?);
        let head = format!(
            "host: localhost\r\nconnection: close\r\nauthorization: Bearer {}",
            self.token
        );
        let sized = format!("content-type: {media}\r\ncontent-length: {}", body.len());
        server.write_all(
            format!("{method} {path} HTTP/1.1\r\n{head}\r\n{sized}\r\n\r\n{body}").as_bytes(),
        )?;
        io::copy(&mut server, reply).map(drop)
    }
}

fn failure(code: u16, message: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message})
}

/// Gives each connection to a port on loopback a thread.
pub(super) fn serve(handle: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, handle) = (listener.local_addr().unwrap().port(), Arc::new(handle));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let handle = Arc::clone(&handle);
            thread::spawn(move || handle(client));
        }
    });
    port
}

/// The request, and its content type.
fn read_request(client: &TcpStream) -> io::Result<(Passing, String)> {
    let mut reader = BufReader::new(client);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let mut words = head
        .first()
        .ok_or(io::ErrorKind::UnexpectedEof)?
        .split(' ')
        .map(str::to_owned);
    let header = |name: &str| {
        head.iter()
            .find_map(|line| line.strip_prefix(name))
            .unwrap_or_default()
            .to_owned()
    };
    let mut body = String::new();
    reader
        .take(header("content-length: ").parse().unwrap_or(0))
        .read_to_string(&mut body)?;
    let (method, path) = (words.next().unwrap(), words.next().unwrap());
    Ok((
        Passing {
            method,
            path,
            token: header("authorization: Bearer "),
            body,
        },
        header("content-type: "),
    ))
}
