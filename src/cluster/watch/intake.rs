//! Takes the items out of a list's pages as they arrive. kube's watcher would hold each page whole, and more than once,
//! so it gets the page without them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Request, Response};
use http_body_util::BodyExt;
use kube::client::Body;
use prost::Message;
use serde_json::json;

use super::fields::{self, Cutter};
use super::items::Splitter;
use crate::cluster::wire::protobuf::{self, ListMeta, Status};
use crate::cluster::wire::{Decode, Wire};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const PROTOBUF_OR_JSON: &str = "application/vnd.kubernetes.protobuf, application/json";

type Tidy<T> = Box<dyn FnMut(&mut T) + Send>;

pub struct Intake<W: Wire> {
    listed: Mutex<Vec<Arc<W::Slim>>>,
    from_protobuf: Option<Decode<W>>,
    tidy: Mutex<Tidy<W::Slim>>,
}

impl<W: Wire> Intake<W> {
    pub fn new() -> Self {
        Self {
            listed: Mutex::default(),
            from_protobuf: None,
            tidy: Mutex::new(Box::new(|_| {})),
        }
    }

    pub fn preferring_protobuf(self, decode: Decode<W>) -> Self {
        Self {
            from_protobuf: Some(decode),
            ..self
        }
    }

    /// Each object goes through `tidy` before the next is read.
    pub fn tidying(self, tidy: impl FnMut(&mut W::Slim) + Send + 'static) -> Self {
        Self {
            tidy: Mutex::new(Box::new(tidy)),
            ..self
        }
    }

    pub fn tidied(&self, mut item: W::Slim) -> W::Slim {
        lock(&self.tidy)(&mut item);
        item
    }

    pub fn take_listed(&self) -> Vec<Arc<W::Slim>> {
        std::mem::take(&mut lock(&self.listed))
    }

    pub fn ask_for_its_form(&self, list: &mut Request<Body>) {
        if self.from_protobuf.is_some() {
            list.headers_mut()
                .insert(ACCEPT, HeaderValue::from_static(PROTOBUF_OR_JSON));
        }
    }

    /// What it returns is in JSON.
    pub async fn unload(&self, page: Response<Body>) -> kube::Result<Response<Body>> {
        let (head, body) = page.into_parts();
        let is_protobuf = head
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|form| form == PROTOBUF);
        let shell = match (
            self.from_protobuf.filter(|_| is_protobuf),
            head.status.is_success(),
        ) {
            (None, true) => self.unload_json(body).await?,
            (None, false) => return Ok(Response::from_parts(head, body)),
            (Some(decode), true) => self
                .unload_protobuf(body, decode)
                .await
                .map_err(kube::Error::Service)?,
            (Some(_), false) => refusal_as_json(body).await.map_err(kube::Error::Service)?,
        };
        Ok(Response::from_parts(head, shell.into()))
    }

    async fn unload_json(&self, mut body: Body) -> kube::Result<Vec<u8>> {
        let mut splitter = Splitter::default();
        while let Some(frame) = body.frame().await {
            let take = |item: &[u8]| serde_json::from_slice(item).map(|wire| self.keep(wire));
            splitter
                .feed(frame?.data_ref().map_or(&[], |bytes| bytes), take)
                .map_err(kube::Error::SerdeError)?;
        }
        Ok(splitter.shell)
    }

    async fn unload_protobuf(
        &self,
        mut body: Body,
        decode: Decode<W>,
    ) -> Result<Vec<u8>, protobuf::Error> {
        let mut cutter = Cutter::default();
        let mut metadata = ListMeta::default();
        while let Some(frame) = body.frame().await {
            let take = |tag, value: &[u8]| {
                match tag {
                    fields::LIST_META => metadata.merge(value)?,
                    fields::ITEM => self.keep(decode(value)?),
                    _ => {}
                }
                Ok::<_, protobuf::Error>(())
            };
            cutter.feed(frame?.data_ref().map_or(&[], |bytes| bytes), take)?;
        }
        if !cutter.is_whole() {
            return Err("the list was cut short".into());
        }
        Ok(serde_json::to_vec(
            &json!({"metadata": metadata, "items": []}),
        )?)
    }

    fn keep(&self, wire: W) {
        let item = self.tidied(wire.slim());
        lock(&self.listed).push(Arc::new(item));
    }
}

async fn refusal_as_json(body: Body) -> Result<Vec<u8>, protobuf::Error> {
    let bytes = body.collect_bytes().await?;
    Ok(serde_json::to_vec(&Status::read(&bytes)?)?)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
