//! A row's mutations. All are checked before any is applied, so they are atomic.

use std::cmp::Reverse;

use prost::Message;
use tonic::Status;

use super::store::{
    KIB, MIB, Place, Table, TimeRange, missing_family, require, require_family, require_key,
    require_timestamp,
};
use crate::data;
use crate::data::mutation::{AddToCell, Mutation};
use crate::data::value::Kind;

const SERVER_TIME: i64 = -1;

impl Table {
    pub fn check(&self, key: &[u8], mutations: &[data::Mutation]) -> Result<(), Status> {
        require_key(key)?;
        require(
            mutations.iter().map(Message::encoded_len).sum::<usize>() <= 200 * MIB,
            "a row's mutations take at most 200 MiB",
        )?;
        mutations.iter().try_for_each(|mutation| match &mutation.mutation {
            Some(Mutation::SetCell(set)) => {
                require(
                    !self.is_sum(&set.family_name)?,
                    "an aggregate family takes only adds and deletes",
                )?;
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
            Some(Mutation::AddToCell(add)) => {
                require(self.is_sum(&add.family_name)?, "only an aggregate family takes adds")?;
                addition(add).map(drop)
            }
            None => Err(Status::invalid_argument("a mutation is empty")),
            _ => Err(Status::unimplemented("the embedded server does not have this mutation")),
        })
    }

    /// Sums are the only typed families that the server creates.
    fn is_sum(&self, family: &str) -> Result<bool, Status> {
        Ok(self.families.get(family).ok_or_else(missing_family)?.value_type.is_some())
    }

    pub fn apply(&mut self, key: Vec<u8>, mutations: Vec<data::Mutation>, now: i64) {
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
                Mutation::AddToCell(add) => {
                    let Ok((place, amount)) = addition(&add) else { continue };
                    let sum = row.get(&place).and_then(|sum| sum[..].try_into().ok());
                    let sum = sum.map_or(0, i64::from_be_bytes).wrapping_add(amount);
                    row.insert(place, sum.to_be_bytes().to_vec().into());
                }
                Mutation::DeleteFromRow(_) => row.clear(),
                Mutation::MergeToCell(_) => {}
            }
        }
        if !row.is_empty() {
            self.rows.insert(key, row);
        }
    }
}

/// The cell that `add` changes, and the amount.
fn addition(add: &AddToCell) -> Result<(Place, i64), Status> {
    let parts = [&add.column_qualifier, &add.timestamp, &add.input];
    let [Some(Kind::RawValue(qualifier)), Some(Kind::RawTimestampMicros(micros)), Some(input)] =
        parts.map(|value| value.as_ref()?.kind.as_ref())
    else {
        return Err(Status::invalid_argument(
            "an add needs a raw qualifier, a raw timestamp and an input",
        ));
    };
    require_timestamp(*micros)?;
    let amount = match input {
        Kind::IntValue(amount) => Some(*amount),
        Kind::RawValue(bytes) => bytes[..].try_into().ok().map(i64::from_be_bytes),
        _ => None,
    };
    let amount =
        amount.ok_or_else(|| Status::invalid_argument("a sum's input is a 64-bit integer"))?;
    let (family, qualifier) = (add.family_name.clone(), qualifier.clone());
    Ok((Place { family, qualifier, micros: Reverse(*micros) }, amount))
}
