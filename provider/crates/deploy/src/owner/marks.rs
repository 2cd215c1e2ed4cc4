//! The labels and annotations that say whose an object is. They are a stored format, and only this module reads them.

use std::fmt;

use keelson_cluster::{ApplyOptions, Recreate};
use keelson_objects::Object;
use keelson_objects::fields::is_pulumi_kubernetes;

use crate::Stamp;

const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// The events at which a hook writes the object.
pub(crate) const HOOK: &str = "helm.sh/hook";
/// On a CRD of `crds/`: who upgrades it.
pub(crate) const CRD_OWNER: &str = "keelson.dev/crd-owner";
/// On an adopted object: the release that has left it behind. A lack of records alone proves nothing, since another tool
/// may keep them elsewhere.
pub const LEFT_BY: &str = "keelson.dev/left-by";
/// On an object that an update has dropped and wants to stay: the token of the stamp whose child is not to delete it.
pub(crate) const STAYS: &str = "keelson.dev/stays";
/// On a Chart's object: the revision that created it.
pub const CREATED_IN: &str = "keelson.dev/created-in";

/// The field manager of everything a release writes. Under any other, the helm CLI would meet conflicts.
pub const RELEASE_MANAGER: &str = "helm";
/// The field manager of everything a Chart or a Manifest writes.
pub const COMPONENT_MANAGER: &str = "keelson";
/// With a release's name, the field manager of its `namespaceLabels` and `namespaceAnnotations`. The API server then keeps
/// an entry for as long as any of the releases in the namespace wants it.
pub const NAMESPACE_MANAGER: &str = "keelson-namespace/";

/// A release's namespace and name. It prints as `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReleaseId {
    pub namespace: String,
    pub name: String,
}

impl ReleaseId {
    /// What marks the CRDs of the release's `crds/`.
    pub fn as_crd_owner(&self) -> String {
        format!("Release {self}")
    }

    /// Marks an object as the release's, as Helm does when it applies one.
    pub fn mark(&self, object: &mut Object) {
        object.set_label("app.kubernetes.io/managed-by", "Helm");
        object.set_annotation(RELEASE_NAME, &self.name);
        object.set_annotation(RELEASE_NAMESPACE, &self.namespace);
    }
}

impl std::fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// What the marks of a live object say. It may have several, since a takeover need not remove the earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Owner {
    pub stamp: Option<Stamp>,
    pub release: Option<ReleaseId>,
    /// Who has the object in its `crds/`.
    pub crds_of: Option<String>,
    pub created_in: Option<String>,
    /// `release` was uninstalled without it.
    pub is_left_behind: bool,
    /// It is annotated to outlast its owner.
    pub is_kept: bool,
    /// An update has dropped it, and marked it to stay.
    pub stays: bool,
    pub is_hook: bool,
    pub managers: Vec<String>,
}

impl Owner {
    pub fn of(live: &Object) -> Self {
        let text = |key| live.annotation(key).map(str::to_owned);
        let release =
            text(RELEASE_NAMESPACE).zip(text(RELEASE_NAME)).map(|(namespace, name)| ReleaseId { namespace, name });
        let stamp: Option<Stamp> =
            live.annotation(Stamp::ANNOTATION).and_then(|stamp| serde_json::from_str(stamp).ok());
        Self {
            stays: text(STAYS).is_some_and(|token| stamp.as_ref().is_none_or(|stamp| stamp.token.to_string() == token)),
            stamp,
            is_left_behind: release.as_ref().is_some_and(|release| text(LEFT_BY) == Some(release.to_string())),
            release,
            crds_of: text(CRD_OWNER),
            created_in: text(CREATED_IN),
            is_kept: asks_to_be_kept(|key| live.annotation(key)),
            is_hook: live.annotation(HOOK).is_some(),
            managers: live.managers().map(str::to_owned).collect(),
        }
    }

    /// Whether pulumi-kubernetes has written the object, and so may delete it.
    pub fn is_pulumi_kubernetes(&self) -> bool {
        self.managers.iter().any(|manager| is_pulumi_kubernetes(manager))
    }

    /// The stamp, unless it is only what a release that has adopted the object has left on it.
    pub fn stamp_in_force(&self) -> Option<&Stamp> {
        let is_adopted = self.release.is_some() && self.managers.iter().any(|manager| manager == RELEASE_MANAGER);
        self.stamp.as_ref().filter(|_| !is_adopted)
    }
}

/// The owner in words.
impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The cluster's own controllers write a status into anyone's object.
        let writer = self.managers.iter().min_by_key(|manager| manager.starts_with("kube-"));
        match (self.stamp_in_force(), &self.release, writer) {
            (Some(stamp), ..) => stamp.fmt(f),
            (_, Some(release), _) => write!(f, "the release {release}"),
            (.., Some(manager)) => write!(f, "whoever wrote it as {manager}"),
            _ => f.write_str("someone else"),
        }
    }
}

/// Whether an object or a manifest with these annotations is to outlast its owner.
pub fn asks_to_be_kept<'a>(annotation: impl Fn(&str) -> Option<&'a str>) -> bool {
    annotation("helm.sh/resource-policy").is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}

/// The revision that an object says it was created in, once it is written in the `present` one. A new one has no `owner`.
pub fn created_in<'a>(owner: Option<&'a Owner>, present: Option<&'a str>) -> Option<&'a str> {
    owner.map_or(present, |owner| owner.created_in.as_deref())
}

/// Marks an object as a child's.
pub fn stamp(object: &mut Object, stamp: &Stamp, created_in: Option<&str>) {
    object.set_annotation(Stamp::ANNOTATION, &stamp.to_annotation());
    created_in.inspect(|revision| object.set_annotation(CREATED_IN, revision));
}

/// Options under which `manager` writes all fields, and recreates nothing.
pub fn apply_options(manager: &'static str) -> ApplyOptions {
    ApplyOptions {
        manager,
        exempt: Vec::new(),
        recreate: Recreate::default(),
        undoes: false,
        is_mark: |key| key.starts_with("keelson.dev/") || key.starts_with("meta.helm.sh/"),
        have_same_owner: |left, right| Owner::of(left).release.is_some_and(|it| Owner::of(right).release == Some(it)),
    }
}
