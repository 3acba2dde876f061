//! A hundred structs of twelve fields, which `bench compile` builds with and without derives.

#![allow(missing_docs, reason = "only their compile time matters")]

seq_macro::seq!(N in 0..100 {
    #[cfg_attr(with_serde, derive(serde::Serialize, serde::Deserialize))]
    #[cfg_attr(with_entity, derive(bigtable_entity::BigtableEntity))]
    #[cfg_attr(with_entity, bigtable(table = "t", family = "f"), latest_only)]
    pub struct Struct~N {
        #[cfg_attr(with_entity, row_key)]
        pub id: String,
        pub a: i64,
        pub b: i64,
        pub c: i64,
        pub d: u32,
        pub e: f64,
        pub f: bool,
        pub g: String,
        pub h: String,
        pub i: String,
        pub j: Option<String>,
        pub k: Vec<u8>,
    }
});
