//! Counts what a client sends and receives, on either server.

use std::sync::Arc;

use bigtable_entity::CallStats;
use parking_lot::Mutex;

use super::{Client, Outcome, TestServer};

#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Vec<CallStats>>>);

impl Meter {
    pub async fn client(server: &TestServer) -> Outcome<(Client, Self)> {
        let meter = Self::default();
        let calls = meter.0.clone();
        let builder = server.client_builder().on_call(move |call| calls.lock().push(call.clone()));
        Ok((builder.connect().await?, meter))
    }

    /// The names of the calls since the meter was last read.
    pub fn calls(&self) -> Vec<&'static str> {
        self.0.lock().drain(..).map(|call| call.name).collect()
    }

    /// The bytes received since the meter was last read.
    pub fn received(&self) -> usize {
        self.0.lock().drain(..).map(|call| call.bytes_received).sum()
    }
}
