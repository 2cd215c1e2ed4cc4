//! The real render, and the decoy renders that show where its fields came from.

use std::sync::Arc;

use anyhow::Result;
use keelson_chart::{RenderError, Rendered};
use keelson_cluster::Operation;
use serde_json::json;
use tokio::sync::Semaphore;

use super::decoy::Disguise;
use super::derived::{Derived, Origin};
use super::host::{View, World};
use super::ingredients::Ingredients;
use super::trace::Trace;
use super::{Chance, Output, Recipe, Setting, masking, patches, post_render};
use crate::call::Call;
use crate::redact::Redactor;

/// Renders in progress. More would add memory and no speed; fewer would idle during a `lookup`.
static RENDERS: Semaphore = Semaphore::const_new(3);

/// The renders of one recipe in one setting.
struct Session<'a> {
    recipe: &'a Recipe,
    setting: &'a Setting,
    op: &'a Operation,
    world: Arc<World>,
    redactor: &'a Redactor,
}

impl Recipe {
    /// Renders, post-renders and patches. `None` says that the chart does not render with guesses for its unknowns.
    pub async fn render(&self, call: &Call, op: &Operation, setting: &Setting) -> Result<Option<Output>> {
        let world = Arc::new(World::new(call.context.clone(), op.clone(), setting));
        let session = Session { recipe: self, setting, op, world, redactor: call.redactor() };
        let view = Arc::new(View::new(session.world.clone(), setting.chance, false));
        let outcome = session.render(self.ingredients.clone(), view.clone(), !self.has_unknowns()).await;

        let looked_up = session.world.looked_up_secrets();
        looked_up.iter().for_each(|entry| call.redactor().hide(entry));
        let has_secrets = self.has_secrets() || !looked_up.is_empty();
        let rendered = match outcome {
            Ok(rendered) => rendered,
            // A Chart draws the same passwords again once the fault is mended.
            Err(error) => {
                return session.explain(error, has_secrets || view.drew_on_chance()).await.map_or(Ok(None), Err);
            }
        };

        let mut output = Output::new(rendered, view.certificates());
        output.used_lookup = session.world.was_asked();
        if has_secrets {
            let decoy = session.with_disguise(Disguise::Everything, setting.chance).await.ok();
            output.secret = session.trace(&output.rendered, decoy.as_ref(), "secret").await?;
            session.remember_derived(&output.rendered, &output.secret, decoy, Origin::Secret)?;
        }
        if let Some(written) = &self.second_guess {
            let view = View::new(session.world.clone(), setting.chance, false);
            let decoy = session.render(Arc::new(written.mix(None)?), Arc::new(view), false).await;
            output.unknown = session.trace(&output.rendered, decoy.ok().as_ref(), "unknown").await?;
        }
        if view.drew_on_chance() {
            let view = View::new(session.world.clone(), setting.chance.other(), false);
            let decoy = session.render(self.ingredients.clone(), Arc::new(view), false).await.ok();
            output.random = session.trace(&output.rendered, decoy.as_ref(), "random").await?;
            session.remember_derived(&output.rendered, &output.random, decoy, Origin::Chance)?;
        }
        output.rendered.warnings.iter().chain(&output.rendered.manifests.warnings).for_each(|warning| op.warn(warning));
        Ok(Some(output))
    }
}

impl Session<'_> {
    async fn render(&self, ingredients: Arc<Ingredients>, view: Arc<View>, validate: bool) -> Result<Rendered> {
        let mut options = self.setting.options.clone();
        options.skip_schema_validation |= !validate;
        options.fetch_schema_refs = ingredients.fetch_schema_refs;
        let (chart, given) = (self.recipe.chart.clone(), ingredients.clone());
        let mut rendered =
            self.offload(move || keelson_chart::render(&chart, &given.values, &options, &*view)).await??;
        if let Some(program) = &ingredients.post_renderer {
            let text = post_render::run(self.op, program, &rendered.manifests).await?;
            let warnings = rendered.manifests.warnings;
            rendered.manifests = self.offload(move || post_render::read(&text)).await??;
            rendered.manifests.warnings.extend(warnings);
        }
        if !ingredients.patches.is_empty() {
            let (manifests, namespace) = (rendered.manifests, self.setting.options.namespace.clone());
            rendered.manifests = self
                .offload(move || patches::apply_to_manifests(&ingredients.patches, manifests, &namespace))
                .await??;
        }
        Ok(rendered)
    }

    async fn with_disguise(&self, disguise: Disguise, chance: Chance) -> Result<Rendered> {
        let ingredients = Arc::new(self.recipe.written.mix(Some(disguise))?);
        self.render(ingredients, Arc::new(View::new(self.world.clone(), chance, true)), false).await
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
                    let Ingredients { values, patches, .. } = self.recipe.written.mix(Some(Disguise::Everything))?;
                    json!([
                        values.to_json(),
                        patches,
                        self.setting.options.name,
                        self.setting.options.namespace,
                        "Helm"
                    ])
                }
            };
            Derived { real, origin, chart: &self.recipe.chart, given: &given }.remember(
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
            Some(RenderError::Library(_) | RenderError::KubeVersion { .. } | RenderError::MissingDependencies(_)) => {
                return Some(error);
            }
            Some(RenderError::Template(_) | RenderError::Manifest(_)) | None => true,
            Some(_) => false,
        };
        if self.recipe.has_unknowns() {
            return None;
        }
        if !(has_secrets && quotes_output) {
            return Some(error);
        }
        let decoy = self.with_disguise(Disguise::AllButBooleans, self.setting.chance.other()).await;
        let decoy = decoy.err().map(|decoy| format!("{decoy:#}"));
        let message = masking::mask(&format!("{error:#}"), decoy.as_deref(), &self.recipe.chart, self.redactor);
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
