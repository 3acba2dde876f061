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
    architecture: "../docs/architecture.md",
    attributes: "../docs/attributes.md",
    bulk: "../docs/bulk.md",
    changing_data: "../docs/changing-data.md",
    command: "../docs/command.md",
    connecting: "../docs/connecting.md",
    connections: "../docs/connections.md",
    failures: "../docs/failures.md",
    guarantees: "../docs/guarantees.md",
    latest_only: "../docs/latest-only.md",
    many_rows: "../docs/many-rows.md",
    monitoring: "../docs/monitoring.md",
    performance: "../docs/performance.md",
    retention: "../docs/retention.md",
    stored_format: "../docs/stored-format.md",
    testing: "../docs/testing.md",
    untyped_rows: "../docs/untyped-rows.md",
}
