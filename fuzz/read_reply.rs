//! Any bytes as a `ReadRows` reply: no panic, and the same entities however the bytes are split.

#![no_main]

use std::collections::BTreeMap;
use std::time::SystemTime;

use bigtable_entity::{BigtableEntity, Revision, fuzzing};

/// Its names are one byte each, so that the fuzzer finds them.
#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "t", family = "f")]
#[latest_only]
struct Entity {
    #[row_key]
    name: String,
    #[row_key]
    number: i8,
    s: Option<String>,
    t: Option<SystemTime>,
    #[bigtable(codec = Json)]
    j: Option<Vec<u8>>,
    #[bigtable(codec = Text, default)]
    x: u16,
    #[bigtable(revision)]
    r: Revision,
    #[bigtable(family = "m", columns)]
    map: BTreeMap<u8, bool>,
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [size, options, reply @ ..] = input else { return };
    let (reversed, limit) =
        (options & 1 == 1, (options & 2 == 2).then_some(u64::from(options >> 5)));
    let decode = |pieces: &[&[u8]]| -> Vec<_> {
        let items = fuzzing::scan::<Entity>(pieces, reversed, limit).into_iter();
        items.map(|item| item.map_err(|error| error.to_string())).collect()
    };

    // Few inputs start with their own length, so each is also tried as one whole message.
    let framed = [&[0][..], &(reply.len() as u32).to_be_bytes(), reply].concat();
    for body in [reply, &framed] {
        let pieces: Vec<_> = body.chunks(usize::from(*size) + 1).collect();
        assert_eq!(decode(&pieces), decode(&[body]));
    }
});
