//! The root of the fuzzer in `tests/fuzz`, and no part of the product. With no library to link, it has to be here.

#![no_main]
#![allow(dead_code, unused_imports)]

mod fleet;
mod placement;
mod rollout;

mod tests {
    pub mod parsers;
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    tests::parsers::try_input(input);
});
