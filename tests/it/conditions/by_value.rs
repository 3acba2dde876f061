//! Equality under a codec that can spell one value in several ways.

use std::collections::{HashMap, HashSet};

use bigtable_entity_testkit::Gate;

use crate::support::*;

on_both_servers!(
    a_type_without_equality_is_compared_or_refused,
    a_loaded_map_equals_itself,
    the_filters_size_limit_still_applies
);

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "carts", family = "c")]
#[latest_only]
struct Cart {
    #[row_key]
    id: String,
    #[bigtable(codec = Json)]
    items: HashMap<String, u32>,
    #[bigtable(family = "s")]
    state: String,
}

fn cart(items: u32) -> Cart {
    let items = (0..items).map(|item| (format!("item {item}"), item)).collect();
    Cart { id: "a".into(), items, state: "open".into() }
}

async fn a_loaded_map_equals_itself(server: &TestServer) -> Outcome {
    let client = ready::<Cart>(server).await?;
    for _ in 0..20 {
        cart(8).save(&client).await?;
        let loaded = Cart::load(&client, "a").await?.ok_or("no cart")?;
        let pay = || Cart::update("a").set(Cart::STATE, "paid");
        fails(
            pay().when_ne(Cart::ITEMS, &loaded.items).apply(&client).await,
            ErrorKind::Conflict,
            &[],
        );
        fails(
            pay().when_eq(Cart::ITEMS, cart(7).items).apply(&client).await,
            ErrorKind::Conflict,
            &[],
        );
        pay().when_eq(Cart::ITEMS, &loaded.items).apply(&client).await?;
    }
    Ok(())
}

async fn the_filters_size_limit_still_applies(server: &TestServer) -> Outcome {
    let client = ready::<Cart>(server).await?;
    cart(2000).save(&client).await?;
    let delete = Cart::delete_row_if(&client, "a", Cart::ITEMS.eq(cart(2000).items));
    fails(delete.await, ErrorKind::InvalidInput, &["20,480 bytes"]);
    assert!(Cart::exists(&client, "a").await?);
    Ok(())
}

#[tokio::test]
async fn bytes_that_change_after_the_read_are_tested_again() -> Outcome {
    for (meanwhile, expected) in [(r#"{ "item 0": 0 }"#, Ok(())), ("{}", Err(ErrorKind::Conflict))]
    {
        let (server, client) = watched::<Cart>().await?;
        cart(1).save(&client).await?;
        let gate = Gate::default();
        server.inject(Rpc::CheckAndMutateRow, Fault::Hold(gate.clone()))?;
        let write = Cart::update("a").set(Cart::STATE, "paid").when(Cart::ITEMS.eq(cart(1).items));
        let write = tokio::spawn(write.apply(&client));
        let is_held =
            || Ok(server.take_calls()?.iter().any(|call| call.rpc == Rpc::CheckAndMutateRow));
        eventually("the write is held", is_held).await?;

        server
            .put("carts", "a", Cell::new("c", "items", micros(server.now()) + 1000, meanwhile))
            .await?;
        gate.open();
        assert_eq!(write.await?.map_err(|error| error.kind()), expected);
        let state = Cart::load(&client, "a").await?.ok_or("no cart")?.state;
        assert_eq!(state, if expected.is_ok() { "paid" } else { "open" });
    }
    Ok(())
}

#[tokio::test]
async fn a_change_that_cannot_be_stored_is_refused_before_the_read() -> Outcome {
    let (server, client) = watched::<Cart>().await?;
    let update = Cart::update("a").when(Cart::ITEMS.eq(cart(1).items));
    fails(update.apply(&client).await, ErrorKind::InvalidInput, &["changes no column"]);
    assert!(server.take_calls()?.is_empty());
    Ok(())
}

async fn a_type_without_equality_is_compared_or_refused(server: &TestServer) -> Outcome {
    #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
    struct Choices {
        sizes: HashMap<String, u32>,
        tags: HashSet<u32>,
    }
    #[derive(BigtableEntity)]
    #[bigtable(table = "choosers", family = "c")]
    struct Chooser {
        #[row_key]
        id: u8,
        #[bigtable(codec = Json)]
        choices: Choices,
    }
    let client = ready::<Chooser>(server).await?;
    let mut chooser =
        Chooser { id: 1, choices: Choices { sizes: cart(20).items, ..Choices::default() } };
    chooser.save(&client).await?;
    chooser.save_if(&client, Chooser::CHOICES.eq(&chooser.choices)).await?;
    fails(
        chooser.save_if(&client, Chooser::CHOICES.ne(&chooser.choices)).await,
        ErrorKind::Conflict,
        &[],
    );

    chooser.choices.tags = (0..30).collect();
    chooser.save_if(&client, Chooser::CHOICES.ne(&chooser.choices)).await?;
    let reordered = chooser.save_if(&client, Chooser::CHOICES.ne(&chooser.choices)).await;
    fails(reordered, ErrorKind::InvalidInput, &["Chooser::choices", "PartialEq"]);
    Ok(())
}
