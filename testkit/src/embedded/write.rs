//! The calls that write.

use std::cmp::Reverse;

use bigtable_proto::google::rpc;
use tonic::{Code, Status};

use super::filter::Compiled;
use super::store::{Place, Row, Store, require};
use crate::data::mutation::{Mutation, SetCell};
use crate::data::read_modify_write_rule::Rule;
use crate::data::{
    self, CheckAndMutateRowRequest, CheckAndMutateRowResponse, MutateRowRequest, MutateRowResponse,
    MutateRowsRequest, ReadModifyWriteRowRequest, ReadModifyWriteRowResponse, ReadModifyWriteRule,
    mutate_rows_response,
};

impl Store {
    pub(super) fn mutate_row(
        &mut self,
        request: MutateRowRequest,
    ) -> Result<MutateRowResponse, Status> {
        let table = self.tables.named(&request.table_name)?;
        require_count(request.mutations.len())?;
        table.check(&request.row_key, &request.mutations)?;
        table.apply(request.row_key, request.mutations, self.clock.micros());
        Ok(MutateRowResponse {})
    }

    /// `verdicts` are the statuses that a fault gives the first entries.
    pub(super) fn mutate_rows(
        &mut self,
        request: MutateRowsRequest,
        verdicts: &[Code],
    ) -> Result<Vec<mutate_rows_response::Entry>, Status> {
        let table = self.tables.named(&request.table_name)?;
        require_count(request.entries.iter().map(|entry| entry.mutations.len()).sum())?;
        let checked = request
            .entries
            .iter()
            .try_for_each(|entry| table.check(&entry.row_key, &entry.mutations));
        // An unknown family fails each entry, the good ones too. Other faults fail the request.
        let unknown_family = match checked {
            Err(status) if status.code() != Code::NotFound => return Err(status),
            checked => checked.err(),
        };

        let now = self.clock.micros();
        // Bigtable promises no order, and backwards shows up a client that counts on one.
        let statuses = request.entries.into_iter().enumerate().rev().map(|(index, entry)| {
            let (code, message) = match (&unknown_family, verdicts.get(index)) {
                (Some(status), _) => (status.code(), status.message()),
                (None, None | Some(Code::Ok)) => {
                    table.apply(entry.row_key, entry.mutations, now);
                    (Code::Ok, "")
                }
                (None, Some(code)) => (*code, "an injected fault"),
            };
            let status =
                rpc::Status { code: code.into(), message: message.into(), details: Vec::new() };
            mutate_rows_response::Entry { index: index as i64, status: Some(status) }
        });
        Ok(statuses.collect())
    }

    pub(super) fn check_and_mutate_row(
        &mut self,
        request: CheckAndMutateRowRequest,
    ) -> Result<CheckAndMutateRowResponse, Status> {
        self.require_transactions(&request.app_profile_id)?;
        let table = self.tables.named(&request.table_name)?;
        require_count(request.true_mutations.len().max(request.false_mutations.len()))?;
        table.check(&request.row_key, &request.true_mutations)?;
        table.check(&request.row_key, &request.false_mutations)?;

        let predicate =
            Compiled::new(request.predicate_filter.as_ref(), &table.families, &mut self.patterns)?;
        let matched = table
            .rows
            .get(&request.row_key)
            .is_some_and(|row| !predicate.apply(&request.row_key, row).is_empty());
        let mutations = if matched { request.true_mutations } else { request.false_mutations };
        table.apply(request.row_key, mutations, self.clock.micros());
        Ok(CheckAndMutateRowResponse { predicate_matched: matched })
    }

    pub(super) fn read_modify_write_row(
        &mut self,
        request: ReadModifyWriteRowRequest,
    ) -> Result<ReadModifyWriteRowResponse, Status> {
        self.require_transactions(&request.app_profile_id)?;
        let table = self.tables.named(&request.table_name)?;
        require_count(request.rules.len())?;

        let (now, mut changed) = (self.clock.micros(), Row::new());
        for rule in request.rules {
            let (place, value) = modify(rule, &changed, table.rows.get(&request.row_key), now)?;
            changed.insert(place, value.into());
        }
        let mutations: Vec<_> =
            changed.iter().map(|(place, value)| set_cell(place, value)).collect();
        table.check(&request.row_key, &mutations)?;
        table.apply(request.row_key.clone(), mutations, now);
        Ok(ReadModifyWriteRowResponse { row: Some(row_message(request.row_key, changed)) })
    }

    fn require_transactions(&self, app_profile: &str) -> Result<(), Status> {
        match self.multi_cluster_profiles.contains(app_profile) {
            true => Err(Status::failed_precondition(
                "Single-row transactions are not allowed by this app profile",
            )),
            false => Ok(()),
        }
    }
}

fn require_count(mutations: usize) -> Result<(), Status> {
    require((1..=100_000).contains(&mutations), "a request holds 1 to 100,000 mutations")
}

/// The cell that `rule` writes. It sees what earlier rules have `changed`.
fn modify(
    rule: ReadModifyWriteRule,
    changed: &Row,
    stored: Option<&Row>,
    now: i64,
) -> Result<(Place, Vec<u8>), Status> {
    let ReadModifyWriteRule { family_name: family, column_qualifier: qualifier, rule } = rule;
    let mut cells = changed.iter().chain(stored.into_iter().flatten());
    let newest = cells.find(|(place, _)| place.is_in(&family, &qualifier));
    let old = newest.map(|(_, value)| &value[..]);
    let value = match rule.ok_or_else(|| Status::invalid_argument("a rule is empty"))? {
        Rule::AppendValue(suffix) => [old.unwrap_or_default(), &suffix].concat(),
        Rule::IncrementAmount(amount) => {
            let bytes = old.unwrap_or(&[0; 8]).try_into();
            let bytes =
                bytes.map_err(|_| Status::failed_precondition("the cell does not hold 8 bytes"))?;
            i64::from_be_bytes(bytes).wrapping_add(amount).to_be_bytes().into()
        }
    };
    let micros = Reverse(newest.map_or(now, |(place, _)| now.max(place.micros.0)));
    Ok((Place { family, qualifier, micros }, value))
}

fn set_cell(place: &Place, value: &[u8]) -> data::Mutation {
    let set = SetCell {
        family_name: place.family.clone(),
        column_qualifier: place.qualifier.clone(),
        timestamp_micros: place.micros.0,
        value: value.into(),
    };
    data::Mutation { mutation: Some(Mutation::SetCell(set)) }
}

/// `row` has one cell in each column.
fn row_message(key: Vec<u8>, row: Row) -> data::Row {
    let mut families = Vec::<data::Family>::new();
    for (Place { family, qualifier, micros }, value) in row {
        let cell =
            data::Cell { timestamp_micros: micros.0, value: value.into(), labels: Vec::new() };
        let column = data::Column { qualifier, cells: vec![cell] };
        match families.last_mut().filter(|last| last.name == family) {
            Some(last) => last.columns.push(column),
            None => families.push(data::Family { name: family, columns: vec![column] }),
        }
    }
    data::Row { key, families }
}
