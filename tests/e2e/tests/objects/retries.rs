//! What the next `up` does with Jobs and Pods, which run only once.

use keelson_e2e::*;

use crate::{assert_at_rest, declare};

for_release_and_chart!(
    a_failed_job_runs_again_and_no_other,
    a_failed_pod_runs_again,
    a_failed_job_that_removed_itself_runs_again,
    a_failed_job_that_is_not_awaited_stays,
);

async fn a_failed_job_runs_again_and_no_other(resource: &str) {
    let t = Test::new().await;
    let jobs = |image| job("seed", "sandbox/exit-0") + &job("migrate", image);
    let chart = t.chart("app").template("jobs.yaml", jobs("sandbox/exit-1"));
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.up().await.fails_with(["migrate"]);
    let (seed, migrate) = (t.uid("Job", "seed").await, t.uid("Job", "migrate").await);

    stack.up().await.fails_with(["migrate"]);
    let second = t.uid("Job", "migrate").await;
    assert_ne!(second, migrate);

    chart.template("jobs.yaml", jobs("sandbox/exit-0"));
    let announcement = if resource == RELEASE { "+- Job ID/migrate" } else { "Job ID/migrate has failed" };
    stack.preview().await.succeeds().says([announcement.replace("ID", t.id())]);
    assert_eq!(t.uid("Job", "migrate").await, second);
    stack.up().await.succeeds();
    assert_eq!(t.uid("Job", "seed").await, seed);
    assert_at_rest(&stack).await;
}

async fn a_failed_pod_runs_again(resource: &str) {
    let t = Test::new().await;
    let spec = json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "app"}]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "seed"}, "spec": spec});
    let stack = declare(&t, resource, json!({"chart": t.chart("app").template("pod.yaml", pod.to_string())}));
    t.script_pods("exit-1").await;
    stack.up().await.fails_with(["Pod", "seed"]);

    t.script_pods("exit-0").await;
    stack.up().await.succeeds();
    assert_at_rest(&stack).await;
}

async fn a_failed_job_that_removed_itself_runs_again(resource: &str) {
    let t = Test::new().await;
    let stack = declare(&t, resource, json!({"chart": t.chart("app").template("job.yaml", fleeting("seed"))}));
    t.script_pods("exit-1").await;
    stack.up().await.fails_with(["seed"]);
    t.until_gone("Job", "seed").await;

    t.script_pods("exit-0").await;
    stack.up().await.succeeds();
    assert_at_rest(&stack).await;
}

async fn a_failed_job_that_is_not_awaited_stays(resource: &str) {
    let t = Test::new().await;
    let optional = annotated("pulumi.com/skipAwait", "true", job("optional", "sandbox/exit-1"));
    let all = |image| optional.clone() + &job("migrate", image);
    let chart = t.chart("app").template("jobs.yaml", all("sandbox/exit-1"));
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.up().await.fails_with(["migrate"]);
    let failed = t.until("Job", "optional", |job| job["status"]["conditions"].is_array()).await;

    chart.template("jobs.yaml", all("sandbox/exit-0"));
    stack.up().await.succeeds();
    assert_eq!(t.uid("Job", "optional").await, failed["metadata"]["uid"]);
    assert_at_rest(&stack).await;
}

#[tokio::test]
async fn a_chart_remembers_through_a_failure_that_a_job_completed() {
    let t = Test::new().await;
    let chart = t.chart("app").template("seed.yaml", fleeting("seed"));
    let stack = declare(&t, CHART, json!({"chart": chart}));
    stack.up().await.succeeds();

    chart.template("more.yaml", fleeting("index") + &hook("post-upgrade", job("verify", "sandbox/exit-1")));
    stack.up().await.fails_with(["verify"]);
    expire_traces(&t, &["seed", "index"]).await;

    chart.template("more.yaml", fleeting("index"));
    stack.up().await.succeeds();
}

#[tokio::test]
async fn a_chart_says_how_to_rerun_a_job_that_left_no_trace() {
    let t = Test::new().await;
    let stack = declare(&t, CHART, json!({"chart": t.chart("app").template("job.yaml", fleeting("seed"))}));
    t.script_pods("exit-1").await;
    stack.up().await.fails_with(["seed"]);
    expire_traces(&t, &["seed"]).await;

    t.script_pods("exit-0").await;
    stack.up().await.fails_with(["no event says that it completed", "--replace"]);
    stack.replace(&format!("app:Job.batch/{}/seed", t.id())).await.succeeds();
}

fn fleeting(name: &str) -> String {
    job(name, "app") + "  ttlSecondsAfterFinished: 0\n"
}

/// Does what an hour does to Jobs that remove themselves.
async fn expire_traces(t: &Test, jobs: &[&str]) {
    for job in jobs {
        t.until_gone("Job", job).await;
    }
    for event in t.names("Event").await {
        t.delete("Event", &event).await;
    }
}
