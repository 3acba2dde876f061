//! The clients' connections, as a test sees and controls them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use tokio::sync::{Notify, watch};

use crate::Link;

#[derive(Default)]
pub struct Handle {
    pub number: usize,
    pub link: watch::Sender<Link>,
    pub close: Notify,
    pub drain: Notify,
    pub go_away: Notify,
    pub open_calls: AtomicUsize,
    /// Whether it has carried a call other than a ping.
    pub is_used: AtomicBool,
}

#[derive(Default)]
pub struct Connections {
    pub open: BTreeMap<usize, Arc<Handle>>,
    pub accepted: usize,
    pub link_of_new: Link,
    pub is_down: bool,
}

impl Connections {
    /// Numbers a new connection, and turns it away during an outage.
    pub fn admit(&mut self) -> Option<Arc<Handle>> {
        let number = self.accepted;
        self.accepted += 1;
        if self.is_down {
            return None;
        }
        let link = watch::Sender::new(self.link_of_new);
        let handle = Arc::new(Handle { number, link, ..Handle::default() });
        self.open.insert(number, handle.clone());
        Some(handle)
    }

    pub fn close_all(&self) {
        self.open.values().for_each(|handle| handle.close.notify_one());
    }
}
