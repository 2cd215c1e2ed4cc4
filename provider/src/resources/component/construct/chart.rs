//! The Chart component: a rendered chart as children.

use std::collections::HashSet;
use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use keelson_chart::{HookEvent, RenderOptions};
use keelson_cluster::{Cluster, Operation};
use keelson_deploy::{Hook, Installed, NamespaceMetadata, is_among_hooks, marks};
use keelson_objects::{ObjectRef, Path};
use keelson_pulumi_plugin::{ConstructRequest, ConstructResponse, Map, Marks, Urn, Value};
use keelson_redact::{Redactor, decoded_text};
use keelson_render::generated::{self, Continuity, Kept, Survey};
use keelson_render::{Certificate, Chance, Render, RenderContext, Renderer, Traced, ValuesUse};
use keelson_schema::{ChartInputs, ChartStatus, CrdPolicy, token};

use super::Opened;
use super::assembly::{Assembly, Installation};
use super::crds::OwnCrds;
use super::members::{Resolver, touches_name};
use super::namespace::Namespace;
use super::registrar::Registrar;
use super::workloads::RESTART;
use crate::migrate;
use crate::properties::inputs::Decoded;
use crate::properties::{options, stored};
use crate::resources::component::children::kept_values::{Generated, KeptDetails};
use crate::resources::component::children::state::{self, Memory};
use crate::resources::component::children::step::Step;
use crate::resources::component::format::{ChildName, Listed, Member, Settings, details};
use crate::session::Call;

pub async fn construct(call: &Call, request: ConstructRequest) -> Result<ConstructResponse> {
    let Opened { call, registrar, inputs, properties } =
        match Opened::<ChartInputs>::new(call, request, migrate::OF_CHART).await? {
            ControlFlow::Continue(opened) => opened,
            ControlFlow::Break(response) => return Ok(response),
        };
    let install = &inputs.value.install;
    ensure!(!inputs.is_secret("name"), "`name` cannot be secret: it is in plain text in the URNs of the children");
    options::check_namespace_metadata(&inputs, install)?;
    let running = call.context.components.of(&registrar.urn).stopwatch.start();
    let op = call.operation(options::timeout(&install.wait, None));
    let chart = Construction {
        settings: Settings::new(&inputs, &install.apply, &install.wait, &inputs.value.moving)?,
        namespace: Namespace::of(&call, &inputs, install.namespace.as_deref())?,
        renderer: call.renderer(&op, &install.source, &properties).await?,
        cluster: call.cluster(&op).await?,
        call: &call,
        op,
        registrar: &registrar,
        inputs: &inputs,
    };
    drop(running);
    let (outputs, last) = chart.register_children().await?;
    registrar.finish(outputs, last).await
}

struct Construction<'a> {
    call: &'a Call,
    op: Operation,
    registrar: &'a Registrar,
    inputs: &'a Decoded<ChartInputs>,
    cluster: Cluster,
    settings: Settings,
    namespace: Namespace,
    renderer: Option<Renderer>,
}

/// What a render gave. The default is that of a preview in which too much is unknown to render.
#[derive(Default)]
struct Contents {
    crds: OwnCrds,
    members: Vec<Member>,
    hooks: Vec<(Hook, Member)>,
    notes: Option<Value>,
    used_lookup: bool,
    values: Option<ValuesUse>,
    survey: Survey,
    certificates: Vec<Certificate>,
}

impl Construction<'_> {
    /// Returns the component's outputs, and the child that they come from.
    async fn register_children(mut self) -> Result<(Map, Option<Urn>)> {
        let Some(state) =
            self.registrar.single(token::STATE, self.state_inputs(), &self.registrar.dependencies).await?
        else {
            return self.check_is_not_installed().await.map(|()| (Map::new(), None));
        };
        let memory: Memory = stored::from_map(&state.outputs)?;
        let stopwatch = &self.call.context.components.of(&self.registrar.urn).stopwatch;
        let running = stopwatch.start();
        self.op = self.op.renewed(stopwatch.left_of(options::timeout(&self.settings.wait, None)));
        let mut contents = self.render(&memory, Kept::default()).await?;
        let absent = self.absent_object(&memory, &contents).await?;
        drop(running);

        let is_complete = contents.notes.is_some() && !self.has_unknown_shape();
        let after = vec![state.urn];
        let kept = self.kept_values(&memory, &contents, is_complete, absent, &after).await?;
        if contents.notes.is_some() && !kept.has_same_values(&Kept::default()) {
            let _running = stopwatch.start();
            contents = self.render(&memory, kept).await?;
        }
        generated::warn_of_expiry(&contents.certificates, |warning| self.op.warn(warning));

        let Contents { crds, members, hooks, notes, used_lookup, values, .. } = contents;
        let assembly = Assembly {
            call: self.call,
            op: &self.op,
            registrar: self.registrar,
            settings: Settings {
                revision_id: used_lookup.then(|| memory.revision_id(&self.namespace.name)),
                is_provisional: memory.is_provisional,
                ..self.settings.clone()
            },
            namespace: &self.namespace,
            installation: self.installation(&memory, hooks, values),
            digest_key: memory.digest_key.clone(),
            is_complete,
        };
        let assembled = assembly.register(crds, members, after).await?;
        let mut outputs = assembled.live;
        outputs.insert("notes".to_owned(), notes.unwrap_or(Value::Unknown));
        outputs.insert("status".to_owned(), self.status(memory).filter(|_| is_complete).unwrap_or(Value::Unknown));
        Ok((outputs, assembled.end))
    }

    /// Without its `State` the Chart registers no objects. It may have children all the same, those of pulumi-kubernetes.
    async fn check_is_not_installed(&self) -> Result<()> {
        let name = self.inputs.value.install.name.as_deref().filter(|name| !name.is_empty());
        let memory = Memory::fresh(Some(name.unwrap_or(self.registrar.urn.name()).to_owned()), 1)?;
        let contents = self.render(&memory, Kept::default()).await?;
        let objects: Vec<_> = contents.members.iter().map(|member| member.object.reference()).collect();
        let state = ChildName::single(token::STATE).under(self.registrar.urn.name());
        ensure!(
            self.cluster.get_all_metadata(&self.op, &objects).await?.iter().all(Option::is_none),
            "this run does not create {state}, without which the Chart cannot tell its objects, and Pulumi could delete \
             those that exist. Run `pulumi up` with the Chart and all of its children among the targets first"
        );
        Ok(())
    }

    /// Whether an input that decides what the children are is unknown.
    fn has_unknown_shape(&self) -> bool {
        self.renderer.as_ref().is_none_or(Renderer::has_unknowns) || self.has_unknown_setting()
    }

    fn has_unknown_setting(&self) -> bool {
        ["name", "namespace", "rotation", "skipCrds", RESTART].iter().any(|input| self.inputs.is_unknown(input))
    }

    fn state_inputs(&self) -> Map {
        let install = &self.inputs.value.install;
        let mut inputs = stored::to_map(&state::Inputs {
            name: install.name.clone().filter(|name| !name.is_empty()),
            default_name: Some(self.registrar.urn.name().to_owned()),
            namespace: Some(self.namespace.name.clone()),
            create_namespace: install.create_namespace,
            metadata: options::namespace_metadata(install),
            rotation: install.rotation.clone(),
            restart_on_config_change: install.apply.restart_on_config_change,
        });
        for input in ["rotation"].into_iter().chain(NamespaceMetadata::INPUTS) {
            inputs.get_mut(input).filter(|_| self.inputs.is_secret(input)).map(Value::make_secret);
        }
        let digest =
            self.renderer.as_ref().filter(|renderer| !renderer.has_unknowns()).map_or(Value::Unknown, |renderer| {
                let digest = stored::digest([renderer.chart().digest(), &renderer.values_digest()]);
                stored::secret_if(renderer.has_secrets(), digest)
            });
        inputs.insert(state::DIGEST.to_owned(), digest);
        let passed_on = ["name", "namespace", "rotation", RESTART].into_iter().chain(NamespaceMetadata::INPUTS);
        let unknown = passed_on.filter(|input| self.inputs.is_unknown(input));
        inputs.extend(unknown.map(|input| (input.to_owned(), Value::Unknown)));
        let mut settings = Settings { namespace_given: self.namespace.is_given, ..self.settings.only_timeout() };
        if NamespaceMetadata::INPUTS.iter().any(|input| inputs.contains_key(*input)) {
            (settings.apply.adopt, settings.apply.strict) = (install.apply.adopt, install.apply.strict);
        }
        settings.add_to(&mut inputs);
        inputs
    }

    async fn render(&self, memory: &Memory, kept: Kept) -> Result<Contents> {
        let (Some(renderer), Some(name), false) = (&self.renderer, &memory.name, self.has_unknown_setting()) else {
            return Ok(self.unrendered());
        };
        let files = if self.inputs.value.install.skip_crds { Vec::new() } else { renderer.crds()? };
        let mut crds = tokio::task::spawn_blocking(move || OwnCrds::from_directory(&files)).await??;
        let (urn, release) = (self.registrar.begin_urn(), format!("{}/{name}", self.namespace.name));
        crds.foresee(
            &Step::with(self.call, &urn, self.settings.clone(), None).await?,
            &release,
            self.inputs.value.install.crd_policy,
        )
        .await?;

        let options = RenderOptions {
            revision: memory.revision,
            is_upgrade: memory.revision > 1,
            helm: memory.helm,
            capabilities: keelson_render::capabilities(&self.cluster, &self.op).await?,
            ..RenderOptions::new(name, &self.namespace.name)
        };
        let chance = Chance { seed: memory.seed()?, now: memory.clock, in_local_zone: false };
        let unseen = Some((marks::CREATED_IN, memory.revision_id(&self.namespace.name)));
        let kept_texts: Vec<_> = kept.texts().map(str::to_owned).collect();
        let continuity =
            Some(Continuity { kept, revised: memory.revised(), is_seed_provisional: memory.is_provisional });
        let context = RenderContext { options, cluster: Some(self.cluster.clone()), chance, continuity, unseen };
        let output = match renderer.render(&self.op, &context).await {
            Err(error) if context.options.is_upgrade => {
                Some(self.render_unfinished_install(renderer, context).await.ok_or(error)?)
            }
            outcome => outcome?,
        };
        // Where guesses decide which objects there are, an installed chart is better shown as it is.
        let Some(output) = output.filter(|output| !output.untraceable().unknown || memory.revision == 1) else {
            return Ok(self.unrendered());
        };
        let values = Some(renderer.values_use(&output)).filter(|it| !it.accepted.is_empty() || !it.ignored.is_empty());

        let (redactor, passed_over) = (self.call.redactor().clone(), output.passed_over.clone());
        let has_provisional_notes = memory.is_provisional && output.notes().random;
        let mut contents = tokio::task::spawn_blocking(move || Contents::of(&output, &redactor)).await??;
        if has_provisional_notes {
            contents.notes = Some(Value::secret(Value::Unknown));
        }
        for (hook, member) in &mut contents.hooks {
            let named = [member.object.reference()];
            hook.is_unseen = passed_over.iter().any(|object| is_among_hooks(object, &named, &self.namespace.name));
        }
        contents.members = self.resolver().resolve(contents.members, &mut crds).await?;
        contents.members.iter_mut().for_each(|member| mark_provisional(member, &kept_texts));
        Ok(Contents { crds, values, ..contents })
    }

    /// Many charts refuse an upgrade while their Secret is missing, as it is when the first run failed early and the
    /// user then corrected a value. Such a chart is still being installed.
    async fn render_unfinished_install(&self, renderer: &Renderer, mut context: RenderContext) -> Option<Render> {
        context.unseen = None;
        if let Ok(finished_since) = renderer.render(&self.op, &context).await {
            return finished_since;
        }
        context.options.is_upgrade = false;
        let output = renderer.render(&self.op, &context).await.ok()??;
        let members = self
            .resolver()
            .resolve(Contents::of(&output, self.call.redactor()).ok()?.members, &mut OwnCrds::default())
            .await
            .ok()?;
        let objects: Vec<_> = members.iter().map(|member| member.object.reference()).collect();
        (Installed::of(&self.cluster, &self.op, objects).await.ok()? != Installed::Fully).then_some(output)
    }

    fn unrendered(&self) -> Contents {
        let unknown: Vec<_> = self.inputs.marks.unknown.iter().map(|path| format!("`{path}`")).collect();
        self.op.notice(&format!("the chart is rendered once these inputs are known: {}", unknown.join(", ")));
        Contents::default()
    }

    fn resolver(&self) -> Resolver<'_> {
        Resolver {
            cluster: &self.cluster,
            op: &self.op,
            namespace: &self.namespace.name,
            preview: self.registrar.preview,
            wholly_secret: self.renderer.as_ref().is_some_and(Renderer::is_wholly_secret),
        }
    }

    /// The first object of a Chart that may be new, unless the cluster has it.
    async fn absent_object(&self, memory: &Memory, contents: &Contents) -> Result<Option<ObjectRef>> {
        // The namespace that `State` creates is there in an update, but not in its preview.
        let is_made_by_state = |object: ObjectRef| {
            self.inputs.value.install.create_namespace
                && object.is("", "Namespace")
                && object.name == self.namespace.name
        };
        let first = contents.members.iter().find(|member| !is_made_by_state(member.object.reference()));
        let Some(first) = first.filter(|_| memory.revision == 1) else { return Ok(None) };
        let object = first.object.reference();
        let is_absent = self.cluster.get_metadata(&self.op, &object).await?.is_none();
        Ok(is_absent.then(|| migrate::as_named(&object, first.written_namespace.as_deref())))
    }

    /// Construct cannot see the state, and so cannot tell a new Chart from one that moves onto the wrong cluster.
    /// `KeptValues` precedes every hook, so it takes the aliases of an `absent` object: if one matches, its Check fails.
    async fn kept_values(
        &self,
        memory: &Memory,
        contents: &Contents,
        is_complete: bool,
        absent: Option<ObjectRef>,
        after: &[Urn],
    ) -> Result<Kept> {
        let mut inputs = Map::new();
        if is_complete {
            let rotation = self.inputs.value.install.rotation.as_ref().map(|rotation| stored::digest([rotation]));
            let sample = contents.members.first().map(|member| Listed(member.object.reference()));
            let details = KeptDetails {
                component: self.registrar.urn.name().to_owned(),
                rotation,
                objects: self.generated_objects(contents),
                survey: Some(contents.survey.clone()),
                namespace: self.namespace.name.clone(),
                revised: memory.revised,
                clock: memory.clock,
                sample,
                name: memory.name.clone(),
                defaulted: self.inputs.value.install.name.as_ref().is_none_or(String::is_empty),
                origin: memory.origin.clone(),
            };
            inputs.insert(details::REGISTERED.to_owned(), details.to_value());
        }
        Settings { unchanged: !is_complete, ..self.settings.clone() }.add_to(&mut inputs);
        let child = match absent {
            Some(object) => {
                self.registrar.member(&ChildName::single(token::KEPT_VALUES), &object, inputs, after).await?
            }
            None => self.registrar.single(token::KEPT_VALUES, inputs, after).await?,
        };
        let outputs = child.map(|child| child.outputs).unwrap_or_default();
        stored::from_map(&outputs)
    }

    /// The objects of the survey, with their namespaces. A hook counts only if it holds settings.
    fn generated_objects(&self, contents: &Contents) -> Vec<Generated> {
        let hooks = contents.hooks.iter().map(|(_, member)| member).filter(|member| self.can_name(member));
        let hooks =
            hooks.map(|member| member.object.reference()).filter(|it| it.is("", "Secret") || it.is("", "ConfigMap"));
        let hooks = hooks.map(|it| ObjectRef { namespace: it.namespace.or(Some(self.namespace.name.clone())), ..it });
        let surveyed: HashSet<_> = contents.survey.objects().map(|(it, _)| (&it.kind, &it.name)).collect();
        let all = contents.members.iter().map(|member| member.object.reference()).chain(hooks);
        all.filter(|it| surveyed.contains(&(&it.kind, &it.name))).map(|it| Generated { object: Listed(it) }).collect()
    }

    /// Whether a hook's object has a lasting name that may be in plain text in the state.
    fn can_name(&self, member: &Member) -> bool {
        let is_secret = touches_name(&member.marks.secret) && !self.resolver().wholly_secret;
        let varies = touches_name(&member.marks.unknown) || touches_name(&member.generated);
        !member.object.name().is_empty() && !is_secret && !varies
    }

    fn installation(&self, memory: &Memory, hooks: Vec<(Hook, Member)>, values: Option<ValuesUse>) -> Installation {
        let install = &self.inputs.value.install;
        let name = memory.name.as_ref().filter(|_| !self.inputs.is_unknown("namespace"));
        let named = hooks.iter().filter(|(_, member)| self.can_name(member));
        let hook_objects = named.map(|(_, member)| Listed(member.object.reference())).collect();
        let runs =
            |event: &String| if event == HookEvent::Test.as_str() { install.run_tests } else { !install.skip_hooks };
        let hooks = hooks.into_iter().map(|(mut hook, member)| {
            hook.events.retain(runs);
            hook.manifest = keelson_yaml::from_json(member.object.value());
            (hook, member)
        });
        Installation {
            release: name.map_or(Value::Unknown, |name| format!("{}/{name}", self.namespace.name).into()),
            chart: self.renderer.as_ref().map(|renderer| renderer.chart().metadata().name.clone()).unwrap_or_default(),
            deprecated_chart: self.renderer.as_ref().and_then(|it| it.chart().metadata().deprecated_name()),
            is_name_defaulted: install.name.as_ref().is_none_or(String::is_empty),
            revision: memory.revision,
            hooks: hooks.collect(),
            hook_objects,
            values,
            hooks_before_wait: install.post_hooks_before_wait,
            create_only_crds: install.crd_policy == CrdPolicy::CreateOnly,
        }
    }

    fn status(&self, memory: Memory) -> Option<Value> {
        let chart = self.renderer.as_ref()?.chart().metadata();
        let status = ChartStatus {
            name: memory.name?,
            namespace: self.namespace.name.clone(),
            revision: memory.revision,
            chart: chart.name.clone(),
            version: chart.version.clone(),
            app_version: chart.app_version.clone(),
        };
        Some(stored::to_map(&status).into())
    }
}

/// Makes unknown what the seed or the time of a preview gave, so that a saved plan does not hold the update to it.
fn mark_provisional(member: &mut Member, kept: &[String]) {
    let is_kept = |path: &Path| {
        let text = member.object.text(&path.pointer()).unwrap_or_default();
        kept.iter().any(|kept| kept == text || decoded_text(text).as_ref() == Some(kept))
    };
    let is_provisional = |path: &&Path| {
        member.provisional.iter().any(|it| it.starts_with(path) || path.starts_with(it)) && !is_kept(path)
    };
    let fields: Vec<_> = member.generated.iter().filter(is_provisional).cloned().collect();
    if !fields.is_empty() {
        member.mark_provisional(fields);
    }
}

impl Contents {
    /// Parses a render. It blocks.
    fn of(output: &Render, redactor: &Redactor) -> Result<Self> {
        let origins = output.notes();
        let notes = if origins.unknown { Value::Unknown } else { output.rendered.notes.as_str().into() };
        let mut contents = Self {
            notes: Some(stored::secret_if(origins.secret || origins.random, notes)),
            used_lookup: output.used_lookup,
            survey: output.survey.clone(),
            certificates: output.certificates.clone(),
            ..Self::default()
        };
        for traced in output.objects() {
            let Traced { object, origins, hook } = traced?;
            let mut marks = Marks { secret: origins.secret, unknown: origins.unknown };
            if output.untraceable().secret && redactor.finds(object.name()) {
                marks.secret.push(Path::of(["metadata", "name"]));
            }
            let member =
                Member { generated: origins.random, provisional: origins.provisional, ..Member::new(object, marks) };
            match hook.map(|index| &output.rendered.manifests.hooks[index]) {
                None => contents.members.push(member),
                Some(hook) => contents.hooks.push((hook.clone().into(), member)),
            }
        }
        Ok(contents)
    }
}
