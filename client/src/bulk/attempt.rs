//! One `MutateRows` call, and what it says about each entry.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::Instant;

use super::verdict::may_have_applied;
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

impl Answer {
    fn is_put_off(&self) -> bool {
        matches!(self, Self::Failed(failure) if matches!(failure.class(), Class::Overload | Class::Transient))
    }
}

pub struct Reply {
    /// One for each entry of the request.
    pub answers: Vec<Answer>,
    /// What happened to the entries that have no status, if there are any.
    pub failure: Option<Failure>,
    /// From when the request was sent, so without any wait for a connection.
    pub took: Duration,
}

/// A reply as far as it has come.
pub struct Answers {
    pub so_far: Vec<Answer>,
    count: usize,
    sent_at: Instant,
}

pub async fn attempt(operation: &mut Operation, request: Bytes, entries: usize) -> Reply {
    let mut is_open = operation.send(request).await.map(|()| true);
    let mut answers = Answers::new(entries);
    while let Ok(true) = is_open {
        is_open = answers.receive(operation).await;
    }
    answers.end(operation, is_open.err())
}

impl Answers {
    pub fn new(entries: usize) -> Self {
        Self { so_far: vec![Answer::Missing; entries], count: 0, sent_at: Instant::now() }
    }

    /// Takes in one response, and returns whether there was one.
    pub async fn receive(&mut self, operation: &mut Operation) -> Result<bool, Failure> {
        let Some(response) = operation.receive().await? else { return Ok(false) };
        for_each_status(&response, |index, status| {
            let answer = usize::try_from(index).ok().and_then(|index| self.so_far.get_mut(index));
            let answer = answer.filter(|answer| matches!(answer, Answer::Missing));
            *answer.ok_or(Malformed("a status names no entry, or one twice"))? =
                status.map_or(Answer::Written, |status| Answer::Failed(Box::new(status.into())));
            self.count += 1;
            Ok(())
        })?;
        if self.so_far.iter().all(Answer::is_put_off) {
            operation.note_fruitless();
        }
        Ok(true)
    }

    pub fn are_complete(&self) -> bool {
        self.count == self.so_far.len()
    }

    pub fn end(self, operation: &mut Operation, failure: Option<Failure>) -> Reply {
        operation.end_attempt();
        let broken = |message: &str| Failure::in_flight(Cause::Broken, message);
        let failure = match failure {
            _ if self.are_complete() => {
                operation.succeed();
                None
            }
            None => Some(broken("the reply gave no status for this row")),
            // A request that has had effects was not refused, whatever its last word is.
            Some(failure) if self.count > 0 && !may_have_applied(&failure) => Some(Failure {
                retry_after: failure.retry_after,
                ..broken(failure.status.message())
            }),
            failure => failure,
        };
        Reply { answers: self.so_far, failure, took: self.sent_at.elapsed() }
    }
}
