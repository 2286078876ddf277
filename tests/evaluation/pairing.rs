use lookonce::dataset::Class;
use lookonce::detect::pairing::{ClassMap, Pairing};

fn classes(names: &[&str]) -> Vec<Class> {
    names.iter().map(|name| Class::named(*name)).collect()
}

#[test]
fn names_pair_across_case_punctuation_and_known_spellings() {
    let model = classes(&["tvmonitor", "Dining_Table", "kite", "couch"]);
    let pairing = Pairing::by_name(&model, &classes(&["dining table", "TV", "sofa", "raccoon"]));
    assert_eq!([0, 1, 2, 3].map(|class| pairing.dataset_class(class)), [Some(1), Some(0), None, Some(2)]);
    assert_eq!(pairing.only_in_model(), ["kite"]);
    assert_eq!(pairing.only_in_dataset(), [3]);
    assert_eq!(pairing.names()[pairing.joint_class(2)], "kite");
}

#[test]
fn an_exact_name_beats_a_loose_one() {
    let pairing = Pairing::by_name(&classes(&["A", "a", "-", "+"]), &classes(&["a", "A", "+"]));
    assert_eq!([0, 1, 2, 3].map(|class| pairing.dataset_class(class)), [Some(1), Some(0), None, Some(2)]);
}

#[test]
fn the_users_map_merges_and_unpairs() {
    let vehicle = Some("vehicle".to_owned());
    let map = ClassMap::from([("car".into(), vehicle.clone()), ("bus".into(), vehicle), ("dog".into(), None)]);
    let pairing = Pairing::with_map(&classes(&["car", "bus", "dog"]), &classes(&["dog", "vehicle"]), &map);
    assert_eq!([0, 1, 2].map(|class| pairing.dataset_class(class)), [Some(1), Some(1), None]);
}
