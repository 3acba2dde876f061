//! The README and the manual, so that `cargo test` compiles every snippet in them.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    adopting: "../docs/adopting.md",
    architecture: "../docs/architecture.md",
    attributes: "../docs/attributes.md",
    bulk: "../docs/bulk.md",
    changing_data: "../docs/changing-data.md",
    command: "../docs/command.md",
    conditions: "../docs/conditions.md",
    connecting: "../docs/connecting.md",
    connections: "../docs/connections.md",
    counters: "../docs/counters.md",
    failures: "../docs/failures.md",
    groups: "../docs/groups.md",
    guarantees: "../docs/guarantees.md",
    keys: "../docs/keys.md",
    latest_only: "../docs/latest-only.md",
    maps: "../docs/maps.md",
    monitoring: "../docs/monitoring.md",
    performance: "../docs/performance.md",
    retention: "../docs/retention.md",
    scans: "../docs/scans.md",
    stored_format: "../docs/stored-format.md",
    testing: "../docs/testing.md",
    time: "../docs/time.md",
    untyped_rows: "../docs/untyped-rows.md",
}
