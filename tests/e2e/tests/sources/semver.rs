//! Versions and ranges, against Helm and against their own laws.

use keelson_chart::semver::{Range, Version};
use keelson_e2e::{ChartDirectory, documents, json};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::User;

fn seeded() -> Config {
    Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Few values, so that bounds and versions often meet.
fn spelled(segments: &'static [&'static str]) -> impl Strategy<Value = String> {
    let suffixes = &["", "", "", "", "-0", "-1", "-rc.2", "-rc.10", "-rc", "+b", "-a+b"][..];
    (select(&["", "", "v"][..]), prop::collection::vec(select(segments), 1..=3), select(suffixes))
        .prop_map(|(prefix, segments, suffix)| format!("{prefix}{}{suffix}", segments.join(".")))
}

fn version() -> impl Strategy<Value = String> {
    spelled(&["0", "0", "1", "2", "10", "01"])
}

fn range() -> impl Strategy<Value = String> {
    let bound = || spelled(&["0", "0", "1", "1", "2", "10", "x", "X", "*"]);
    let operator = select(&["", "=", "!=", ">", "<", ">=", ">= ", "=>", "<=", "=<", "~", "~>", "^", "^ "][..]);
    let term = || (operator.clone(), bound()).prop_map(|(operator, bound)| format!("{operator}{bound}"));
    prop_oneof![
        4 => term(),
        2 => (term(), select(&[" ", ",", " , ", "||", " || "][..]), term()).prop_map(|(a, joint, b)| a + joint + &b),
        1 => (bound(), bound()).prop_map(|(low, high)| format!("{low} - {high}")),
    ]
}

fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::new(seeded());
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

fn judge(user: &User) {
    let template = r#"
        verdicts:
        {{- range .Values.cases }}
        {{- $version := semver .version }}
        - [{{ semverCompare .range .version }}, {{ $version.Compare (semver .other) }}, "{{ $version }}"]
        {{- end }}
    "#;
    ChartDirectory::create(user.home.directory(), "judge").template("verdicts.yaml", template);
}

#[tokio::test]
async fn ranges_and_order_agree_with_helm() {
    let (user, cases) = (User::new(), samples((range(), version(), version()), 5000));
    judge(&user);
    let values =
        cases.iter().map(|(range, version, other)| json!({"range": range, "version": version, "other": other}));
    user.write("cases.json", json!({"cases": values.collect::<Vec<_>>()}).to_string());
    let rendered = documents(&user.helm().run("template judge --values cases.json").await).remove(0);
    for (number, case @ (range, version, other)) in cases.iter().enumerate() {
        let (version, other) = (Version::parse(version).unwrap(), Version::parse(other).unwrap());
        let ours =
            json!([Range::parse(range).unwrap().matches(&version), version.cmp(&other) as i8, version.to_string()]);
        assert_eq!(ours, rendered["verdicts"][number], "{case:?}");
    }
}

#[tokio::test]
async fn what_helm_refuses_is_refused_in_its_words() {
    let user = User::new();
    judge(&user);
    let (long, many) = ("1 ".repeat(300), vec!["1"; 33].join("||"));
    let ranges = ["", "1,", ">1<2", "1 -2", ">1 - 2", "1|2", "1x", "1.2.3.4", "1-01", "V1", "1||", &long, &many];
    let versions = ["", "1.x", " 1", "1.2.3-", "1.2.3-01", "1.2.3+", "18446744073709551616", &"1".repeat(257)];
    for (range, version) in ranges.map(|range| (range, "1")).into_iter().chain(versions.map(|version| ("*", version))) {
        user.write("cases.json", json!({"cases": [{"range": range, "version": version, "other": "1"}]}).to_string());
        let theirs = user.helm().try_run("template judge --values cases.json").await.expect_err(range);
        let ours = Range::parse(range).and(Version::parse(version)).expect_err(&theirs).to_string();
        assert!(theirs.contains(&ours), "{ours:?} is not in {theirs:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_normal_form_is_strict_and_equal(text in version()) {
        let version = Version::parse(&text).unwrap();
        prop_assert_eq!(Version::parse_strict(&version.to_string()).unwrap(), version);
    }

    #[test]
    fn order_is_total(texts in [version(), version(), version()]) {
        let [a, b, c] = texts.map(|text| Version::parse(&text).unwrap());
        prop_assert_eq!(a.cmp(&b), b.cmp(&a).reverse());
        prop_assert!(!(a <= b && b <= c) || a <= c);
    }

    #[test]
    fn alternatives_are_a_union(a in range(), b in range(), version in version()) {
        let admits = |range: &str| Range::parse(range).unwrap().matches(&Version::parse(&version).unwrap());
        prop_assert_eq!(admits(&format!("{a} || {b}")), admits(&a) || admits(&b));
    }

    #[test]
    fn whatever_is_a_version_is_a_range_that_holds_it(text in "[0-2v.+|x é-]{0,9}") {
        let range = Range::parse(&text);
        if let Ok(version) = Version::parse(&text) {
            prop_assert!(range.unwrap().matches(&version));
        }
    }
}
