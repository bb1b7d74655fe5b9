//! Follows each path, through re-exports, to the file that defines what it names.

use std::collections::BTreeMap;

use crate::modules::{Modules, Path, Use};

/// One file's need of another.
pub struct Import {
    pub from: String,
    pub to: String,
    /// One of the paths that make it so, as it is written.
    pub path: String,
}

impl std::fmt::Display for Import {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} uses `{}` of {}", self.from, self.path, self.to)
    }
}

enum Found {
    Module(Path),
    /// An item of this module.
    Item(Path),
}

pub fn imports(modules: &Modules) -> Vec<Import> {
    let mut resolver = Resolver {
        modules,
        open: Vec::new(),
    };
    let mut found = BTreeMap::new();
    for (here, module) in modules {
        let mut needed = Vec::new();
        for item in &module.uses {
            needed.push((&item.path, resolver.needs_of_use(here, item)));
        }
        for path in &module.mentions {
            needed.push((path, resolver.definers(here, path)));
        }
        for (path, others) in needed {
            for other in others {
                let files = (&module.file, &modules[&other].file);
                found.entry(files).or_insert_with(|| path.join("::"));
            }
        }
    }
    found.retain(|(from, to), _| from != to);
    let import = |((from, to), path): ((&String, &String), String)| Import {
        from: from.clone(),
        to: to.clone(),
        path,
    };
    found.into_iter().map(import).collect()
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The `use` items that are being followed. `use plan::plan` would otherwise lead back to itself.
    open: Vec<&'a Use>,
}

impl<'a> Resolver<'a> {
    fn needs_of_use(&mut self, here: &Path, item: &Use) -> Vec<Path> {
        let mut needs = Vec::new();
        for found in self.resolve(here, &item.path) {
            match found {
                Found::Item(module) => needs.push(module),
                Found::Module(module) if item.name.is_none() => needs.push(module),
                // What is taken from it shows in the paths that begin with its name.
                Found::Module(_) => {}
            }
        }
        // A folder does not depend on its own files by passing their items on.
        if item.is_public {
            needs.retain(|module| !module.starts_with(here));
        }
        needs
    }

    /// The modules that define the items of this path. A path into another crate has none.
    fn definers(&mut self, here: &Path, path: &[String]) -> Vec<Path> {
        let mut definers = Vec::new();
        for found in self.resolve(here, path) {
            if let Found::Item(module) = found {
                definers.push(module);
            }
        }
        definers
    }

    /// A module and a function can share a name, so there may be several answers.
    fn resolve(&mut self, here: &Path, path: &[String]) -> Vec<Found> {
        let Some((first, rest)) = path.split_first() else {
            return vec![Found::Module(here.clone())];
        };
        let found = self.look_up(here, first);
        if rest.is_empty() {
            return found;
        }
        for candidate in &found {
            if let Found::Module(module) = candidate {
                return self.resolve(module, rest);
            }
        }
        // The rest is a variant or a method of that item.
        found
    }

    fn look_up(&mut self, here: &Path, name: &str) -> Vec<Found> {
        match name {
            "crate" => return vec![Found::Module(Path::new())],
            "self" => return vec![Found::Module(here.clone())],
            "super" => return vec![Found::Module(here[..here.len() - 1].to_vec())],
            _ => {}
        }
        let module = &self.modules[here];
        let mut found = Vec::new();
        let mut child = here.clone();
        child.push(name.to_owned());
        if self.modules.contains_key(&child) {
            found.push(Found::Module(child));
        }
        if module.defines.contains(name) {
            found.push(Found::Item(here.clone()));
        }
        for item in &module.uses {
            if item.name.as_deref() == Some(name) {
                found.extend(self.follow(here, item, name));
            }
        }
        if found.is_empty() {
            for glob in module.uses.iter().filter(|item| item.name.is_none()) {
                found.extend(self.follow(here, glob, name));
            }
        }
        found
    }

    fn follow(&mut self, here: &Path, item: &'a Use, name: &str) -> Vec<Found> {
        if self.open.iter().any(|open| std::ptr::eq(*open, item)) {
            return Vec::new();
        }
        self.open.push(item);
        let mut found = self.resolve(here, &item.path);
        if item.name.is_none() {
            found = match found.first() {
                Some(Found::Module(module)) => self.look_up(module, name),
                _ => Vec::new(),
            };
        }
        self.open.pop();
        found
    }
}
