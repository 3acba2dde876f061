//! The same work by hand on `bigtable_rs`. It builds its filter once, sends a bulk call as one
//! request, and does not retry.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use bigtable_rs::bigtable::read_rows::decode_read_rows_response;
use bigtable_rs::bigtable::{BigTable, BigTableConnection, RowCell};
use bigtable_rs::google::bigtable::v2::bigtable_client::BigtableClient;
use bigtable_rs::google::bigtable::v2::mutate_rows_request::Entry;
use bigtable_rs::google::bigtable::v2::mutation::{
    self, DeleteFromColumn, DeleteFromFamily, SetCell,
};
use bigtable_rs::google::bigtable::v2::row_filter::{Chain, Filter};
use bigtable_rs::google::bigtable::v2::value_range::{EndValue, StartValue};
use bigtable_rs::google::bigtable::v2::{
    CheckAndMutateRowRequest, MutateRowRequest, MutateRowsRequest, Mutation, ReadRowsRequest,
    RowFilter, RowSet, ValueRange,
};
use futures::TryStreamExt;
use tonic::transport::{Certificate, Channel, ClientTlsConfig};

use crate::ours::{INSTANCE, PROJECT};
use crate::replay::{Replay, TOKEN};
use crate::samples::{FAMILY, Sample};
use crate::workload::Side;

const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Peer<E> {
    connection: BigTable,
    /// `bigtable_rs` speaks TLS only to Google's address. So with TLS, single saves and loads go
    /// through the generated client that it wraps, with the headers and the decoder that it uses.
    tls: Option<BigtableClient<Channel>>,
    table_name: Arc<str>,
    filter: Arc<RowFilter>,
    columns: usize,
    entity: PhantomData<fn() -> E>,
}

impl<E> Clone for Peer<E> {
    fn clone(&self) -> Self {
        let (connection, tls) = (self.connection.clone(), self.tls.clone());
        let (table_name, filter) = (self.table_name.clone(), self.filter.clone());
        Self { connection, tls, table_name, filter, ..*self }
    }
}

impl<E: Sample> Peer<E> {
    pub fn connect(address: &str) -> Result<Self> {
        let connection = BigTableConnection::new_with_emulator(
            address,
            PROJECT,
            INSTANCE,
            false,
            1,
            Some(TIMEOUT),
        )?
        .client();
        let mut names = Vec::new();
        E::new(0).write_cells(|name, _| names.push(name.to_owned()));
        let own_columns = (!E::IS_MAP).then(|| format!("(?:{})", names.join("|")));
        Ok(Self {
            table_name: connection.get_full_table_name(E::TABLE).into(),
            connection,
            tls: None,
            filter: Arc::new(latest(own_columns.as_deref(), None)),
            columns: names.len(),
            entity: PhantomData,
        })
    }

    pub fn with_tls(self, replay: &Replay) -> Result<Self> {
        let trust = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(&replay.authority));
        let endpoint = Channel::from_shared(replay.tls_url())?.tls_config(trust)?.timeout(TIMEOUT);
        Ok(Self { tls: Some(BigtableClient::new(endpoint.connect_lazy())), ..self })
    }

    fn mutations(&self, entity: &E) -> Vec<Mutation> {
        let (mut mutations, now) = (Vec::with_capacity(2 * self.columns), now());
        if E::IS_MAP {
            let delete = DeleteFromFamily { family_name: FAMILY.into() };
            mutations
                .push(Mutation { mutation: Some(mutation::Mutation::DeleteFromFamily(delete)) });
        }
        entity.write_cells(|name, value| {
            if !E::IS_MAP {
                mutations.push(delete(name));
            }
            mutations.push(set(name, now, value));
        });
        mutations
    }

    fn read(&self, row_keys: Vec<Vec<u8>>, rows_limit: usize) -> ReadRowsRequest {
        ReadRowsRequest {
            table_name: self.table_name.to_string(),
            rows: Some(RowSet { row_keys, row_ranges: Vec::new() }),
            filter: Some(RowFilter::clone(&self.filter)),
            rows_limit: rows_limit as i64,
            ..Default::default()
        }
    }

    async fn write_if(&mut self, request: CheckAndMutateRowRequest) -> Result<bool> {
        let request =
            CheckAndMutateRowRequest { table_name: self.table_name.to_string(), ..request };
        Ok(self.connection.check_and_mutate_row(request).await?.predicate_matched)
    }
}

impl<E: Sample> Side<E> for Peer<E> {
    async fn save(&mut self, entity: &E) -> Result<()> {
        let request = MutateRowRequest {
            table_name: self.table_name.to_string(),
            row_key: entity.own_key(),
            mutations: self.mutations(entity),
            ..Default::default()
        };
        match &mut self.tls {
            None => self.connection.mutate_row(request).await?,
            Some(tls) => tls.mutate_row(authorized(request, &self.table_name)?).await?,
        };
        Ok(())
    }

    async fn create(&mut self, entity: &E) -> Result<()> {
        let request = CheckAndMutateRowRequest {
            row_key: entity.own_key(),
            predicate_filter: Some(RowFilter::clone(&self.filter)),
            false_mutations: self.mutations(entity),
            ..Default::default()
        };
        ensure!(!self.write_if(request).await?, "the row exists");
        Ok(())
    }

    async fn update(&mut self, id: &str, text: &str) -> Result<()> {
        let zero = Filter::ValueRangeFilter(ValueRange {
            start_value: Some(StartValue::StartValueClosed(0_i64.to_be_bytes().into())),
            end_value: Some(EndValue::EndValueClosed(0_i64.to_be_bytes().into())),
        });
        let request = CheckAndMutateRowRequest {
            row_key: id.into(),
            predicate_filter: Some(latest(Some("count_0"), Some(zero))),
            true_mutations: vec![delete("text_0"), set("text_0", now(), text.into())],
            ..Default::default()
        };
        ensure!(self.write_if(request).await?, "the condition does not hold");
        Ok(())
    }

    async fn load(&mut self, id: E::Id) -> Result<Option<E>> {
        let request = self.read(vec![E::row_key(&id)], 0);
        let mut rows = match &mut self.tls {
            None => self.connection.read_rows(request).await?,
            Some(tls) => {
                let replies = tls.read_rows(authorized(request, &self.table_name)?).await?;
                decode_read_rows_response(&Some(TIMEOUT), replies.into_inner()).await?
            }
        };
        rows.pop().map(decode).transpose()
    }

    async fn save_all(&mut self, entities: &[E]) -> Result<()> {
        let entry = |entity: &E| Entry {
            row_key: entity.own_key(),
            mutations: self.mutations(entity),
            ..Default::default()
        };
        let request = MutateRowsRequest {
            table_name: self.table_name.to_string(),
            entries: entities.iter().map(entry).collect(),
            ..Default::default()
        };
        let (mut replies, mut written) = (self.connection.mutate_rows(request).await?, 0);
        while let Some(reply) = replies.message().await? {
            let statuses = reply.entries.iter().filter_map(|entry| entry.status.as_ref());
            written += statuses.filter(|status| status.code == 0).count();
        }
        ensure!(written == entities.len(), "some rows were not written");
        Ok(())
    }

    async fn load_many(&mut self, ids: Vec<E::Id>) -> Result<Vec<Option<E>>> {
        let keys: Vec<_> = ids.iter().map(E::row_key).collect();
        let request = self.read(keys.clone(), 0);
        let mut rows: HashMap<_, _> =
            self.connection.read_rows(request).await?.into_iter().collect();
        keys.iter().map(|key| rows.remove_entry(key).map(decode).transpose()).collect()
    }

    async fn scan(&mut self, rows: usize, mut each: impl FnMut(E) + Send) -> Result<()> {
        let request = self.read(Vec::new(), rows);
        let mut rows = pin!(self.connection.stream_rows(request).await?);
        while let Some(row) = rows.try_next().await? {
            each(decode(row)?);
        }
        Ok(())
    }
}

fn decode<E: Sample>((key, cells): (Vec<u8>, Vec<RowCell>)) -> Result<E> {
    E::from_cells(key, cells).context("a row does not decode")
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64 * 1000
}

fn delete(name: &str) -> Mutation {
    let (family_name, column_qualifier) = (FAMILY.into(), name.into());
    let delete = DeleteFromColumn { family_name, column_qualifier, time_range: None };
    Mutation { mutation: Some(mutation::Mutation::DeleteFromColumn(delete)) }
}

fn set(name: &str, timestamp_micros: i64, value: Vec<u8>) -> Mutation {
    let (family_name, column_qualifier) = (FAMILY.into(), name.into());
    let set = SetCell { family_name, column_qualifier, timestamp_micros, value };
    Mutation { mutation: Some(mutation::Mutation::SetCell(set)) }
}

/// The latest cell of each column in the family that matches `columns`, and then `test`.
fn latest(columns: Option<&str>, test: Option<Filter>) -> RowFilter {
    let steps = [
        Some(Filter::FamilyNameRegexFilter(FAMILY.into())),
        columns.map(|columns| Filter::ColumnQualifierRegexFilter(columns.into())),
        Some(Filter::CellsPerColumnLimitFilter(1)),
        test,
    ];
    let filters =
        steps.into_iter().flatten().map(|step| RowFilter { filter: Some(step) }).collect();
    RowFilter { filter: Some(Filter::Chain(Chain { filters })) }
}

fn authorized<T>(message: T, table_name: &str) -> Result<tonic::Request<T>> {
    let mut request = tonic::Request::new(message);
    let route = format!("table_name={table_name}&app_profile_id=");
    request.metadata_mut().insert("x-goog-request-params", route.parse()?);
    request.metadata_mut().insert("authorization", format!("Bearer {}", *TOKEN).parse()?);
    Ok(request)
}
