//! The way to one server: a pool for each kind of traffic.

use std::sync::Arc;

use parking_lot::RwLock;
use tokio::runtime::{self, Handle};
use tokio::time::{Instant, timeout_at};

use super::pool::Pool;
use super::{Address, Ask, Call, Cause, Endpoint, Failure, Lane, Outbound};

pub struct Channel {
    endpoint: Arc<Endpoint>,
    connections: usize,
    /// A connection only works while the Tokio runtime that opened it runs, so each runtime has
    /// pools of its own.
    pools: RwLock<Vec<(runtime::Id, Lane, Arc<Pool>)>>,
}

impl Channel {
    pub fn new(endpoint: Endpoint, connections: usize) -> Self {
        Self { endpoint: Arc::new(endpoint), connections, pools: RwLock::default() }
    }

    pub fn address(&self) -> &Address {
        &self.endpoint.address
    }

    /// Sends a request if a connection and a token are at hand, as they nearly always are.
    pub fn try_send(
        &self,
        ask: &Ask,
        now: Instant,
        outbound: impl FnOnce() -> Outbound,
    ) -> Option<Call> {
        if ask.avoid.is_some() {
            return None;
        }
        let token = match self.endpoint.tokens() {
            Some(tokens) => Some(tokens.at_hand(now)?),
            None => None,
        };
        let lease = self.pool(ask.lane).try_lease(ask, now)?;
        let (request, body) = self.endpoint.request(outbound(), token.as_deref(), now);
        Call::start(lease, request, body, now)
    }

    /// Sends a request when its turn comes. If this fails or is dropped, the server has seen none
    /// of it.
    pub async fn send(&self, ask: Ask, outbound: Outbound) -> Result<Call, Failure> {
        let pool = self.pool(ask.lane);
        loop {
            let lease = pool.lease(&ask).await?;
            let token = timeout_at(ask.deadline, self.endpoint.token()).await;
            let token = token.map_err(|_| Failure::not_ready())??;
            let now = Instant::now();
            if now >= ask.deadline {
                return Err(Failure::not_ready());
            }
            let (request, body) = self.endpoint.request(outbound.clone(), token.as_deref(), now);
            if let Some(call) = Call::start(lease, request, body, now) {
                return Ok(call);
            }
        }
    }

    /// Why the lane's last attempt to connect failed, if it did.
    pub fn dial_failure(&self, lane: Lane) -> Option<Failure> {
        self.pool(lane).dial_failure()
    }

    /// Waits until the lane's budget allows another retry.
    pub async fn retry_turn(&self, lane: Lane) {
        self.pool(lane).budget.spend().await;
    }

    /// Turns the server's refusal of a token that was sent at `sent_at` into a failure that is
    /// retried, if another token can be had.
    pub fn replace_token(&self, failure: &mut Failure, sent_at: Instant) -> bool {
        let is_replaced = self.endpoint.tokens().is_some_and(|tokens| tokens.replace(sent_at));
        if is_replaced {
            (failure.cause, failure.delivered) = (Cause::Credentials { transient: true }, false);
        }
        is_replaced
    }

    fn pool(&self, lane: Lane) -> Arc<Pool> {
        let runtime = Handle::current();
        let id = runtime.id();
        let find = |pools: &[(runtime::Id, Lane, Arc<Pool>)]| {
            pools.iter().find(|pool| (pool.0, pool.1) == (id, lane)).map(|pool| pool.2.clone())
        };
        if let Some(pool) = find(&self.pools.read()) {
            return pool;
        }
        let mut pools = self.pools.write();
        pools.retain(|(of, _, pool)| *of == id || !pool.is_unused());
        find(&pools).unwrap_or_else(|| {
            let pool = Arc::new(Pool::new(self.endpoint.clone(), lane, self.connections, runtime));
            pools.push((id, lane, pool.clone()));
            pool
        })
    }
}
