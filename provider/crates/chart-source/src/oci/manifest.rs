//! Manifests, and the layers that Helm stores in them.

use bytes::Bytes;
use serde::Deserialize;

use super::session::Session;
use crate::Error;
use crate::digest::Digest;
use crate::http::MAX_DOCUMENT;

const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
                        application/vnd.docker.distribution.manifest.v2+json, \
                        application/vnd.docker.distribution.manifest.list.v2+json";
const CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
const CHART: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const PROVENANCE: &str = "application/vnd.cncf.helm.chart.provenance.v1.prov";

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    layers: Vec<Descriptor>,
    /// Present in an index of manifests.
    #[serde(default)]
    manifests: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    #[serde(default)]
    media_type: String,
    artifact_type: Option<String>,
    digest: String,
}

pub(super) struct Manifest {
    pub archive: Digest,
    pub provenance: Option<Digest>,
}

impl Session<'_> {
    /// `reference` is a tag or a digest.
    pub async fn manifest(&self, reference: &str) -> Result<Manifest, Error> {
        let mut document = self.document(reference).await?;
        let marked = document.manifests.iter().find(|it| it.artifact_type.as_deref() == Some(CONFIG));
        if let Some(inner) = marked.or(document.manifests.first()) {
            document = self.document(&Digest::parse(&inner.digest)?.to_string()).await?;
        }
        let layer = |types: &[&str]| {
            let found = document.layers.iter().find(|layer| types.contains(&layer.media_type.as_str()));
            found.map(|layer| Digest::parse(&layer.digest)).transpose()
        };
        let not_a_chart = || self.failure(format!("{reference} is not a Helm chart; it may be a container image"));
        Ok(Manifest { archive: layer(&CHART)?.ok_or_else(not_a_chart)?, provenance: layer(&[PROVENANCE])? })
    }

    /// Checked against the digest that it was asked for by, or else the one that the registry states.
    pub async fn manifest_bytes(&self, reference: &str) -> Result<Bytes, Error> {
        let response =
            self.get(&self.chart.endpoint(&format!("manifests/{reference}")), ACCEPTED, MAX_DOCUMENT).await?;
        let stated = [reference, response.header("docker-content-digest").unwrap_or_default()];
        if let Some(digest) = stated.into_iter().find(|text| text.starts_with("sha256:")) {
            Digest::parse(digest)?.check(&response.body, &format!("the manifest of {}", self.chart.shown()))?;
        }
        Ok(response.body)
    }

    async fn document(&self, reference: &str) -> Result<Document, Error> {
        let bytes = self.manifest_bytes(reference).await?;
        serde_json::from_slice(&bytes)
            .map_err(|_| self.failure("the answer is not a manifest; is the host a registry?"))
    }
}
