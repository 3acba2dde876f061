//! What production has and loopback lacks: outages, dark and slow connections, and overload.
//!
//! Most tests run in simulated time, so their durations do not depend on the machine.

mod oversized;
