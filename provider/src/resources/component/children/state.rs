//! What a Chart remembers from run to run so that it renders the same: its name, revision, seed, clock and Helm.
//! A Manifest has this child only for the key of `restartOnConfigChange`.

use anyhow::{Context as _, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use keelson_chart::HelmVersion;
use keelson_deploy::{NamespaceMetadata, OwnNamespace};
use keelson_pulumi_plugin::{
    CheckRequest, CreateRequest, CreateResponse, DiffRequest, DiffResponse, Map, UpdateRequest, Value,
};
use keelson_render::generated::Revised;
use keelson_render::{Chance, DigestKey};
use serde::{Deserialize, Serialize};

use super::child::Child;
use super::step::Step;
use crate::properties::{diff, stored};
use crate::resources::component::format::{Settings, body};
use crate::session::Call;

/// The input that holds a digest of the chart and its values.
pub const DIGEST: &str = "digest";

pub struct State;

/// The other inputs.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Inputs {
    /// Check fills this in: with the name so far, or else the default.
    pub name: Option<String>,
    pub default_name: Option<String>,
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub create_namespace: bool,
    #[serde(flatten)]
    pub metadata: NamespaceMetadata,
    pub rotation: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restart_on_config_change: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    pub name: Option<String>,
    pub revision: u32,
    /// How often a new name or namespace has started the revisions anew. With it, no revision's ID comes back.
    pub moves: Option<u32>,
    /// 32 bytes in base64.
    pub seed: String,
    pub clock: Timestamp,
    /// When the revision was begun, unless the seed was drawn for it.
    pub revised: Option<Timestamp>,
    /// That was in a preview.
    #[serde(default, rename = "revisedInPreview", skip_serializing_if = "std::ops::Not::not")]
    pub is_revised_in_preview: bool,
    /// What the revision was first rendered as. Only a new revision follows a later Helm.
    #[serde(default = "HelmVersion::unrecorded")]
    pub helm: HelmVersion,
    /// Tells this child from one that it has replaced, whose seed is lost.
    pub origin: Option<String>,
    /// A preview drew the seed, and the update draws another. It is not made from the seed that Check is given, which
    /// anyone with the saved plan can read.
    #[serde(default, rename = "provisional", skip_serializing_if = "std::ops::Not::not")]
    pub is_provisional: bool,
    /// Present with `restartOnConfigChange`.
    #[serde(rename = "digestKey")]
    pub digest_key: Option<Key>,
}

/// The key of the digests of ConfigMaps and Secrets. It outlasts a rotation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub value: DigestKey,
    /// A preview drew it, and the update draws another.
    #[serde(rename = "provisional")]
    pub is_provisional: bool,
}

impl Inputs {
    fn key(&self, stored: Option<Key>, preview: bool) -> Result<Option<Key>> {
        let fresh = || Ok(Key { value: DigestKey::fresh()?, is_provisional: preview });
        self.restart_on_config_change.then(|| stored.map_or_else(fresh, Ok)).transpose()
    }

    fn own_namespace(&self) -> Option<OwnNamespace> {
        let (name, release) = (self.namespace.clone()?, self.name.clone().unwrap_or_default());
        Some(OwnNamespace {
            name,
            release,
            is_created: self.create_namespace,
            wanted: self.metadata.clone(),
            had_metadata: false,
        })
    }
}

impl Memory {
    pub fn fresh(name: Option<String>, revision: u32) -> Result<Self> {
        let Chance { seed, now, .. } = Chance::fresh()?;
        Ok(Self {
            name,
            revision,
            moves: None,
            seed: BASE64_STANDARD.encode(seed),
            clock: now,
            helm: HelmVersion::CURRENT,
            revised: None,
            is_revised_in_preview: false,
            origin: None,
            is_provisional: false,
            digest_key: None,
        })
    }

    pub fn seed(&self) -> Result<[u8; 32]> {
        let bytes = BASE64_STANDARD.decode(&self.seed).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.context("the seed in state is damaged: change `rotation` to draw a new one")
    }

    pub fn revised(&self) -> Option<Revised> {
        self.revised.map(|at| Revised { at, is_provisional: self.is_revised_in_preview })
    }

    /// Names one revision of one Chart, so that its own objects do not change its render.
    ///
    /// Helm renders a revision once, before its objects exist. A Chart renders it on every run, so a template that looks
    /// up its own Secret would take one branch in the first run and another in the second. Each object therefore says in
    /// which revision it was created, and `lookup` passes over those of the present one.
    pub fn revision_id(&self, namespace: &str) -> String {
        let name = self.name.as_deref().unwrap_or_default();
        let (revision, moves) = (self.revision.to_string(), self.moves.map(|moves| moves.to_string()));
        stored::digest([self.seed.as_str(), namespace, name, &revision].into_iter().chain(moves.as_deref()))
    }

    fn to_outputs(&self) -> Map {
        let mut outputs = stored::to_outputs(self);
        for key in ["seed", "digestKey"] {
            outputs.get_mut(key).map(Value::make_secret);
        }
        outputs
    }
}

impl Child for State {
    fn check(call: &Call, request: CheckRequest) -> Result<Map> {
        let [old, new] = [&request.old_inputs, &request.inputs].map(|inputs| inputs.get("namespace")?.as_str());
        if let Some((old, new)) = old.zip(new) {
            Settings::check_move_is_meant(&request, old, new)?;
        }
        let (mut inputs, claims) = (request.inputs, &call.context.claims);
        let default = inputs.remove("defaultName");
        let former = claims.former_inputs(&request.urn, &request.old_inputs, &["name"]);
        if let Some(name) = former.and_then(|mut former| former.remove("name")).or(default)
            && !inputs.contains_key("name")
        {
            inputs.insert("name".to_owned(), name);
        }
        Ok(inputs)
    }

    fn diff(request: &DiffRequest) -> Result<DiffResponse> {
        let changes = diff::changes(&request.old_inputs, &request.inputs, body::is_content);
        Ok(DiffResponse { changes, ..DiffResponse::default() })
    }

    async fn needs_repair(call: &Call, request: &DiffRequest) -> Result<bool> {
        let inputs: Inputs = stored::from_map(&request.inputs)?;
        let Some(namespace) = inputs.own_namespace().filter(|it| it.is_created) else { return Ok(false) };
        let step = Step::start(call, &request.urn, &request.inputs, None).await?;
        Ok(step.cluster.namespace_uid(&step.op, &namespace.name).await? == Some(None)
            || step.deployer().drift_of_namespace(&namespace).await?.is_some())
    }

    async fn create(call: &Call, request: CreateRequest) -> Result<CreateResponse> {
        let inputs: Inputs = stored::from_map(&request.inputs)?;
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        create_namespace(&step, &inputs, false, request.preview).await?;
        let digest_key = inputs.key(None, request.preview)?;
        let fresh = Memory::fresh(inputs.name, 1)?;
        let origin = Some(stored::digest([&fresh.seed]));
        let memory = Memory { origin, is_provisional: request.preview, digest_key, ..fresh };
        Ok(CreateResponse { id: "state".to_owned(), outputs: memory.to_outputs() })
    }

    async fn update(call: &Call, request: UpdateRequest) -> Result<Map> {
        let mut inputs: Inputs = stored::from_map(&request.inputs)?;
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        let former: Inputs = stored::from_map(&request.old_inputs)?;
        let is_unknown = |input: &&str| request.inputs.get(*input).is_some_and(Value::is_unknown);
        if NamespaceMetadata::INPUTS.iter().any(is_unknown) {
            inputs.metadata = former.metadata.clone();
        }
        create_namespace(&step, &inputs, !former.metadata.is_empty(), request.preview).await?;

        let changed =
            |keys: &[&str]| !diff::changes(&request.old_inputs, &request.inputs, |key| keys.contains(&key)).is_empty();
        let mut old: Memory = stored::from_map(&request.old_outputs)?;
        let text = |inputs: &Map| {
            inputs
                .get("rotation")
                .filter(|it| !it.is_null())
                .map_or(Some("".into()), |it| it.as_str().map(str::to_owned))
        };
        let rotates = text(&request.old_inputs) != text(&request.inputs);
        let revision = if changed(&["name", "namespace"]) {
            old.moves = Some(old.moves.unwrap_or(0).saturating_add(1));
            1
        } else {
            old.revision.saturating_add((changed(&[DIGEST]) || rotates).into())
        };
        if changed(&["name", "namespace", DIGEST]) {
            (old.revised, old.is_revised_in_preview) = (Some(Timestamp::now()), request.preview);
        }
        let digest_key = inputs.key(old.digest_key.take(), request.preview)?;
        let memory = if rotates {
            Memory { origin: old.origin, is_provisional: request.preview, ..Memory::fresh(inputs.name, revision)? }
        } else {
            let helm = if changed(&["name", "namespace", DIGEST]) { HelmVersion::CURRENT } else { old.helm };
            Memory { name: inputs.name, revision, helm, ..old }
        };
        Ok(Memory { digest_key, ..memory }.to_outputs())
    }
}

async fn create_namespace(step: &Step<'_>, inputs: &Inputs, had_metadata: bool, preview: bool) -> Result<()> {
    let Some(namespace) = inputs.own_namespace().map(|it| OwnNamespace { had_metadata, ..it }) else { return Ok(()) };
    if !preview {
        return Ok(step.deployer().ensure_namespace(&namespace, Some(&step.claimant.stamp)).await?);
    }
    step.deployer().foresee_namespace(&namespace, true).await?;
    step.cluster.expect_namespace(&step.op, &namespace.name).await;
    Ok(())
}
