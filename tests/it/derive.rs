//! Structs that the derive must take without a warning, each saved and loaded.

#![deny(warnings, missing_docs, clippy::pedantic, clippy::nursery)]
#![allow(
    clippy::redundant_pub_crate,
    clippy::derive_partial_eq_without_eq,
    reason = "about the test's own code"
)]

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::marker::PhantomData;

use bigtable_entity::{BigtableEntity, CellValue, KeyPart, Saveable};
use serde::{Deserialize, Serialize};

use crate::support::{Outcome, TestServer, collect, ready, stored};

/// Gives the cells of the entity's row, which must be `k`.
async fn round_trip<E: BigtableEntity + Saveable + PartialEq + Debug>(
    entity: E,
) -> Outcome<Vec<String>> {
    let server = TestServer::start().await?;
    let client = ready::<E>(&server).await?;
    entity.save(&client).await?;
    assert_eq!(collect(E::scan(&client)).await?, [entity]);
    stored(&server, "t", "k").await
}

#[tokio::test]
async fn raw_identifiers_and_names_like_locals() -> Outcome {
    #[derive(BigtableEntity, Debug, Default, PartialEq)]
    #[bigtable(table = "t", family = "f", key = "{type}")]
    struct Keywords {
        #[row_key]
        r#type: String,
        r#match: String,
        __writer: String,
        __reader: String,
        row: String,
        slot: String,
        schema: String,
        save: String,
    }
    let cells = round_trip(Keywords { r#type: "k".into(), ..Keywords::default() }).await?;
    assert_eq!(
        cells,
        ["__reader", "__writer", "match", "row", "save", "schema", "slot"]
            .map(|name| format!("f:{name}="))
    );
    Ok(())
}

#[tokio::test]
async fn generics() -> Outcome {
    #[derive(CellValue, KeyPart, Debug, PartialEq)]
    struct Wrapper<T> {
        inner: T,
    }
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "t", family = "f")]
    #[latest_only]
    struct Generic<K, V: Debug, J, M, const N: usize = 1>
    where
        J: Clone,
    {
        #[row_key]
        key: K,
        value: V,
        maybe: Option<V>,
        array: [u8; N],
        #[bigtable(codec = Json, default)]
        json: Vec<J>,
        #[bigtable(codec = Json)]
        concrete: u8,
        #[bigtable(family = "m", columns, codec = Json)]
        map: HashMap<String, J>,
        #[bigtable(family = "n", columns)]
        concrete_map: BTreeMap<String, bool>,
        #[bigtable(skip)]
        marker: PhantomData<M>,
    }
    let generic = Generic::<_, _, _, ()> {
        key: Wrapper { inner: String::from("k") },
        value: Wrapper { inner: b'v' },
        maybe: None,
        array: *b"a",
        json: vec![1],
        concrete: 2,
        map: [("x".into(), 3)].into(),
        concrete_map: BTreeMap::new(),
        marker: PhantomData,
    };
    assert_eq!(
        round_trip(generic).await?,
        ["f:array=a", "f:concrete=2", "f:json=[1]", "f:value=v", "m:x=3"]
    );
    Ok(())
}

#[derive(KeyPart, Debug, PartialEq)]
struct PrivateId(String);

#[derive(CellValue, Debug, PartialEq)]
struct PrivateValue(u8);

/// Public, with private types, serde's derives and configured fields.
#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "t", family = "f")]
pub struct Public {
    #[row_key]
    id: PrivateId,
    value: PrivateValue,
    /// Has a public token.
    #[cfg(test)]
    #[cfg_attr(test, bigtable(column = "on"))]
    pub configured: u8,
    #[cfg(not(test))]
    absent: NoSuchType,
}

#[tokio::test]
async fn private_types_and_configured_fields() -> Outcome {
    let public = Public { id: PrivateId("k".into()), value: PrivateValue(b'v'), configured: b'c' };
    assert_eq!(round_trip(public).await?, ["f:on=c", "f:value=v"]);
    Ok(())
}

#[tokio::test]
async fn macro_rules_aliases_and_serde() -> Outcome {
    type Maybe = Option<String>;
    /// Not the codec, as a web framework's would not be.
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Json;
    macro_rules! entity {
        ($name:ident, $table:literal, $family:expr, $codec:ty, $field:ident: $type:ty) => {
            #[derive(BigtableEntity, Serialize, Deserialize, Debug, PartialEq)]
            #[bigtable(table = $table, family = $family)]
            #[serde(rename_all = "UPPERCASE")]
            #[latest_only]
            struct $name {
                #[row_key]
                id: String,
                #[bigtable(codec = $codec)]
                #[serde(default)]
                $field: $type,
                aliased: Maybe,
                #[bigtable(codec = Json)]
                aliased_json: Maybe,
            }
        };
    }
    entity!(Made, "t", "f", Json, spelled: Option<Json>);
    let made = Made { id: "k".into(), spelled: None, aliased: None, aliased_json: None };
    assert_eq!(round_trip(made).await?, ["f:aliased_json=null"]);
    Ok(())
}

#[allow(
    dead_code,
    non_camel_case_types,
    non_upper_case_globals,
    reason = "these names exist to get in the way"
)]
mod no_prelude {
    #![no_implicit_prelude]

    mod renamed {
        pub use ::bigtable_entity::*;
    }
    mod bigtable_entity {}
    mod core {}
    mod std {}
    struct Result;
    struct Option;
    struct Some;
    struct None;
    struct Ok;
    struct Default;
    struct Send;
    struct bool;
    struct str;
    const row: () = ();
    const writer: () = ();

    #[derive(renamed::CellValue, renamed::KeyPart, ::core::fmt::Debug, ::core::cmp::PartialEq)]
    #[bigtable(crate = renamed, rename_all = "lowercase")]
    pub enum Letter {
        K,
    }

    #[derive(renamed::BigtableEntity, ::core::fmt::Debug, ::core::cmp::PartialEq)]
    #[bigtable(crate = "renamed", table = "t", family = "f", gc(max_versions = 2, max_age = "1d"))]
    pub struct Hygienic {
        #[row_key]
        pub id: Letter,
        #[latest_only]
        #[bigtable(codec = Text)]
        pub number: ::core::option::Option<u8>,
        #[bigtable(default)]
        pub byte: u8,
    }
}

#[tokio::test]
async fn a_renamed_crate_and_shadowed_names() -> Outcome {
    let hygienic = no_prelude::Hygienic { id: no_prelude::Letter::K, number: Some(7), byte: b'b' };
    assert_eq!(round_trip(hygienic).await?, ["f:byte=b", "f:number=7"]);
    Ok(())
}

#[tokio::test]
async fn every_future_can_be_spawned() -> Outcome {
    use crate::support::{Account, Reading, WebPage, account, readings};

    let server = TestServer::start().await?;
    let client = server.client();
    let task = tokio::spawn(async move {
        tokio::try_join!(
            Reading::ensure_table(&client),
            Account::ensure_table(&client),
            WebPage::ensure_table(&client)
        )?;
        let all = readings("t", 0..3);
        Reading::save_all(&client, all.iter().filter(|reading| reading.number > 0)).await?;
        let tenant = String::from("t");
        Reading::update((&tenant, 1)).set(Reading::UNIT, tenant.as_str()).apply(&client).await?;
        let found = Reading::load_many(
            &client,
            all.iter().map(|reading| (reading.tenant.as_str(), reading.number)),
        )
        .await?;
        let one = Reading::load(&client, (tenant.as_str(), 1)).await?;
        let page = Reading::scan(&client).prefix((&tenant,)).page(5).await?;
        Reading::delete_rows(&client, all.iter().map(|reading| (&reading.tenant, reading.number)))
            .await?;
        account("t", 1).save_checked(&client).await?;
        let balance =
            Account::modify(&client, &tenant, |account| account.balance += 1).await?.balance;
        let visits = WebPage::increment(&client, tenant.as_str(), WebPage::VISITS, 1).await?;
        Outcome::Ok((
            found.iter().flatten().count(),
            one.is_some(),
            page.items.len(),
            balance,
            visits,
        ))
    });
    assert_eq!(task.await??, (2, true, 2, 2, 1));
    Ok(())
}

#[tokio::test]
async fn a_future_outlives_its_key_and_its_client() -> Outcome {
    use crate::support::{User, user};

    let server = TestServer::start().await?;
    User::ensure_table(&server.client()).await?;
    user("ada", "a@example.com").save(&server.client()).await?;
    let load = tokio::spawn(User::load(&server.client(), String::from("ada").as_str()));
    assert_eq!(load.await??, Some(user("ada", "a@example.com")));
    Ok(())
}

#[test]
fn importing_everything_hides_no_method() {
    #[allow(clippy::wildcard_imports, unused_imports, reason = "the import is the test")]
    use bigtable_entity::{field::*, *};

    let lock = std::sync::Arc::new(parking_lot::RwLock::new(1));
    *lock.write() += 1;
    assert_eq!(*lock.read(), 2);
}
