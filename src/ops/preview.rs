//! Previews of workloads that are not rollouts: a manifest, or a live Deployment.

use super::start::Manifest;
use super::{Error, Session};
use crate::fleet::{Pod, labels};
use crate::input::Source;
use crate::placement::preview::Preview;
use crate::placement::{self, Scene};
use crate::rollout::workload::Kind;

impl Session {
    pub async fn live_deployment(&self, name: &str) -> Result<Manifest, Error> {
        let missing =
            || Error::invalid(format!("there is no Deployment {name} in the namespace {}", self.place().namespace));
        let text = self.port.deployment(name).await?.ok_or_else(missing)?;
        Ok(Manifest::read(&Source { name: format!("deployment/{name}"), text }, None)?)
    }

    /// With `replacing`, the pods of the live Deployment of that name are taken to be gone.
    pub async fn preview(
        &self,
        manifest: &Manifest,
        replicas: Option<usize>,
        replacing: bool,
        zone_label: Option<&str>,
    ) -> Result<Preview, Error> {
        let snapshot = self.ready_with_neighbours().await?;
        let (workload, fleet) = (&manifest.workload, &snapshot.fleet);
        let [needs, varied] = ["1", "2"].map(|stand_in| workload.sketch(stand_in).needs(&snapshot.namespace));
        let needs = needs.map_err(|mut error| {
            error.field = workload.manifest_field(&error.field);
            manifest.locate(&error)
        })?;
        let is_own = |pod: &&Pod| {
            let set =
                pod.meta.labels.get(labels::TEMPLATE_HASH).map(|hash| format!("{}-{hash}", manifest.document.name));
            replacing
                && pod.meta.namespace == snapshot.namespace
                && pod.meta.owner.as_ref().is_some_and(|owner| Some(&owner.name) == set.as_ref())
        };
        let own: Vec<&Pod> =
            fleet.neighbours.table().into_iter().flat_map(|table| table.iter()).filter(is_own).collect();
        let mut preview =
            Preview::of(&Scene::new(fleet), &needs, replicas.or(manifest.replicas).unwrap_or(1), &own, zone_label);
        if workload.kind == Kind::DaemonSet && replicas.is_none() {
            let wanted = |name: &str| fleet.nodes.get(name).is_some_and(|node| placement::selects(&needs, node));
            preview.pending = preview.nodes.iter().filter(|verdict| !verdict.fits && wanted(&verdict.name)).count();
        }
        if varied.is_ok_and(|varied| varied != needs) {
            preview.unchecked.push("store details, which only the preview of a started release fills in".to_owned());
        }
        Ok(preview)
    }
}
