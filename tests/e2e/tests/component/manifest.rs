//! Plain YAML as a Manifest.

use keelson_e2e::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{child, object_changes, value_of};

fn inline(name: &str, value: Json) -> Json {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"value": value}})
}

/// The URL of a server that answers every request with `body`.
async fn serve(body: String) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/all.yaml", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.read(&mut [0; 4096]).await;
            let reply = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len());
            let _ = stream.write_all(reply.as_bytes()).await;
        }
    });
    url
}

#[tokio::test]
async fn files_globs_urls_text_and_objects_become_children() {
    let t = Test::new().await;
    t.write("k8s/windows.yaml", format!("\u{feff}# A comment\n{}", config_map("windows", "1")).replace('\n', "\r\n"));
    t.write(
        "k8s/wide.yaml",
        format!("\u{feff}{}", config_map("wide", "1")).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    t.write("k8s/none.yaml", "{apiVersion: v1, kind: List, items: []}");
    t.write("k8s/mac.yaml", (config_map("mac1", "1") + &config_map("mac2", "1")).replace('\n', "\r"));
    let escaped = inline("json2", json!("SMILE")).to_string().replace("SMILE", r"\/\ud83d\ude00");
    t.write("k8s/stream.yaml", format!("{}\n{escaped}\n", inline("json1", json!("1"))));
    t.write(
        "list[1].json",
        json!({"apiVersion": "v1", "kind": "List", "items": [inline("listed", json!("1"))]}).to_string(),
    );
    let url = serve(custom_resource(&t.group(), "Widget", "w") + &crd(&t.group(), "Widget")).await;
    let inputs = json!({
        "files": ["k8s/*.yaml", "list[1].json", url],
        "yaml": hook("post-install", config_map("text", "1")) + &deployment("web", "app"),
        "objects": [inline("inline", secret("hunter2-hunter2"))],
        "patches": [{"target": {"name": "text"}, "merge": {"data": {"value": secret("patched-hunter2")}}}],
    });
    let stack = t.driver();
    stack.declare(MANIFEST, "all", inputs).preview().await.succeeds();
    stack.up().await.succeeds();

    assert_eq!(
        t.names("ConfigMap").await,
        ["inline", "json1", "json2", "listed", "mac1", "mac2", "text", "wide", "windows"]
    );
    assert_eq!(value_of(&t, "ConfigMap", "json2").await, "/😀");
    assert_eq!(value_of(&t, "ConfigMap", "text").await, "patched-hunter2");
    assert_eq!(stack.outputs("all")["resources"]["Deployment"]["web"]["status"]["readyReplicas"], 1);
    assert!(t.exists("Widget", "w").await && !stack.exported_state().contains("hunter2"));
    stack.preview().await.changes_nothing();
    stack.refresh().await.changes_nothing();
    stack.destroy().await.succeeds();
    assert_eq!(t.names("ConfigMap").await, [""; 0]);
}

#[tokio::test]
async fn an_unknown_part_changes_only_what_it_is_in() {
    let t = Test::new().await;
    let stack = t.driver();
    stack.declare(MANIFEST, "all", json!({"yaml": config_map("text", "1"), "objects": [inline("inline", json!("1"))]}));
    stack.up().await.succeeds();

    stack.set("all", "yaml", unknown()).set("all", "objects", [inline("inline", unknown()), unknown()]);
    assert_eq!(
        object_changes(&stack.preview().await),
        [(Op::Update, child(&t, "all", "ConfigMap", "inline").as_str())]
    );
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_an_error_and_deletes_nothing() {
    let t = Test::new().await;
    t.write("k8s/a.yaml", config_map("a", "1"));
    t.write("broken.yaml", "kind: [");
    let stack = t.driver();
    stack.declare(MANIFEST, "all", json!({"files": ["k8s/*.yaml"]})).up().await.succeeds();
    for (file, words) in
        [("k8s/*.yml", "no file matches"), ("k8s", "directory"), ("b.yaml", "b.yaml"), ("broken.yaml", "line")]
    {
        stack.set("all", "files", [file]).up().await.fails_with([words]);
    }
    assert!(t.exists("ConfigMap", "a").await);
}

#[tokio::test]
async fn a_file_that_has_lost_its_objects_is_an_error_and_deletes_nothing() {
    let t = Test::new().await;
    let (a, b) = (config_map("a", "1"), config_map("b", "1"));
    t.write("k8s/a.yaml", a.clone() + &b);
    t.write("k8s/c.yaml", config_map("c", "1"));
    let stack = t.driver();
    stack.declare(MANIFEST, "all", json!({"files": ["k8s/*.yaml"], "yaml": config_map("d", "1")}));
    stack.up().await.succeeds();

    stack.set("all", "yaml", "").up().await.fails_with(["`yaml` is empty"]);
    stack.set("all", "yaml", config_map("d", "1"));
    let from_kubectl = "apiVersion: v1\nitems: []\nkind: List\nmetadata:\n  resourceVersion: \"\"\n";
    for text in ["", " \n", "\u{feff}", "---\n# Source: a.yaml\n", "null\n", "{}", from_kubectl] {
        t.write("k8s/a.yaml", text);
        stack.up().await.fails_with(["k8s/a.yaml is empty"]);
    }
    for joint in ["", "...\n"] {
        t.write("k8s/a.yaml", a.clone() + joint + b.trim_start_matches("---\n"));
        stack.up().await.fails_with(["k8s/a.yaml", "put a line ---"]);
    }
    assert_eq!(t.names("ConfigMap").await, ["a", "b", "c", "d"]);

    stack.declare(MANIFEST, "all", json!({"files": []})).up().await.succeeds();
    assert_eq!(t.names("ConfigMap").await, [""; 0]);
}

#[tokio::test]
async fn secret_text_is_applied_with_a_warning_and_stays_out_of_state() {
    let t = Test::new().await;
    let stack = t.driver();
    stack.declare(MANIFEST, "all", json!({"yaml": secret(config_map("a", "hunter2-hunter2"))}));
    stack.up().await.succeeds().warns(["secret as a whole"]);
    assert_eq!(value_of(&t, "ConfigMap", "a").await, "hunter2-hunter2");
    assert!(!stack.exported_state().contains("hunter2"));
}

#[tokio::test]
async fn an_objects_field_may_have_the_name_of_another_childs_input() {
    let t = Test::new().await;
    let widget = custom_resource(&t.group(), "Widget", "w") + "details: mine\n";
    let stack = t.driver();
    stack.declare(MANIFEST, "all", json!({"yaml": crd(&t.group(), "Widget") + &widget})).up().await.succeeds();
    assert_eq!(t.get("Widget", "w").await["details"], "mine");
}
