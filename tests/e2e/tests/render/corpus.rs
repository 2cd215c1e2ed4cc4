//! Every case of the public charts in `../shared/charts`. `CORPUS_FILTER=text` runs those whose name contains the text.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use keelson_e2e::{Json, documents, shared_charts};
use regex::Regex;

use crate::oracle::{Answer, Question, first_difference};

/// Enough for Helm to show each of two orders in which it may walk a map, all but surely.
const MOST_SAMPLES: usize = 30;

#[test]
fn deterministic_cases_are_byte_for_byte_helms() {
    check_all("yes", |question, ours| {
        let ours = ours?;
        // A kept answer may hold yesterday's date.
        if question.recall_helm(0)? == ours {
            Ok(())
        } else {
            first_difference(&question.ask_helm(0)?, &ours).map_or(Ok(()), Err)
        }
    });
}

#[test]
fn random_cases_equal_helms_wherever_its_own_runs_agree() {
    check_all("no", |question, ours| {
        let ours = objects(ours)?;
        let mut samples = vec![objects(question.recall_helm(0))?, objects(question.recall_helm(1))?];
        while let Some(difference) = disagreement(&samples.iter().collect::<Vec<_>>(), &ours) {
            if samples.len() == MOST_SAMPLES {
                return Err(difference);
            }
            // The third is always fresh, for charts that print the time.
            samples.push(objects(if samples.len() == 2 {
                question.ask_helm(2)
            } else {
                question.recall_helm(samples.len())
            })?);
        }
        Ok(())
    });
}

#[test]
fn refusals_carry_the_charts_message_or_name_the_value() {
    check_all("refused", |question, ours| {
        let (Err(helm), Err(ours)) = (question.recall_helm(0), ours) else {
            return Err("one of the two rendered it".to_owned());
        };
        let wanted = essentials(&helm);
        let is_complete = !wanted.is_empty() && wanted.iter().all(|part| ours.contains(part));
        if is_complete { Ok(()) } else { Err(format!("wanted {wanted:?}\n   helm: {helm}\n   ours: {ours}")) }
    });
}

fn check_all(class: &str, check: impl Fn(&Question<'_>, Answer) -> Result<(), String> + Sync) {
    let Some(charts) = shared_charts() else { return };
    let table = fs::read_to_string(charts.join("cases.tsv")).unwrap();
    let rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let mut cases: Vec<_> = rows.filter(|row| row[2] == class).map(|row| (row[0], row[1])).collect();
    assert!(!cases.is_empty(), "cases.tsv has no case of the class {class}");
    cases.retain(|(chart, values)| {
        format!("{chart}/{values}").contains(&std::env::var("CORPUS_FILTER").unwrap_or_default())
    });

    let (total, queue, failures) = (cases.len(), Mutex::new(cases), Mutex::new(Vec::new()));
    let work = || {
        while let Some((chart, values)) = { queue.lock().unwrap().pop() } {
            let directory = charts.join(chart);
            let question = question(&directory, values);
            if let Err(problem) = check(&question, question.ask_keelson()) {
                failures.lock().unwrap().push(format!("{chart} {values}: {problem}"));
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} of {total} cases differ:\n\n{}", failures.len(), failures.join("\n\n"));
}

fn question<'a>(directory: &'a Path, values: &'a str) -> Question<'a> {
    let mut arguments = vec!["rel", "chart.tgz", "--namespace", "ns", "--kube-version", "1.34.3", "--include-crds"];
    if values != "-" {
        arguments.extend(["-f", values]);
    }
    Question { directory, arguments }
}

fn objects(answer: Answer) -> Result<Json, String> {
    Ok(documents(&answer?).into())
}

/// A place at which all the samples are equal and ours is not.
fn disagreement(samples: &[&Json], ours: &Json) -> Option<String> {
    if samples.contains(&ours) {
        return None;
    }
    let shape = |json: &Json| match json {
        Json::Object(fields) => format!("a map of {:?}", fields.keys().collect::<Vec<_>>()),
        Json::Array(items) => format!("a list of {}", items.len()),
        scalar => scalar.to_string(),
    };
    let expected = shape(samples[0]);
    if samples.iter().any(|sample| shape(sample) != expected) {
        return None;
    }
    match ours {
        Json::Object(fields) if shape(ours) == expected => fields.iter().find_map(|(key, value)| {
            disagreement(&samples.iter().map(|sample| &sample[key]).collect::<Vec<_>>(), value)
                .map(|below| format!(".{key}{below}"))
        }),
        Json::Array(items) if shape(ours) == expected => items.iter().enumerate().find_map(|(index, item)| {
            disagreement(&samples.iter().map(|sample| &sample[index]).collect::<Vec<_>>(), item)
                .map(|below| format!("[{index}]{below}"))
        }),
        _ => Some(format!("\n   helm: {expected:.400}\n   ours: {:.400}", shape(ours))),
    }
}

/// The parts of Helm's refusal that ours must have too.
fn essentials(refusal: &str) -> Vec<String> {
    let captures = |pattern: &str| -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(refusal).map(|found| found[1].trim().to_owned()).collect()
    };
    let own_message = captures(r"(?s)execution error at \(.*?\): (.*)Use --debug");
    let paths = captures(r"- at '/([^']*)'").into_iter().map(|pointer| pointer.replace('/', "."));
    let properties = captures(r"propert(?:y|ies) '([^']*)'");
    own_message.into_iter().chain(paths).chain(properties).collect()
}

#[test]
fn the_comparison_forgives_only_what_helm_varies() {
    let samples = [serde_json::json!([{"key": "a", "port": 1}]), serde_json::json!([{"key": "b", "port": 1}])];
    let check = |ours| disagreement(&samples.iter().collect::<Vec<_>>(), &ours);
    assert_eq!(check(serde_json::json!([{"key": "c", "port": 1}])), None);
    assert!(check(serde_json::json!([{"key": "c", "port": 2}])).is_some_and(|found| found.starts_with("[0].port")));
    assert!(check(serde_json::json!([{"key": "c"}])).is_some());
    assert!(check(serde_json::json!([])).is_some());
}
