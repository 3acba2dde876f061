//! A pool's connections, and which of them takes the next call.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Lane;
use super::health::Health;
use crate::transport::connection::{Connection, ConnectionId, MAX_STREAMS, WINDOW};

/// Enough for 1 GB/s across a round trip of 30 ms.
const WIDEST_WINDOW: u32 = 32 << 20;
/// What all widened windows may take together, since their readers may stop reading.
const WIDENED_BYTES: u32 = 2 * WIDEST_WINDOW;

pub struct Member {
    pub connection: Arc<Connection>,
    pub health: Health,
    load: usize,
}

impl Member {
    /// Whether it takes calls only until another connection can.
    fn is_outgoing(&self) -> bool {
        self.health.is_condemned() || self.connection.pulse.is_aged()
    }

    /// A window applies to every stream, so a widened connection is kept for the scan that earned it.
    fn is_widened(&self) -> bool {
        self.connection.window() > WINDOW
    }
}

/// The connections that can take calls at one moment: not retired, widened or suspect.
#[derive(Default)]
pub struct Survey {
    /// The position of the one that should take the next call.
    pub best: Option<usize>,
    /// Their calls in flight.
    pub busy: usize,
    /// Whether one that is not outgoing is not the one to avoid either.
    pub has_another: bool,
    free: usize,
    staying: usize,
    outgoing: usize,
}

pub struct Roster {
    lane: Lane,
    most: usize,
    members: Vec<Member>,
}

impl Roster {
    pub fn new(lane: Lane, most: usize) -> Self {
        Self { lane, most, members: Vec::new() }
    }

    /// The calls that a connection takes before the next is used. Small calls gain by sharing its
    /// writes, and Google advises 10 to 50; large ones gain by spreading out.
    fn comfortable_load(&self) -> usize {
        match self.lane {
            Lane::Point | Lane::Admin => 50,
            Lane::Bulk | Lane::BulkRead => 8,
            Lane::Stream => 1,
        }
    }

    pub fn survey(&self, now: Instant, silence: Duration, avoid: Option<ConnectionId>) -> Survey {
        let (mut survey, mut best_rank) = (Survey::default(), None);
        for (position, member) in self.members.iter().enumerate() {
            let connection = &member.connection;
            let silence = silence.max(2 * connection.round_trip);
            if connection.is_retired()
                || member.is_widened()
                || connection.pulse.has_slept(now)
                || connection.pulse.is_suspect(now, silence)
            {
                continue;
            }
            let (is_outgoing, is_avoided) = (member.is_outgoing(), Some(connection.id) == avoid);
            survey.busy += member.load;
            survey.free += connection.max_streams - member.load;
            survey.staying += usize::from(!is_outgoing);
            survey.outgoing += usize::from(is_outgoing);
            survey.has_another |= !is_outgoing && !is_avoided;

            let crowding = if member.load < self.comfortable_load() { 0 } else { member.load };
            let rank = (is_outgoing, is_avoided, crowding);
            if member.load < connection.max_streams && best_rank.is_none_or(|best| rank < best) {
                (survey.best, best_rank) = (Some(position), Some(rank));
            }
        }
        survey
    }

    /// Whether another connection may be opened for the sake of spreading calls.
    pub fn has_room(&self, survey: &Survey) -> bool {
        survey.staying < self.most && self.spare_places() > 0
    }

    /// How many more connections these waiters and the calls in flight call for.
    pub fn lacking(&self, survey: &Survey, waiters: usize) -> usize {
        let calls = survey.busy + waiters;
        let mut wanted = calls.div_ceil(self.comfortable_load()).min(self.most);
        if self.lane == Lane::Stream && waiters > survey.free {
            // A scan may be waiting for one that its reader started, so none can be made to wait.
            wanted = wanted.max(survey.staying + (waiters - survey.free).div_ceil(MAX_STREAMS));
        }
        let wanted = wanted.max(survey.outgoing.min(1));
        wanted.saturating_sub(survey.staying).min(self.most).min(self.spare_places())
    }

    /// Each connection that is suspect or outgoing may have its replacement beside it.
    fn spare_places(&self) -> usize {
        match self.lane {
            Lane::Stream => usize::MAX,
            _ => (2 * self.most).saturating_sub(self.members.len()),
        }
    }

    pub fn add(&mut self, connection: Connection) {
        let connection = Arc::new(connection);
        self.members.push(Member { connection, health: Health::default(), load: 0 });
    }

    pub fn load_at(&self, position: usize) -> usize {
        self.members[position].load
    }

    pub fn take(&mut self, position: usize) -> Arc<Connection> {
        let member = &mut self.members[position];
        member.load += 1;
        member.connection.clone()
    }

    /// Gives a place back, and gives its connection unless that has left the pool.
    pub fn give_back(&mut self, id: ConnectionId) -> Option<&mut Member> {
        let member = self.member(id)?;
        member.load -= 1;
        if member.is_widened() {
            member.connection.set_window(WINDOW);
        }
        Some(member)
    }

    pub fn member(&mut self, id: ConnectionId) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| member.connection.id == id)
    }

    /// Widens the window of a connection that carries one call, if the memory can be spared.
    pub fn widen(&mut self, id: ConnectionId) {
        let widened = self.members.iter().filter(|member| member.is_widened());
        let others = widened.filter(|member| member.connection.id != id);
        let taken: u32 = others.map(|member| member.connection.window()).sum();
        if let Some(Member { connection, load: 1, .. }) = self.member(id) {
            let wider = (4 * connection.window()).min(WIDEST_WINDOW);
            if taken + wider <= WIDENED_BYTES {
                connection.set_window(wider);
            }
        }
    }

    pub fn is_all_retired(&self) -> bool {
        self.members.iter().all(|member| member.connection.is_retired())
    }

    /// Returns whether one of them never served a call.
    pub fn drop_retired(&mut self) -> bool {
        let retired = self.members.extract_if(.., |member| member.connection.is_retired());
        retired.filter(|member| !member.health.has_served()).count() > 0
    }

    /// Drops the connections that others have replaced. Their calls keep them open until they end.
    pub fn drop_replaced(&mut self, survey: &Survey) {
        if survey.staying > 0 {
            self.members.retain(|member| !member.is_outgoing());
        }
        // A suspect connection has answered after all.
        if survey.staying > self.most && self.lane != Lane::Stream {
            self.members.pop();
        }
    }
}
