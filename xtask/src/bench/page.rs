//! The figures as Markdown, and their place in the documentation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use keelson_sandbox::toolchain::workspace;

use super::results::{Metric, Results, Samples, Work};
use super::{plot, targets};

const PAGE: &str = "docs/performance.md";
const PLOT: &str = "docs/performance.svg";
const BEGIN: &str = "<!-- Written by `cargo xtask bench --publish`, down to the next comment. -->\n";
const END: &str = "<!-- End of the figures. -->";

pub(super) fn figures(results: &Results) -> String {
    let verdicts = targets::judge(results).into_iter().map(|verdict| {
        let holds = if verdict.measured <= verdict.limit { "yes" } else { "**no**" };
        let [measured, limit] = [verdict.measured, verdict.limit].map(|value| verdict.metric.show(value));
        vec![verdict.work.to_owned(), verdict.target.to_owned(), measured, limit, holds.to_owned()]
    });
    let targets = table(&["Work", "Target", "Keelson", "Limit", "Holds"], verdicts);
    let works: String = results.0.iter().map(section).collect();
    format!("## Targets\n\n{targets}\n## Figures\n\n{works}")
}

pub(super) fn publish(results: &Results) -> Result<()> {
    let text = fs::read_to_string(workspace().join(PAGE))?;
    let parts = text.split_once(BEGIN).zip(text.split_once(END));
    let ((before, _), (_, after)) =
        parts.with_context(|| format!("{PAGE} has lost the comments around its figures"))?;
    let cores = std::thread::available_parallelism()?;
    let machine = format!("Measured on {} ({}) with {cores} cores.", std::env::consts::OS, std::env::consts::ARCH);
    let image = "![CPU time and peak memory of each subject](performance.svg)";
    fs::write(
        workspace().join(PAGE),
        format!("{before}{BEGIN}\n{image}\n\n{machine}\n\n{}{END}{after}", figures(results)),
    )?;
    Ok(fs::write(workspace().join(PLOT), plot::svg(results))?)
}

fn section(work: &Work) -> String {
    let metrics: BTreeSet<Metric> = work.subjects.values().flat_map(BTreeMap::keys).copied().collect();
    let headings: Vec<_> = ["Subject", "Runs"].into_iter().chain(metrics.iter().map(|it| it.heading())).collect();
    let rows = work.subjects.iter().map(|(subject, samples)| {
        let runs = samples.values().map(Samples::count).max().unwrap_or_default();
        let cells = metrics.iter().map(|metric| samples.get(metric).map(|it| cell(*metric, it)).unwrap_or_default());
        [subject.label().to_owned(), runs.to_string()].into_iter().chain(cells).collect()
    });
    format!("### {}\n\n{}\n", work.name, table(&headings, rows))
}

fn cell(metric: Metric, samples: &Samples) -> String {
    let spread = samples.spread().filter(|spread| *spread >= 0.005).map(|spread| format!(" ±{:.0}%", spread * 100.0));
    metric.show(samples.median()) + &spread.unwrap_or_default()
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let lines = [headings.join(" | "), vec!["---"; headings.len()].join(" | ")];
    lines.into_iter().chain(rows.map(|cells| cells.join(" | "))).map(|line| format!("| {line} |\n")).collect()
}
