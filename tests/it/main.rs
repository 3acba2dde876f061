//! Behaviour tests, through the public API and against a server.

#[macro_use]
mod support;

mod adoption;
mod advice;
mod batched;
mod bulk;
mod cbt;
mod clocks;
mod conditions;
mod config;
mod counters;
mod derive;
mod entries;
mod evolution;
mod first_release;
mod groups;
mod keys;
mod load;
mod malformed;
mod maps;
mod merged_maps;
mod misuse;
mod model;
mod modify;
mod multi_get;
mod network;
mod python;
mod reading_less;
mod retention;
mod retries;
mod revisions;
mod save;
mod scan;
mod scan_model;
mod soak;
mod spans;
mod stats;
mod stored_format;
mod sums;
mod testkit;
mod time_fields;
mod tls;
mod untyped;
mod update;
mod wire;
