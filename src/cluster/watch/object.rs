//! What kube's watcher needs of an object.

use std::borrow::Cow;
use std::marker::PhantomData;

use kube::api::ObjectMeta;
use kube::core::DynamicResourceScope;
use serde::{Deserialize, Deserializer};

use crate::cluster::wire::Wire;

/// A slim object as kube's watcher wants it. Its dynamic type is the path of its collection.
pub struct Object<W: Wire> {
    /// Holds only the version, which is all that the watcher reads.
    meta: ObjectMeta,
    pub slim: W::Slim,
    wire: PhantomData<fn() -> W>,
}

impl<W: Wire> Clone for Object<W> {
    fn clone(&self) -> Self {
        Self {
            meta: self.meta.clone(),
            slim: self.slim.clone(),
            wire: PhantomData,
        }
    }
}

impl<W: Wire> std::fmt::Debug for Object<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.meta.resource_version.fmt(f)
    }
}

impl<'de, W: Wire> Deserialize<'de> for Object<W> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wire = W::deserialize(deserializer)?;
        let meta = ObjectMeta {
            resource_version: Some(wire.metadata().resource_version.clone()),
            ..ObjectMeta::default()
        };
        Ok(Self {
            meta,
            slim: wire.slim(),
            wire: PhantomData,
        })
    }
}

impl<W: Wire> kube::Resource for Object<W> {
    type DynamicType = String;
    type Scope = DynamicResourceScope;

    fn kind(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn group(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn version(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn plural(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn url_path(path: &String, _: Option<&str>) -> String {
        path.clone()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
