//! Long runs under seeded trouble. `SOAK_OPERATIONS` sets about how many calls each makes.

mod network;
mod threads;
mod workload;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::support::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The bytes that the process has allocated and not freed. Unlike its resident memory, this shows
/// a small leak.
pub fn live_bytes() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

fn operations() -> Outcome<usize> {
    Ok(std::env::var("SOAK_OPERATIONS").map_or(Ok(10_000), |count| count.parse())?)
}

/// A fault for about `per_thousand` of the calls, of which one in fifty breaks its connection.
fn random_fault(random: &mut fastrand::Rng, per_thousand: u32) -> Option<Fault> {
    if random.u32(..1000) >= per_thousand {
        return None;
    }
    Some(match random.u32(..100) {
        0 => Fault::DropConnection,
        1 => Fault::GoAway,
        2..14 => Fault::Fail(Code::Unavailable),
        14..26 => Fault::Fail(Code::DeadlineExceeded),
        26..38 => Fault::LoseReply,
        38..50 => Fault::ResetStream,
        50..62 => Fault::RefuseStream,
        62..74 => Fault::CutStream(1),
        74..86 => Fault::SplitChunks(3),
        _ => Fault::ResetChunks,
    })
}
