//! One call with all its attempts: the deadline, the waits between them, and their cookies.

use std::future::poll_fn;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use http::uri::PathAndQuery;
use tokio::time::{Instant, sleep, timeout_at};
use tonic::Code;
use tracing::Span;

use super::{Backoff, Deadline, Lane, Policy, Rpc, explain, is_retryable, trace};
use crate::client::{Table, keep_cookies};
use crate::error::{Error, Result};
use crate::transport::{Call, Cause, Failure};
use crate::wire::{self, Malformed};

/// The server ends a scan's attempt after this long, and the scan resumes with another.
const SCAN_ATTEMPT: Duration = Duration::from_secs(30 * 60);

pub struct Operation {
    table: Table,
    policy: Policy,
    timeout: Duration,
    deadline: Instant,
    attempt_timeout: Option<Duration>,
    attempt_deadline: Instant,
    backoff: Backoff,
    cookies: Option<Box<HeaderMap>>,
    call: Option<Call>,
    retries: u32,
    span: Span,
}

impl Operation {
    pub fn start(table: &Table, policy: Policy, deadline: Deadline) -> Self {
        let (now, span) = (Instant::now(), trace::span(table, policy.rpc));
        let mut operation = Self {
            table: table.clone(),
            policy,
            timeout: deadline.0.saturating_duration_since(now),
            deadline: deadline.0,
            attempt_timeout: policy.attempt_timeout(),
            attempt_deadline: now,
            backoff: Backoff::default(),
            cookies: None,
            call: None,
            retries: 0,
            span,
        };
        operation.time_attempt(now);
        operation
    }

    /// Makes a call that has one reply.
    pub async fn unary<M: prost::Message + Default>(
        table: &Table,
        policy: Policy,
        deadline: Deadline,
        body: Bytes,
    ) -> Result<M> {
        let mut operation = Self::start(table, policy, deadline);
        loop {
            match operation.exchange(body.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => operation.recover(failure).await?,
            }
        }
    }

    async fn exchange<M: prost::Message + Default>(&mut self, body: Bytes) -> Result<M, Failure> {
        self.send(body).await?;
        let reply = self.receive().await?.ok_or(Malformed("the reply holds no message"))?;
        match self.receive().await? {
            None => Ok(wire::decode(&reply)?),
            Some(_) => Err(Malformed("the reply holds more than one message").into()),
        }
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn record_batch_size(&self, size: usize) {
        trace::batch_size(&self.span, size);
    }

    /// Starts an attempt.
    pub async fn send(&mut self, body: Bytes) -> Result<(), Failure> {
        let unsent =
            || Failure::local(Cause::Timeout, "no connection or token was ready by the deadline");
        if self.timeout.is_zero() {
            return Err(unsent());
        }
        let mut headers = self.table.headers(self.policy.rpc);
        if let Some(cookies) = &self.cookies {
            headers.extend(HeaderMap::clone(cookies));
        }
        let told = match self.policy.lane {
            Lane::Stream => self.deadline.max(Instant::now() + SCAN_ATTEMPT),
            _ => self.attempt_deadline,
        };
        let path = PathAndQuery::from_static(self.policy.rpc.path());
        let send = self.table.channel(self.policy.rpc).send(path, headers, body, told);
        self.call = Some(timeout_at(self.attempt_deadline, send).await.map_err(|_| unsent())??);
        Ok(())
    }

    pub fn retries(&self) -> u32 {
        self.retries
    }

    pub fn has_attempt(&self) -> bool {
        self.call.is_some()
    }

    /// The attempt's next message, or `None` once it has ended well.
    pub async fn receive(&mut self) -> Result<Option<Bytes>, Failure> {
        let Some(call) = &mut self.call else { return Ok(None) };
        let message = timeout_at(self.attempt_deadline, poll_fn(|cx| call.poll_message(cx))).await;
        let message = message
            .map_err(|_| Failure::in_flight(Cause::Timeout, "no reply came by the deadline"))??;
        if message.is_none() {
            self.table.shared.budget.record_success();
            // The entries of a batch may be retried after a call that ended well.
            if self.policy.rpc == Rpc::MutateRows {
                self.end_attempt();
            }
            self.call = None;
        }
        Ok(message)
    }

    /// Cancels the attempt if it is still going, and keeps its cookies.
    pub fn end_attempt(&mut self) {
        for received in self.call.take().iter().flat_map(Call::metadata) {
            keep_cookies(self.cookies.get_or_insert_default(), received);
        }
    }

    /// Starts the backoff afresh, and for a scan the deadline too.
    pub fn record_progress(&mut self) {
        self.backoff = Backoff::default();
        if self.policy.lane == Lane::Stream {
            self.deadline = Instant::now() + self.timeout;
            self.attempt_deadline = self.deadline;
        }
    }

    /// Waits until another attempt is due, or gives the error that ends the operation.
    pub async fn recover(&mut self, failure: Failure) -> Result<()> {
        self.end_attempt();
        if !is_retryable(self.policy, &failure, self.backoff.steps()) {
            return Err(self.fail(failure));
        }
        // The reply may simply be large, and would then never fit in attempts of one length.
        if failure.status.code() == Code::DeadlineExceeded {
            self.attempt_timeout = self.attempt_timeout.map(|own| (own * 2).min(self.timeout));
        }
        let own_delay = self.backoff.next_delay();
        let mut delay = failure.retry_after.unwrap_or(own_delay);
        loop {
            if delay >= self.deadline.saturating_duration_since(Instant::now()) {
                return Err(self.fail(failure));
            }
            sleep(delay).await;
            let now = Instant::now();
            if now < self.deadline && self.table.shared.budget.try_spend(now) {
                trace::retry(&self.span, &failure, self.backoff.steps() + 1, delay);
                self.retries += 1;
                self.time_attempt(now);
                return Ok(());
            }
            // Out of budget, a call sits this turn out. Failing it would only have users retry.
            delay = self.backoff.next_delay();
        }
    }

    pub fn fail(&self, failure: Failure) -> Error {
        self.fail_as(self.policy, failure)
    }

    /// The error for a part of the request that has a policy of its own.
    pub fn fail_as(&self, policy: Policy, failure: Failure) -> Error {
        let error = explain::error(&self.table, policy, failure);
        trace::failed(&self.span, &error);
        error
    }

    fn time_attempt(&mut self, now: Instant) {
        let own = self.attempt_timeout.map(|timeout| now + timeout);
        self.attempt_deadline = own.map_or(self.deadline, |own| own.min(self.deadline));
    }
}
