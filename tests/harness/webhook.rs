//! A receiver of notifications.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;

use super::server::Server;

pub struct Webhook {
    server: Server,
    posts: Arc<Mutex<Vec<Value>>>,
}

impl Webhook {
    /// The part of the URL that stands for a token.
    pub const SECRET: &str = "T0KEN-0F-THE-H00K";

    pub fn start() -> Self {
        Self::start_with(false)
    }

    /// Reads each post, and never answers.
    pub fn stalled() -> Self {
        Self::start_with(true)
    }

    fn start_with(stalls: bool) -> Self {
        let posts = Arc::<Mutex<Vec<Value>>>::default();
        let received = Arc::clone(&posts);
        let server = Server::start(None, move |request, reply| {
            received.lock().unwrap().push(
                request
                    .body
                    .parse()
                    .unwrap_or_else(|_| request.body.as_str().into()),
            );
            while stalls && reply.is_wanted() {
                std::thread::sleep(Duration::from_millis(100));
            }
            reply.send("ok")
        });
        Self { server, posts }
    }

    pub fn url(&self) -> String {
        format!(
            "http://127.0.0.1:{}/hooks/{}",
            self.server.port,
            Self::SECRET
        )
    }

    /// The bodies so far, in order.
    pub fn posts(&self) -> Vec<Value> {
        self.posts.lock().unwrap().clone()
    }
}
