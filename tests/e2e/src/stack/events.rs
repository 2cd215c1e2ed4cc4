//! Reads the engine's event log.

use keelson_pulumi_plugin::Urn;
use serde_json::Value as Json;

use crate::{LogEntry, Op, Run, Severity, Step};

/// The steps, messages and errors in a log, which a kill may have cut short.
pub(super) fn read(log: &str) -> Run {
    let mut run = Run::default();
    for event in log.lines().filter_map(|line| serde_json::from_str::<Json>(line).ok()) {
        run.steps.extend(step(&event["resOutputsEvent"]["metadata"]));
        match message(&event["diagnosticEvent"]) {
            Some(entry) if entry.severity == Severity::Error => run.errors.push(entry.message),
            entry => run.logs.extend(entry),
        }
    }
    run
}

fn step(metadata: &Json) -> Option<Step> {
    let urn = Urn::from(metadata["urn"].as_str()?);
    let op = match metadata["op"].as_str()? {
        "same" | "read" | "refresh" => Op::Same,
        "create" => Op::Create,
        "update" => Op::Update,
        "replace" => Op::Replace,
        "delete" => Op::Delete,
        "import" => Op::Import,
        // The two halves of a replacement.
        _ => return None,
    };
    let paths = metadata["detailedDiff"].as_object().into_iter().flat_map(|diff| diff.keys().cloned()).collect();
    (urn.type_token() != "pulumi:pulumi:Stack").then_some(Step { op, urn, paths })
}

fn message(diagnostic: &Json) -> Option<LogEntry> {
    let severity = match diagnostic["severity"].as_str()? {
        _ if diagnostic["ephemeral"] == true => Severity::Status,
        "error" => Severity::Error,
        "warning" => Severity::Warning,
        "debug" => return None,
        _ => Severity::Info,
    };
    let message = diagnostic["message"].as_str()?.trim_end().to_owned();
    Some(LogEntry { severity, urn: diagnostic["urn"].as_str().map(Urn::from), message })
}
