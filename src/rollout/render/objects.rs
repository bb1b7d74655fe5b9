//! All the objects that a release of one workload gives one store.

use super::stack::Plan;
use super::{config_map, deployment};
use crate::fleet::Template;
use crate::fleet::write::{ConfigBody, DeploymentBody};
use crate::rollout::spec::{Method, Site, Spec, Unfit, Variant};

/// An annotation on a pod template. A new value makes the controller replace the pod.
const RESTART: &str = "rollwave.dev/restart";

#[derive(Clone, Debug, PartialEq)]
pub struct Objects {
    /// They must exist before the Deployment is written.
    pub config_maps: Vec<ConfigBody>,
    /// It has no stamp yet. The write adds that.
    pub deployment: DeploymentBody,
}

fn objects(rollout: &str, spec: &Spec, site: &Site, method: Method) -> Result<Objects, Unfit> {
    let single = spec.components().single().ok_or(Unfit::Stack)?;
    let components = spec.single_for(single, site)?;
    let deadline = spec.settings.deadline;
    let mut deployment = deployment::render(rollout, components.workload, site, method, deadline)?;
    let config_maps = config_map::attach(
        &components.config_maps,
        rollout,
        site.namespace(),
        &mut deployment.spec.template,
    );
    config_map::list_on(&mut deployment.metadata, &config_maps);
    Ok(Objects {
        config_maps,
        deployment,
    })
}

/// The objects as one admission has them, after a restart or from before a `set`.
pub fn objects_of_variant(
    rollout: &str,
    spec: &Spec,
    site: &Site,
    method: Method,
    variant: &Variant,
) -> Result<Objects, Unfit> {
    let spec = spec.of_variant(site.store(), variant);
    let mut objects = objects(rollout, &spec, site, method)?;
    if let Some(serial) = variant.restart {
        let template = &mut objects.deployment.spec.template;
        template.annotate(RESTART, &serial.to_string());
    }
    Ok(objects)
}

/// Whether a release of either kind can be made out for a store.
pub fn check(rollout: &str, spec: &Spec, site: &Site) -> Result<(), Unfit> {
    spec.needs(site)?;
    match Plan::new(rollout, spec, site, &Variant::default()) {
        Some(plan) => plan.render_all(Method::Surge).map(drop),
        None => template(rollout, spec, site).map(drop),
    }
}

/// The pod template that a store gets. The store restarts exactly when this changes.
pub fn template(rollout: &str, spec: &Spec, site: &Site) -> Result<Template, Unfit> {
    // The method changes only the Deployment's strategy.
    let objects = objects(rollout, spec, site, Method::Surge)?;
    Ok(objects.deployment.spec.template)
}
