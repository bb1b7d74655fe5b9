//! What `--image` changes.

use crate::fleet::{Template, text};

/// A container or an init container.
struct Container {
    name: String,
    image: String,
}

fn containers(template: &Template) -> Vec<Container> {
    let all = template.images().into_iter().chain(template.init_images());
    all.map(|(name, image)| Container {
        name: name.to_owned(),
        image: image.to_owned(),
    })
    .collect()
}

/// Applies each `IMAGE` and `CONTAINER=IMAGE`, and returns warnings. A named container gets its own image, wherever
/// that flag stands.
pub fn set_images(template: &mut Template, flags: &[String]) -> Result<Vec<String>, String> {
    let before = containers(template);
    let named: Vec<(&str, &str)> = flags
        .iter()
        .filter_map(|flag| flag.split_once('='))
        .collect();
    let is_named = |container: &Container| named.iter().any(|(name, _)| *name == container.name);
    let mut warnings = Vec::new();
    for image in flags.iter().filter(|flag| !flag.contains('=')) {
        let mut moving = containers_for(image, &before, template)?;
        moving.retain(|container| !is_named(container));
        warnings.extend(warn_if_they_differed(image, &moving));
        for container in moving {
            set_image(template, &container.name, image)?;
        }
    }
    for (name, image) in &named {
        set_image(template, name, image)?;
    }

    let after = containers(template);
    for (old, new) in before.iter().zip(&after) {
        if old.image == new.image && !is_named(old) {
            warnings.extend(warn_if_left_behind(old, &before, &after));
        }
    }
    Ok(warnings)
}

fn warn_if_they_differed(image: &str, moving: &[&Container]) -> Option<String> {
    let first = moving.first()?;
    if moving
        .iter()
        .all(|container| container.image == first.image)
    {
        return None;
    }
    let had: Vec<String> = moving
        .iter()
        .map(|container| format!("{} had {}", container.name, container.image))
        .collect();
    Some(format!(
        "--image {image} goes to containers whose images differed, and CONTAINER=IMAGE sets only one: {}",
        had.join(", ")
    ))
}

/// For a container that keeps its image, if another that had the same one gets a new one.
fn warn_if_left_behind(
    staying: &Container,
    before: &[Container],
    after: &[Container],
) -> Option<String> {
    let mut changes = before.iter().zip(after);
    let (_, twin) =
        changes.find(|(old, new)| old.image == staying.image && new.image != staying.image)?;
    Some(format!(
        "container {} stays on {}, which {} leaves for {}; a bare --image moves them together",
        staying.name, staying.image, twin.name, twin.image
    ))
}

/// Those with the image's repository. If there are none, the only app container and those that share its repository.
fn containers_for<'a>(
    image: &str,
    all: &'a [Container],
    template: &Template,
) -> Result<Vec<&'a Container>, String> {
    let sharing = |image: &str| -> Vec<&Container> {
        all.iter()
            .filter(|container| share_a_repository(&container.image, image))
            .collect()
    };
    let alike = sharing(image);
    if !alike.is_empty() {
        return Ok(alike);
    }
    if template.images().len() == 1 {
        return Ok(sharing(&all[0].image));
    }
    let names: Vec<_> = all
        .iter()
        .map(|container| container.name.as_str())
        .collect();
    Err(format!(
        "--image {image}: say which container, as CONTAINER=IMAGE: {}",
        names.join(", ")
    ))
}

pub fn set_image(template: &mut Template, container: &str, image: &str) -> Result<(), String> {
    if image.is_empty() || image.contains(char::is_whitespace) {
        return Err(format!("--image: `{image}` is not an image"));
    }
    if template.set_image(container, image) {
        return Ok(());
    }
    let names: Vec<_> = containers(template)
        .into_iter()
        .map(|container| container.name)
        .collect();
    Err(format!(
        "--image: there is no container {container}, only {}",
        text::some_of(&names, 8)
    ))
}

/// An image without its tag or digest.
pub fn repository(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(name, |(repository, _)| repository)
}

pub fn share_a_repository(one: &str, other: &str) -> bool {
    short_name(repository(one)) == short_name(repository(other))
}

/// One spelling for `nginx`, `library/nginx` and `docker.io/library/nginx`.
fn short_name(repository: &str) -> &str {
    let path = repository.strip_prefix("docker.io/").unwrap_or(repository);
    path.strip_prefix("library/").unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WITH_PROXY: &str = "spec: {containers: [{name: app, image: 'r:5000/pos:1'}, {name: proxy, image: 'envoy'}],
        initContainers: [{name: migrate, image: 'r:5000/pos:1'}, {name: wait, image: 'busybox:1'}]}";
    const ALONE: &str = "spec: {containers: [{name: app, image: 'pos:1'}],
        initContainers: [{name: migrate, image: 'docker.io/library/pos:1'}, {name: wait, image: 'busybox:1'}]}";

    /// The images that result, and the warnings.
    fn set(yaml: &str, flags: &str) -> Result<(String, String), String> {
        let mut template: Template = serde_saphyr::from_str(yaml).unwrap();
        let flags: Vec<String> = flags.split(' ').map(str::to_owned).collect();
        let warnings = set_images(&mut template, &flags)?;
        let images: Vec<_> = containers(&template)
            .into_iter()
            .map(|container| container.image)
            .collect();
        Ok((images.join(" "), warnings.join("\n")))
    }

    #[test]
    fn a_bare_image_moves_every_container_with_its_repository() {
        for (yaml, flags, images) in [
            (
                WITH_PROXY,
                "r:5000/pos:2",
                "r:5000/pos:2 envoy r:5000/pos:2 busybox:1",
            ),
            (
                WITH_PROXY,
                "envoy@sha256:0a",
                "r:5000/pos:1 envoy@sha256:0a r:5000/pos:1 busybox:1",
            ),
            (
                ALONE,
                "busybox:2",
                "pos:1 docker.io/library/pos:1 busybox:2",
            ),
            (ALONE, "pos:2", "pos:2 pos:2 busybox:1"),
            (ALONE, "mirror/pos:2", "mirror/pos:2 mirror/pos:2 busybox:1"),
        ] {
            assert_eq!(set(yaml, flags).unwrap().0, images, "{flags}");
        }
        assert_eq!(set(WITH_PROXY, "r:5000/pos:2").unwrap().1, "");
    }

    #[test]
    fn a_twin_that_is_left_behind_is_warned_of_unless_it_was_named_too() {
        let (images, warnings) = set(WITH_PROXY, "app=r:5000/pos:2").unwrap();
        assert_eq!(images, "r:5000/pos:2 envoy r:5000/pos:1 busybox:1");
        assert!(
            warnings.starts_with("container migrate stays on r:5000/pos:1, which app leaves"),
            "{warnings}"
        );
        assert_eq!(
            set(WITH_PROXY, "migrate=r:5000/pos:1 r:5000/pos:2").unwrap(),
            (images, String::new())
        );
    }

    #[test]
    fn moving_containers_that_had_different_tags_is_warned_of() {
        let yaml = "spec: {containers: [{name: web, image: 'pos:web-1'}, {name: jobs, image: 'pos:jobs-1'}]}";
        assert!(
            set(yaml, "pos:web-2")
                .unwrap()
                .1
                .ends_with("web had pos:web-1, jobs had pos:jobs-1")
        );
    }

    #[test]
    fn an_image_with_no_container_is_refused() {
        assert!(
            set(WITH_PROXY, "other:1")
                .unwrap_err()
                .ends_with("app, proxy, migrate, wait")
        );
        assert!(
            set(WITH_PROXY, "ap=x")
                .unwrap_err()
                .contains("no container ap")
        );
        assert!(set(ALONE, "app=").unwrap_err().contains("is not an image"));
    }
}
