//! The real render, and the decoy renders that show where its fields came from.

use std::sync::Arc;

use anyhow::Result;
use keelson_chart::{RenderError, Rendered};
use keelson_cluster::Operation;
use keelson_redact::Redactor;
use serde_json::json;
use tokio::sync::Semaphore;

use super::host::{Choices, Lookups, RenderHost};
use super::{Chance, Render, RenderContext, Renderer, post_render};
use crate::generated::{Continuity, Sample, Survey, anew, contrasts};
use crate::inputs::Merged;
use crate::origin::decoy::Disguise;
use crate::origin::derived::{Derived, Origin};
use crate::origin::masking;
use crate::origin::trace::Trace;

/// Renders in progress. More would add memory and no speed; fewer would idle during a `lookup`.
static RENDERS: Semaphore = Semaphore::const_new(3);

/// The renders of one renderer in one context.
struct Renders<'a> {
    renderer: &'a Renderer,
    context: &'a RenderContext,
    op: &'a Operation,
    lookups: Arc<Lookups>,
    redactor: &'a Redactor,
}

impl Renderer {
    /// Renders, post-renders and patches. `None` says that the chart does not render with guesses for its unknowns.
    pub async fn render(&self, op: &Operation, context: &RenderContext) -> Result<Option<Render>> {
        let lookups =
            Arc::new(Lookups::new(self.sources.clone(), op.clone(), context.cluster.clone(), context.unseen.clone()));
        let renders = Renders { renderer: self, context, op, lookups, redactor: &self.redactor };
        let host = Arc::new(RenderHost::new(renders.lookups.clone(), context.chance, false));
        let outcome = renders.render(self.merged.clone(), host.clone(), !self.has_unknowns()).await;

        let looked_up = renders.lookups.looked_up_secrets();
        looked_up.iter().for_each(|entry| self.redactor.hide(entry));
        let has_secrets = self.has_secrets() || !looked_up.is_empty();
        let rendered = match outcome {
            Ok(rendered) => rendered,
            // A Chart draws the same passwords again once the fault is mended.
            Err(error) => {
                return renders.explain(error, has_secrets || host.drew_on_chance()).await.map_or(Ok(None), Err);
            }
        };

        let mut output = Render::new(rendered, host.certificates());
        let (mut choices, mut other) = (Choices::new(), None);
        if host.drew_on_chance() {
            let twin = context.chance.other();
            other = renders.sample(twin, contrasts(&host.draws(), twin)).await.ok();
        }
        if let Some(continuity) = context.continuity.as_ref().filter(|_| host.drew_on_chance()) {
            let own = Sample { rendered: output.rendered, draws: host.draws(), certificates: output.certificates };
            (output, choices) = match Box::pin(renders.carry_on(continuity, own, other.as_ref())).await {
                Ok(continued) => continued,
                Err(error) => return renders.explain(error, true).await.map_or(Ok(None), Err),
            };
        }
        (output.used_lookup, output.has_guesses) = (renders.lookups.was_asked(), self.has_unknowns());
        output.passed_over = renders.lookups.passed_over();
        output.drew_on_chance = host.drew_on_chance();
        if has_secrets {
            let decoy = renders.with_disguise(Disguise::Everything, context.chance, choices.clone()).await.ok();
            output.secret = renders.trace(&output.rendered, decoy.as_ref(), "secret").await?;
            renders.remember_derived(&output.rendered, &output.secret, decoy, Origin::Secret)?;
        }
        if let Some(loaded) = &self.second_guess {
            let host = RenderHost::new(renders.lookups.clone(), context.chance, false).choosing(choices);
            let decoy = renders.render(Arc::new(loaded.merge(None)?), Arc::new(host), false).await;
            output.unknown = renders.trace(&output.rendered, decoy.ok().as_ref(), "unknown").await?;
        }
        if host.drew_on_chance() {
            let decoy = other.map(|other| other.rendered);
            output.random = renders.trace(&output.rendered, decoy.as_ref(), "random").await?;
            if let Some(Continuity { kept, .. }) = &context.continuity {
                tokio::task::block_in_place(|| {
                    kept.put_parts_in(&mut output.rendered, &output.survey, &output.random)
                })?;
            }
            renders.remember_derived(&output.rendered, &output.random, decoy, Origin::Chance)?;
        }
        output.rendered.warnings.iter().chain(&output.rendered.manifests.warnings).for_each(|warning| op.warn(warning));
        Ok(Some(output))
    }
}

impl Renders<'_> {
    async fn render(&self, merged: Arc<Merged>, host: Arc<RenderHost>, validate: bool) -> Result<Rendered> {
        let mut options = self.context.options.clone();
        options.skip_schema_validation |= !validate;
        options.find_ignored_values = validate;
        options.fetch_schema_refs = merged.fetch_schema_refs;
        let (chart, given) = (self.renderer.chart.clone(), merged.clone());
        let mut rendered =
            self.offload(move || keelson_chart::render(&chart, &given.values, &options, &*host)).await??;
        if let Some(program) = &merged.post_renderer {
            let outputs = post_render::run(self.op, program, &rendered.manifests).await?;
            let warnings = rendered.manifests.warnings;
            let helm = self.context.options.helm;
            rendered.manifests = self.offload(move || post_render::read(&outputs, helm)).await??;
            rendered.manifests.warnings.extend(warnings);
        }
        if !merged.patches.is_empty() || !merged.image_mirrors.is_empty() {
            let (manifests, namespace) = (rendered.manifests, self.context.options.namespace.clone());
            rendered.manifests =
                self.offload(move || merged.editor(&namespace)?.apply_to_manifests(manifests)).await??;
        }
        Ok(rendered)
    }

    async fn sample(&self, chance: Chance, choices: Choices) -> Result<Sample> {
        let host = Arc::new(RenderHost::new(self.lookups.clone(), chance, false).choosing(choices));
        let rendered = self.render(self.renderer.merged.clone(), host.clone(), false).await?;
        Ok(Sample { rendered, draws: host.draws(), certificates: host.certificates() })
    }

    /// From what the seed alone gives to the render with the values that are kept, and those that are drawn anew.
    async fn carry_on(
        &self,
        continuity: &Continuity,
        own: Sample,
        other: Option<&Sample>,
    ) -> Result<(Render, Choices)> {
        let chance = self.context.chance;
        let survey = tokio::task::block_in_place(|| Survey::of(&own, other));
        let mut asking = Vec::new();
        if continuity.revised.is_some() {
            for draw in anew::candidates(&own.draws, &survey) {
                let varied = self.sample(chance, anew::varying(draw, &own.draws, chance)).await;
                self.ensure_running().await?;
                if varied.is_ok_and(|varied| anew::only_asks_for_change(&own.rendered, &varied.rendered)) {
                    asking.push(draw);
                }
            }
        }
        let anew = anew::without_digests(&asking, &own.draws, &survey);
        let revision = self.context.options.revision;
        let choices = continuity.choices(chance, revision, &anew);
        let sample = if choices.is_empty() {
            own
        } else {
            // What was learnt of the values holds for both.
            let Sample { rendered: Rendered { manifests, notes, .. }, draws, certificates } =
                self.sample(chance, choices.clone()).await?;
            Sample { rendered: Rendered { manifests, notes, ..own.rendered }, draws, certificates }
        };
        let between = |update: Option<&Sample>| {
            let trace = |update: &Sample| Trace::between(&sample.rendered, &update.rendered);
            tokio::task::block_in_place(|| update.map_or(Trace::Everything, trace))
        };
        let provisional = match (continuity.is_seed_provisional, continuity.at_another_time(&sample.draws, &choices)) {
            (true, _) if choices.is_empty() => between(other),
            (true, _) => {
                let mut choices = contrasts(&sample.draws, chance.other());
                choices.extend(continuity.choices(chance.other(), revision, &anew));
                between(self.sample(chance.other(), choices).await.ok().as_ref())
            }
            (false, Some(later)) => between(self.sample(chance, later).await.ok().as_ref()),
            (false, None) => Trace::Nothing,
        };
        Ok((Render { survey, provisional, ..Render::new(sample.rendered, sample.certificates) }, choices))
    }

    async fn with_disguise(&self, disguise: Disguise, chance: Chance, choices: Choices) -> Result<Rendered> {
        let merged = Arc::new(self.renderer.loaded.merge(Some(disguise))?);
        self.render(merged, Arc::new(RenderHost::new(self.lookups.clone(), chance, true).choosing(choices)), false)
            .await
    }

    async fn trace(&self, real: &Rendered, decoy: Option<&Rendered>, origin: &str) -> Result<Trace> {
        self.ensure_running().await?;
        let trace =
            decoy.map_or(Trace::Everything, |decoy| tokio::task::block_in_place(|| Trace::between(real, decoy)));
        if matches!(trace, Trace::Everything) {
            self.op.notice(&format!(
                "{origin} values decide which objects the chart makes, or whether it renders, so every field but kind, \
                 namespace and name counts as {origin}"
            ));
        }
        Ok(trace)
    }

    /// Keeps what came from `origin` out of later messages.
    fn remember_derived(&self, real: &Rendered, trace: &Trace, decoy: Option<Rendered>, origin: Origin) -> Result<()> {
        let twins = decoy.filter(|_| !matches!(trace, Trace::Everything));
        tokio::task::block_in_place(|| {
            // A twin has these words too.
            let given = match twins {
                Some(_) => json!(null),
                None => {
                    let Merged { values, patches, image_mirrors, .. } =
                        self.renderer.loaded.merge(Some(Disguise::Everything))?;
                    json!([
                        values.to_json(),
                        patches,
                        image_mirrors,
                        self.context.options.name,
                        self.context.options.namespace,
                        "Helm"
                    ])
                }
            };
            Derived { real, origin, chart: &self.renderer.chart, given: &given }.remember(
                trace,
                twins.as_ref(),
                self.redactor,
            );
            Ok(())
        })
    }

    /// The error to show for a failed render, or none if a guess may be to blame.
    async fn explain(&self, error: anyhow::Error, has_secrets: bool) -> Option<anyhow::Error> {
        if let Err(ended) = self.ensure_running().await {
            return Some(ended);
        }
        let quotes_output = match error.downcast_ref::<RenderError>() {
            Some(
                RenderError::Library(_)
                | RenderError::ApiVersion3(_)
                | RenderError::KubeVersion { .. }
                | RenderError::MissingDependencies(_),
            ) => {
                return Some(error);
            }
            Some(RenderError::Template(_) | RenderError::Manifest(_)) | None => true,
            Some(_) => false,
        };
        if self.renderer.has_unknowns() {
            return None;
        }
        if !(has_secrets && quotes_output) {
            return Some(error);
        }
        let decoy = self.with_disguise(Disguise::AllButBooleans, self.context.chance.other(), Choices::new()).await;
        let decoy = decoy.err().map(|decoy| format!("{decoy:#}"));
        let message = masking::mask(&format!("{error:#}"), decoy.as_deref(), &self.renderer.chart, self.redactor);
        Some(anyhow::Error::msg(message))
    }

    /// Fails if the operation was cancelled or has timed out.
    async fn ensure_running(&self) -> Result<()> {
        if self.op.cancellation().is_cancelled() || self.op.remaining().is_zero() {
            self.op.run("rendering the chart", std::future::pending::<()>()).await?;
        }
        Ok(())
    }

    async fn offload<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let turn = self.op.run("waiting to render the chart", RENDERS.acquire()).await??;
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        Ok(self.op.run("rendering the chart", task).await??)
    }
}
