//! A small HTTP server on loopback, for the stand-ins.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// With the certificate of the cluster in `dir`.
pub fn tls(dir: &Path) -> Arc<ServerConfig> {
    let certificate = CertificateDer::from_pem_file(dir.join("server.crt")).unwrap();
    let key = PrivateKeyDer::from_pem_file(dir.join("server.key")).unwrap();
    #[allow(deprecated, reason = "its successors need a second crypto library")]
    let tls = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    Arc::new(tls)
}

pub struct Request {
    /// With the query.
    pub path: String,
    pub method: String,
    /// The lines as they came.
    pub headers: Vec<String>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut pairs = self.headers.iter().filter_map(|line| line.split_once(": "));
        pairs
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.path
            .split_once('?')?
            .1
            .split('&')
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}

/// The body of an answer, which may come in parts.
pub struct Reply<'a> {
    stream: &'a mut dyn Write,
    /// It can be changed until the first part is sent.
    pub status: u16,
    begun: bool,
    stopped: &'a AtomicBool,
}

impl Reply<'_> {
    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.send_as("text/plain; version=0.0.4", text)
    }

    pub fn json(&mut self, value: &serde_json::Value) -> io::Result<()> {
        self.send_as("application/json", &value.to_string())
    }

    fn send_as(&mut self, media: &str, text: &str) -> io::Result<()> {
        if !std::mem::replace(&mut self.begun, true) {
            let headers =
                format!("content-type: {media}\r\ntransfer-encoding: chunked\r\nconnection: close");
            write!(
                self.stream,
                "HTTP/1.1 {} Stand-in\r\n{headers}\r\n\r\n",
                self.status
            )?;
        }
        if !text.is_empty() {
            self.stream
                .write_all(format!("{:x}\r\n{text}\r\n", text.len()).as_bytes())?;
        }
        self.stream.flush()
    }

    /// Whether the test still has the server. A handler that waits must ask.
    pub fn is_wanted(&self) -> bool {
        !self.stopped.load(Ordering::Relaxed)
    }
}

type Handler = dyn Fn(&Request, &mut Reply) -> io::Result<()> + Send + Sync;

pub struct Server {
    pub port: u16,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(
        tls: Option<Arc<ServerConfig>>,
        handler: impl Fn(&Request, &mut Reply) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            stopped: Arc::default(),
        };
        let (handler, stopped) = (Arc::new(handler), Arc::clone(&server.stopped));
        thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !stopped.load(Ordering::Relaxed))
            {
                let (tls, handler, stopped) =
                    (tls.clone(), Arc::clone(&handler), Arc::clone(&stopped));
                thread::spawn(move || match tls {
                    Some(tls) => answer(
                        StreamOwned::new(ServerConnection::new(tls).unwrap(), stream),
                        &*handler,
                        &stopped,
                    ),
                    None => answer(stream, &*handler, &stopped),
                });
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
        // Wakes the thread that accepts.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn answer(stream: impl Read + Write, handler: &Handler, stopped: &AtomicBool) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
        return Ok(());
    };
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length:")?
            .trim()
            .parse()
            .ok()
    });
    let mut body = String::new();
    reader
        .by_ref()
        .take(length.unwrap_or(0))
        .read_to_string(&mut body)?;

    let mut reply = Reply {
        stream: reader.get_mut(),
        status: 200,
        begun: false,
        stopped,
    };
    let method = head[0].split(' ').next().unwrap_or_default().to_owned();
    handler(
        &Request {
            path: path.to_owned(),
            method,
            headers: head[1..].to_vec(),
            body,
        },
        &mut reply,
    )?;
    reply.send("")?;
    reply.stream.write_all(b"0\r\n\r\n")?;
    reply.stream.flush()
}

/// The status and the body of a GET on loopback, or `None` while nothing answers.
pub fn fetch(port: u16, path: &str) -> Option<(u16, String)> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    stream.set_read_timeout(Some(super::wait::PATIENCE)).ok()?;
    stream
        .write_all(format!("GET {path} HTTP/1.0\r\nhost: 127.0.0.1\r\n\r\n").as_bytes())
        .ok()?;
    let answer = io::read_to_string(stream).ok()?;
    let (head, body) = answer.split_once("\r\n\r\n")?;
    Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
}

pub fn percent_encoded(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}
