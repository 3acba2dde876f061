//! What an operation does when a reply does not come.
//!
//! Silence alone cannot tell a stalled attempt from a slow one. So a read whose reply has not
//! begun is hedged: a second attempt starts beside it, and whichever answers first is read. A reply
//! that stops halfway is cut off, and the read resumes from its last row.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use bytes::Bytes;
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::time::{Instant, Sleep, sleep_until, timeout_at};

use super::{Effect, Lane, Operation, trace};
use crate::transport::{Ask, Call, Cause, Failure};

impl Operation {
    /// The attempt's next message or its end, or `None` if it has been silent for too long.
    pub(super) async fn next_unless_silent(&mut self) -> Option<Result<Option<Bytes>, Failure>> {
        let Some(call) = &mut self.call else { return Some(Ok(None)) };
        // A message that has already arrived needs no timer.
        let (mut timer, mut timed_from) = (pin!(None::<Sleep>), None);
        poll_fn(|cx| {
            if let Poll::Ready(message) = call.poll_message(cx) {
                return Poll::Ready(Some(message));
            }
            if timed_from.replace(call.received()) != Some(call.received()) {
                let alarm = match self.patience.map(|patience| Instant::now() + patience) {
                    Some(alarm) if is_streaming(self.policy.lane, call) => alarm,
                    alarm => alarm.map_or(self.deadline, |alarm| alarm.min(self.deadline)),
                };
                timer.set(Some(sleep_until(alarm)));
            }
            timer.as_mut().as_pin_mut().map_or(Poll::Pending, |timer| timer.poll(cx).map(|()| None))
        })
        .await
    }

    /// Returns when there is reason to go on reading.
    pub(super) async fn meet_silence(&mut self) -> Result<(), Failure> {
        let Some(call) = &mut self.call else { return Ok(()) };
        let has_time = Instant::now() < self.deadline;
        if (has_time || is_streaming(self.policy.lane, call)) && call.may_be_inside_a_frame() {
            return Ok(());
        }
        if has_time && self.policy.effect == Effect::Read && call.received() == 0 {
            if let Ok(begun) = timeout_at(self.deadline, self.hedge()).await {
                return begun;
            }
        } else if has_time {
            call.note_timed_out();
            self.grow_patience();
            return Err(Failure::in_flight(Cause::Timeout, "the reply stalled"));
        }
        self.call.iter_mut().for_each(Call::note_timed_out);
        Err(Failure::in_flight(Cause::Timeout, "no reply came by the deadline"))
    }

    /// Starts another attempt each time that the wait has doubled, until one's reply begins.
    async fn hedge(&mut self) -> Result<(), Failure> {
        let (table, rpc, outbound) = (self.table().clone(), self.policy.rpc, self.outbound());
        let ask = self.ask();
        let Some(first) = &mut self.call else { return Ok(()) };
        let ask = Ask { is_retry: true, avoid: Some(first.connection()), ..ask };
        let mut rivals = FuturesUnordered::new();
        let winner = loop {
            let waited = first.sent_at.elapsed();
            if first.try_hedge(waited) {
                trace::hedge(&self.span, waited);
                let (send, tally) = (table.channel(rpc).send(ask, outbound.clone()), &self.tally);
                let size = outbound.body.len();
                rivals.push(async move {
                    let mut call = send.await.ok()?;
                    tally.count_attempt(size);
                    poll_fn(|cx| call.poll_begun(cx)).await.ok()?;
                    Some(call)
                });
            }
            let race = poll_fn(|cx| {
                while let Poll::Ready(Some(rival)) = rivals.poll_next_unpin(cx) {
                    if rival.is_some() {
                        return Poll::Ready(Ok(rival));
                    }
                }
                first.poll_begun(cx).map_ok(|()| None)
            });
            if let Ok(winner) = timeout_at(Instant::now() + waited, race).await {
                break winner?;
            }
        };
        if let Some(winner) = winner {
            first.note_timed_out();
            *first = winner;
        }
        Ok(())
    }
}

/// A scan's deadline is for progress, and the bytes of a large row are progress too.
fn is_streaming(lane: Lane, call: &Call) -> bool {
    lane == Lane::Stream && call.has_headers()
}
