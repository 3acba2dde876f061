//! Reads and writes raw cells with Google's generated client, which shares no code with ours.

use std::fmt;
use std::io;

use tonic::metadata::MetadataValue;
use tonic::transport::{Channel, Endpoint};

use crate::Error;
use crate::admin::bigtable_table_admin_client::BigtableTableAdminClient;
use crate::admin::{ColumnFamily, CreateTableRequest, Table};
use crate::data::bigtable_client::BigtableClient;
use crate::data::mutation::{Mutation, SetCell};
use crate::data::{self, MutateRowRequest, ReadRowsRequest, RowSet};

/// Marks the calls that the embedded server neither records nor disturbs.
pub const EXEMPT: &str = "x-testkit-inspector";

/// One stored version of one column.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// The column's family.
    pub family: String,
    /// The column's name within its family.
    pub qualifier: Vec<u8>,
    /// Microseconds since the Unix epoch, in whole milliseconds.
    pub timestamp_micros: i64,
    /// The stored bytes.
    pub value: Vec<u8>,
}

impl Cell {
    /// A cell from its parts.
    pub fn new(
        family: &str,
        qualifier: impl AsRef<[u8]>,
        timestamp_micros: i64,
        value: impl AsRef<[u8]>,
    ) -> Self {
        Self {
            family: family.into(),
            qualifier: qualifier.as_ref().into(),
            timestamp_micros,
            value: value.as_ref().into(),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (qualifier, value) = (self.qualifier.escape_ascii(), self.value.escape_ascii());
        write!(f, "{}:{qualifier} @{} = \"{value}\"", self.family, self.timestamp_micros)
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A view of the raw cells in an emulator that is already running.
///
/// A [`TestServer`](crate::TestServer) has these same methods for the server that it starts.
#[derive(Clone, Debug)]
pub struct Inspector {
    client: BigtableClient<Channel>,
    admin: BigtableTableAdminClient<Channel>,
    instance: String,
}

impl Inspector {
    /// Looks at an instance in the emulator at `host:port`. Call it inside a Tokio runtime.
    ///
    /// # Errors
    ///
    /// If the address is malformed.
    pub fn new(address: &str, project: &str, instance: &str) -> Result<Self, Error> {
        let url = format!("http://{}", address.trim().trim_start_matches("http://"));
        let channel = Endpoint::from_shared(url).map_err(io::Error::other)?.connect_lazy();
        let admin = BigtableTableAdminClient::new(channel.clone());
        let client = BigtableClient::new(channel).max_decoding_message_size(usize::MAX);
        Ok(Self { client, admin, instance: format!("projects/{project}/instances/{instance}") })
    }

    /// Every version of every column in a row, by family, then qualifier, and newest first.
    ///
    /// # Errors
    ///
    /// If the table does not exist.
    pub async fn cells(&self, table: &str, row_key: impl AsRef<[u8]>) -> Result<Vec<Cell>, Error> {
        let rows = RowSet { row_keys: vec![row_key.as_ref().into()], ..RowSet::default() };
        Ok(self.read(table, Some(rows)).await?.pop().map(|(_, cells)| cells).unwrap_or_default())
    }

    /// The key and the [cells](Self::cells) of every row in a table, in key order.
    ///
    /// # Errors
    ///
    /// If the table does not exist.
    pub async fn rows(&self, table: &str) -> Result<Vec<(Vec<u8>, Vec<Cell>)>, Error> {
        self.read(table, None).await
    }

    /// Makes a table as another program would, with families that keep every version.
    ///
    /// # Errors
    ///
    /// If the table exists.
    pub async fn create_table(
        &self,
        table: &str,
        families: impl IntoIterator<Item: Into<String>>,
    ) -> Result<(), Error> {
        let families = families.into_iter().map(|name| (name.into(), ColumnFamily::default()));
        let request = CreateTableRequest {
            parent: self.instance.clone(),
            table_id: table.into(),
            table: Some(Table { column_families: families.collect(), ..Table::default() }),
            ..CreateTableRequest::default()
        };
        self.admin.clone().create_table(exempt(request)).await?;
        Ok(())
    }

    /// Stores a cell as another program would, and deletes nothing.
    ///
    /// # Errors
    ///
    /// If the table or the family does not exist.
    pub async fn put(
        &self,
        table: &str,
        row_key: impl AsRef<[u8]>,
        cell: Cell,
    ) -> Result<(), Error> {
        let Cell { family: family_name, qualifier: column_qualifier, timestamp_micros, value } =
            cell;
        let set =
            Mutation::SetCell(SetCell { family_name, column_qualifier, timestamp_micros, value });
        let request = MutateRowRequest {
            table_name: self.table_name(table),
            row_key: row_key.as_ref().into(),
            mutations: vec![data::Mutation { mutation: Some(set) }],
            ..MutateRowRequest::default()
        };
        self.client.clone().mutate_row(exempt(request)).await?;
        Ok(())
    }

    /// Neither server splits or resets chunks unless a fault asks it to, so each chunk is a cell.
    async fn read(
        &self,
        table: &str,
        rows: Option<RowSet>,
    ) -> Result<Vec<(Vec<u8>, Vec<Cell>)>, Error> {
        let request = ReadRowsRequest {
            table_name: self.table_name(table),
            rows,
            ..ReadRowsRequest::default()
        };
        let mut responses = self.client.clone().read_rows(exempt(request)).await?.into_inner();
        let (mut rows, mut key, mut cells) = (Vec::new(), Vec::new(), Vec::new());
        let mut cell = Cell::new("", "", 0, "");
        while let Some(response) = responses.message().await? {
            for chunk in response.chunks {
                if !chunk.row_key.is_empty() {
                    key = chunk.row_key;
                }
                cell.family = chunk.family_name.unwrap_or(cell.family);
                cell.qualifier = chunk.qualifier.unwrap_or(cell.qualifier);
                cells.push(Cell {
                    timestamp_micros: chunk.timestamp_micros,
                    value: chunk.value,
                    ..cell.clone()
                });
                if chunk.row_status.is_some() {
                    cells.sort_by(|a, b| (&a.family, &a.qualifier).cmp(&(&b.family, &b.qualifier)));
                    rows.push((key.clone(), std::mem::take(&mut cells)));
                }
            }
        }
        Ok(rows)
    }

    fn table_name(&self, table: &str) -> String {
        format!("{}/tables/{table}", self.instance)
    }
}

fn exempt<T>(message: T) -> tonic::Request<T> {
    let mut request = tonic::Request::new(message);
    request.metadata_mut().insert(EXEMPT, MetadataValue::from_static("1"));
    request
}
