//! Many releases at once.

use keelson_e2e::*;

/// Declares `count` small releases, and the release `stuck`, which never gets ready.
fn declare(t: &Test, stack: &Driver, count: usize) {
    let chart = t.chart("small").template("map.yaml", config_map("{{ .Release.Name }}", "1")).archive();
    for index in 0..count {
        stack.release(&format!("app-{index}"), json!({"chart": chart}));
    }
    let stuck = t.chart("stuck").template("web.yaml", deployment("web", "sandbox/never-ready"));
    stack.release("stuck", json!({"chart": stuck}));
}

async fn all_deploy_while_one_is_stuck(t: &Test, stack: &Driver, count: usize) {
    declare(t, stack, count);
    let running = stack.start_up();
    eventually("all but one are in state", async || stack.resources().len() == count || running.is_finished()).await;
    assert_eq!(t.history("stuck").await, ["pending-install"]);
    t.script_pods("ready").await;
    running.finish().await.succeeds();
    assert_eq!(t.helm4().json("list --deployed --max 1000").await.as_array().unwrap().len(), count + 1);
}

#[tokio::test]
async fn fifty_releases_deploy_at_once_while_nobody_reads_the_verbose_log() {
    let t = Test::new().await;
    all_deploy_while_one_is_stuck(&t, t.driver().leave_stderr_unread(), 50).await;
}

/// Throttles some requests and drops the connection of others.
fn disturb(proxy: &Proxy) {
    let mut random = fastrand::Rng::with_seed(1);
    proxy.inject(move |_| match random.u8(..100) {
        0..5 => Some(Fault::Throttle(1)),
        5..7 => Some(Fault::Reset),
        7..9 => Some(Fault::LostReply),
        _ => None,
    });
}

#[tokio::test]
#[ignore = "slow: a hundred releases under the real engine"]
async fn a_hundred_releases_deploy_in_one_run_through_a_throttling_and_dropping_proxy() {
    let t = Test::new().await;
    let proxy = t.proxy();
    t.use_kubeconfig(proxy.access());
    let chart = t.chart("small").template("web.yaml", deployment("{{ .Release.Name }}", "sandbox/ready"));
    let stack = t.stack(Language::Python).await;
    stack.code(format!("for index in range(100):\n    keelson.Release(f'app-{{index}}', chart='{chart}')\n"));
    disturb(&proxy);
    stack.run("up --parallel 100").await.succeeds();
    assert!(proxy.matching(|request| request.fault.is_some()).len() > 20);

    proxy.heal();
    assert_eq!(t.helm4().json("list --deployed").await.as_array().unwrap().len(), 100);
}
