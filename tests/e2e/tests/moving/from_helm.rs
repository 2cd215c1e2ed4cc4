//! A release that the helm CLI installed, as Terraform's `helm_release` does too, is imported as it is.

use keelson_e2e::*;

#[tokio::test]
async fn releases_of_both_helms_are_imported_with_no_revision_and_an_empty_preview() {
    let t = Test::new().await;
    let map = config_map("{{ .Release.Name }}", "{{ .Values.text }}");
    let chart = t.chart("app").template("map.yaml", format!("{}\n  dropped: x\n", map.trim_end()));
    let stack = t.stack(Language::Python).await;
    let releases = [("three", HelmVersion::V3), ("four", HelmVersion::V4)];
    for (name, version) in releases {
        t.helm(version).run(format!("install {name} {chart} --set text=hello")).await;
        stack
            .run(format!("import {RELEASE} {name} {}/{name} --protect=false --generate-code=false", t.id()))
            .await
            .succeeds();
        stack.release(name, json!({"chart": chart, "values": {"text": "hello"}}));
    }
    // The engine swaps the import's default provider for a versioned one, which it does not count as a change.
    stack.run("preview --expect-no-changes").await.succeeds();
    stack.run("up --expect-no-changes").await.succeeds();
    for (name, _) in releases {
        assert_eq!(t.history(name).await, ["deployed"]);
    }

    chart.version("1.1.0").template("map.yaml", map);
    stack.up().await.succeeds();
    for (name, _) in releases {
        assert_eq!(t.get("ConfigMap", name).await["data"], json!({"value": "hello"}));
    }
}
