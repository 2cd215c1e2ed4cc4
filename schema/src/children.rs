//! What a transform sees of the children of Chart and Manifest.

use schemars::JsonSchema;

use crate::{FreeForm, token};

/// One Kubernetes object. Its other top-level fields, such as `data` or `rules`, are inputs too, and a transform may
/// change any of them. Those whose names start with `keelson` are not part of the object, and must stay as they are.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectInputs {
    /// The API group and version, such as `apps/v1`.
    pub api_version: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
    /// It has a `name`, and a `namespace` unless the kind is cluster-wide.
    pub metadata: FreeForm,
    /// The `spec`, if the object has one.
    pub spec: Option<FreeForm>,
}

/// The other children and their jobs. Their inputs are Keelson's own.
pub(crate) const OTHER_CHILDREN: &[(&str, &str)] = &[
    (token::BARRIER, "Stands between two large stages of objects, to keep their lists of dependencies short."),
    (token::BEGIN, "Checks who owns the objects, and runs the pre-install, pre-upgrade and post-delete hooks."),
    (token::CRD, "One CRD's name and digest. It deletes the CRD, unless that is from `crds/`."),
    (token::CRD_SET, "Holds the bodies of all CRDs, applies them, and waits until they are Established."),
    (token::END, "Waits for every object, and runs the post-install, post-upgrade, test and pre-delete hooks."),
    (token::IGNORED_INPUTS, "Holds the component's inputs that `ignoreChanges` names."),
    (token::INHERITED_HOOK, "Keeps pulumi-kubernetes from deleting a hook's object that it made."),
    (
        token::KEPT_VALUES,
        "Holds the generated values that do not follow from the Chart's seed: inherited ones, and renewed certificates.",
    ),
    (
        token::STATE,
        "Holds a Chart's name, revision, seed and clock, and creates its namespace. It also holds the key for `restartOnConfigChange`, for which a Manifest has one too.",
    ),
];
