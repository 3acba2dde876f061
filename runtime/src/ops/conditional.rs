//! Writes that depend on what is stored.
//!
//! Most take one request. Three things can make an attempt stricter than the caller's test, and
//! then a failed one is followed by a read, which settles the test and prepares the next:
//!
//! - a value that only a decoder can compare, so that the attempt depends on its exact bytes;
//! - cells that are presumed to be there, which spares the attempt a `Condition` filter;
//! - history fields, whose new versions must not hide under one that is dated later than now.

use std::time::Duration;

use super::EntityRow;
use super::write::Change;
use crate::condition::{Predicate, Test};
use crate::encoded::{self, Backoff, Deadline, RawRow};
use crate::row::{Clocks, Edits, Fields, Place, RowWriter, filter};
use crate::schema::{Column, Dating};
use crate::time::Timestamp;
use crate::{Error, ErrorKind, Result, Revision};

/// After losing a race. A writer that waited much longer would keep losing to fresher ones.
pub(super) const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// How much of a filter the names of the history entries that a write sets may take.
const MOST_NAMED_BYTES: usize = 512;

pub(crate) struct ConditionalWrite {
    pub(super) row: EntityRow,
    test: Test,
    change: Change,
    /// The cells that it sets and that another could hide, if it must show once it succeeds.
    exposed: Vec<Place>,
    /// The time that it dates its cells with, if it was given one.
    event: Option<Timestamp>,
    /// What replaces the entity's revision, if it has one.
    pub(super) revision: Option<Revision>,
}

struct Attempt {
    request: encoded::ConditionalWrite,
    holds_on_match: bool,
    /// Whether it fails only if the caller's test does.
    is_exact: bool,
}

impl EntityRow {
    pub fn write_if(self, test: Test, change: Change) -> Result<ConditionalWrite> {
        let (schema, mut exposed, mut event) = (self.within.schema, Vec::new(), None);
        if let Change::Edits(edits) = &change {
            edits.check()?;
            event = edits.dates.event;
            for (index, edit) in edits.iter() {
                let column = &schema.columns[index];
                let is_exposed = event.is_some() || column.dating == Dating::Server;
                let Some((entry, _)) = edit.stored().filter(|_| is_exposed) else { continue };
                exposed.push(entry.map_or(column.into(), |name| Place::entry(column, name.into())));
            }
            // To stay ahead of all of a map's versions is also to stay ahead of some.
            let size = |place: &Place| place.qualifier().map_or(0, <[u8]>::len) + 1;
            if event.is_none() && exposed.iter().map(size).sum::<usize>() > MOST_NAMED_BYTES {
                exposed.iter_mut().for_each(|place| *place = place.column.into());
            }
            exposed.sort_by(|a, b| {
                (a.column.index, a.qualifier()).cmp(&(b.column.index, b.qualifier()))
            });
            exposed.dedup();
        }
        Ok(ConditionalWrite { row: self, test, change, exposed, event, revision: None })
    }

    pub fn save_if(self, test: Test, fields: Fields<'_>) -> Result<ConditionalWrite> {
        let edits = Edits::of_entity(self.within.schema, fields);
        self.write_if(test, Change::Edits(edits))
    }

    /// A save that needs the entity to be absent.
    pub fn create(self, fields: Fields<'_>) -> Result<ConditionalWrite> {
        let schema = self.within.schema;
        let write = self.save_if(Test::exists(schema, &schema.existence).not(), fields)?;
        // Only an entity that expires can be absent and yet have left a cell behind.
        Ok(if schema.has_expiry { write } else { write.even_if_hidden() })
    }
}

impl ConditionalWrite {
    /// Lets it succeed although a later cell hides what it sets, as a plain write would.
    pub(super) fn even_if_hidden(self) -> Self {
        Self { exposed: Vec::new(), ..self }
    }

    /// Has it replace the entity's revision, if the entity has one.
    pub(super) fn revising(self) -> Result<Self> {
        let revision = self.row.within.schema.revision.map(|_| Revision::random()).transpose()?;
        Ok(Self { revision, ..self })
    }

    /// Sends it. If its test does not hold, the error has this kind and says that the row `is` so.
    pub async fn send_or(&self, kind: ErrorKind, is: &str) -> Result<()> {
        if self.send(self.row.within.deadline()).await? {
            return Ok(());
        }
        Err(Error::new(kind, format!("{} {is}", self.row)))
    }

    pub async fn send_or_conflict(&self) -> Result<()> {
        let is = match self.event {
            None => "does not meet the conditions, so nothing was written",
            Some(_) => {
                "does not meet the conditions or holds a newer event, so nothing was written"
            }
        };
        self.send_or(ErrorKind::Conflict, is).await
    }

    /// Returns whether the test held, and so whether the change was stored.
    pub(super) async fn send(&self, deadline: Deadline) -> Result<bool> {
        let mut clocks = self.row.within.clocks();
        let (test, expired) = (self.whole_test(), self.expired_on_arrival(clocks.now));
        if expired.is_some() || test.decoded_place().is_some() {
            // A change that cannot be stored is refused first, and before any read is sent.
            self.request(&[], true, clocks)?;
            expired.map_or(Ok(()), Err)?;
        } else {
            let attempt = self.attempt(test.clone(), None, clocks)?;
            let is_exact = attempt.is_exact;
            let is_applied = self.try_once(attempt, deadline).await?;
            if is_applied || is_exact {
                return Ok(is_applied);
            }
            clocks = self.row.within.clocks();
        }
        Box::pin(self.read_and_send(test, clocks, deadline)).await
    }

    async fn read_and_send(
        &self,
        test: Test,
        mut clocks: Clocks,
        deadline: Deadline,
    ) -> Result<bool> {
        let mut backoff = Backoff::up_to(LONGEST_WAIT);
        loop {
            let inputs = test.inputs(&self.exposed, clocks.now)?;
            let seen =
                self.row.read(inputs, deadline, |row| Ok(row.clone())).await?.unwrap_or_default();
            if let Some(place) = test.undecided_place(&seen, clocks.now) {
                return Err(place.column.cannot_compare());
            }
            if !test.holds(&seen, clocks.now) {
                return Ok(false);
            }
            let settled = test.clone().settled_by(&seen, clocks.now);
            if self.try_once(self.attempt(settled, Some(&seen), clocks)?, deadline).await? {
                return Ok(true);
            }
            if !backoff.wait(deadline).await {
                return Err(self.row.kept_changing());
            }
            clocks = self.row.within.clocks();
        }
    }

    /// The caller's test, and that nothing would hide an event's cells.
    fn whole_test(&self) -> Test {
        let event = self.event.filter(|_| !self.exposed.is_empty());
        Test::all([self.test.clone()].into_iter().chain(event.map(|event| self.none_after(event))))
    }

    /// The error for an event so old that a cell of it would never show.
    fn expired_on_arrival(&self, now: Timestamp) -> Option<Error> {
        let (event, row) = (self.event?, &self.row);
        let mut columns = self.exposed.iter().map(|place| place.column);
        let column = columns.find(|column| !column.is_live(event.micros(), now))?;
        let message = format!(
            "at that time {column} of {row} would already have expired, so nothing was written"
        );
        Some(Error::new(ErrorKind::Conflict, message))
    }

    fn none_after(&self, time: Timestamp) -> Test {
        Test::AnyOf { places: self.exposed.clone(), after: Some(time) }.not()
    }

    fn attempt(
        &self,
        mut test: Test,
        seen: Option<&RawRow>,
        mut clocks: Clocks,
    ) -> Result<Attempt> {
        let now = clocks.now;
        let guards_history = self.event.is_none() && !self.exposed.is_empty();
        if guards_history {
            let cells = seen.into_iter().flat_map(|row| {
                self.exposed.iter().flat_map(move |place| place.cells_in(row, now))
            });
            let newest = cells.map(|cell| cell.micros).max().and_then(Timestamp::from_micros);
            let later = newest.filter(|&newest| newest > now);
            // Whether the server's clock is past that version cannot be known from here.
            clocks.history = later.map(Timestamp::next).or(clocks.history);
            test = Test::all([test, self.none_after(later.unwrap_or(now))]);
        }

        let (mut predicate, mut is_exact) = (Predicate::new(&test, now)?, !guards_history);
        if !predicate.is_plain {
            let is_presumed = |place: &Place| match seen {
                Some(row) => place.cells_in(row, now).next().is_some(),
                None => is_usually_stored(place) || test.needs_cell_in(place),
            };
            let stricter = test.clone().presuming(&is_presumed);
            let plainer = Predicate::new(&stricter, now)?;
            if plainer.is_plain && stricter.as_constant().is_none() {
                (predicate, is_exact) = (plainer, false);
            }
        }
        let holds_on_match = predicate.holds_on_match;
        let request = self.request(&predicate.encode()?, holds_on_match, clocks)?;
        Ok(Attempt { request, holds_on_match, is_exact })
    }

    fn request(
        &self,
        predicate: &[u8],
        on_match: bool,
        clocks: Clocks,
    ) -> Result<encoded::ConditionalWrite> {
        let (schema, table) = (self.row.within.schema, &self.row.within.table);
        let mut request =
            encoded::ConditionalWrite::new(table, &self.row.key, predicate, schema.write_size);
        let mut row = RowWriter::new(schema, request.mutations(on_match), clocks);
        self.change.write(&mut row);
        if let Some((column, stored)) = self.new_revision() {
            row.revision(column, stored);
        }
        row.finish()?;
        Ok(request)
    }

    async fn try_once(&self, attempt: Attempt, deadline: Deadline) -> Result<bool> {
        match attempt.request.send(&self.row.within.table, deadline).await {
            Ok(matched) => Ok(matched == attempt.holds_on_match),
            Err(error) if error.kind() == ErrorKind::OutcomeUnknown => {
                let is_ours = Box::pin(self.finds_own_revision(deadline)).await;
                if is_ours == Some(true) { Ok(true) } else { Err(error) }
            }
            Err(error) => Err(error),
        }
    }

    /// When the reply is lost, only finding our own revision settles the outcome: any other could
    /// have replaced it, or our write could still be on its way.
    async fn finds_own_revision(&self, deadline: Deadline) -> Option<bool> {
        let (column, stored) = self.new_revision()?;
        let cells = filter::versions(column, Timestamp::EARLIEST, 1).ok()?;
        let is_ours = |row: &RawRow| Ok(row.cells().any(|cell| cell.value == stored));
        self.row.read(cells, deadline, is_ours).await.ok()?
    }

    fn new_revision(&self) -> Option<(&'static Column, &[u8])> {
        let schema = self.row.within.schema;
        Some((&schema.columns[schema.revision?], self.revision.as_ref()?.stored()?))
    }
}

/// Whether a saved entity has a cell here.
fn is_usually_stored(place: &Place) -> bool {
    let column = place.column;
    column.is_required() || (column.dating == Dating::Server && column.qualifier().is_some())
}

impl EntityRow {
    pub(super) fn kept_changing(&self) -> Error {
        let message = format!(
            "{self} kept changing until the deadline, so nothing was written; allow longer with `Client::with_timeout`"
        );
        Error::new(ErrorKind::Conflict, message)
    }
}
