use keelson_schema::{ClusterChange, Kubeconfig, ReleaseInputs};
use serde_json::json;

use super::*;

fn problems(inputs: serde_json::Value) -> Vec<String> {
    decode::<ReleaseInputs>(&Value::map_from_json(inputs)).unwrap_err().0
}

#[test]
fn defaults_fill_what_is_absent_or_null() {
    let inputs = Value::map_from_json(json!({"chart": "./app", "timeout": null, "values": {"gone": null}}));
    let inputs = decode::<ReleaseInputs>(&inputs).unwrap().value;
    assert_eq!((inputs.install.wait.timeout, inputs.install.wait.wait_for_jobs, inputs.max_history), (600, true, 10));
    assert_eq!(inputs.install.values.values["gone"], json!(null));
}

#[test]
fn every_problem_is_named_by_its_path() {
    let found =
        problems(json!({"timeout": -1, "patches": [{"target": {"knd": "Job"}, "merge": []}], "postrender": "x"}));
    assert_eq!(
        found,
        [
            "`postrender` is not an input of Keelson: use `postRenderer`, with the program as its `command`",
            "`chart` is required",
            "`patches[0].merge` must be an object, not a list",
            "unknown input `patches[0].target.knd`: did you mean `kind`?",
            "`timeout` must be a whole number from 0 to 4294967295",
        ]
    );
}

#[test]
fn no_advice_names_an_input_of_another_resource() {
    let found = problems(json!({"chart": "./app", "objs": []}));
    assert!(found[0].starts_with("unknown input `objs`"), "{found:?}");
    let manifest = Value::map_from_json(json!({"objs": [], "takeOwnership": true, "path": "x"}));
    let found = decode::<keelson_schema::ManifestInputs>(&manifest).err().unwrap().0;
    assert!(found[0].ends_with("use `objects`") && found[2].ends_with("use `adopt`"), "{found:?}");
    assert!(found[1].starts_with("unknown input `path`"), "{found:?}");
}

#[test]
fn unknowns_and_secrets_are_lifted_off() {
    let values = Value::object([("later", Value::Unknown), ("password", Value::secret("hunter2"))]);
    let inputs = [("chart", Value::Unknown), ("version", Value::Unknown), ("values", values)];
    let decoded = decode::<ReleaseInputs>(&inputs.map(|(key, value)| (key.to_owned(), value)).into()).unwrap();
    assert!(decoded.is_unknown("chart") && decoded.is_secret("values") && !decoded.is_secret("chart"));
    assert_eq!(decoded.value.install.source.version, None);
    assert_eq!(json!(decoded.value.install.values.values), json!({"later": null, "password": "hunter2"}));
}

#[test]
fn configuration_may_be_json_text() {
    let config = |properties| decode_config(&Value::map_from_json(properties)).unwrap().value;
    let parsed = config(json!({
        "version": "0.1.0",
        "deleteUnreachable": "true",
        "kubeconfig": "[\"a\", \"b\"]",
        "impersonate": "{\"user\": \"ci\"}",
        "onClusterChange": "move",
        "namespace": "123",
    }));
    assert!(parsed.delete_unreachable);
    assert_eq!(parsed.kubeconfig, Some(Kubeconfig::Paths(vec!["a".into(), "b".into()])));
    assert_eq!(parsed.impersonate.unwrap().user, "ci");
    assert_eq!((parsed.on_cluster_change, parsed.namespace.as_deref()), (ClusterChange::Move, Some("123")));
    let contents = r#"{"kind": "Config"}"#;
    assert_eq!(config(json!({"kubeconfig": contents})).kubeconfig, Some(Kubeconfig::PathOrContents(contents.into())));
}
