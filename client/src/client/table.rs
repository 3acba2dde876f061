//! A table as one client sees it: its names, and what every request to it starts with.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use http::uri::PathAndQuery;
use prost::Message;

use super::{Shared, headers};
use crate::error::{Error, Quoted, Result};
use crate::limits::TABLE_ID_LENGTH;
use crate::transport::{Channel, Outbound};
use crate::wire::{Request, Rpc, data};

pub(super) struct Instance {
    pub name: String,
    app_profile: String,
    pub table_prefix: String,
}

impl Instance {
    pub fn new(
        project: &str,
        instance: &str,
        app_profile: &str,
        table_prefix: &str,
    ) -> Result<Self> {
        let (project, instance) = (id("project", project)?, id("instance", instance)?);
        let app_profile = match app_profile.trim() {
            "" => "",
            named => id("app profile", named)?,
        };
        if !table_prefix.is_empty() {
            check_table_id("table prefix", table_prefix)?;
        }
        Ok(Self {
            name: format!("projects/{project}/instances/{instance}"),
            app_profile: app_profile.into(),
            table_prefix: table_prefix.into(),
        })
    }

    /// The call that readies the server for a new connection.
    pub fn warm_up(&self) -> Outbound {
        let (name, app_profile_id) = (self.name.clone(), self.app_profile.clone());
        Outbound {
            path: PathAndQuery::from_static("/google.bigtable.v2.Bigtable/PingAndWarm"),
            headers: headers::routed(&[("name", &name), ("app_profile_id", &app_profile_id)]),
            body: Request::of(&[], &data::PingAndWarmRequest { name, app_profile_id }),
            deadline: None,
        }
    }

    pub fn table(&self, table: &str) -> Result<Arc<Names>> {
        check_table_id("table name", table)?;
        let id = format!("{}{table}", self.table_prefix);
        check_table_id("table name with its prefix", &id)?;
        let name = format!("{}/tables/{id}", self.name);

        macro_rules! head {
            ($request:ident) => {{
                let (table_name, app_profile_id) = (name.clone(), self.app_profile.clone());
                data::$request { table_name, app_profile_id, ..Default::default() }.encode_to_vec()
            }};
        }
        Ok(Arc::new(Names {
            headers: headers::routed(&[
                ("table_name", &name),
                ("app_profile_id", &self.app_profile),
            ]),
            read: head!(ReadRowsRequest),
            sample: head!(SampleRowKeysRequest),
            write: head!(MutateRowRequest),
            write_many: head!(MutateRowsRequest),
            write_if: head!(CheckAndMutateRowRequest),
            increment: head!(ReadModifyWriteRowRequest),
            id,
            name,
        }))
    }
}

/// A slash would change which resource a name refers to.
fn id<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    let id = text.trim();
    if (1..=256).contains(&id.len()) && !id.contains('/') {
        return Ok(id);
    }
    let shown = Quoted(id.as_bytes());
    Err(Error::config(format!("{shown} is not a valid {what} id; give the id alone, with no `/`")))
}

fn check_table_id(what: &str, id: &str) -> Result<()> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if (1..=TABLE_ID_LENGTH).contains(&id.len())
        && id.bytes().all(allowed)
        && !id.starts_with(['-', '.'])
    {
        return Ok(());
    }
    Err(Error::config(format!(
        "{} is not a valid {what}; use 1 to {TABLE_ID_LENGTH} letters, digits, `_`, `-` and `.`, \
         and start with neither of the last two",
        Quoted(id.as_bytes())
    )))
}

#[derive(Default)]
pub(super) struct Names {
    id: String,
    name: String,
    headers: HeaderMap,
    read: Vec<u8>,
    sample: Vec<u8>,
    write: Vec<u8>,
    write_many: Vec<u8>,
    write_if: Vec<u8>,
    increment: Vec<u8>,
}

/// One table, with its client's connections and timeout. Clones are cheap.
#[derive(Clone)]
pub struct Table {
    pub(crate) shared: Arc<Shared>,
    pub(super) names: Arc<Names>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) is_batched: bool,
}

/// The time on the clock of the table's client, read afresh.
pub fn now(table: &Table) -> SystemTime {
    (table.shared.clock)()
}

/// The time that stands in for the server's, if a test has given one.
pub fn server_now(table: &Table) -> Option<SystemTime> {
    table.shared.server_clock.as_ref()?()
}

impl Table {
    /// The table's name, with the client's prefix.
    #[must_use]
    pub fn id(&self) -> &str {
        &self.names.id
    }

    /// The full resource name.
    pub(crate) fn name(&self) -> &str {
        &self.names.name
    }

    pub(crate) fn instance_name(&self) -> &str {
        &self.shared.instance.name
    }

    /// The encoded table name and app profile of a data request.
    pub(crate) fn head(&self, rpc: Rpc) -> &[u8] {
        match rpc {
            Rpc::ReadRows => &self.names.read,
            Rpc::SampleRowKeys => &self.names.sample,
            Rpc::MutateRow => &self.names.write,
            Rpc::MutateRows => &self.names.write_many,
            Rpc::CheckAndMutateRow => &self.names.write_if,
            Rpc::ReadModifyWriteRow => &self.names.increment,
            _ => &[],
        }
    }

    pub(crate) fn headers(&self, rpc: Rpc) -> HeaderMap {
        match rpc {
            Rpc::CreateTable | Rpc::ListTables => {
                headers::routed(&[("parent", self.instance_name())])
            }
            _ if rpc.is_admin() => headers::routed(&[("name", self.name())]),
            _ => self.names.headers.clone(),
        }
    }

    pub(crate) fn channel(&self, rpc: Rpc) -> &Channel {
        if rpc.is_admin() { &self.shared.admin } else { &self.shared.data }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("name", &self.name()).finish_non_exhaustive()
    }
}
