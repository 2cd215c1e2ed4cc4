//! The programs in `examples` do what they say.

use keelson_e2e::*;

in_both_languages!(hello_installs_its_chart);
async fn hello_installs_its_chart(language: Language) {
    let t = Test::isolated().await;
    let stack = Stack::example(t.home(), "hello", language).await;

    let up = stack.up().await;
    let statuses = up.does(Op::Create, "hello").messages(Severity::Status);
    assert_eq!(statuses.last(), Some(&""), "the finished row still shows a status");
    let greeting = t.get("Greeting", "hello").await;
    let exports = stack.exports().await;
    assert_eq!(exports["revision"], 1);
    assert!(exports["notes"].as_str().unwrap().starts_with(greeting["spec"]["message"].as_str().unwrap()));
    assert_eq!(t.get("Deployment", "hello").await["status"]["readyReplicas"], 2);
}

#[tokio::test]
async fn clusters_installs_one_release_in_each_context() {
    let (staging, production) = tokio::join!(Test::isolated(), Test::isolated());
    let clusters = [("staging", &staging), ("production", &production)];
    let home = Home::new();
    std::fs::write(home.kubeconfig(), kubeconfig_with_contexts(&clusters).to_string()).unwrap();

    for language in [Language::Python, Language::TypeScript] {
        let stack = Stack::example(&home, "clusters", language).await;
        stack.cli(r#"config set contexts ["staging","production"]"#).await;
        stack.up().await.succeeds();
        assert_eq!(stack.exports().await["revisions"], json!({"staging": 1, "production": 1}));
        for (name, t) in clusters {
            assert_eq!(t.get("Greeting", "hello").await["spec"]["message"], format!("Hello from {name}"));
        }
        stack.destroy().await.succeeds();
        assert!(!staging.exists("Deployment", "hello").await && !production.exists("Deployment", "hello").await);
    }
}

fn kubeconfig_with_contexts(clusters: &[(&str, &Test)]) -> Json {
    let entries = |list: &str| -> Vec<Json> {
        let entry = |(name, t): &(&str, &Test)| {
            let kubeconfig = t.kubeconfig(t.sandbox().admin()).replace(r#""sandbox""#, &json!(name).to_string());
            serde_json::from_str::<Json>(&kubeconfig).unwrap()[list][0].take()
        };
        clusters.iter().map(entry).collect()
    };
    json!({"clusters": entries("clusters"), "users": entries("users"), "contexts": entries("contexts")})
}
