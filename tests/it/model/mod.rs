//! Random sequences of every operation, against a plain model and each server. The client's clock
//! is skewed, and jumps.

mod actual;
mod doc_row;
mod expected;
mod steps;

use std::collections::HashSet;
use std::time::{Duration, UNIX_EPOCH};

use actual::Actual;
use expected::Model;
use proptest::prelude::prop;

use crate::support::*;

on_both_servers!(agrees_with_the_model);

async fn agrees_with_the_model(server: &TestServer) -> Outcome {
    // Ahead of the real time by more than any skew, so that the emulator's own collection finds
    // nothing old.
    let start =
        (server.now().duration_since(UNIX_EPOCH)? + Duration::from_hours(48)).as_millis() as u64;
    let (mut outcomes, mut runs) = (HashSet::new(), 0);
    check(16, prop::collection::vec(steps::step(), 0..400), async |steps| {
        runs += 1;
        let prefix = format!("run{runs}-");
        server.set_time(time(start));
        let (mut model, mut actual) = (Model::new(start), Actual::new(server, &prefix).await?);
        for (number, step) in steps.iter().enumerate() {
            let expected = model.run(step);
            let found = actual.run(step).await.map_err(|error| error.kind());
            assert_eq!(found, expected, "step {number}: {step:?}");
            outcomes.insert((std::mem::discriminant(step), found.err()));
            if number % 10 == 0 {
                assert_eq!(
                    stored_cells(server, &prefix).await?,
                    model.cells(),
                    "cells after step {number}"
                );
            }
        }
        Ok(())
    })
    .await?;
    // Each of the 28 steps can succeed. `apply` can be refused in three ways, `upsert` in two, and
    // eight other steps in one each.
    assert_eq!(outcomes.len(), 28 + 3 + 2 + 8, "some outcome was never reached");
    Ok(())
}

/// Counters and sums are left out. Loads show them, and each server stamps a counter by its own clock.
async fn stored_cells(server: &TestServer, prefix: &str) -> Outcome<Vec<(u8, Cell)>> {
    let mut cells = Vec::new();
    for (key, row) in server.rows(&format!("{prefix}docs")).await? {
        let id = String::from_utf8(key)?.parse()?;
        let modelled = row.into_iter().filter(|cell| !["n", "s"].contains(&&*cell.family));
        cells.extend(modelled.map(|cell| (id, cell)));
    }
    cells.sort();
    Ok(cells)
}
