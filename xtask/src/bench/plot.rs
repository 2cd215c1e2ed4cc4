//! Bars for CPU and memory, a group for each work.

use super::Subject;
use super::cluster::work;
use super::results::{Metric, Results};

const SHOWN: [&str; 6] =
    [work::CERT_MANAGER, work::PROMETHEUS, work::UPGRADE, work::CHART, work::HUNDRED, work::LARGE_CRDS];
const SUBJECTS: [(Subject, &str); 3] =
    [(Subject::Keelson, "#0072b2"), (Subject::Helm, "#999999"), (Subject::Peer, "#e69f00")];
/// Each metric, and where its bars start.
const PANELS: [(Metric, usize); 2] = [(Metric::Cpu, 140), (Metric::Peak, 470)];
const LONGEST_BAR: f64 = 250.0;
const LINE: usize = 18;

pub(super) fn svg(results: &Results) -> String {
    let mut y = LINE + 4;
    let mut shapes: Vec<_> = PANELS.iter().map(|(metric, x)| text(*x, y, "bold", metric.heading())).collect();
    for work in SHOWN {
        let measured = SUBJECTS.iter().filter(|(subject, _)| results.median(work, *subject, Metric::Cpu).is_some());
        for (position, (subject, colour)) in measured.enumerate() {
            if position == 0 {
                y += LINE + 8;
                shapes.push(text(12, y, "bold", work));
            }
            y += LINE;
            shapes.push(text(12, y, "normal", subject.label()));
            for (metric, x) in PANELS {
                let value = |subject| results.median(work, subject, metric).unwrap_or_default();
                // Each group has its own scale, from zero to its largest figure.
                let largest = SUBJECTS.iter().map(|(subject, _)| value(*subject)).fold(f64::MIN_POSITIVE, f64::max);
                let width = (value(*subject) / largest * LONGEST_BAR).ceil() as usize;
                shapes.push(format!(r#"<rect x="{x}" y="{}" width="{width}" height="13" fill="{colour}"/>"#, y - 11));
                shapes.push(text(x + width + 6, y, "normal", &metric.show(value(*subject))));
            }
        }
    }
    let size = format!(r#"width="800" height="{}""#, y + LINE);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect {size} fill=\"white\"/>\n{}\n</svg>\n",
        shapes.join("\n")
    )
}

fn text(x: usize, y: usize, weight: &str, text: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" font-weight="{weight}">{text}</text>"#)
}
