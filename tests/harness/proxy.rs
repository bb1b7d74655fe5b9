//! A proxy that speaks HTTP `CONNECT` and SOCKS5, and leads to the API server whatever it is asked for.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use super::cluster::Cluster;
use super::gateway::serve;

pub struct Proxy {
    /// `127.0.0.1:PORT`
    pub address: String,
    greetings: Arc<Mutex<String>>,
}

impl Proxy {
    /// How the clients since the last call began: each `CONNECT` with its headers, or `SOCKS5`.
    pub fn take_greetings(&self) -> String {
        std::mem::take(&mut self.greetings.lock().unwrap())
    }
}

impl Cluster {
    pub fn proxy(&self) -> Proxy {
        let (upstream, greetings) = (self.port, Arc::<Mutex<String>>::default());
        let heard = Arc::clone(&greetings);
        let port = serve(move |mut client| {
            let greeting = greet(&client)?;
            heard.lock().unwrap().push_str(&greeting);
            let mut server = TcpStream::connect(("127.0.0.1", upstream))?;
            let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
            std::thread::spawn(move || {
                let _ = io::copy(&mut from_client, &mut to_server);
                to_server.shutdown(Shutdown::Both)
            });
            io::copy(&mut server, &mut client).map(drop)
        });
        Proxy {
            address: format!("127.0.0.1:{port}"),
            greetings,
        }
    }
}

fn greet(mut client: &TcpStream) -> io::Result<String> {
    let mut reader = client;
    let mut read = |count: u8| {
        let mut bytes = vec![0; count.into()];
        reader.read_exact(&mut bytes).map(|()| bytes)
    };
    let mut head = read(2)?;
    if head[0] != 5 {
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(read(1)?);
        }
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        return Ok(String::from_utf8_lossy(&head).into_owned());
    }
    read(head[1])?;
    client.write_all(&[5, 0])?;
    let address = match read(4)?[3] {
        1 => 4,
        3 => read(1)?[0],
        _ => 16,
    };
    read(address + 2)?;
    client.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])?;
    Ok("SOCKS5\n".to_owned())
}
