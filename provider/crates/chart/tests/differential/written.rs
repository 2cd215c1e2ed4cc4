//! Cases written by hand, one on each line of the files in `cases/`.

use keelson_chart::{Offline, functions};
use keelson_gotemplate::Functions;

use crate::oracle;

const LANGUAGE: &str = include_str!("cases/language.txt");
const FUNCTIONS: &str = include_str!("cases/functions.txt");

fn cases(file: &str) -> Vec<String> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| line.replace('⏎', "\n")).collect()
}

#[test]
fn the_language_is_helms() {
    oracle::compare(cases(LANGUAGE));
}

#[test]
fn functions_do_what_helms_do() {
    oracle::compare(cases(FUNCTIONS));
}

#[test]
fn every_function_has_a_case() {
    let mut table = Functions::new();
    functions::register(&mut table, &Offline);
    let all = [cases(LANGUAGE), cases(FUNCTIONS)].concat().join("\n");
    let is_called = |name: &str| {
        ["{{ ", "(", "| ", ":= "]
            .iter()
            .any(|before| [" ", ")"].iter().any(|after| all.contains(&format!("{before}{name}{after}"))))
    };
    let names = table.signatures().map(|(name, ..)| name).chain(["and", "or", "include", "tpl", "lookup"]);
    let missing: Vec<&str> = names.filter(|name| !is_called(name)).collect();
    assert_eq!(missing, Vec::<&str>::new());
}
