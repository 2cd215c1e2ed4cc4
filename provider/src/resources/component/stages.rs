//! The order of a component's objects.

use std::collections::{BTreeMap, HashSet};

use keelson_cluster::{Cluster, ObjectRef, Operation, Result, Stage};

use super::body::Member;
use super::depends_on;

/// The state lists every dependency. Two stages with more than this many between them meet at a barrier.
const MAX_DIRECT_DEPENDENCIES: usize = 256;

/// The objects in the order of their stages, each stage with the key of the barrier before it, if it has one.
pub struct Stages(pub Vec<(Option<String>, Vec<Member>)>);

impl Stages {
    /// An object that waits for others follows all that do not wait, since those others may need any of them.
    /// `crds` are the component's own.
    pub fn of(mut members: Vec<Member>, crds: &[ObjectRef], op: &Operation) -> Self {
        let rounds = depends_on::rounds(&mut members, op);
        let last = rounds.iter().copied().max().unwrap_or_default();
        let needed: HashSet<_> = members.iter().flat_map(|member| &member.needs).map(ObjectRef::id).collect();
        let own_groups: HashSet<_> = crds.iter().filter_map(|crd| Some(crd.name.split_once('.')?.1)).collect();

        let mut by_stage: BTreeMap<(usize, Stage), Vec<Member>> = BTreeMap::new();
        for (member, round) in members.into_iter().zip(rounds) {
            let object = member.object.reference();
            let stage = Stage::of(&object);
            // What serves a webhook, or controls an instance, may be in any round.
            let is_served = stage == Stage::Admission || own_groups.contains(object.group());
            let round = if is_served && !needed.contains(&object.id()) { last } else { round };
            by_stage.entry((round, stage)).or_default().push(member);
        }
        let mut before = 0;
        let stages = by_stage.into_iter().map(|((round, stage), members)| {
            let is_dense = before > 1 && members.len() > 1 && before * members.len() > MAX_DIRECT_DEPENDENCIES;
            before = members.len();
            let suffix = if round == 0 { String::new() } else { format!("-{round}") };
            (is_dense.then(|| format!("before-{stage:?}{suffix}").to_lowercase()), members)
        });
        Self(stages.collect())
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.0.iter().flat_map(|(_, members)| members)
    }

    pub fn barriers(&self) -> Vec<String> {
        self.0.iter().filter_map(|(barrier, _)| barrier.clone()).collect()
    }
}

/// Whether an installation of these objects has come as far as its workloads, or its last stage if it has none.
/// Jobs and Pods tell nothing, since they may have been cleared away.
pub async fn has_got_far(cluster: &Cluster, op: &Operation, objects: impl Iterator<Item = &ObjectRef>) -> Result<bool> {
    let lasting: Vec<_> = objects.filter(|object| !object.runs_once()).collect();
    let Some(last) = lasting.iter().map(|object| Stage::of(object)).max() else { return Ok(true) };
    for object in lasting {
        if Stage::of(object) >= last.min(Stage::Workload) && cluster.get_metadata(op, object).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
