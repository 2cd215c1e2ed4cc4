//! `template` beside `helm template`: the public charts whose output is fixed, and made-up charts at two sizes.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use keelson_sandbox::toolchain::Tool;

use super::Subject::{Helm, Keelson};
use super::meter::{Meter, Usage};
use super::results::{Metric, Results};
use super::{Bench, Subject, isolate};

pub(super) const MEAN: &str = "Rendering a public chart: the geometric mean of the cases";
pub(super) const LEAST_FASTER: &str = "Rendering a public chart: the case that gains least time";
pub(super) const LEAST_SMALLER: &str = "Rendering a public chart: the case that saves least memory";
const FLAGS: [&str; 5] = ["--namespace", "ns", "--kube-version", "1.34.3", "--include-crds"];

/// A made-up chart at one size and at ten times that.
pub(super) struct Scaling {
    pub works: [&'static str; 2],
    size: usize,
    write: fn(&Path, usize) -> std::io::Result<()>,
}

pub(super) const SCALING: [Scaling; 3] = [
    Scaling { works: ["Rendering 500 templates", "Rendering 5,000 templates"], size: 500, write: many_templates },
    Scaling { works: ["Rendering 10,000 values", "Rendering 100,000 values"], size: 10_000, write: many_values },
    Scaling { works: ["Rendering 2,000 tpl calls", "Rendering 20,000 tpl calls"], size: 2_000, write: many_tpl_calls },
];

pub(super) fn measure(bench: &Bench, results: &mut Results) -> Result<()> {
    let runner = Runner { bench, meter: Meter::new()?, home: tempfile::tempdir()? };
    public_charts(&runner, results)?;
    for Scaling { works, size, write } in SCALING {
        for (work, size) in works.into_iter().zip([size, size * 10]) {
            let chart = tempfile::tempdir()?;
            fs::create_dir(chart.path().join("templates"))?;
            fs::write(chart.path().join("Chart.yaml"), "apiVersion: v2\nname: made-up\nversion: 1.0.0\n")?;
            write(chart.path(), size)?;
            for (subject, usage) in runner.interleave(chart.path(), None)? {
                results.record_usage(work, subject, usage);
            }
        }
    }
    Ok(())
}

struct Runner<'a> {
    bench: &'a Bench,
    meter: Meter,
    home: tempfile::TempDir,
}

impl Runner<'_> {
    /// The subjects take turns, so that a change in the machine's load meets both.
    fn interleave(&self, chart: &Path, values: Option<&Path>) -> Result<Vec<(Subject, Usage)>> {
        let turns = (0..self.bench.runs).flat_map(|_| self.bench.among(&[Keelson, Helm]));
        turns.map(|subject| Ok((subject, self.render(subject, chart, values)?))).collect()
    }

    fn render(&self, subject: Subject, chart: &Path, values: Option<&Path>) -> Result<Usage> {
        let program = if subject == Helm { Tool::Helm4.path()? } else { self.bench.plugin.clone() };
        let mut command = self.meter.command(program)?;
        command.args(["template", "rel"]).arg(chart).args(FLAGS);
        command.args(values.into_iter().flat_map(|values| [Path::new("-f"), values]));
        let output = isolate(&mut command, self.home.path()).stdout(Stdio::null()).output()?;
        let problem = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} cannot render {}: {problem}", subject.label(), chart.display());
        self.meter.take()
    }
}

fn public_charts(runner: &Runner<'_>, results: &mut Results) -> Result<()> {
    let Bench { charts, every, .. } = runner.bench;
    let table = fs::read_to_string(charts.join("cases.tsv")).context("there is no cases.tsv: give --charts")?;
    let rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let mut cases = Results::default();
    for row in rows.filter(|row| row.get(2) == Some(&"yes")).step_by(*every) {
        let values = (row[1] != "-").then(|| charts.join(row[0]).join(row[1]));
        for (subject, usage) in runner.interleave(&runner.bench.public_chart(row[0])?, values.as_deref())? {
            cases.record_quietly(&row[..2].join(" "), subject, usage);
        }
    }
    for subject in runner.bench.among(&[Keelson, Helm]) {
        let mean = |metric| geometric_mean(cases.0.iter().filter_map(|case| cases.median(&case.name, subject, metric)));
        let [wall, cpu] = [Metric::Wall, Metric::Cpu].map(|metric| Duration::from_secs_f64(mean(metric)));
        results.record_usage(MEAN, subject, Usage { wall, cpu, peak_bytes: mean(Metric::Peak) as u64 });
    }
    record_worst(&cases, Metric::Wall, LEAST_FASTER, results);
    record_worst(&cases, Metric::Peak, LEAST_SMALLER, results);
    Ok(())
}

/// Records, as `work`, the case in which Helm's figure is the smallest multiple of ours, and prints the next ones.
fn record_worst(cases: &Results, metric: Metric, work: &str, results: &mut Results) {
    let gain = |name: &str| Some(cases.median(name, Helm, metric)? / cases.median(name, Keelson, metric)?);
    let mut gains: Vec<_> = cases.0.iter().filter_map(|case| Some((gain(&case.name)?, case.name.as_str()))).collect();
    gains.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (gain, name) in gains.iter().take(5) {
        println!("{}, {name}: Helm takes {gain:.1} times as much", metric.heading());
    }
    let Some((_, worst)) = gains.first() else { return };
    for subject in [Keelson, Helm] {
        for metric in [Metric::Wall, Metric::Cpu, Metric::Peak] {
            cases
                .median(worst, subject, metric)
                .into_iter()
                .for_each(|median| results.record(work, subject, metric, median));
        }
    }
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len().max(1) as f64).exp()
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{data}\n")
}

fn many_templates(chart: &Path, count: usize) -> std::io::Result<()> {
    (0..count).try_for_each(|number| {
        let definition =
            format!("{{{{- define \"part{number}\" }}}}owner: {{{{ .Release.Name | quote }}}}{{{{ end }}}}\n");
        let object =
            config_map(&format!("map-{number}"), &format!("  {{{{- include \"part{number}\" . | nindent 2 }}}}"));
        fs::write(chart.join(format!("templates/{number}.yaml")), definition + &object)
    })
}

fn many_values(chart: &Path, count: usize) -> std::io::Result<()> {
    let mut values = "settings:\n".to_owned();
    for number in 0..count {
        let _ = writeln!(values, "  key{number}: value {number}");
    }
    fs::write(chart.join("values.yaml"), values)?;
    fs::write(chart.join("templates/all.yaml"), config_map("all", "  {{- toYaml .Values.settings | nindent 2 }}"))
}

/// Each call has a text of its own, so that none is served from a cache.
fn many_tpl_calls(chart: &Path, count: usize) -> std::io::Result<()> {
    let call = r#"key{{ . }}: {{ tpl (printf "{{ .Release.Name }}-%d" .) $ }}"#;
    let data = format!("  {{{{- range until {count} }}}}\n  {call}\n  {{{{- end }}}}");
    fs::write(chart.join("templates/all.yaml"), config_map("all", &data))
}
