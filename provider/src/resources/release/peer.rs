//! Moving a `helm.sh/v3:Release` of pulumi-kubernetes: reading its state, and stopping the mistakes that would lose it.

use anyhow::{Result, bail, ensure};
use keelson_pulumi_plugin::{Map, Value};
use keelson_release::{History, Stamp, Status};

use super::check::{CHART_NAME, RESOLVED, VALUES_DIGEST, VERSION, values_digest};
use super::fields::Fields;
use super::state::State;
use super::subject::{Before, Subject};

/// The length of the random suffix with which pulumi-kubernetes names a release.
const SUFFIX_DIGITS: usize = 8;

/// The state that a moving release starts with.
pub fn state(inputs: &Map) -> State {
    let has_secrets = inputs.get("values").is_some_and(Value::contains_secret);
    let sensitive = if has_secrets { Fields::All } else { Fields::default() };
    State { token: Stamp::token_after(None), inherited: true, sensitive, ..State::default() }
}

/// Inputs that pulumi-kubernetes stored, as our Check would have. `None` if they are ours already.
pub fn translate(inputs: &Map, outputs: &Map) -> Option<Map> {
    if inputs.contains_key(RESOLVED) {
        return None;
    }
    let status = |key| outputs.get("status").and_then(|status| status.get(key)).cloned().unwrap_or_default();
    // Its Check has merged the files into `values`.
    let values = inputs.get("values").filter(|values| !values.is_null()).map_or(serde_json::json!({}), Value::to_json);
    let resolved =
        [(CHART_NAME, status("chart")), (VERSION, status("version")), (VALUES_DIGEST, values_digest(&values).into())];
    let mut inputs = inputs.clone();
    inputs.insert(RESOLVED.to_owned(), Value::object(resolved));
    if let Some(command) = inputs.remove("postrender").filter(|command| command.as_str() != Some("")) {
        inputs.insert("postRenderer".to_owned(), Value::object([("command", command)]));
    }
    Some(inputs)
}

fn revision(before: &Before) -> Option<u32> {
    Some(before.outputs.get("status")?.get("revision")?.as_f64()? as u32)
}

/// Whether the last revision is the deployed one that pulumi-kubernetes has in its state.
pub fn is_current(before: &Before, history: &History) -> bool {
    history.last().is_some_and(|last| last.status == Status::Deployed && Some(last.number) == revision(before))
}

/// Fails if a moving release is not in this cluster. Its state does not say which cluster it was in.
pub async fn check_presence(subject: &Subject<'_>, before: &Before<'_>, history: &History) -> Result<()> {
    if !before.is_moving() {
        return Ok(());
    }
    let has_revision = history.current().is_some_and(|last| last.number >= revision(before).unwrap_or(0));
    let is_known = history.revisions().iter().any(|old| old.by_pulumi_kubernetes) || history.stamp().is_some();
    // The helm CLI takes the peer's name off a record when it supersedes it.
    let was_upgraded_by_hand = history.last().map(|last| last.number) > revision(before);
    ensure!(
        has_revision && (is_known || was_upgraded_by_hand),
        "the release {} is moving from pulumi-kubernetes, but is not in the cluster at {}. Give the Keelson provider \
         the `kubeconfig` and `context` that the kubernetes provider had (`keelson:context` for `kubernetes:context`). \
         If the release is really gone, run `pulumi refresh` before changing the program",
        subject.id(),
        subject.call.cluster(&subject.op).await?.server(),
    );
    Ok(())
}

/// Fails if the subject looks like a release that pulumi-kubernetes auto-named, and that the engine would now delete.
pub async fn check_no_auto_named_twin(subject: &Subject<'_>) -> Result<()> {
    let (id, apply) = (subject.id(), &subject.inputs.value.install.apply);
    if subject.before.is_some() || apply.adopt && apply.adopt_from_pulumi_kubernetes {
        return Ok(());
    }
    let cluster = subject.call.cluster(&subject.op).await?;
    let releases = subject.call.context.listings.of(&cluster, &subject.op, &id.namespace).await?;
    let mut names = releases.iter().filter(|(_, history)| history.managed_by_pulumi_kubernetes()).map(|(name, _)| name);
    let is_twin = |name: &&String| {
        name.rsplit_once('-').is_some_and(|(stem, suffix)| {
            (stem == id.name || stem == subject.urn.name())
                && suffix.len() == SUFFIX_DIGITS
                && suffix.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
    };
    if let Some(twin) = names.find(is_twin) {
        bail!(
            "pulumi-kubernetes manages the release {}/{twin}, which it named after this resource. Creating {id} would \
             install the chart a second time, and deleting the old resource would then uninstall the first. To move \
             it, keep the resource's name and parent, or give its old URN in `aliases`, and use Pulumi 3.151 or \
             later. If the old resource is in no stack's state any more, \
             set `name` to {twin:?}, with `adopt` and `adoptFromPulumiKubernetes`",
            id.namespace,
        );
    }
    Ok(())
}
