//! Runs the built command against loopback servers.

mod derive;
mod errors;
mod inspect;
mod prune;
mod prune_live;
mod support;
