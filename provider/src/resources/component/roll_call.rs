//! Which of a component's objects are gone from the cluster although their children are in state, as after a destroy
//! that was killed.
//!
//! The engine asks for one Diff at a time, so the first one looks all of the objects up at once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use keelson_cluster::{Object, ObjectId, ObjectRef};
use keelson_pulumi_plugin::{DiffRequest, Urn};
use tokio::sync::OnceCell;

use super::children::step::Step;
use super::names;
use crate::call::Call;

#[derive(Default)]
pub struct RollCalls(Mutex<HashMap<Urn, Arc<RollCall>>>);

struct RollCall {
    expected: Vec<ObjectRef>,
    missing: OnceCell<HashSet<ObjectId>>,
}

impl RollCalls {
    pub fn expect<'a>(&self, component: Urn, objects: impl Iterator<Item = &'a Object>) {
        let expected = objects.filter(|object| !object.removes_itself()).map(Object::reference).collect();
        let roll_call = Arc::new(RollCall { expected, missing: OnceCell::new() });
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(component, roll_call);
    }

    /// Whether the object of the child in `request` is gone, or on its way out.
    pub async fn misses(&self, call: &Call, request: &DiffRequest, object: &ObjectRef) -> Result<bool> {
        let component = names::component_of(&request.urn);
        let roll_call = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&component).cloned();
        let Some(roll_call) = roll_call else { return Ok(false) };
        let missing = roll_call.missing.get_or_try_init(|| find_missing(call, request, &roll_call.expected)).await?;
        Ok(missing.contains(&object.id()))
    }
}

async fn find_missing(call: &Call, request: &DiffRequest, expected: &[ObjectRef]) -> Result<HashSet<ObjectId>> {
    let step = Step::start(call, &request.urn, &request.inputs, None).await?;
    let live = step.metadata_of(&expected.iter().collect::<Vec<_>>()).await?;
    let missing = expected.iter().zip(live).filter(|(_, live)| live.as_ref().is_none_or(Object::is_terminating));
    Ok(missing.map(|(object, _)| object.id()).collect())
}
