//! A table as one client sees it: its names, and what every request to it starts with.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use prost::Message;
use tokio::time::Instant;

use super::{Method, Shared, headers, method};
use crate::error::{Error, Quoted, Result};
use crate::limits::TABLE_ID_LENGTH;
use crate::time::Timestamp;
use crate::transport::Channel;
use crate::wire::data;

pub(super) struct Instance {
    pub name: String,
    app_profile: String,
    table_prefix: String,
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

#[derive(Clone)]
pub struct Table {
    pub(super) shared: Arc<Shared>,
    pub(super) names: Arc<Names>,
    pub(super) timeout: Option<Duration>,
}

impl Table {
    pub fn id(&self) -> &str {
        &self.names.id
    }

    /// The full resource name.
    pub fn name(&self) -> &str {
        &self.names.name
    }

    pub fn instance_name(&self) -> &str {
        &self.shared.instance.name
    }

    pub fn now(&self) -> Timestamp {
        self.shared.clock.now()
    }

    /// The deadline of an operation that starts now and makes several calls.
    pub fn deadline(&self) -> Instant {
        Instant::now() + self.timeout.unwrap_or(method::DEFAULT_TIMEOUT)
    }

    /// This table, for a call that must end by `deadline`.
    pub fn until(&self, deadline: Instant) -> Self {
        Self { timeout: Some(deadline.saturating_duration_since(Instant::now())), ..self.clone() }
    }

    /// The encoded table name and app profile of a data request.
    pub fn head(&self, method: Method) -> &[u8] {
        match method {
            Method::ReadRows | Method::ScanRows => &self.names.read,
            Method::SampleRowKeys => &self.names.sample,
            Method::MutateRow => &self.names.write,
            Method::MutateRows => &self.names.write_many,
            Method::CheckAndMutateRow => &self.names.write_if,
            Method::ReadModifyWriteRow => &self.names.increment,
            Method::GetTable | Method::CreateTable | Method::ModifyColumnFamilies => &[],
        }
    }

    pub(super) fn headers(&self, method: Method) -> HeaderMap {
        match method {
            Method::CreateTable => headers::routed(&[("parent", self.instance_name())]),
            _ if method.is_admin() => headers::routed(&[("name", self.name())]),
            _ => self.names.headers.clone(),
        }
    }

    pub(super) fn channel(&self, method: Method) -> &Channel {
        if method.is_admin() { &self.shared.admin } else { &self.shared.data }
    }
}
