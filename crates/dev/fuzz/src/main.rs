#![no_main]

use std::sync::LazyLock;

static WORLD: LazyLock<fuzz::World> = LazyLock::new(fuzz::World::default);

libfuzzer_sys::fuzz_target!(|input: &[u8]| WORLD.feed(input));
