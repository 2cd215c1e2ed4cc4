//! Every public chart with its default values, from preview to destroy. `KEELSON_SWEEP` takes a pattern of names.

use keelson_e2e::*;
use regex::Regex;

#[tokio::test]
#[ignore = "slow: installs every public chart"]
async fn every_chart_that_helm_installs_lives_as_a_chart_without_false_changes() {
    sweep(CHART).await;
}

#[tokio::test]
#[ignore = "slow: installs every public chart"]
async fn every_chart_that_helm_installs_lives_as_a_release_without_false_changes() {
    sweep(RELEASE).await;
}

async fn sweep(type_token: &str) {
    let Some(charts) = shared_charts() else { return };
    let wanted = Regex::new(&std::env::var("KEELSON_SWEEP").unwrap_or_default()).unwrap();
    let mut names: Vec<_> =
        charts.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| wanted.is_match(name) && charts.join(name).is_dir());
    names.sort();

    let t = Test::isolated().await;
    let (mut passed, mut failed) = (0, Vec::new());
    for name in &names {
        let archive = charts.join(name).join("chart.tgz");
        let stack = t.driver().named("sweep", name);
        let inputs =
            json!({"chart": archive, "namespace": name, "createNamespace": true, "skipAwait": true, "timeout": 120});
        let outcome = live(stack.declare(type_token, "app", inputs)).await;
        match outcome {
            Ok(()) => passed += 1,
            Err(fault) => {
                let _ = stack.set("app", "skipHooks", true).destroy().await;
                let install = format!("install app {} -n {name} --create-namespace --no-hooks", archive.display());
                if t.helm3().try_run(install).await.is_ok() {
                    println!("{name}: {fault}");
                    failed.push(name);
                } else {
                    println!("{name}: Helm does not install it either");
                }
                let _ = t.helm3().try_run(format!("uninstall app -n {name} --no-hooks")).await;
            }
        }
    }
    println!("{passed} of {} charts passed, {} failed, and Helm refuses the rest", names.len(), failed.len());
    assert!(passed > 0 && failed.is_empty(), "{failed:?}");
}

async fn live(stack: &Driver) -> Result<(), String> {
    let succeeds = |step, run: Run| if run.is_success() { Ok(run) } else { Err(format!("{step}: {:?}", run.errors)) };
    let is_quiet = |step, run: Run| {
        let changes: Vec<_> = succeeds(step, run)?.steps.into_iter().filter(|step| step.op != Op::Same).collect();
        if changes.is_empty() { Ok(()) } else { Err(format!("{step}: {changes:?}")) }
    };
    let _ = succeeds("preview", stack.preview().await)?;
    let _ = succeeds("up", stack.up().await)?;
    is_quiet("second preview", stack.preview().await)?;
    is_quiet("refresh", stack.refresh().await)?;
    succeeds("destroy", stack.destroy().await).map(drop)
}
