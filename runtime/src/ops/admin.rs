//! Creates and checks an entity's table.

use super::EntityTable;
use crate::encoded::{self, Families};
use crate::{Error, ErrorKind, Result};

impl EntityTable {
    pub async fn check(&self) -> Result<()> {
        self.compare(&self.table.families().await?).into_result(self)
    }

    pub async fn ensure(&self) -> Result<()> {
        let families = self.schema.families();
        let wanted =
            families.iter().map(|family| (family.name.into(), family.to_create())).collect();
        let judge = |live: &Families| {
            let differences = self.compare(live);
            if differences.mismatches.is_empty() { Ok(()) } else { differences.into_result(self) }
        };
        encoded::ensure_families(&self.table, &wanted, &judge).await
    }

    fn compare(&self, live: &Families) -> Differences {
        let mut differences = Differences::default();
        for family in self.schema.families() {
            let Some(live) = live.get(family.name) else {
                differences.missing.push(family.name);
                continue;
            };
            if let Some(mismatch) = family.mismatch(live) {
                differences.mismatches.push(mismatch);
            } else if let Some((live, declared)) = family.other_rule(live) {
                let (table, family) = (self.table.id(), family.name);
                tracing::warn!(target: "bigtable_entity", table, family, live, declared, "a family's rule is not the one that its struct declares");
            }
        }
        differences
    }
}

#[derive(Default)]
struct Differences {
    missing: Vec<&'static str>,
    /// A sentence for each live family that does not suit the struct.
    mismatches: Vec<String>,
}

impl Differences {
    fn into_result(self, within: &EntityTable) -> Result<()> {
        let kind = match (self.mismatches.is_empty(), self.missing.is_empty()) {
            (true, true) => return Ok(()),
            (true, false) => ErrorKind::MissingFamily,
            (false, _) => ErrorKind::SchemaMismatch,
        };
        let missing = self
            .missing
            .iter()
            .map(|name| format!("family `{name}` is missing; `ensure_table` adds it"));
        let problems =
            self.mismatches.into_iter().chain(missing).collect::<Vec<_>>().join(". Also, ");
        let (table, entity) = (within.table.id(), within.schema.entity);
        Err(Error::new(kind, format!("table `{table}` does not suit `{entity}`: {problems}")))
    }
}
