//! The checker itself, on small crates.

use crate::modules::{self, Modules};
use crate::resolve;
use crate::rules::{self, Layers};

const LOW_AND_HIGH: Layers = &[("low", ""), ("high", "low"), ("main", "high")];

fn load(files: &[(&str, &str)]) -> Modules {
    modules::load(&|wanted| {
        let found = files
            .iter()
            .find(|(file, _)| format!("src/{file}") == wanted);
        found.map(|(_, text)| (*text).to_owned())
    })
}

fn cycles(files: &[(&str, &str)]) -> Vec<String> {
    rules::cycles(&resolve::imports(&load(files)))
}

fn breaches(files: &[(&str, &str)]) -> Vec<String> {
    let modules = load(files);
    rules::breaches("src", LOW_AND_HIGH, &modules, &resolve::imports(&modules))
}

/// `a` uses `b`, and `b` holds this code.
fn cycles_if_b_has(code: &str) -> Vec<String> {
    cycles(&[
        ("main.rs", "mod a; mod b; pub use a::A as Renamed;"),
        ("a.rs", "use crate::b::B; pub struct A; pub fn make() {}"),
        ("b.rs", &format!("pub struct B; {code}")),
    ])
}

#[test]
fn a_cycle_of_files_is_named_with_its_imports() {
    assert_eq!(
        cycles_if_b_has("use super::a::A;"),
        ["a cycle: src/a.rs -> src/b.rs -> src/a.rs
    src/a.rs uses `crate::b::B` of src/b.rs
    src/b.rs uses `super::a::A` of src/a.rs"]
    );
}

#[test]
fn every_way_to_name_an_item_counts() {
    for code in [
        "use crate::{a::{A as Other}};",
        "use crate::a::*;",
        "use crate::Renamed;",
        "pub use crate::a::A;",
        "use crate::a::{self}; fn f() { a::make() }",
        "use crate::a as other; fn f() { other::make() }",
        "use super::*; fn f(_: Renamed) {}",
        "fn f() { use crate::a::make; }",
        "fn f() { crate::a::A::new() }",
        "fn f(_: Vec<super::a::A>) {}",
        "fn f() { println!(\"{:?}\", [crate::a::make()]) }",
        "#[arg(value_parser = crate::a::make)] struct Flag;",
        "mod inner { use super::super::a::A; }",
        "#[cfg(not(test))] use crate::a::A;",
        "#[cfg(any(test, unix))] use crate::a::A;",
    ] {
        assert_eq!(cycles_if_b_has(code).len(), 1, "{code}");
    }
}

#[test]
fn tests_comments_and_other_crates_do_not_count() {
    for code in [
        "#[cfg(test)] use crate::a::A;",
        "#[cfg(all(test, unix))] use crate::a::A;",
        "#[cfg(test)] mod tests { use crate::a::A; }",
        "#[cfg(test)] mod has_no_file;",
        "impl B { #[cfg(test)] fn f(_: crate::a::A) {} }",
        "/// See [`crate::a::A`].\nfn f() -> &'static str { \"crate::a::A\" }",
        "use other::a::A; fn f(a: A) {}",
        "pub(in crate::a) fn f() {}",
    ] {
        assert_eq!(cycles_if_b_has(code), [""; 0], "{code}");
    }
}

#[test]
fn a_re_export_leads_to_the_defining_file() {
    let tree = |second: &str| {
        cycles(&[
            ("main.rs", "mod f;"),
            (
                "f/mod.rs",
                "mod plan; mod two; pub use plan::plan; pub use two::*;",
            ),
            ("f/plan.rs", "use super::Two; pub fn plan() {}"),
            ("f/two.rs", second),
        ])
    };
    assert_eq!(tree("pub struct Two;"), [""; 0]);
    let found = tree("pub struct Two; fn f() { crate::f::plan() }");
    assert!(found[0].starts_with("a cycle: src/f/plan.rs -> src/f/two.rs -> src/f/plan.rs"));
}

#[test]
fn a_mod_rs_with_code_of_its_own_can_be_in_a_cycle() {
    let found = cycles(&[
        ("main.rs", "mod f;"),
        (
            "f/mod.rs",
            "mod one; pub use one::One; pub struct Whole(One);",
        ),
        ("f/one.rs", "use super::Whole; pub struct One;"),
    ]);
    assert!(found[0].starts_with("a cycle: src/f/mod.rs -> src/f/one.rs -> src/f/mod.rs"));
}

#[test]
fn folders_can_be_in_a_cycle_though_no_files_are() {
    let found = cycles(&[
        ("main.rs", "mod f; mod g; mod h;"),
        ("f/mod.rs", "pub mod top; pub mod bottom;"),
        ("f/top.rs", "use crate::g::G;"),
        ("f/bottom.rs", "pub struct Bottom;"),
        ("g/mod.rs", "pub struct G(crate::h::H);"),
        ("h.rs", "pub struct H(crate::f::bottom::Bottom);"),
    ]);
    assert_eq!(found.len(), 1);
    assert!(found[0].starts_with("a cycle: src/f -> src/g -> src/h.rs -> src/f\n"));
}

#[test]
fn an_import_against_the_layers_is_named() {
    let tree = |low: &str| {
        breaches(&[
            ("main.rs", "mod low; mod high; use high::High;"),
            ("high.rs", "pub struct High(crate::low::Low);"),
            ("low/mod.rs", low),
        ])
    };
    assert_eq!(tree("pub struct Low;"), [""; 0]);
    assert_eq!(
        tree("pub struct Low; pub use crate::high::High;"),
        ["low may not use high: src/low/mod.rs uses `crate::high::High` of src/high.rs"]
    );
}

#[test]
fn the_layers_must_name_exactly_the_parts_that_exist() {
    assert_eq!(
        breaches(&[
            ("main.rs", "mod low; mod new;"),
            ("low.rs", ""),
            ("new.rs", "")
        ]),
        [
            "src/new is in no layer",
            "the layer src/high does not exist"
        ]
    );
}

#[test]
#[should_panic(expected = "src/main.rs takes a module from another folder")]
fn a_module_must_lie_where_its_name_says() {
    let attribute = "path = \"../tests/mod.rs\"";
    load(&[("main.rs", &format!("#[{attribute}] mod elsewhere;"))]);
}
