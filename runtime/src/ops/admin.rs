//! Creates and checks an entity's table.

use super::Home;
use crate::encoded::{self, Families};
use crate::error::{Error, ErrorKind, Result};
use crate::row::retention::{Family, describe};
use crate::wire::admin::ColumnFamily;

pub async fn check_table(home: Result<Home>) -> Result<()> {
    let home = home?;
    let live = home.table.families().await?;
    Differences::between(&home, &live).into_result(&home)
}

pub async fn ensure_table(home: Result<Home>) -> Result<()> {
    let home = home?;
    let new = |family: Family| {
        (family.name.into(), ColumnFamily { gc_rule: family.declared_rule(), ..Default::default() })
    };
    let wanted = home.schema.families().into_iter().map(new).collect();
    let judge = |live: &Families| {
        let differences = Differences::between(&home, live);
        if differences.lossy.is_empty() { Ok(()) } else { differences.into_result(&home) }
    };
    encoded::ensure_families(&home.table, &wanted, &judge).await
}

#[derive(Default)]
struct Differences {
    missing: Vec<Family>,
    /// A sentence for each family whose rule would lose data.
    lossy: Vec<String>,
}

impl Differences {
    fn between(home: &Home, live: &Families) -> Self {
        let mut differences = Self::default();
        for family in home.schema.families() {
            let Some(ColumnFamily { gc_rule, .. }) = live.get(family.name) else {
                differences.missing.push(family);
                continue;
            };
            let (name, declared) = (family.name, family.declared_rule());
            let (has, wants) = (describe(gc_rule.as_ref()), describe(declared.as_ref()));
            if gc_rule.as_ref().is_some_and(|rule| family.loses_data_under(rule)) {
                differences.lossy.push(format!(
                    "family `{name}` has {has}, which would delete data that the struct keeps under \
                     {wants}; declare the live rule with `gc(…)`, or change it with `cbt setgcpolicy`"
                ));
            } else if declared.is_some() && has != wants {
                let table = home.table.id();
                tracing::warn!(target: "bigtable_entity", table, family = name, live = has, declared = wants, "a family's rule is not the one that its struct declares");
            }
        }
        differences
    }

    fn into_result(self, home: &Home) -> Result<()> {
        let kind = match (self.lossy.is_empty(), self.missing.is_empty()) {
            (true, true) => return Ok(()),
            (true, false) => ErrorKind::MissingFamily,
            (false, _) => ErrorKind::SchemaMismatch,
        };
        let missing = self
            .missing
            .iter()
            .map(|family| format!("family `{}` is missing; `ensure_table` adds it", family.name));
        let problems = self.lossy.into_iter().chain(missing).collect::<Vec<_>>().join(". Also, ");
        Err(Error::new(
            kind,
            format!(
                "table `{}` does not suit `{}`: {problems}",
                home.table.id(),
                home.schema.entity
            ),
        ))
    }
}
