//! One call with all its attempts: the deadline, the waits between them, and their cookies.

use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use http::uri::PathAndQuery;
use tokio::time::{Instant, sleep, timeout_at};
use tonic::Code;
use tracing::Span;

use super::tally::Tally;
use super::{Deadline, Lane, Policy, Rpc, explain, is_retryable, trace};
use crate::backoff::Backoff;
use crate::client::{DEFAULT_TIMEOUT, Table, keep_cookies};
use crate::error::{Error, Result};
use crate::transport::{Ask, Call, Cause, Channel, ConnectionId, Failure, Outbound};
use crate::wire::{self, Malformed};

/// The server ends a scan's attempt after this long, and the scan resumes with another.
const SCAN_ATTEMPT: Duration = Duration::from_secs(30 * 60);
/// A larger request would hold up the point calls behind it.
const LARGEST_POINT_REQUEST: usize = 256 * 1024;

pub struct Operation {
    table: Table,
    pub(super) policy: Policy,
    /// The policy's lane, unless the request is too large for it.
    lane: Lane,
    /// The whole time that it had at the start.
    timeout: Duration,
    pub(super) deadline: Instant,
    /// How long an attempt may go without a byte of its reply.
    pub(super) patience: Option<Duration>,
    pub(super) call: Option<Call>,
    pub(super) body: Bytes,
    sent_at: Instant,
    history: Option<Box<History>>,
    pub(super) span: Span,
    pub(super) tally: Tally,
}

/// What earlier attempts leave behind. Most operations have none.
#[derive(Default)]
struct History {
    retries: u32,
    backoff: Backoff,
    cookies: HeaderMap,
    failure: Option<Failure>,
    failed_connection: Option<ConnectionId>,
    has_replaced_token: bool,
}

impl Operation {
    pub fn start(table: &Table, policy: Policy, deadline: Deadline) -> Self {
        let now = Instant::now();
        let timeout = deadline.0 - now;
        Self {
            table: table.clone(),
            policy,
            lane: policy.lane,
            timeout,
            deadline: deadline.0,
            patience: policy.patience(timeout),
            call: None,
            body: Bytes::new(),
            sent_at: now,
            history: None,
            span: trace::span(table, policy.rpc),
            tally: Tally::start(table, policy.rpc, now),
        }
    }

    /// Makes a call that has one reply.
    pub async fn unary<M: prost::Message + Default>(
        table: &Table,
        policy: Policy,
        deadline: Deadline,
        body: Bytes,
    ) -> Result<M> {
        let mut operation = Self::start(table, policy, deadline);
        operation.count_rows(usize::from(policy.lane != Lane::Admin));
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

    pub fn retries(&self) -> u32 {
        self.history.as_ref().map_or(0, |history| history.retries)
    }

    /// When the latest attempt left, or the operation started if none has.
    pub fn sent_at(&self) -> Instant {
        self.sent_at
    }

    pub fn record_batch_size(&self, size: usize) {
        trace::batch_size(&self.span, size);
        self.count_rows(size);
    }

    #[inline]
    pub fn count_rows(&self, rows: usize) {
        self.tally.count_rows(rows);
    }

    /// Starts an attempt, when a connection and a token are ready and its turn has come.
    pub async fn send(&mut self, body: Bytes) -> Result<(), Failure> {
        if self.lane == Lane::Point && body.len() > LARGEST_POINT_REQUEST {
            self.lane = Lane::Bulk;
        }
        self.body = body;
        let (now, ask) = (Instant::now(), self.ask());
        if now >= self.deadline {
            return Err(self.unsent(Failure::not_ready()));
        }
        self.call = self.channel().try_send(&ask, now, || self.outbound());
        if self.call.is_none() {
            let _queued = self.tally.queue(now);
            let sent = Box::pin(self.channel().send(ask, self.outbound())).await;
            self.call = Some(sent.map_err(|failure| self.unsent(failure))?);
        }
        self.sent_at = self.call.as_ref().map_or(now, |call| call.sent_at);
        self.tally.count_attempt(self.body.len());
        Ok(())
    }

    /// A retry that runs out of time unsent has failed for the reason that it was needed.
    fn unsent(&self, failure: Failure) -> Failure {
        match self.history.as_ref().and_then(|history| history.failure.clone()) {
            Some(earlier) if matches!(failure.cause, Cause::Timeout | Cause::Overloaded) => {
                Failure { delivered: false, ..earlier }
            }
            _ => failure,
        }
    }

    pub(super) fn channel(&self) -> &Channel {
        self.table.channel(self.policy.rpc)
    }

    pub(super) fn ask(&self) -> Ask {
        Ask {
            lane: self.lane,
            deadline: self.deadline,
            timeout: self.table.timeout.unwrap_or(DEFAULT_TIMEOUT),
            is_retry: self.retries() > 0,
            avoid: self.history.as_ref().and_then(|history| history.failed_connection),
        }
    }

    pub(super) fn outbound(&self) -> Outbound {
        let mut headers = self.table.headers(self.policy.rpc);
        if let Some(history) = &self.history {
            headers.extend(history.cookies.clone());
        }
        let deadline = match self.lane {
            Lane::Stream => self.deadline.max(Instant::now() + SCAN_ATTEMPT),
            _ => self.deadline,
        };
        let path = PathAndQuery::from_static(self.policy.rpc.path());
        Outbound { path, headers, body: self.body.clone(), deadline: Some(deadline) }
    }

    /// Keeps the attempt from earning retries for others.
    pub fn note_fruitless(&mut self) {
        if let Some(call) = &mut self.call {
            call.is_fruitless = true;
        }
    }

    pub fn has_attempt(&self) -> bool {
        self.call.is_some()
    }

    /// The attempt's next message, or `None` once it has ended well.
    pub async fn receive(&mut self) -> Result<Option<Bytes>, Failure> {
        let message = loop {
            match self.next_unless_silent().await {
                Some(message) => break message.map_err(|failure| self.replace_token(failure))?,
                None => Box::pin(self.meet_silence()).await?,
            }
        };
        if message.is_none() {
            self.end_attempt();
            self.succeed();
        }
        Ok(message)
    }

    /// A request whose token was refused has had no effect, so any call can go again with another.
    #[cold]
    fn replace_token(&mut self, mut failure: Failure) -> Failure {
        let may_replace = !self.history.as_ref().is_some_and(|history| history.has_replaced_token);
        if let (true, Code::Unauthenticated, Some(call)) =
            (may_replace, failure.status.code(), &self.call)
            && self.channel().replace_token(&mut failure, call.sent_at)
        {
            self.history.get_or_insert_default().has_replaced_token = true;
        }
        failure
    }

    /// Cancels the attempt if it is still going, and keeps what the next one needs.
    pub fn end_attempt(&mut self) {
        let Some(call) = &self.call else { return };
        self.tally.end_attempt(call);
        // The entries of a batch may be retried after a call that ended well.
        if !call.has_succeeded() || self.policy.rpc == Rpc::MutateRows {
            let history = self.history.get_or_insert_default();
            history.failed_connection = call.failed_connection();
            call.metadata().for_each(|received| keep_cookies(&mut history.cookies, received));
        }
        self.call = None;
    }

    /// Starts the backoff afresh, and for a scan the deadline too.
    pub fn record_progress(&mut self) {
        if let Some(history) = &mut self.history {
            history.backoff.reset();
            history.has_replaced_token = false;
        }
        if self.lane == Lane::Stream {
            self.deadline = Instant::now() + self.timeout;
        }
    }

    /// Has a stalled attempt tried again in time for a caller that leaves at `deadline`.
    pub fn hurry_for(&mut self, deadline: Deadline) {
        self.patience = self.policy.patience(deadline.remaining());
    }

    /// Allows later attempts twice the silence, since the server may simply need that long.
    pub(super) fn grow_patience(&mut self) {
        self.patience = self.patience.map(|patience| (patience * 2).min(self.timeout));
    }

    /// Waits until another attempt is due, or gives the error that ends the operation.
    pub async fn recover(&mut self, failure: Failure) -> Result<()> {
        if !is_retryable(self.policy, &failure) {
            self.end_attempt();
            return Err(self.fail(failure));
        }
        Box::pin(self.wait_to_retry(failure)).await
    }

    /// As [`recover`](Self::recover), for a caller that has judged the failure itself.
    pub async fn wait_to_retry(&mut self, failure: Failure) -> Result<()> {
        self.end_attempt();
        let own_delay = self.history.get_or_insert_default().backoff.next_delay();
        let (delay, began) = (failure.retry_after.unwrap_or(own_delay), Instant::now());
        let turn = async {
            sleep(delay).await;
            self.channel().retry_turn(self.lane).await;
        };
        if delay >= self.deadline - began || timeout_at(self.deadline, turn).await.is_err() {
            return Err(self.fail(failure));
        }
        let history = self.history.get_or_insert_default();
        history.retries += 1;
        trace::retry(&self.span, &failure, history.retries + 1, began.elapsed());
        history.failure = Some(failure);
        Ok(())
    }

    /// Notes that the operation has what it wanted, so that dropping it does not cancel it.
    pub fn succeed(&self) {
        self.tally.succeed();
    }

    pub fn fail(&self, failure: Failure) -> Error {
        self.fail_as(self.policy, failure)
    }

    /// The error for a part of the request that has a policy of its own.
    pub fn fail_as(&self, policy: Policy, failure: Failure) -> Error {
        let error = explain::error(&self.table, policy, failure);
        self.note_error(&error);
        error
    }

    pub fn note_error(&self, error: &Error) {
        trace::failed(&self.span, error);
        self.tally.fail(error.kind());
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        if let Some(call) = self.call.take() {
            self.tally.end_attempt(&call);
        }
        self.tally.report(&self.table);
    }
}
