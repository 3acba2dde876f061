//! Tables, families and garbage collection.

use tokio::time::Instant;
use tonic::Status;

use super::store::{Families, Store, Table, ranked, require};
use crate::admin::gc_rule::Rule;
use crate::admin::modify_column_families_request::modification::Mod;
use crate::admin::r#type::Kind;
use crate::admin::r#type::aggregate::Aggregator;
use crate::admin::{
    self, ColumnFamily, CreateTableRequest, DeleteTableRequest, GcRule, GetTableRequest,
    ListTablesRequest, ListTablesResponse, ModifyColumnFamiliesRequest,
};

/// Small, to show up a client that reads only the first page.
const TABLES_PER_PAGE: usize = 10;

impl Store {
    pub(super) fn get_table(&mut self, request: &GetTableRequest) -> Result<admin::Table, Status> {
        let column_families = self.tables.named(&request.name)?.families.clone();
        Ok(admin::Table { name: request.name.clone(), column_families, ..Default::default() })
    }

    pub(super) fn list_tables(&self, request: &ListTablesRequest) -> ListTablesResponse {
        let prefix = format!("{}/tables/", request.parent);
        let mut names = self
            .tables
            .0
            .keys()
            .filter(|name| name.starts_with(&prefix) && **name >= request.page_token)
            .cloned();
        let page = names.by_ref().take(TABLES_PER_PAGE);
        let tables = page.map(|name| admin::Table { name, ..Default::default() }).collect();
        ListTablesResponse { tables, next_page_token: names.next().unwrap_or_default() }
    }

    pub(super) fn delete_table(&mut self, request: &DeleteTableRequest) -> Result<(), Status> {
        self.tables.named(&request.name)?;
        self.tables.0.remove(&request.name);
        Ok(())
    }

    pub(super) fn create_table(
        &mut self,
        request: CreateTableRequest,
    ) -> Result<admin::Table, Status> {
        require(
            is_name(&request.table_id, 50) && !request.table_id.starts_with(['-', '.']),
            "the table's id is not valid",
        )?;
        let name = format!("{}/tables/{}", request.parent, request.table_id);
        if self.tables.0.contains_key(&name) {
            return Err(Status::already_exists(format!("Table already exists: {name}")));
        }
        let mut table = Table::default();
        for (id, family) in request.table.unwrap_or_default().column_families {
            add_family(&mut table.families, id, family)?;
        }
        let is_slow = !self.table_creation_takes.is_zero();
        table.ready_at = is_slow.then(|| Instant::now() + self.table_creation_takes);
        self.tables.0.insert(name.clone(), table);
        if is_slow {
            return Err(Status::unavailable("the table was not created in time"));
        }
        self.get_table(&GetTableRequest { name, ..Default::default() })
    }

    pub(super) fn modify_column_families(
        &mut self,
        request: ModifyColumnFamiliesRequest,
    ) -> Result<admin::Table, Status> {
        let table = self.tables.named(&request.name)?;
        let mut families = table.families.clone();
        for modification in request.modifications {
            let Some(Mod::Create(family)) = modification.r#mod else {
                return Err(Status::unimplemented("the embedded server only adds families"));
            };
            add_family(&mut families, modification.id, family)?;
        }
        table.families = families;
        self.get_table(&GetTableRequest { name: request.name, ..Default::default() })
    }

    pub fn collect_garbage(&mut self) {
        let now = self.clock.micros();
        for Table { families, rows, .. } in self.tables.0.values_mut() {
            rows.retain(|_, row| {
                let kept = ranked(&*row).filter(|(rank, place, _)| {
                    let rule =
                        families.get(&place.family).and_then(|family| family.gc_rule.as_ref());
                    !rule.is_some_and(|rule| collects(rule, *rank, now - place.micros.0))
                });
                *row = kept.map(|(_, place, value)| (place.clone(), value.clone())).collect();
                !row.is_empty()
            });
        }
    }
}

fn add_family(families: &mut Families, id: String, mut family: ColumnFamily) -> Result<(), Status> {
    require(is_name(&id, 64), "the family's name is not valid")?;
    if let Some(value_type) = &mut family.value_type {
        complete_sum_type(value_type)?;
    }
    match families.insert(id, family) {
        Some(_) => Err(Status::already_exists("the family already exists")),
        None => Ok(()),
    }
}

/// The service reports a `state_type` that the request did not have.
fn complete_sum_type(value_type: &mut admin::Type) -> Result<(), Status> {
    let Some(Kind::AggregateType(aggregate)) = &mut value_type.kind else {
        return Err(Status::invalid_argument("a family's type must be an aggregate"));
    };
    if !matches!(aggregate.aggregator, Some(Aggregator::Sum(_))) {
        return Err(Status::unimplemented("the embedded server's only aggregate is the sum"));
    }
    let input = aggregate.input_type.as_ref().and_then(|input| input.kind.as_ref());
    require(matches!(input, Some(Kind::Int64Type(_))), "a sum's input is a 64-bit integer")?;
    aggregate.state_type = aggregate.input_type.clone();
    Ok(())
}

fn is_name(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

fn collects(rule: &GcRule, rank: i32, age_micros: i64) -> bool {
    let member = |rule| collects(rule, rank, age_micros);
    match &rule.rule {
        None => false,
        Some(Rule::MaxNumVersions(most)) => rank > *most,
        Some(Rule::MaxAge(age)) => {
            age_micros
                > age.seconds.saturating_mul(1_000_000).saturating_add((age.nanos / 1000).into())
        }
        Some(Rule::Union(union)) => union.rules.iter().any(member),
        Some(Rule::Intersection(all)) => !all.rules.is_empty() && all.rules.iter().all(member),
    }
}
