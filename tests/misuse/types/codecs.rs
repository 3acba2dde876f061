use bigtable_entity::{BigtableEntity, Codec, CodecError};

struct Custom;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Entity {
    #[row_key]
    id: u8,
    a: Custom, //~ codec = Json
    b: Vec<String>, //~ codec = Json
    c: usize, //~ `u64`
    #[latest_only]
    d: Option<Option<u8>>, //~ cannot hold another
    #[bigtable(codec = Json)] //~ not a codec for `Custom`
    e: Custom,
    #[bigtable(codec = ForBytes)] //~ `Codec<u16>`
    f: u16,
    #[bigtable(family = "m", columns)]
    g: Vec<u8>, //~ `BTreeMap`, `HashMap`
    #[bigtable(family = "n", columns)]
    h: std::collections::BTreeMap<u8, Custom>, //~ codec = Json
}

struct ForBytes;

impl Codec<u8> for ForBytes {
    fn encode(value: &u8) -> Result<impl AsRef<[u8]>, CodecError> {
        Ok([*value])
    }

    fn decode(_: &[u8]) -> Result<u8, CodecError> {
        Ok(0)
    }
}

fn main() {}
