//! Rows without a struct, beside `bigtable_rs`'s own calls. Both sides build Google's generated
//! types, of which each has its own copy.

use anyhow::{Context, ensure};
use bigtable_entity::Client;
use bigtable_entity::proto::mutation::{Mutation as Change, SetCell};
use bigtable_entity::proto::row_filter::Filter;
use bigtable_entity::proto::{Mutation, RowFilter, RowRange, RowSet};

use super::{Case, Size};
use crate::peer::{Peer, proto};
use crate::samples::{FAMILY, Headline, Sample};

const TIME: i64 = 1_700_000_000_000_000;

fn sets<M>(entity: &Headline, set: impl Fn(&str, i64, Vec<u8>) -> M) -> Vec<M> {
    let mut mutations = Vec::with_capacity(12);
    entity.write_cells(|name, value| mutations.push(set(name, TIME, value)));
    mutations
}

fn set(name: &str, timestamp_micros: i64, value: Vec<u8>) -> Mutation {
    let (family_name, column_qualifier) = (FAMILY.into(), name.into());
    let set = SetCell { family_name, column_qualifier, timestamp_micros, value };
    Mutation { mutation: Some(Change::SetCell(set)) }
}

fn newest() -> RowFilter {
    RowFilter { filter: Some(Filter::CellsPerColumnLimitFilter(1)) }
}

pub fn mutate_row(size: Size) -> Case<Headline> {
    let rows = size.inputs(Headline::new);
    Case::new(
        "mutate_row",
        size,
        call!(|client, task| {
            let table = Client::table(client, Headline::TABLE)?;
            table.mutate_row(rows[task].own_key(), sets(&rows[task], set)).await?
        }),
        call!(|peer, task| Peer::write(peer, rows[task].own_key(), sets(&rows[task], proto::set))
            .await?),
    )
}

pub fn mutate_rows(size: Size) -> Case<Headline> {
    let rows = size.inputs(Headline::new);
    Case::new(
        "mutate_rows",
        size,
        call!(|client| {
            let entries = rows.iter().map(|row| (row.own_key(), sets(row, set)));
            Client::table(client, Headline::TABLE)?.mutate_rows(entries).await?
        }),
        call!(|peer| {
            let entries = rows.iter().map(|row| (row.own_key(), sets(row, proto::set)));
            Peer::write_all(peer, Vec::from_iter(entries)).await?
        }),
    )
}

pub fn read_row(size: Size) -> Case<Headline> {
    let ids = size.inputs(Headline::id);
    Case::new(
        "read_row",
        size,
        call!(|client, task| {
            let table = Client::table(client, Headline::TABLE)?;
            table.read_row(ids[task], newest()).await?.context("no row")?
        }),
        call!(|peer, task| ensure!(
            Peer::read(peer, vec![ids[task].into()], proto::newest()).await?.len() == 1
        )),
    )
}

pub fn read_rows(size: Size) -> Case<Headline> {
    Case::new(
        "read_rows",
        size,
        call!(|client| {
            let all = RowSet { row_keys: Vec::new(), row_ranges: vec![RowRange::default()] };
            let read = Client::table(client, Headline::TABLE)?.read_rows(all, newest());
            size.drain(read.limit(size.rows).stream()).await?
        }),
        call!(|peer| size.drain(Peer::stream(peer, size.rows, proto::newest()).await?).await?),
    )
}
