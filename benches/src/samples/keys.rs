//! Entities whose cost is mostly their key's.

use bigtable_entity::BigtableEntity;
use bigtable_rs::bigtable::RowCell;

use super::Sample;
use super::values::Manual;

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "readings", family = "f", key = "reading#{tenant}#{device}#{sequence}")]
pub struct Reading {
    #[row_key]
    tenant: String,
    #[row_key]
    device: u32,
    #[row_key]
    sequence: u64,
    #[latest_only]
    value: i64,
}

fn reading_key(tenant: &str, device: u32, sequence: u64) -> Vec<u8> {
    format!("reading#{tenant}#{device:010}#{sequence:020}").into()
}

impl Sample for Reading {
    type Id = (&'static str, u32, u64);
    const TABLE: &str = "readings";

    fn id(number: u64) -> Self::Id {
        ("acme", (number / 100) as u32, 1_700_000_000_000 + number)
    }

    fn new(number: u64) -> Self {
        let (tenant, device, sequence) = Self::id(number);
        Self { tenant: tenant.into(), device, sequence, value: Manual::sample(number, 8) }
    }

    fn key_of((tenant, device, sequence): Self::Id) -> Vec<u8> {
        reading_key(tenant, device, sequence)
    }

    fn own_key(&self) -> Vec<u8> {
        reading_key(&self.tenant, self.device, self.sequence)
    }

    fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
        cell("value", self.value.write());
    }

    fn from_cells(key: Vec<u8>, mut cells: Vec<RowCell>) -> Option<Self> {
        let mut parts = str::from_utf8(&key).ok()?.strip_prefix("reading#")?.split('#');
        Some(Self {
            tenant: parts.next()?.into(),
            device: parts.next()?.parse().ok()?,
            sequence: parts.next()?.parse().ok()?,
            value: Manual::read(cells.pop()?.value)?,
        })
    }
}

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "objects", family = "f", key = "{slot:016x}{digest}{version:be}")]
pub struct Object {
    #[row_key]
    slot: u64,
    #[row_key]
    digest: [u8; 32],
    #[row_key]
    version: u64,
    #[latest_only]
    value: i64,
}

impl Sample for Object {
    type Id = (u64, [u8; 32], u64);
    const TABLE: &str = "objects";

    fn id(number: u64) -> Self::Id {
        (number, [0xa7; 32], number)
    }

    fn new(number: u64) -> Self {
        let (slot, digest, version) = Self::id(number);
        Self { slot, digest, version, value: Manual::sample(number, 8) }
    }

    fn key_of((slot, digest, version): Self::Id) -> Vec<u8> {
        [format!("{slot:016x}").as_bytes(), &digest, &version.to_be_bytes()].concat()
    }

    fn own_key(&self) -> Vec<u8> {
        Self::key_of((self.slot, self.digest, self.version))
    }

    fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
        cell("value", self.value.write());
    }

    fn from_cells(key: Vec<u8>, mut cells: Vec<RowCell>) -> Option<Self> {
        let (slot, rest) = key.split_first_chunk::<16>()?;
        let (digest, version) = rest.split_first_chunk()?;
        Some(Self {
            slot: u64::from_str_radix(str::from_utf8(slot).ok()?, 16).ok()?,
            digest: *digest,
            version: u64::from_be_bytes(version.try_into().ok()?),
            value: Manual::read(cells.pop()?.value)?,
        })
    }
}
