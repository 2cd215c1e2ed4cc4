use keelson_e2e::*;

use crate::offline;

#[tokio::test]
async fn the_manifest_is_what_helm_prints() {
    let (home, driver, chart) = offline();
    let facts = "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} \
                 {{ .Capabilities.APIVersions.Has `a.dev/v1` }} {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}";
    chart
        .values("{a: default, b: default, c: default}")
        .crd("widgets.yaml", crd("a.dev", "Widget"))
        .template("facts.yaml", config_map("facts", facts))
        .template("setup.yaml", hook("pre-install", job("setup", "ok")))
        .template("smoke.yaml", hook("test", job("smoke", "ok")))
        .template("NOTES.txt", "Hello, {{ .Values.a }}");
    std::fs::write(home.directory().join("layer.yaml"), "{a: file, b: file, c: file}").unwrap();
    let common = "template web app -n team --kube-version 1.31.2 -a a.dev/v1 -f layer.yaml --set b=inline,c=set";

    for (flag, argument) in
        [("--include-crds", "includeCrds"), ("--no-hooks", "skipHooks"), ("--skip-tests", "skipTests")]
    {
        let arguments = json!({
            "chart": chart, "name": "web", "namespace": "team", "kubeVersion": "1.31.2", "apiVersions": ["a.dev/v1"],
            "valueYamlFiles": [file_asset("layer.yaml")], "values": {"b": "inline", "c": "inline"}, "set": ["c=set"],
            argument: true,
        });
        let ours = driver.invoke("template", arguments).await.unwrap();
        let helms = Helm::new(&home, HelmVersion::V4).run(format!("{common} {flag}")).await;
        assert_eq!(ours["manifest"].as_str().unwrap().trim_end(), helms.trim_end(), "{flag}");
        assert_eq!(ours["objects"], json!(documents(&helms)), "{flag}");
        assert_eq!(ours["notes"], "Hello, file");
    }
}

#[tokio::test]
async fn an_asset_in_values_stands_for_its_text() {
    let (home, driver, chart) = offline();
    chart.template("both.yaml", config_map("both", "{{ .Values.file }}, {{ first .Values.list }}"));
    std::fs::write(home.directory().join("motd"), "from a file").unwrap();
    let values = json!({"file": file_asset("motd"), "list": [text_asset("from the program")]});
    let result = driver.invoke("template", json!({"chart": chart, "values": values})).await.unwrap();
    assert_eq!(result["objects"][0]["data"]["value"], "from a file, from the program");
}

#[tokio::test]
async fn a_missing_values_file_is_named() {
    let (_home, driver, chart) = offline();
    let error =
        driver.invoke("template", json!({"chart": chart, "valueYamlFiles": ["absent.yaml"]})).await.unwrap_err();
    assert!(error.contains("`valueYamlFiles[0]`: cannot read absent.yaml"), "{error}");
}
