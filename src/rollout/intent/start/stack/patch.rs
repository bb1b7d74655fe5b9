//! What `--image`, `--env` and `--copy` change in a stack.

use crate::fleet::{Template, text};
use crate::rollout::intent::request::Start;
use crate::rollout::intent::start::images::{set_image, share_a_repository};
use crate::rollout::spec::Stack;
use crate::rollout::spec::stack::{Component, Scope};
use std::collections::BTreeSet;

struct Container {
    /// Its component's position, and name.
    position: usize,
    of: String,
    name: String,
    image: String,
}

/// Returns warnings.
pub fn patch(stack: &mut Stack, start: &Start) -> Result<Vec<String>, String> {
    let mut components = stack.without_copied_in();
    let mut templates: Vec<Option<Template>> =
        components.iter().map(|it| it.template.clone()).collect();
    let all = containers(&components);
    // A named container gets its own image, wherever that flag stands.
    let (named, bare): (Vec<&String>, Vec<&String>) =
        start.images.iter().partition(|flag| flag.contains('='));
    for flag in bare.into_iter().chain(named) {
        let (wanted, image) = flag
            .split_once('=')
            .map_or((None, flag.as_str()), |(name, image)| (Some(name), image));
        for container in choose(&all, wanted, image)? {
            if let Some(template) = &mut templates[container.position] {
                set_image(template, &container.name, image)?;
            }
        }
    }
    for (component, template) in components.iter_mut().zip(templates) {
        if let Some(mut template) = template {
            start
                .env
                .iter()
                .for_each(|(name, value)| template.set_env(name, value));
            *component = component.with_template(template);
        }
    }
    for copy in start
        .copies
        .iter()
        .flat_map(|copy| in_each_namespace(copy, stack))
    {
        if components.iter().any(|it| it.is_the_same_as(&copy)) {
            return Err(format!(
                "--copy: the manifest has {} too; take one of the two out",
                copy.title()
            ));
        }
        components.push(copy);
    }
    *stack = Stack::new(components);
    Ok(Vec::from_iter(warn_of_env(stack, start)))
}

/// Where a store has several namespaces, each that runs pods gets the Secret.
fn in_each_namespace(copy: &Component, stack: &Stack) -> Vec<Component> {
    let scopes: BTreeSet<&Scope> = stack.with_pods().into_iter().map(|it| &it.scope).collect();
    scopes
        .into_iter()
        .map(|scope| copy.clone().within(scope.clone()))
        .collect()
}

fn containers(components: &[Component]) -> Vec<Container> {
    let mut all = Vec::new();
    for (position, component) in components.iter().enumerate() {
        let images = component
            .template
            .iter()
            .flat_map(|it| it.images().into_iter().chain(it.init_images()));
        all.extend(images.map(|(name, image)| Container {
            position,
            of: component.name.to_string(),
            name: name.to_owned(),
            image: image.to_owned(),
        }));
    }
    all
}

/// A bare image goes to every container with its repository. `wanted` is `CONTAINER` or `OBJECT/CONTAINER`.
fn choose<'a>(
    all: &'a [Container],
    wanted: Option<&str>,
    image: &str,
) -> Result<Vec<&'a Container>, String> {
    let is_meant = |container: &&Container| match wanted {
        Some(wanted) => wanted == container.name || wanted == full_name(container),
        None => all.len() == 1 || share_a_repository(&container.image, image),
    };
    let meant: Vec<&Container> = all.iter().filter(is_meant).collect();
    let are_alike = meant
        .iter()
        .all(|container| share_a_repository(&container.image, &meant[0].image));
    if !meant.is_empty() && are_alike {
        return Ok(meant);
    }
    let choices = if meant.is_empty() {
        all.iter().collect()
    } else {
        meant
    };
    let names: Vec<String> = choices.into_iter().map(full_name).collect();
    Err(format!(
        "--image {}: say which container, as OBJECT/CONTAINER=IMAGE: {}",
        wanted.unwrap_or(image),
        text::some_of(&names, 12)
    ))
}

fn full_name(container: &Container) -> String {
    format!("{}/{}", container.of, container.name)
}

fn warn_of_env(stack: &Stack, start: &Start) -> Option<String> {
    (!start.env.is_empty() && stack.with_pods().len() > 1)
        .then(|| "--env goes into every container of the stack, so every workload restarts and every Job runs".to_owned())
}
