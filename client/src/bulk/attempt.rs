//! One `MutateRows` call, and what it says about each entry.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::Instant;

use crate::call::Operation;
use crate::transport::{Cause, Class, Failure};
use crate::wire::{Malformed, for_each_status};

#[derive(Clone)]
pub enum Answer {
    /// The reply had no status for the entry.
    Missing,
    Written,
    Failed(Box<Failure>),
}

pub struct Reply {
    /// One for each entry of the request.
    pub answers: Vec<Answer>,
    /// What happened to the entries that have no status, if there are any.
    pub failure: Option<Failure>,
    /// From when the request was sent, so without any wait for a connection.
    pub took: Duration,
}

pub async fn attempt(operation: &mut Operation, request: Bytes, entries: usize) -> Reply {
    let mut answers = vec![Answer::Missing; entries];
    let sent = operation.send(request).await;
    let (sent_at, mut answered) = (Instant::now(), 0);
    let ended = match sent {
        Ok(()) => receive(operation, &mut answers, &mut answered).await,
        unsent => unsent,
    };
    operation.end_attempt();

    let broken = |message: &str| Failure::in_flight(Cause::Broken, message);
    let failure = match ended {
        _ if answered == entries => {
            operation.succeed();
            None
        }
        Ok(()) => Some(broken("the reply gave no status for this row")),
        // A request that has had effects was not refused, whatever its last word is.
        Err(failure)
            if answered > 0 && matches!(failure.class(), Class::Overload | Class::BadRequest) =>
        {
            Some(Failure { retry_after: failure.retry_after, ..broken(failure.status.message()) })
        }
        Err(failure) => Some(failure),
    };
    Reply { answers, failure, took: sent_at.elapsed() }
}

async fn receive(
    operation: &mut Operation,
    answers: &mut [Answer],
    answered: &mut usize,
) -> Result<(), Failure> {
    while let Some(response) = operation.receive().await? {
        for_each_status(&response, |index, status| {
            let answer = usize::try_from(index).ok().and_then(|index| answers.get_mut(index));
            let answer = answer.filter(|answer| matches!(answer, Answer::Missing));
            *answer.ok_or(Malformed("a status names no entry, or one twice"))? =
                status.map_or(Answer::Written, |status| Answer::Failed(Box::new(status.into())));
            *answered += 1;
            Ok(())
        })?;
    }
    Ok(())
}
