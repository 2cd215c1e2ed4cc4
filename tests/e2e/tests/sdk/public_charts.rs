//! Typed values of real charts: each type compiles, and accepts the chart's defaults and its valid values files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use keelson_e2e::{Json, json, shared_charts};

use crate::workbench::{Finding, Workbench, faulty, is_about_unknown_key};

/// How many values files use a key that their chart never declares. docs/typed-values.md gives this figure.
const FILES_WITH_UNDECLARED_KEYS: usize = 8;

#[test]
fn a_sample_of_charts_accept_their_values_and_refuse_a_misspelt_key() {
    let Some(charts) = shared_charts() else { return };
    let bench = Workbench::new();
    // The first has a schema and the second none, the third has subcharts, and the last hands its sections to helpers.
    let mut modules = write_cases(&bench, &charts, &["cert-manager", "ingress-nginx", "bitnami-wordpress", "argo-cd"]);
    let misspelt = [
        ("cert_manager", json!({"crds": {"enable": true}})),
        ("ingress_nginx", json!({"controller": {"replicaCuont": 2}})),
        ("bitnami_wordpress", json!({"mariadb": {"auth": {"databse": "x"}}})),
        ("argo_cd", json!({"server": {"replicsa": 2}})),
    ];
    for (chart, values) in &misspelt {
        modules.push(format!("{chart}_misspelt"));
        bench.write_values(&format!("{chart}_misspelt"), chart, values);
    }
    let expected: BTreeSet<&str> = modules.iter().map(String::as_str).filter(|it| it.ends_with("_misspelt")).collect();
    for findings in bench.check_modules(&modules) {
        assert_eq!(faulty(&findings), expected, "{findings:#?}");
    }
}

#[test]
#[ignore = "slow: compiles the values of every public chart with three type checkers"]
fn every_chart_accepts_its_defaults_and_its_valid_values_files() {
    let Some(charts) = shared_charts() else { return };
    let cases = fs::read_to_string(charts.join("cases.tsv")).unwrap();
    let names: BTreeSet<&str> = cases.lines().skip(1).filter_map(|line| line.split('\t').next()).collect();
    let (mut files, mut undeclared, mut wrong) = (0, BTreeSet::new(), Vec::<Finding>::new());
    for batch in Vec::from_iter(&names).chunks(50) {
        let bench = Workbench::new();
        let modules = write_cases(&bench, &charts, batch);
        files += modules.iter().filter(|module| module.contains("_values_")).count();
        let [tsc, mypy, pyright] = bench.check_modules(&modules);
        let (excused, others): (Vec<_>, Vec<_>) =
            tsc.into_iter().partition(|finding| finding.module.contains("_values_") && is_about_unknown_key(finding));
        excused.iter().for_each(|finding| println!("{:.200}", finding.message));
        undeclared.extend(excused.into_iter().map(|finding| finding.module));
        wrong.extend(others);
        wrong.extend(mypy.into_iter().chain(pyright).filter(|finding| !undeclared.contains(&finding.module)));
    }
    println!("{} charts; {} of {files} values files use an undeclared key", names.len(), undeclared.len());
    wrong.iter().for_each(|finding| println!("{:.400}", finding.message));
    assert!(wrong.is_empty(), "{} findings are about something else than an undeclared key", wrong.len());
    assert_eq!(undeclared.len(), FILES_WITH_UNDECLARED_KEYS);
}

/// Writes the type of each chart, and a module for its defaults and for each values file that Helm accepts.
fn write_cases(bench: &Workbench, charts: &Path, names: &[impl AsRef<str>]) -> Vec<String> {
    let cases = fs::read_to_string(charts.join("cases.tsv")).unwrap();
    let identifier = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let mut modules = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        let (types, archive) = (identifier(name), charts.join(name).join("chart.tgz"));
        bench.type_values(&archive, &types);
        let rows = cases.lines().map(|line| line.split('\t').collect::<Vec<_>>());
        let files = rows.filter(|row| row[0] == name && row[1] != "-" && row[2] != "refused").map(|row| row[1]);
        let files = files.map(|file| (identifier(file), fs::read(charts.join(name).join(file)).unwrap()));
        for (case, yaml) in files.chain([("defaults".to_owned(), defaults(&archive))]) {
            let values = keelson_yaml::to_json(&keelson_yaml::decode_text(&yaml).unwrap()).unwrap();
            modules.push(format!("{types}_{case}"));
            bench.write_values(
                &format!("{types}_{case}"),
                &types,
                &if values == Json::Null { json!({}) } else { values },
            );
        }
    }
    modules
}

/// The `values.yaml` at the top of a chart's archive.
fn defaults(archive: &Path) -> Vec<u8> {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(archive).unwrap()));
    let is_wanted = |path: &Path| path.components().count() == 2 && path.ends_with("values.yaml");
    let mut yaml = Vec::new();
    if let Some(mut entry) = archive.entries().unwrap().flatten().find(|entry| is_wanted(&entry.path().unwrap())) {
        entry.read_to_end(&mut yaml).unwrap();
    }
    yaml
}
