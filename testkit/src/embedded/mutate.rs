//! Writes. A row's mutations are all checked before any is applied, so they are atomic.

use std::cmp::Reverse;

use bigtable_proto::google::rpc;
use prost::Message;
use tonic::{Code, Status};

use super::filter::Compiled;
use super::store::{
    KIB, MIB, Place, Store, Table, require, require_family, require_key, require_timestamp,
};
use crate::data::mutation::{Mutation, SetCell};
use crate::data::read_modify_write_rule::Rule;
use crate::data::{
    self, CheckAndMutateRowRequest, CheckAndMutateRowResponse, MutateRowRequest, MutateRowResponse,
    MutateRowsRequest, ReadModifyWriteRowRequest, ReadModifyWriteRowResponse, mutate_rows_response,
};

const SERVER_TIME: i64 = -1;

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
        request
            .entries
            .iter()
            .try_for_each(|entry| table.check(&entry.row_key, &entry.mutations))?;

        // Bigtable promises no order, and backwards shows up a client that counts on one.
        let statuses = request.entries.into_iter().enumerate().rev().map(|(index, entry)| {
            let code = verdicts.get(index).copied().unwrap_or(Code::Ok);
            let mut status = rpc::Status { code: code.into(), ..Default::default() };
            match code {
                Code::Ok => table.apply(entry.row_key, entry.mutations, self.clock.micros()),
                _ => status.message = "an injected fault".into(),
            }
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
            .is_some_and(|row| !predicate.apply(row.iter().collect()).is_empty());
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
        let Ok(
            [
                data::ReadModifyWriteRule {
                    family_name,
                    column_qualifier,
                    rule: Some(Rule::IncrementAmount(by)),
                },
            ],
        ) = <[_; 1]>::try_from(request.rules)
        else {
            return Err(Status::unimplemented("the embedded server takes one increment at a time"));
        };

        let mut cells = table.rows.get(&request.row_key).into_iter().flatten();
        let (count, micros) =
            match cells.find(|(place, _)| place.is_in(&family_name, &column_qualifier)) {
                None => (0, 0),
                Some((place, value)) => {
                    let bytes = value[..].try_into().map_err(|_| {
                        Status::failed_precondition("the cell does not hold 8 bytes")
                    })?;
                    (i64::from_be_bytes(bytes), place.micros.0)
                }
            };
        let (timestamp_micros, value) =
            (self.clock.micros().max(micros), count.wrapping_add(by).to_be_bytes().to_vec());
        let cell = data::Cell { timestamp_micros, value: value.clone(), labels: Vec::new() };
        let column = data::Column { qualifier: column_qualifier.clone(), cells: vec![cell] };
        let row = data::Row {
            key: request.row_key.clone(),
            families: vec![data::Family { name: family_name.clone(), columns: vec![column] }],
        };

        let set =
            Mutation::SetCell(SetCell { family_name, column_qualifier, timestamp_micros, value });
        let mutations = vec![data::Mutation { mutation: Some(set) }];
        table.check(&request.row_key, &mutations)?;
        table.apply(request.row_key, mutations, timestamp_micros);
        Ok(ReadModifyWriteRowResponse { row: Some(row) })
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

impl Table {
    fn check(&self, key: &[u8], mutations: &[data::Mutation]) -> Result<(), Status> {
        require_key(key)?;
        require(
            mutations.iter().map(Message::encoded_len).sum::<usize>() <= 200 * MIB,
            "a row's mutations take at most 200 MiB",
        )?;
        mutations.iter().try_for_each(|mutation| match &mutation.mutation {
            Some(Mutation::SetCell(set)) => {
                require_family(&self.families, &set.family_name)?;
                require(
                    set.column_qualifier.len() <= 16 * KIB,
                    "a qualifier takes at most 16 KiB",
                )?;
                require(set.value.len() <= 100 * MIB, "a cell takes at most 100 MiB")?;
                if set.timestamp_micros == SERVER_TIME {
                    Ok(())
                } else {
                    require_timestamp(set.timestamp_micros)
                }
            }
            Some(Mutation::DeleteFromColumn(delete)) => {
                require_family(&self.families, &delete.family_name)?;
                delete.time_range.unwrap_or_default().check()
            }
            Some(Mutation::DeleteFromFamily(delete)) => {
                require_family(&self.families, &delete.family_name)
            }
            Some(Mutation::DeleteFromRow(_)) => Ok(()),
            _ => Err(Status::unimplemented("the embedded server does not have this mutation")),
        })
    }

    fn apply(&mut self, key: Vec<u8>, mutations: Vec<data::Mutation>, now: i64) {
        let mut row = self.rows.remove(&key).unwrap_or_default();
        for mutation in mutations.into_iter().filter_map(|mutation| mutation.mutation) {
            match mutation {
                Mutation::SetCell(set) => {
                    let micros = Reverse(if set.timestamp_micros == SERVER_TIME {
                        now
                    } else {
                        set.timestamp_micros
                    });
                    row.insert(
                        Place { family: set.family_name, qualifier: set.column_qualifier, micros },
                        set.value.into(),
                    );
                }
                Mutation::DeleteFromColumn(delete) => {
                    let range = delete.time_range.unwrap_or_default();
                    let at = |micros| Place {
                        family: delete.family_name.clone(),
                        qualifier: delete.column_qualifier.clone(),
                        micros: Reverse(micros),
                    };
                    row.extract_if(at(i64::MAX)..=at(0), |place, _| range.holds(place.micros.0))
                        .for_each(drop);
                }
                Mutation::DeleteFromFamily(delete) => {
                    row.retain(|place, _| place.family != delete.family_name)
                }
                _ => row.clear(),
            }
        }
        if !row.is_empty() {
            self.rows.insert(key, row);
        }
    }
}

/// A range of timestamps is `[start, end)`, where an end of 0 is no end.
pub trait TimeRange {
    fn check(&self) -> Result<(), Status>;
    fn holds(&self, micros: i64) -> bool;
}

impl TimeRange for data::TimestampRange {
    fn check(&self) -> Result<(), Status> {
        require_timestamp(self.start_timestamp_micros)?;
        require_timestamp(self.end_timestamp_micros)?;
        require(self.holds(self.start_timestamp_micros), "a range of timestamps is empty")
    }

    fn holds(&self, micros: i64) -> bool {
        self.start_timestamp_micros <= micros
            && (self.end_timestamp_micros == 0 || micros < self.end_timestamp_micros)
    }
}
