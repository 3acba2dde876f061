//! The table that a command works on.

use anyhow::{Result, bail};
use bigtable_entity_client::proto::admin::GcRule;
use bigtable_entity_client::proto::admin::r#type::Kind;
use bigtable_entity_client::proto::admin::r#type::aggregate::Aggregator;
use bigtable_entity_client::{Client, Error, ErrorKind, Table};

use crate::{args, cbtrc};

pub struct Source {
    pub project: String,
    pub instance: String,
    pub table: Table,
    pub families: Vec<Family>,
    pub prefix: Vec<u8>,
}

pub struct Family {
    pub name: String,
    pub rule: Option<GcRule>,
    pub is_aggregate: bool,
    pub is_sum: bool,
}

impl Source {
    pub async fn open(args: &args::Rows) -> Result<Self> {
        let project = cbtrc::or_setting(args.project.as_deref(), "project")?;
        let instance = cbtrc::or_setting(args.instance.as_deref(), "instance")?;
        let mut builder = Client::builder(&project, &instance);
        if let Some(app_profile) = &args.app_profile {
            builder = builder.app_profile(app_profile);
        }
        if let Some(address) = &args.emulator {
            builder = builder.emulator(address);
        }
        let table = builder.connect().await?.table(args.table.trim())?;

        let families = match table.families().await {
            Err(error) if error.kind() == ErrorKind::MissingTable => bail!(
                "there is no table `{}` in the instance `{instance}` of the project `{project}`",
                table.id()
            ),
            families => families?,
        };
        let families = families.into_iter().map(|(name, family)| {
            let aggregate = match family.value_type.and_then(|value_type| value_type.kind) {
                Some(Kind::AggregateType(aggregate)) => Some(aggregate.aggregator),
                _ => None,
            };
            let is_sum = matches!(aggregate, Some(Some(Aggregator::Sum(_))));
            Family { name, rule: family.gc_rule, is_aggregate: aggregate.is_some(), is_sum }
        });
        let prefix = args.prefix.clone().unwrap_or_default();
        Ok(Self { project, instance, table, families: families.collect(), prefix })
    }

    pub fn is_aggregate(&self, family: &str) -> bool {
        self.families.iter().any(|known| known.name == family && known.is_aggregate)
    }
}

/// The client's message already quotes its cause, and its advice is for programs.
pub fn describe(error: &anyhow::Error) -> String {
    match error.downcast_ref::<Error>() {
        Some(error) if error.kind() == ErrorKind::Routing => {
            "`prune` sends conditional writes; pass --app-profile a profile with single-cluster \
             routing and single-row transactions"
                .into()
        }
        Some(error) => error.to_string(),
        None => format!("{error:#}"),
    }
}
