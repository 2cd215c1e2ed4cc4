use keelson_chart::Draw;
use keelson_objects::{Object, Path};
use serde_json::json;

use super::field::Field;

/// What is read from `earlier`, for a text in which `{}` is drawn.
fn read(template: &str, [ours, theirs]: [&str; 2], earlier: &str) -> Vec<String> {
    let draw = |text: &str| Draw { function: "randAlphaNum", text: text.to_owned(), ..Draw::default() };
    let object = |text: &str| Object::new(json!({"kind": "ConfigMap", "data": {"it": text}}));
    let [text, twin] = [ours, theirs].map(|drawn| template.replace("{}", drawn));
    let (path, draws) = (Path::of(["data", "it"]), [draw(ours), draw(theirs)]);
    let field = Field::new(&object(&text), &path, &text, Some(&twin), &[(&draws[0], Some(&draws[1]))]);
    field.read(&object(earlier)).unwrap().values.into_iter().map(|(_, value)| value).collect()
}

#[test]
fn an_earlier_value_is_read_from_its_place_or_not_at_all() {
    for (template, earlier, expected) in [
        ("{}", "of another length", &["of another length"][..]),
        ("{}", "", &[]),
        ("db://app:{}@new/é", "db://app:OldOldOl@old/é", &["OldOldOl"]),
        ("user=someuser\npass={}\nnew=1", "pass=OldOldOl", &["OldOldOl"]),
        ("[a]\npass={}\n[b]\npass=constant\n", "[b]\npass=constant\n[a]\npass=OldOldOl\n[b]\n", &["OldOldOl"]),
        ("pass={}\n", "pass=short\n", &[]),
        ("pass={}\n", "pass=muchmuchlonger\n", &[]),
        ("pass={}\n", "user=someuser\n", &[]),
        ("x pass={} y", "1 pass=OldOldOl 2 pass=NewNewNe 3", &[]),
    ] {
        assert_eq!(read(template, ["OursOurs", "TwinTwin"], earlier), expected, "{template:?} in {earlier:?}");
    }
}

#[test]
fn a_short_value_is_not_taken_for_the_same_letters_elsewhere() {
    assert_eq!(read("app-{}-a", ["a", "b"], "app-z-a"), ["z"]);
}

#[test]
fn a_short_value_is_found_where_it_overlaps_the_same_letters() {
    assert_eq!(read("3{}", ["333", "012"], "3456"), ["456"]);
}

#[test]
fn a_short_value_is_not_found_inside_a_hash() {
    let draws = ["a", "b"].map(|text| Draw { function: "randAlpha", text: text.to_owned(), ..Draw::default() });
    for (text, twin) in [("12a4", "98b6"), ("1aaa4", "9bbb6")] {
        assert!(super::spot::find_draws(text, Some(twin), &[(&draws[0], Some(&draws[1]))]).is_empty(), "{text}");
    }
}

#[test]
fn equal_numbers_get_other_contrasts_within_their_range() {
    // The small ones take every change of a digit that 23 has.
    let given = [("3", 4), ("3", 4), ("3", 4), ("2", 3), ("2", 3), ("23", 24), ("23", 24), ("0", 1)];
    let draw = |(id, (text, end)): (usize, (&str, i64))| Draw {
        id: id.to_string(),
        function: "randInt",
        text: text.to_owned(),
        range: Some(0..end),
        ..Draw::default()
    };
    let draws: Vec<_> = given.into_iter().enumerate().map(draw).collect();
    let contrasts = super::contrasts(&draws, crate::Chance::fresh().unwrap());
    let mut seen = std::collections::HashSet::new();
    for draw in &draws[..7] {
        let other = contrasts[&draw.id].text.clone().unwrap();
        assert!(other != draw.text && draw.range.clone().unwrap().contains(&other.parse().unwrap()), "{other}");
        assert!(seen.insert((&draw.text, other)), "{draw:?}");
    }
    assert!(!contrasts.contains_key("7"));
}

#[test]
fn a_short_value_is_found_beside_a_long_one_and_never_inside_it() {
    let draw = |text: &str| Draw { function: "randAlphaNum", text: text.to_owned(), ..Draw::default() };
    let (long, other_long) = (draw("a12345678"), draw("b87654321"));
    for (short, text, twin, starts) in
        [("b", "a12345678", "b87654321", &[0][..]), ("b", "a12345678a", "b87654321b", &[0, 9])]
    {
        let pairs = [(&long, Some(&other_long)), (&draw("a"), Some(&draw(short)))];
        let found = super::spot::find_draws(text, Some(twin), &pairs);
        assert_eq!(found.iter().map(|it| it.range.start).collect::<Vec<_>>(), starts, "{text}");
    }
}
