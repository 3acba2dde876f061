//! Controls for what the service would do.

use std::time::Duration;

use super::TestServer;
use crate::embedded::Queue;
use crate::{Capacity, Error};

#[allow(clippy::missing_errors_doc, reason = "`Error` lists the few that there are")]
impl TestServer {
    /// Applies every family's rule now. The embedded server collects at no other time.
    pub fn collect_garbage(&self) -> Result<(), Error> {
        self.shared("collect_garbage")?.store.lock().collect_garbage();
        Ok(())
    }

    /// From now on refuses conditional writes and increments through this app profile, as one with
    /// multi-cluster routing does. `""` is the default profile.
    pub fn route_multi_cluster(&self, app_profile: &str) -> Result<(), Error> {
        self.shared("route_multi_cluster")?
            .store
            .lock()
            .multi_cluster_profiles
            .insert(app_profile.into());
        Ok(())
    }

    /// From now on fails a read at any row that would give more than this many bytes of values, as
    /// the service does at 256 MiB.
    pub fn limit_row_size(&self, bytes: usize) -> Result<(), Error> {
        self.shared("limit_row_size")?.store.lock().largest_row = bytes;
        Ok(())
    }

    /// Makes each new table take this long, by Tokio's clock, to come into being.
    ///
    /// `CreateTable` then gives `UNAVAILABLE`, and `ALREADY_EXISTS` if it is repeated. Calls on the
    /// table, `GetTable` among them, give `FAILED_PRECONDITION` until it is ready.
    pub fn slow_table_creation(&self, takes: Duration) -> Result<(), Error> {
        self.shared("slow_table_creation")?.store.lock().table_creation_takes = takes;
        Ok(())
    }

    /// Limits how fast the server works. Later calls join a new, empty queue.
    pub fn set_capacity(&self, capacity: Capacity) -> Result<(), Error> {
        *self.shared("set_capacity")?.queue.lock() = Queue::new(capacity);
        Ok(())
    }

    /// How long a call that came now would wait for its turn.
    pub fn backlog(&self) -> Result<Duration, Error> {
        Ok(self.shared("backlog")?.queue.lock().backlog())
    }
}
