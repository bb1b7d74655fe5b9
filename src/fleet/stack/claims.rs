//! The storage that a stack asks for, and the classes that provide it.

use serde::Deserialize;
use serde_json::Value;

use super::object::Object;
use super::resource::Category;
use crate::fleet::objects::{Meta, keyed_by_name};
use crate::fleet::selector::{NodeTerms, Selector};
use crate::fleet::table::Keyed;

/// One claim that a store is to have. Its texts may hold store details.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClaimRequest {
    pub name: String,
    /// `None` stands for the default class, and the empty text for no class at all.
    pub class: Option<String>,
    pub size: String,
    pub access_modes: Vec<String>,
    /// The one volume that it wants.
    pub volume: Option<String>,
    pub selector: Selector,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageClass {
    pub meta: Meta,
    pub is_default: bool,
    /// Whether it makes volumes. If not, somebody must have made them.
    pub provisions: bool,
    /// Whether a claim is bound only once its pod has a node.
    pub waits_for_a_pod: bool,
    pub allowed_nodes: Option<NodeTerms>,
}

keyed_by_name!(StorageClass);

impl ClaimRequest {
    fn read(name: String, claim: &Value) -> Self {
        let spec = &claim["spec"];
        let size = &spec["resources"]["requests"]["storage"];
        let volume = spec["volumeName"].as_str().filter(|name| !name.is_empty());
        Self {
            name,
            class: spec["storageClassName"].as_str().map(str::to_owned),
            size: size
                .as_str()
                .map_or_else(|| size.to_string(), str::to_owned),
            access_modes: Vec::deserialize(&spec["accessModes"]).unwrap_or_default(),
            volume: volume.map(str::to_owned),
            selector: Selector::deserialize(&spec["selector"]).unwrap_or_default(),
        }
    }
}

impl Object {
    /// The claim that it is, or those that it makes as a StatefulSet.
    pub fn claims(&self, category: Category) -> Vec<ClaimRequest> {
        if category == Category::Claim {
            return vec![ClaimRequest::read(self.name().to_owned(), &self.0)];
        }
        let first: u32 = self.read("/spec/ordinals/start");
        let mut claims = Vec::new();
        for (name, template) in self.claim_templates(category) {
            for ordinal in (first..).take(self.replicas() as usize) {
                let name = format!("{name}-{}-{ordinal}", self.name());
                claims.push(ClaimRequest::read(name, template));
            }
        }
        claims
    }

    /// Whether a StatefulSet gives its pods a volume of this name by itself.
    pub fn has_claim_template(&self, category: Category, volume: &str) -> bool {
        self.claim_templates(category)
            .any(|(name, _)| name == volume)
    }

    fn claim_templates(&self, category: Category) -> impl Iterator<Item = (&str, &Value)> {
        let templates = self.items("/spec/volumeClaimTemplates");
        templates
            .filter(move |_| category == Category::StatefulSet)
            .map(|template| {
                (
                    template["metadata"]["name"].as_str().unwrap_or_default(),
                    template,
                )
            })
    }
}
