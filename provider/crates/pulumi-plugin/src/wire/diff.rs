//! The wire form of Diff.

use std::collections::BTreeSet;

use super::pb::diff_response::DiffChanges;
use super::pb::property_diff::Kind;
use super::structs::{decode, encode};
use super::{Wire, pb};
use crate::{Change, ChangeKind, DiffRequest, DiffResponse, Error, Result};

impl Wire for DiffRequest {
    type Message = pb::DiffRequest;

    fn encode(self) -> pb::DiffRequest {
        pb::DiffRequest {
            id: self.id,
            urn: self.urn.into(),
            olds: encode(&self.old_outputs),
            news: encode(&self.inputs),
            ignore_changes: self.ignore_changes,
            old_inputs: encode(&self.old_inputs),
        }
    }

    fn decode(message: pb::DiffRequest) -> Result<Self> {
        Ok(DiffRequest {
            urn: message.urn.into(),
            id: message.id,
            old_inputs: decode(&message.old_inputs)?,
            old_outputs: decode(&message.olds)?,
            inputs: decode(&message.news)?,
            ignore_changes: message.ignore_changes,
        })
    }
}

impl Wire for DiffResponse {
    type Message = pb::DiffResponse;

    fn encode(self) -> pb::DiffResponse {
        let properties = |include: fn(&Change) -> bool| {
            let paths = self.changes.iter().filter(|(_, change)| include(change));
            let keys: BTreeSet<&str> = paths.filter_map(|(path, _)| path.first_key()).collect();
            keys.into_iter().map(str::to_owned).collect()
        };
        pb::DiffResponse {
            replaces: properties(|change| change.replace),
            diffs: properties(|_| true),
            delete_before_replace: self.delete_before_replace,
            changes: if self.has_changes() { DiffChanges::DiffSome } else { DiffChanges::DiffNone }.into(),
            detailed_diff: self
                .changes
                .iter()
                .map(|(path, change)| (path.to_string(), encode_change(change)))
                .collect(),
            has_detailed_diff: true,
        }
    }

    fn decode(message: pb::DiffResponse) -> Result<Self> {
        let changes = message
            .detailed_diff
            .iter()
            .map(|(path, diff)| Ok((path.parse().map_err(Error::new)?, decode_change(diff))));
        Ok(DiffResponse {
            changes: changes.collect::<Result<_>>()?,
            needs_update: message.changes() == DiffChanges::DiffSome && message.detailed_diff.is_empty(),
            delete_before_replace: message.delete_before_replace,
        })
    }
}

fn encode_change(change: &Change) -> pb::PropertyDiff {
    let kind = match (change.kind, change.replace) {
        (ChangeKind::Add, false) => Kind::Add,
        (ChangeKind::Add, true) => Kind::AddReplace,
        (ChangeKind::Delete, false) => Kind::Delete,
        (ChangeKind::Delete, true) => Kind::DeleteReplace,
        (ChangeKind::Update, false) => Kind::Update,
        (ChangeKind::Update, true) => Kind::UpdateReplace,
    };
    pb::PropertyDiff { kind: kind.into(), input_diff: change.input_diff }
}

fn decode_change(diff: &pb::PropertyDiff) -> Change {
    let kind = match diff.kind() {
        Kind::Add | Kind::AddReplace => ChangeKind::Add,
        Kind::Delete | Kind::DeleteReplace => ChangeKind::Delete,
        Kind::Update | Kind::UpdateReplace => ChangeKind::Update,
    };
    let replace = matches!(diff.kind(), Kind::AddReplace | Kind::DeleteReplace | Kind::UpdateReplace);
    Change { kind, replace, input_diff: diff.input_diff }
}
