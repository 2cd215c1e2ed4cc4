//! A marked secret goes in by each way, and each operation is made to quote it. `KEELSON_SECRET_SEED` draws other marks.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use keelson_e2e::*;

use crate::{assert_hidden, mark, with_pod_annotations};

const LENGTHS: [usize; 4] = [8, 40, 600, 9000];
const CASES_AT_ONCE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Values,
    AllValues,
    Set,
    ValuesFile,
    Asset,
    Patches,
    Generated,
    LookedUp,
}

const WAYS: [Way; 8] =
    [Way::Values, Way::AllValues, Way::Set, Way::ValuesFile, Way::Asset, Way::Patches, Way::Generated, Way::LookedUp];

struct Case {
    t: Test,
    stack: Driver,
    chart: ChartDirectory,
    kind: &'static str,
    way: Way,
    length: usize,
    random: fastrand::Rng,
    /// Every secret that the resource has had, the present one last.
    marks: Vec<String>,
}

/// The pods log the secret and leave it as their last words. The values `refused` and `fail` have others quote it.
fn chart(t: &Test, way: Way, length: usize) -> ChartDirectory {
    let source = match way {
        Way::Generated => format!("$_ := set .Values `pw` (.Values.pw | default (randAlphaNum {length}))"),
        Way::LookedUp => {
            "$_ := set .Values `pw` ((lookup `v1` `Secret` .Release.Namespace `theirs`).data.pw | b64dec)".into()
        }
        _ => "$_ := 0".into(),
    };
    let talkative = |workload| {
        let log = format!("{LOGS}: {{{{ printf `fatal: %s, in base64 %s` $pw (print `app:` $pw | b64enc) | quote }}}}");
        with_pod_annotations(workload, &[log, format!("{TERMINATION_MESSAGE}: {{{{ quote $pw }}}}")])
    };
    let objects = [
        format!("{{{{- {source} }}}}{{{{ $pw := .Values.pw | default `none` }}}}\n"),
        annotated("note", "{{ $pw }}", config_map("settings", "{{ $pw }}")) + "  plain: visible\n",
        talkative(deployment("web", "app")) + "          env: [{name: PW, value: {{ quote $pw }} }]\n",
        annotated("helm.sh/hook-output-log-policy", "hook-failed", hook("pre-delete", talkative(job("bye", "app")))),
        when("refused", job("refused", "app") + "          imagePullPolicy: {{ quote $pw }}\n"),
        when("fail", "{{ fail (printf `no: %s %s` $pw (b64enc $pw)) }}"),
    ];
    t.chart("app").template("all.yaml", objects.concat())
}

impl Case {
    /// Declares the resource with a new secret, and with `flag` set among its values.
    async fn plant(&mut self, flag: &str) {
        let pw = mark(&mut self.random, self.length);
        let mut inputs = json!({"chart": self.chart, "values": {flag: true}, "failureGrace": 0});
        match self.way {
            Way::Values => inputs["values"]["pw"] = secret(&pw),
            Way::AllValues => inputs["values"] = secret(json!({flag: true, "pw": pw})),
            Way::Set => inputs["set"] = json!([secret(format!("other=1,pw={pw}"))]),
            Way::ValuesFile => {
                inputs["valueYamlFiles"] =
                    json!([secret(file_asset(self.t.write("private.yaml", format!("pw: {pw}"))))]);
            }
            Way::Asset => inputs["values"]["pw"] = secret(file_asset(self.t.write("password.txt", &pw))),
            Way::Patches => {
                let said = json!({LOGS: secret(format!("fatal: {pw}")), TERMINATION_MESSAGE: secret(&pw)});
                let merge = json!({"spec": {"template": {"metadata": {"annotations": said}}}});
                let patches = ["Deployment", "Job"].map(|kind| json!({"target": {"kind": kind}, "merge": merge}));
                inputs["patches"] = json!(patches);
            }
            Way::Generated if self.kind == CHART => inputs["rotation"] = flag.into(),
            Way::Generated => {}
            Way::LookedUp => {
                let metadata = json!({"name": "theirs"});
                self.t
                    .apply(
                        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"pw": pw}}),
                    )
                    .await;
            }
        }
        if self.kind == RELEASE {
            inputs["atomic"] = (flag == "atomic").into();
        }
        self.marks.extend((self.way != Way::Generated).then_some(pw));
        self.stack.declare(self.kind, "app", inputs);
    }

    /// Asserts that neither the run, nor the state, nor Helm's history shows any secret so far.
    async fn check(&mut self, run: &Run) {
        // The ReplicaSets remember what was generated.
        let last_words = |set: &Json| {
            Some(set["spec"]["template"]["metadata"]["annotations"][TERMINATION_MESSAGE].as_str()?.to_owned())
        };
        let generated: BTreeSet<_> = self.t.list("ReplicaSet").await.iter().filter_map(last_words).collect();
        let new: Vec<_> = generated.into_iter().filter(|mark| !self.marks.contains(mark)).collect();
        self.marks.extend(new);
        assert!(!self.marks.is_empty());

        let mut text = format!("{run}\n{}", self.stack.exported_state());
        if self.kind == RELEASE && !run.is_success() {
            text += &self.t.helm4().run("history app --output json").await;
        }
        self.marks.iter().for_each(|mark| assert_hidden(mark, &text));
    }

    async fn run(mut self) {
        self.plant("first").await;
        let preview = self.stack.preview().await;
        let install = self.stack.up().await;
        self.check(install.succeeds()).await;
        self.check(preview.succeeds()).await;

        // Someone pastes the secret into a plain field, and moves the variable that has it.
        let pw = self.marks[0].clone();
        self.t.patch("ConfigMap", "settings", json!({"data": {"plain": pw, "value": format!("{pw}!")}})).await;
        let container = json!({"name": "app", "image": "edited", "env": [{"name": "PW", "value": "edited"}, {"name": "OLD", "value": pw}]});
        self.t.patch("Deployment", "web", json!({"spec": {"template": {"spec": {"containers": [container]}}}})).await;
        let run = self.stack.refresh().await;
        assert!(!run.succeeds().changes().is_empty());
        self.check(&run).await;
        let run = self.stack.preview().await;
        self.check(run.succeeds()).await;

        self.t.script_pods("crash-loop").await;
        let repair = self.stack.up().await;
        self.check(repair.fails_with(["web", "log of app", "[secret]"])).await;
        self.plant("atomic").await;
        let update = self.stack.up().await;
        self.check(update.fails_with(["web", "log of app", "[secret]"])).await;
        if self.kind == RELEASE {
            update.fails_with(["Rolling back"]);
            let other = self.t.driver().named("project", "other");
            let import = other.import(RELEASE, "app", &format!("{}/app", self.t.id())).await;
            let text = import.succeeds().text() + &other.refresh().await.succeeds().text() + &other.exported_state();
            self.marks.iter().for_each(|mark| assert_hidden(mark, &text));
        }

        for (flag, words) in [("refused", "imagePullPolicy"), ("fail", "no: ")] {
            self.plant(flag).await;
            for run in [self.stack.preview().await, self.stack.up().await] {
                self.check(run.fails_with([words])).await;
            }
        }
        let run = self.stack.refresh().await;
        self.check(run.succeeds()).await;

        self.t.script_pods("exit-1").await;
        let run = self.stack.destroy().await;
        self.check(run.fails_with(["pre-delete", "log of app", "[secret]"])).await;
    }
}

async fn run_all(cases: impl Iterator<Item = (&'static str, Way, usize)>, seed: u64) {
    let run = async |(index, (kind, way, length)): (usize, (&'static str, Way, usize))| {
        eprintln!("seed {seed}: {kind} {way:?} of {length}");
        let t = Test::new().await;
        let random = fastrand::Rng::with_seed(seed + index as u64);
        Case { stack: t.driver(), chart: chart(&t, way, length), t, kind, way, length, random, marks: Vec::new() }
            .run()
            .await;
    };
    stream::iter(cases.enumerate()).for_each_concurrent(CASES_AT_ONCE, run).await;
}

fn seed() -> u64 {
    std::env::var("KEELSON_SECRET_SEED").map_or(1, |seed| seed.parse().unwrap())
}

/// Each way with one of the lengths, which the seed shifts.
async fn each_way(kind: &'static str, shift: u64) {
    let lengths = LENGTHS.into_iter().cycle().skip(((seed() + shift) % 4) as usize);
    run_all(WAYS.into_iter().zip(lengths).map(|(way, length)| (kind, way, length)), seed()).await;
}

#[tokio::test]
async fn a_secret_planted_in_a_release_comes_out_nowhere() {
    each_way(RELEASE, 0).await;
}

#[tokio::test]
async fn a_secret_planted_in_a_chart_comes_out_nowhere() {
    each_way(CHART, 1).await;
}

#[tokio::test]
#[ignore = "slow: 64 cases"]
async fn a_secret_of_each_length_planted_by_each_way_comes_out_nowhere() {
    let cases = |kind| WAYS.into_iter().flat_map(move |way| LENGTHS.map(|length| (kind, way, length)));
    run_all([RELEASE, CHART].into_iter().flat_map(cases), seed()).await;
}
