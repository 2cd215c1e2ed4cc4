//! Many releases at once.

use keelson_e2e::*;
use keelson_sandbox::web::{Reply, WebServer};

const RELEASES: usize = 50;

#[tokio::test]
async fn fifty_releases_of_one_repository_deploy_while_one_is_stuck_and_nobody_reads_the_verbose_log() {
    let t = Test::new().await;
    let stack = t.driver();
    let small = t.chart("small").template("map.yaml", config_map("{{ .Release.Name }}", "1"));
    t.write("repository/small-1.0.0.tgz", std::fs::read(small.archive()).unwrap());
    t.helm4().run("repo index repository").await;
    let root = t.directory().join("repository");
    let repository = WebServer::start(None, move |request| {
        std::fs::read(root.join(&request.path()[1..])).map_or_else(|_| Reply::status(404), Reply::ok)
    });
    let repository = repository.unwrap();
    for index in 0..RELEASES {
        stack.release(&format!("app-{index}"), json!({"chart": "small", "repositoryOpts": {"repo": repository.url()}}));
    }
    let stuck = t.chart("stuck").template("web.yaml", deployment("web", "sandbox/never-ready"));
    let running = stack.release("stuck", json!({"chart": stuck})).leave_stderr_unread().start_up();

    t.until_exists("Deployment", "web").await;
    eventually("all but one are in state", async || stack.resources().len() == RELEASES || running.is_finished()).await;
    assert_eq!(t.history("stuck").await, ["pending-install"]);
    t.script_pods("ready").await;
    running.finish().await.succeeds();
    assert_eq!(t.helm4().json("list --deployed").await.as_array().unwrap().len(), RELEASES + 1);
    let requests = repository.take_requests();
    assert_eq!(requests.iter().map(|request| request.path()).collect::<Vec<_>>(), ["/index.yaml", "/small-1.0.0.tgz"]);
}
