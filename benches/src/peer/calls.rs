//! The peer's calls on rows of bytes.

use std::time::Duration;

use anyhow::{Result, ensure};
use bigtable_rs::bigtable::read_rows::{
    decode_read_rows_response, decode_read_rows_response_stream,
};
use bigtable_rs::bigtable::{self, BigTable, BigTableConnection, RowCell};
use bigtable_rs::google::bigtable::v2::bigtable_client::BigtableClient;
use bigtable_rs::google::bigtable::v2::mutate_rows_request::Entry;
use bigtable_rs::google::bigtable::v2::{
    CheckAndMutateRowRequest, MutateRowRequest, MutateRowsRequest, Mutation, ReadRowsRequest,
    RowFilter, RowSet,
};
use futures::{Stream, StreamExt};
use tonic::transport::{Certificate, Channel, ClientTlsConfig};

use super::Peer;
use crate::replay::{Replay, TOKEN};
use crate::{INSTANCE, PROJECT};

const TIMEOUT: Duration = Duration::from_secs(60);

pub type Row = (Vec<u8>, Vec<RowCell>);

#[derive(Clone)]
pub enum Transport {
    Plain(BigTable),
    /// `bigtable_rs` speaks TLS only to Google's address. This is the generated client that it
    /// wraps, used with its headers and its decoder, and without its layers.
    Tls(BigtableClient<Channel>),
}

impl Transport {
    pub fn plain(address: &str) -> Result<Self> {
        let connection = BigTableConnection::new_with_emulator(
            address,
            PROJECT,
            INSTANCE,
            false,
            1,
            Some(TIMEOUT),
        )?;
        Ok(Self::Plain(connection.client()))
    }

    pub fn tls(replay: &Replay, connections: usize) -> Result<Self> {
        let trust = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(&replay.authority));
        let endpoint = Channel::from_shared(replay.tls_url())?.tls_config(trust)?.timeout(TIMEOUT);
        if connections == 1 {
            return Ok(Self::Tls(BigtableClient::new(endpoint.connect_lazy())));
        }
        let (channel, changes) = Channel::balance_channel(connections);
        for number in 0..connections {
            changes
                .try_send(tonic::transport::channel::Change::Insert(number, endpoint.clone()))?;
        }
        Ok(Self::Tls(BigtableClient::new(channel)))
    }
}

impl<E> Peer<E> {
    pub async fn write(&mut self, row_key: Vec<u8>, mutations: Vec<Mutation>) -> Result<()> {
        let table_name = self.table_name.to_string();
        let request = MutateRowRequest { table_name, row_key, mutations, ..Default::default() };
        match &mut self.transport {
            Transport::Plain(client) => client.mutate_row(request).await?,
            Transport::Tls(client) => {
                client.mutate_row(authorized(request, &self.table_name)?).await?
            }
        };
        Ok(())
    }

    pub async fn write_if(
        &mut self,
        row_key: Vec<u8>,
        predicate: RowFilter,
        true_mutations: Vec<Mutation>,
        false_mutations: Vec<Mutation>,
    ) -> Result<bool> {
        let request = CheckAndMutateRowRequest {
            table_name: self.table_name.to_string(),
            row_key,
            predicate_filter: Some(predicate),
            true_mutations,
            false_mutations,
            ..Default::default()
        };
        let reply = match &mut self.transport {
            Transport::Plain(client) => client.check_and_mutate_row(request).await?,
            Transport::Tls(client) => client
                .check_and_mutate_row(authorized(request, &self.table_name)?)
                .await?
                .into_inner(),
        };
        Ok(reply.predicate_matched)
    }

    pub async fn write_all(&mut self, rows: Vec<(Vec<u8>, Vec<Mutation>)>) -> Result<()> {
        let mut unwritten = rows.len();
        let entries = rows.into_iter().map(|(row_key, mutations)| Entry {
            row_key,
            mutations,
            ..Default::default()
        });
        let (table_name, entries) = (self.table_name.to_string(), entries.collect());
        let request = MutateRowsRequest { table_name, entries, ..Default::default() };
        let mut replies = match &mut self.transport {
            Transport::Plain(client) => client.mutate_rows(request).await?,
            Transport::Tls(client) => {
                client.mutate_rows(authorized(request, &self.table_name)?).await?.into_inner()
            }
        };
        while let Some(reply) = replies.message().await? {
            let statuses = reply.entries.iter().filter_map(|entry| entry.status.as_ref());
            unwritten -= statuses.filter(|status| status.code == 0).count();
        }
        ensure!(unwritten == 0, "some rows were not written");
        Ok(())
    }

    pub async fn read(&mut self, keys: Vec<Vec<u8>>, filter: RowFilter) -> Result<Vec<Row>> {
        let request = self.read_request(keys, 0, filter);
        Ok(match &mut self.transport {
            Transport::Plain(client) => client.read_rows(request).await?,
            Transport::Tls(client) => {
                let replies = client.read_rows(authorized(request, &self.table_name)?).await?;
                decode_read_rows_response(&Some(TIMEOUT), replies.into_inner()).await?
            }
        })
    }

    pub async fn stream(
        &mut self,
        rows: usize,
        filter: RowFilter,
    ) -> Result<impl Stream<Item = Result<Row, bigtable::Error>>> {
        let request = self.read_request(Vec::new(), rows, filter);
        Ok(match &mut self.transport {
            Transport::Plain(client) => client.stream_rows(request).await?.left_stream(),
            Transport::Tls(client) => {
                let replies = client.read_rows(authorized(request, &self.table_name)?).await?;
                decode_read_rows_response_stream(replies.into_inner()).await.right_stream()
            }
        })
    }

    fn read_request(
        &self,
        row_keys: Vec<Vec<u8>>,
        rows: usize,
        filter: RowFilter,
    ) -> ReadRowsRequest {
        ReadRowsRequest {
            table_name: self.table_name.to_string(),
            rows: Some(RowSet { row_keys, row_ranges: Vec::new() }),
            filter: Some(filter),
            rows_limit: rows as i64,
            ..Default::default()
        }
    }
}

fn authorized<T>(message: T, table_name: &str) -> Result<tonic::Request<T>> {
    let mut request = tonic::Request::new(message);
    let route = format!("table_name={table_name}&app_profile_id=");
    request.metadata_mut().insert("x-goog-request-params", route.parse()?);
    request.metadata_mut().insert("authorization", format!("Bearer {}", *TOKEN).parse()?);
    Ok(request)
}
