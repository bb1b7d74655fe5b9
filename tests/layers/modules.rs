//! Reads a crate's modules, and notes what each defines and names. Code for tests is left out.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, Token, UseTree, Visibility};

/// The segments of a path such as `super::plan::Task`.
pub type Path = Vec<String>;

/// By their path from the crate's root.
pub type Modules = BTreeMap<Path, Module>;

/// Returns a file's text, if there is such a file.
pub type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub struct Module {
    pub file: String,
    /// The names of its items, but not of its modules.
    pub defines: BTreeSet<String>,
    pub uses: Vec<Use>,
    /// The paths that stand in its code.
    pub mentions: BTreeSet<Path>,
}

pub struct Use {
    pub path: Path,
    /// The name that it brings in. A glob has none.
    pub name: Option<String>,
    pub is_public: bool,
}

pub fn load(read: Reader) -> Modules {
    let mut modules = Modules::new();
    let root = "src/main.rs";
    let text = read(root).expect("there is no src/main.rs");
    add(&mut modules, read, Path::new(), root, &parse(root, &text));
    modules
}

fn parse(file: &str, text: &str) -> Vec<Item> {
    match syn::parse_file(text) {
        Ok(parsed) => parsed.items,
        Err(error) => panic!("{file} cannot be parsed: {error}"),
    }
}

fn add(modules: &mut Modules, read: Reader, path: Path, file: &str, items: &[Item]) {
    let mut module = Module {
        file: file.to_owned(),
        ..Module::default()
    };
    for item in items.iter().filter(|item| !is_for_tests(attributes(item))) {
        let Item::Mod(child) = item else {
            module.defines.extend(name_of(item));
            module.visit_item(item);
            continue;
        };
        let is_moved = child.attrs.iter().any(|it| it.path().is_ident("path"));
        assert!(!is_moved, "{file} takes a module from another folder");
        let mut child_path = path.clone();
        child_path.push(child.ident.to_string());
        match &child.content {
            Some((_, items)) => add(modules, read, child_path, file, items),
            None => add_file(modules, read, child_path),
        }
    }
    modules.insert(path, module);
}

fn add_file(modules: &mut Modules, read: Reader, path: Path) {
    let stem = format!("src/{}", path.join("/"));
    for file in [format!("{stem}.rs"), format!("{stem}/mod.rs")] {
        if let Some(text) = read(&file) {
            return add(modules, read, path, &file, &parse(&file, &text));
        }
    }
    panic!("the module {stem} has no file");
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|it| requires_test(&it.meta))
}

/// Whether it is `test`, `cfg(test)` or `cfg(all(test, …))`.
fn requires_test(meta: &Meta) -> bool {
    let Meta::List(list) = meta else {
        return meta.path().is_ident("test");
    };
    if !list.path.is_ident("cfg") && !list.path.is_ident("all") {
        return false;
    }
    let conditions = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
    conditions.unwrap().iter().any(requires_test)
}

impl Module {
    fn note_use(&mut self, mut path: Path, tree: &UseTree, is_public: bool) {
        let name = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.note_use(path, &step.tree, is_public);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.note_use(path.clone(), tree, is_public);
                }
                return;
            }
            UseTree::Name(leaf) => {
                if leaf.ident != "self" {
                    path.push(leaf.ident.to_string());
                }
                path.last().cloned()
            }
            UseTree::Rename(leaf) => {
                if leaf.ident != "self" {
                    path.push(leaf.ident.to_string());
                }
                Some(leaf.rename.to_string())
            }
            UseTree::Glob(_) => None,
        };
        self.uses.push(Use {
            path,
            name,
            is_public,
        });
    }

    /// The arguments of a macro or an attribute need not be Rust, so each run of `a::b` counts as a path.
    fn note_tokens(&mut self, tokens: TokenStream) {
        let mut paths: Vec<Path> = Vec::new();
        let mut colons = 0;
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(word) => match paths.last_mut() {
                    Some(path) if colons == 2 => path.push(word.to_string()),
                    _ => paths.push(vec![word.to_string()]),
                },
                TokenTree::Group(group) => self.note_tokens(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => paths.push(Path::new()),
            }
            colons = 0;
        }
        paths.retain(|path| path.len() > 1);
        self.mentions.extend(paths);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        if !is_for_tests(attributes(item)) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_for_tests(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_field(&mut self, field: &syn::Field) {
        if !is_for_tests(&field.attrs) {
            visit::visit_field(self, field);
        }
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if !is_for_tests(&field.attrs) {
            visit::visit_field_value(self, field);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_public = !matches!(item.vis, Visibility::Inherited);
        self.note_use(Path::new(), &item.tree, is_public);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|it| it.ident.to_string());
        self.mentions.insert(segments.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.note_tokens(call.tokens.clone());
    }

    fn visit_meta_list(&mut self, list: &syn::MetaList) {
        self.note_tokens(list.tokens.clone());
    }
}
