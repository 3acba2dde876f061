//! Runs the built command against loopback servers.

mod errors;
mod inspect;
mod prune;
mod prune_live;
mod support;
