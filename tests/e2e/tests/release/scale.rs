//! Many releases at once.

use keelson_e2e::*;

const RELEASES: usize = 50;

#[tokio::test]
async fn fifty_releases_deploy_while_one_is_stuck_and_nobody_reads_the_verbose_log() {
    let t = Test::new().await;
    let stack = t.driver();
    let chart = t.chart("small").template("map.yaml", config_map("{{ .Release.Name }}", "1")).archive();
    for index in 0..RELEASES {
        stack.release(&format!("app-{index}"), json!({"chart": chart}));
    }
    let stuck = t.chart("stuck").template("web.yaml", deployment("web", "sandbox/never-ready"));
    let running = stack.release("stuck", json!({"chart": stuck})).leave_stderr_unread().start_up();

    t.until_exists("Deployment", "web").await;
    eventually("all but one are in state", async || stack.resources().len() == RELEASES || running.is_finished()).await;
    assert_eq!(t.history("stuck").await, ["pending-install"]);
    t.script_pods("ready").await;
    running.finish().await.succeeds();
    assert_eq!(t.helm4().json("list --deployed").await.as_array().unwrap().len(), RELEASES + 1);
}
