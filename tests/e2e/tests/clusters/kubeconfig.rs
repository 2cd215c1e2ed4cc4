//! Every form of kubeconfig, and what is said of a bad one.

use keelson_e2e::*;

use crate::{assert_connects, direct, unconnected};

fn yaml(t: &Test) -> String {
    let admin = t.sandbox().admin();
    t.write("kube/ca.pem", &admin.certificate_authority);
    t.write("kube/token", format!("{}\n", admin.token().unwrap()));
    dedent(&format!(
        "
        # Paths are relative to this file.
        current-context: elsewhere
        clusters:
          - {{name: here, cluster: {{server: '{}', certificate-authority: ca.pem}}}}
        users:
          - {{name: me, user: {{tokenFile: token}}}}
        contexts:
          - {{name: elsewhere, context: {{cluster: missing, user: me}}}}
          - {{name: here, context: {{cluster: here, user: me, namespace: {}}}}}
        ",
        admin.server,
        t.id()
    ))
}

#[tokio::test]
async fn a_file_works_however_it_was_saved_and_gives_its_contexts_namespace() {
    let t = Test::new().await;
    let text = yaml(&t);
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16] {
        let stack = unconnected(&t);
        stack
            .configure("kubeconfig", t.write("kube/config", bytes))
            .configure("context", "here")
            .configure("namespace", Json::Null);
        assert_connects(&t, &stack).await;
    }
}

#[tokio::test]
async fn several_files_are_merged_as_a_list_a_path_list_or_the_environment() {
    let t = Test::new().await;
    let paths = [t.write("first", "current-context: here\n"), t.write("empty", ""), t.write("kube/config", yaml(&t))];
    let joined = std::env::join_paths(&paths).unwrap().into_string().unwrap();

    assert_connects(&t, unconnected(&t).configure("kubeconfig", &paths)).await;
    assert_connects(&t, unconnected(&t).configure("kubeconfig", &joined)).await;
    assert_connects(&t, unconnected(&t).env("KUBECONFIG", &joined)).await;
}

#[tokio::test]
async fn contents_work_as_json_and_as_yaml() {
    let t = Test::new().await;
    let document = t.sandbox().admin().kubeconfig_json();
    let as_yaml: String =
        document.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    for contents in [document.to_string(), as_yaml] {
        assert_connects(&t, unconnected(&t).configure("kubeconfig", secret(contents))).await;
    }
}

#[tokio::test]
async fn a_bad_connection_says_why_and_never_falls_back_to_the_ambient_cluster() {
    let t = Test::new().await;
    let ambient = t.proxy();
    t.use_kubeconfig(ambient.access());
    let good = t.sandbox().admin().kubeconfig();
    let huge = t.write("huge", "");
    std::fs::File::create(&huge).unwrap().set_len(17 << 20).unwrap();
    let cases = [
        (json!({"kubeconfig": huge}), "larger than"),
        (json!({"connection": direct(t.sandbox().admin(), json!({"tokenFile": huge}))}), "larger than"),
        (json!({"kubeconfig": ""}), "empty"),
        (json!({"kubeconfig": []}), "empty"),
        (json!({"kubeconfig": "{}"}), "no cluster"),
        (json!({"kubeconfig": "no-such-file"}), "no-such-file"),
        (json!({"kubeconfig": "users:\n- user: {token: hunter2\nclusters: 1"}), "line"),
        (json!({"kubeconfig": "hunter2".repeat(100)}), "not a valid kubeconfig"),
        (json!({"kubeconfig": good, "context": "typo"}), "it has sandbox"),
        (json!({"kubeconfig": good, "inCluster": true}), "only one"),
        (json!({"inCluster": true}), "not a pod"),
        (json!({"connection": {"host": ""}}), "server address"),
        (json!({"connection": {"host": t.sandbox().admin().server, "caCertificate": "hunter2!"}}), "PEM"),
    ];
    for (config, cause) in cases {
        let stack = unconnected(&t);
        stack.env("KUBECONFIG", t.home().kubeconfig().display());
        config.as_object().unwrap().iter().for_each(|(input, value)| _ = stack.configure(input, value));
        let run = stack.up().await;
        assert!(!run.fails_with([cause]).text().contains("hunter2"), "{run}");
    }
    assert!(ambient.requests().is_empty());
}
