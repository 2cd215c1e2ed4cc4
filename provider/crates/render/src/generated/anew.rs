//! The draws by which a chart asks for a new Job or new pods. Each is found by rendering with only it changed.

use keelson_chart::{Choice, Draw, Rendered};
use keelson_objects::{Object, ObjectRef, Path, Segment};
use serde_json::Value as Json;

use super::field::is_pod_annotation;
use super::survey::Holder;
use super::{Survey, contrasts};
use crate::Chance;
use crate::host::Choices;
use crate::origin::trace::{self, Trace};

/// Each costs a render. Any others stay.
const MAX_CANDIDATES: usize = 48;

/// The draws that may be such, the likeliest first.
pub fn candidates<'a>(draws: &'a [Draw], survey: &Survey) -> Vec<&'a Draw> {
    let may_ask = |holder: &Holder| {
        holder.has_generated_name && runs_once(&holder.object.api_version, &holder.object.kind)
            || holder.fields.iter().any(|field| field.is_pod_annotation)
    };
    if !survey.holders.iter().any(may_ask) {
        return Vec::new();
    }
    let (likely, secret) = (survey.shown(may_ask), survey.shown(|holder| holder.object.is("", "Secret")));
    let passwords: Vec<_> = draws.iter().filter(|draw| secret.contains(&draw.id)).collect();
    let is_password = |draw: &Draw| !likely.contains(&draw.id) && passwords.iter().any(|it| is_same_call(it, draw));
    let mut found: Vec<_> = draws.iter().filter(|draw| !is_key(draw) && !is_password(draw)).collect();
    found.sort_by_key(|draw| (!likely.contains(&draw.id), draw.function != "now"));
    found.truncate(MAX_CANDIDATES);
    found
}

/// The choices that change one draw. Keys are repeated, since making them is slow.
pub fn varying(varied: &Draw, draws: &[Draw], chance: Chance) -> Choices {
    let choice = |chance: Chance, text, key| Choice { seed: chance.seed, now: chance.now, text, key };
    let keys = draws.iter().filter(|draw| is_key(draw));
    let keys = keys.map(|draw| (draw.id.clone(), choice(chance, Some(draw.text.clone()), draw.key.clone())));
    let other = [(varied.id.clone(), choice(chance.other(), None, None))];
    keys.chain(other).chain(contrasts(std::slice::from_ref(varied), chance.other())).collect()
}

/// Whether two renders differ, and only in the annotations of pod templates, in Jobs and Pods that are named otherwise,
/// and where those names are mentioned.
pub fn only_asks_for_change(ours: &Rendered, varied: &Rendered) -> bool {
    let trace = Trace::between(ours, varied);
    let documents = trace::documents(ours).enumerate().filter(|(index, _)| trace.touches(*index));
    let (mut renamed, mut asks, mut others) = (Vec::new(), false, Vec::new());
    for (index, document) in documents {
        let (mut json, is_hook) = (document.to_json().unwrap_or_default(), index >= ours.manifests.documents.len());
        Object::items_of_list(&mut json);
        for (place, object) in objects_in(&json) {
            let fields = trace.in_object(index, &place, object);
            let is_job = runs_once(text(&object["apiVersion"]), text(&object["kind"]));
            if is_job && fields.iter().any(is_name) {
                renamed.extend(object["metadata"]["name"].as_str().map(str::to_owned));
                asks = true;
                continue;
            }
            for field in fields {
                // The template of a Job that keeps its name cannot be changed.
                if is_pod_annotation(&field) && (is_hook || !is_job) {
                    asks = true;
                } else {
                    others
                        .push(field.get(object).filter(|_| !is_name(&field)).map(Json::to_string).unwrap_or_default());
                }
            }
        }
    }
    asks && others.iter().all(|other| renamed.iter().any(|name| other.contains(name)))
}

/// Their IDs, without the draws of a template that is included once more for its digest, while its own values stay.
pub fn without_digests(asking: &[&Draw], draws: &[Draw], survey: &Survey) -> Vec<String> {
    let shown = survey.shown(|_| true);
    let stays = |draw: &Draw| !asking.iter().any(|it| it.id == draw.id);
    // Whether a time is shown cannot be told, but a whole file is included only for its digest.
    let is_hidden =
        |draw: &Draw| if draw.function == "now" { draw.template.contains('/') } else { !shown.contains(&draw.id) };
    let is_digest = |draw: &Draw| is_hidden(draw) && draws.iter().any(|it| is_same_call(it, draw) && stays(it));
    asking.iter().filter(|draw| !is_digest(draw)).map(|draw| draw.id.clone()).collect()
}

fn objects_in(document: &Json) -> Vec<(Path, &Json)> {
    let mut places = Vec::new();
    trace::find_objects(document, Path::root(), &mut places);
    places.into_iter().filter_map(|place| place.get(document).map(|object| (place, object))).collect()
}

fn is_same_call(one: &Draw, other: &Draw) -> bool {
    (one.function, &one.template, one.ordinal) == (other.function, &other.template, other.ordinal)
}

fn is_key(draw: &Draw) -> bool {
    draw.key.is_some() || draw.function == "genPrivateKey"
}

fn is_name(field: &Path) -> bool {
    matches!(field.segments(), [Segment::Key(metadata), Segment::Key(name)] if metadata == "metadata" && name == "name")
}

fn runs_once(api_version: &str, kind: &str) -> bool {
    ObjectRef::new(api_version, kind, None, "").traits().runs_once()
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}
