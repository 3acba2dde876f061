//! The queue of a server with limited capacity.

use std::time::Duration;

use tokio::time::Instant;
use tonic::Status;

use crate::network::Rate;
use crate::{Call, Capacity};

pub struct Queue {
    capacity: Capacity,
    idle_at: Instant,
}

impl Queue {
    pub fn new(capacity: Capacity) -> Self {
        Self { capacity, idle_at: Instant::now() }
    }

    pub fn backlog(&self) -> Duration {
        self.idle_at.saturating_duration_since(Instant::now())
    }

    /// Books the call's turn, and says when its work is done if it has to wait.
    pub fn join(&mut self, call: &Call) -> Result<Option<Instant>, Status> {
        let work = match self.capacity.rate {
            Rate::Unlimited => return Ok(None),
            Rate::Calls(rate) => Duration::from_secs(1) / rate,
            Rate::Rows(rate) => Duration::from_secs(call.rows() as u64) / rate,
        };
        if self.backlog() > self.capacity.longest_wait {
            return Err(Status::resource_exhausted("the server's queue is full"));
        }
        self.idle_at = self.idle_at.max(Instant::now()) + work;
        Ok(Some(self.idle_at))
    }
}
