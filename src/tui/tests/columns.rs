use super::*;

#[tokio::test(start_paused = true)]
async fn the_filter_takes_a_column_wherever_it_takes_a_label() {
    let mut rig = Rig::new(planned(200)).await;
    let inventory = rig
        .app
        .status()
        .unwrap()
        .record
        .release
        .spec
        .inventory
        .clone();
    let city = inventory.cell("store-0001", "city").unwrap();
    let there: Vec<_> = rig
        .app
        .board
        .names(|item| inventory.cell(&item.name, "city") == Some(city));
    assert!((2..200).contains(&there.len()));
    assert_eq!(
        rig.press(&format!("/city={city}\n*"))
            .await
            .app
            .board
            .marked(),
        there
    );

    rig.press("\x1b\x1b/-l tills>3,topology.kubernetes.io/zone=east\n*")
        .await;
    let has_many = |name: &str| {
        inventory
            .cell(name, "tills")
            .is_some_and(|it| it.parse::<u8>().unwrap() > 3)
    };
    let board = &rig.app.board;
    let expected = board.names(|item| &*board.zones[item.zone] == "east" && has_many(&item.name));
    assert!(!expected.is_empty());
    assert_eq!(board.marked(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_slip_in_a_columns_name_matches_nothing_and_gets_a_suggestion() {
    let mut rig = Rig::new(planned(20)).await;
    rig.app.resize(Size::new(120, 24));
    rig.press("/ctiy!=Oslo\n").await.shows("did you mean city?");
    assert!(rig.app.board.names(|item| rig.app.matches(item)).is_empty());
    rig.press("\x1b|tils\n").await.shows("tills?");
}

#[tokio::test(start_paused = true)]
async fn a_list_in_the_place_of_a_value_matches_nothing() {
    let mut rig = Rig::new(planned(20)).await;
    rig.app.resize(Size::new(160, 24));
    rig.press("/city!=Oslo,Ulm\n").await.shows("makes no list");
    assert!(rig.app.board.names(|item| rig.app.matches(item)).is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_table_shows_and_sorts_by_columns_and_labels() {
    let mut rig = Rig::new(planned(20)).await;
    rig.app.resize(Size::new(110, 30));
    rig.press("|").await.shows("city, tills");
    rig.press("tills, kubernetes.io/arch\nSS")
        .await
        .shows("tills↓");
    rig.shows("amd64");
    let traits = rig.app.traits();
    let rows = rig.app.rows(rig.app.table.as_ref().unwrap());
    let tills = rows
        .iter()
        .filter_map(|at| traits.value(&rig.app.board.items[*at].name, "tills"));
    let tills: Vec<u8> = tills.map(|it| it.parse().unwrap()).collect();
    assert!(
        tills.is_sorted() && tills.first() < tills.last(),
        "{tills:?}"
    );
}
