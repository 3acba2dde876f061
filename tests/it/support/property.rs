//! Property tests that can await.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::Outcome;

/// Keeps a failing test from running for long.
const MOST_SHRINKS: usize = 500;

/// Tests a property on the same `count` random values on every run. If it fails, by an error or a
/// panic, the error shows the simplest value found that still fails.
pub async fn check<S: Strategy>(
    count: usize,
    strategy: S,
    mut property: impl AsyncFnMut(S::Value) -> Outcome,
) -> Outcome {
    let mut runner = TestRunner::deterministic();
    let mut failure = async |value| match AssertUnwindSafe(property(value)).catch_unwind().await {
        Ok(outcome) => outcome.err().map(|error| error.to_string()),
        Err(panic) => Some(panic.downcast_ref::<String>().cloned().unwrap_or_default()),
    };
    for _ in 0..count {
        let mut tree = strategy.new_tree(&mut runner).expect("the strategy has values");
        let Some(why) = failure(tree.current()).await else { continue };
        let (mut simplest, mut can_move) = ((tree.current(), why), tree.simplify());
        for _ in 0..MOST_SHRINKS {
            if !can_move {
                break;
            }
            can_move = match failure(tree.current()).await {
                Some(why) => {
                    simplest = (tree.current(), why);
                    tree.simplify()
                }
                None => tree.complicate(),
            };
        }
        return Err(format!("{} for {:?}", simplest.1, simplest.0).into());
    }
    Ok(())
}

/// The same random values on every run, as a test's data.
pub fn samples<S: Strategy>(count: usize, strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).expect("the strategy has values").current())
        .collect()
}

#[tokio::test]
async fn a_failure_is_shrunk() {
    let failed =
        check(100, 0..1000, async |number| if number < 17 { Ok(()) } else { Err("big".into()) });
    assert_eq!(failed.await.map_err(|error| error.to_string()), Err("big for 17".into()));
}
