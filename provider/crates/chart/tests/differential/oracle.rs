//! Runs cases through both renderers, with few Helm processes.
//!
//! A case is the text of a template. Those that we render share one chart, for one `helm template`. Helm stops at its
//! first error, so each that we refuse gets a chart of its own, and one `helm lint` reports on them all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use keelson_chart::functions::Environment;
use keelson_chart::{Chart, File, Host, RenderOptions, Values, render};
use keelson_sandbox::toolchain::Tool;
use tempfile::TempDir;

/// The dot of every case.
const DATA: &str = "{text: hello, empty: '', whole: 3, big: 12345678, half: 1.5, zero: 0, ok: true, bad: false, \
    none: null, list: [b, 2, null, {k: v}], map: {z: 1, a: {b: c}, nothing: null}, bare: {}}";
/// Past this many, more differences only make the report longer.
const MAX_REPORTED: usize = 25;
const CHARTS_PER_LINT: usize = 1000;

type Outcome = Result<Vec<u8>, String>;

struct InUtc;

impl Host for InUtc {}

impl Environment for InUtc {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn seed(&self) -> [u8; 32] {
        [7; 32]
    }
}

/// Fails, listing the differences, unless Helm does with each case what we do.
pub fn compare(cases: Vec<String>) {
    let cases: BTreeSet<String> = cases.into_iter().collect();
    let ours: BTreeMap<&str, Outcome> = cases.iter().map(|case| (case.as_str(), keelson(case))).collect();
    let select = |wanted: fn(&Outcome) -> bool| -> Vec<&str> {
        ours.iter().filter(|(_, outcome)| wanted(outcome)).map(|(case, _)| *case).collect()
    };
    let rendered = select(Result::is_ok);
    // What passes one of our limits could exhaust Helm's memory.
    let refused = select(|outcome| outcome.as_ref().is_err_and(|message| !message.contains("than the limit of")));
    println!("{} cases rendered, {} refused", rendered.len(), refused.len());
    assert!(!rendered.is_empty(), "no case renders, so little is compared");

    let mut theirs = helm_template(rendered);
    for case in refused.chunks(CHARTS_PER_LINT).flat_map(passing_lint).take(MAX_REPORTED) {
        // `fail` and `required` do nothing in a lint.
        theirs.extend(helm_template(vec![case]));
    }
    let differences: Vec<String> = theirs
        .iter()
        .filter(|(case, theirs)| theirs.as_ref().ok() != ours[*case].as_ref().ok())
        .map(|(case, theirs)| format!("{case}\n    helm: {}\n    ours: {}", show(theirs), show(&ours[case])))
        .collect();
    assert!(
        differences.is_empty(),
        "{} differences:\n{}",
        differences.len(),
        differences[..differences.len().min(MAX_REPORTED)].join("\n")
    );
}

fn show(outcome: &Outcome) -> String {
    match outcome {
        Ok(output) => output.escape_ascii().to_string(),
        Err(message) => format!("REFUSED {}", message.split_whitespace().collect::<Vec<_>>().join(" ")),
    }
}

/// Our output for one case.
pub fn keelson(case: &str) -> Outcome {
    let files = chart(&[case]).into_iter().map(|(name, text)| File { name, data: text.into() });
    let chart = Chart::from_files(files.collect()).expect("the chart loads");
    let rendered = render(&chart, &Values::new(), &RenderOptions::new("release", "default"), &InUtc);
    Ok(outputs(&rendered.map_err(|error| error.to_string())?.manifests.text()).remove(0))
}

/// Helm's output for one case.
pub fn helm(case: &str) -> Outcome {
    helm_template(vec![case]).remove(0).1
}

fn chart(cases: &[&str]) -> Vec<(String, String)> {
    let mut files = vec![("Chart.yaml".to_owned(), "{apiVersion: v2, name: cases, version: 1.0.0}".to_owned())];
    let mut all = format!(
        "{{{{- $data := fromYaml `{DATA}` -}}}}\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: all}}}}\n"
    );
    for (index, case) in cases.iter().enumerate() {
        files.push((format!("templates/_{index}.tpl"), (*case).to_owned()));
        all += &format!("#= {{{{ include \"cases/templates/_{index}.tpl\" (deepCopy $data) | b64enc }}}};\n");
    }
    files.push(("templates/all.yaml".to_owned(), all));
    files
}

fn outputs(manifest: &str) -> Vec<Vec<u8>> {
    let encoded = manifest.lines().filter_map(|line| line.strip_prefix("#= ")?.strip_suffix(';'));
    encoded.map(|text| STANDARD.decode(text).expect("the output is base 64")).collect()
}

fn write_chart(directory: &Path, cases: &[&str]) {
    std::fs::create_dir_all(directory.join("templates")).unwrap();
    for (name, text) in chart(cases) {
        std::fs::write(directory.join(name), text).unwrap();
    }
}

fn run_helm(directory: &Path, arguments: &[&str]) -> (String, String) {
    let mut command = Tool::Helm4.command().unwrap();
    let command = command.current_dir(directory).env("TZ", "UTC").env("KUBECONFIG", directory.join("none"));
    let output = command.args(arguments).output().unwrap();
    (String::from_utf8_lossy(&output.stdout).into(), String::from_utf8_lossy(&output.stderr).into())
}

/// Takes out each case that Helm refuses, and tries the others again.
fn helm_template(mut cases: Vec<&str>) -> Vec<(&str, Outcome)> {
    let mut outcomes = Vec::new();
    while !cases.is_empty() && outcomes.len() < MAX_REPORTED {
        let directory = TempDir::new().unwrap();
        write_chart(directory.path(), &cases);
        let (manifest, errors) = run_helm(directory.path(), &["template", "release", "."]);
        let outputs = outputs(&manifest);
        if outputs.len() == cases.len() {
            outcomes.extend(cases.into_iter().zip(outputs.into_iter().map(Ok)));
            break;
        }
        let index = if cases.len() == 1 { Some(0) } else { case_named_in(&errors) };
        outcomes.push((cases.remove(index.unwrap_or_else(|| panic!("helm failed: {errors}"))), Err(errors)));
    }
    outcomes
}

fn case_named_in(errors: &str) -> Option<usize> {
    errors.split_once("templates/_")?.1.split_once(".tpl")?.0.parse().ok()
}

/// The cases in which `helm lint` finds no fault with the templates.
fn passing_lint<'a>(cases: &[&'a str]) -> Vec<&'a str> {
    let directory = TempDir::new().unwrap();
    let names: Vec<String> = (0..cases.len()).map(|index| format!("chart{index}")).collect();
    for (name, case) in names.iter().zip(cases) {
        write_chart(&directory.path().join(name), &[case]);
    }
    let arguments: Vec<&str> = ["lint"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let (report, errors) = run_helm(directory.path(), &arguments);
    let sections: Vec<&str> = report.split("==> Linting chart").skip(1).collect();
    assert_eq!(sections.len(), cases.len(), "helm lint failed: {errors}");
    let passed = cases.iter().zip(sections).filter(|(_, section)| !section.contains("[ERROR] templates/:"));
    passed.map(|(case, _)| *case).collect()
}
