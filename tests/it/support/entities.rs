//! Entities that several files use.

use bigtable_entity::{BigtableEntity, Counter, Revision};

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "users", family = "profile")]
pub struct User {
    #[row_key]
    pub id: String,
    #[latest_only]
    pub email: String,
    #[latest_only]
    pub nickname: Option<String>,
    pub plan: String,
}

pub fn user(id: &str, email: &str) -> User {
    User { id: id.into(), email: email.into(), nickname: None, plan: "free".into() }
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "readings", family = "r")]
#[latest_only]
pub struct Reading {
    #[row_key]
    pub tenant: String,
    #[row_key]
    pub number: i64,
    pub value: i64,
    pub unit: String,
}

pub fn reading(tenant: &str, number: i64) -> Reading {
    Reading { tenant: tenant.into(), number, value: number.wrapping_mul(10), unit: "volt".into() }
}

pub fn readings(tenant: &str, numbers: impl IntoIterator<Item = i64>) -> Vec<Reading> {
    numbers.into_iter().map(|number| reading(tenant, number)).collect()
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "blobs", family = "b")]
pub struct Blob {
    #[row_key]
    pub key: Vec<u8>,
    #[latest_only]
    pub data: Vec<u8>,
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "accounts", family = "a")]
pub struct Account {
    #[row_key]
    pub id: String,
    #[latest_only]
    pub balance: i64,
    #[bigtable(revision)]
    pub revision: Revision,
}

pub fn account(id: &str, balance: i64) -> Account {
    Account { id: id.into(), balance, revision: Revision::default() }
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "pages", family = "p", gc(family = "n", max_versions = 1))]
pub struct WebPage {
    #[row_key]
    pub url: String,
    #[latest_only]
    pub title: String,
    #[bigtable(family = "n", counter)]
    pub visits: Counter,
}
