//! A render, with the origin of its fields.

use anyhow::Result;
use keelson_chart::{Document, Rendered};
use keelson_objects::fields::Provenance;
use keelson_objects::{Object, ObjectRef, Path, pods};

use super::Certificate;
use crate::generated::Survey;
use crate::origin::trace::{self, Trace};

/// The result of [`super::Renderer::render`]. Its methods count on `rendered.manifests` staying as it is.
pub struct Render {
    pub rendered: Rendered,
    pub certificates: Vec<Certificate>,
    /// Where the seed's own values would be. It is empty for a render without continuity.
    pub survey: Survey,
    pub used_lookup: bool,
    /// What `lookup` did not find because it is [unseen](super::RenderContext::unseen).
    pub passed_over: Vec<ObjectRef>,
    /// A template asked for a random value or the time.
    pub drew_on_chance: bool,
    pub(crate) has_guesses: bool,
    pub(crate) secret: Trace,
    pub(crate) unknown: Trace,
    pub(crate) random: Trace,
    pub(crate) provisional: Trace,
}

/// Which origins have a part in something.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origins {
    pub secret: bool,
    pub unknown: bool,
    pub random: bool,
}

/// The fields of one object that came from each origin. A path covers all that is below it.
#[derive(Clone, Debug, Default)]
pub struct FieldOrigins {
    /// Includes every entry of a Secret's `data` and `stringData`.
    pub secret: Vec<Path>,
    /// These hold guesses.
    pub unknown: Vec<Path>,
    /// These came from a random function or the clock.
    pub random: Vec<Path>,
    /// These came from the seed or the time of a preview, and will differ in the update.
    pub provisional: Vec<Path>,
}

/// One object of a render.
pub struct Traced {
    pub object: Object,
    pub origins: FieldOrigins,
    /// For a hook, its index in `rendered.manifests.hooks`.
    pub hook: Option<usize>,
}

impl Render {
    pub(crate) fn new(rendered: Rendered, certificates: Vec<Certificate>) -> Self {
        Self {
            rendered,
            certificates,
            survey: Survey::default(),
            used_lookup: false,
            passed_over: Vec::new(),
            drew_on_chance: false,
            has_guesses: false,
            secret: Trace::Nothing,
            unknown: Trace::Nothing,
            random: Trace::Nothing,
            provisional: Trace::Nothing,
        }
    }

    /// What the notes came from.
    pub fn notes(&self) -> Origins {
        self.origins(Trace::touches_notes)
    }

    /// The origins that decide which objects there are. Every field but kind, namespace and name counts as theirs.
    pub fn untraceable(&self) -> Origins {
        self.origins(|trace| matches!(trace, Trace::Everything))
    }

    /// Every object and then every hook, parsed one document at a time, with lists flattened.
    pub fn objects(&self) -> impl Iterator<Item = Result<Traced>> + Send {
        self.objects_of(|_, _| true)
    }

    /// As [`Render::objects`], without parsing the documents that can have no origins.
    fn traced_objects(&self) -> impl Iterator<Item = Result<Traced>> + Send {
        self.objects_of(|index, document| {
            let is_touched = [&self.secret, &self.unknown, &self.random].iter().any(|trace| trace.touches(index));
            is_touched || document.kind == "Secret" || document.kind.ends_with("List")
        })
    }

    /// What in the objects and the hooks came from a secret, from chance or from an unknown. It blocks.
    pub fn provenance(&self) -> Result<Provenance> {
        let mut found = Provenance {
            is_tentative: self.untraceable().unknown,
            has_guesses: self.has_guesses,
            ..Provenance::default()
        };
        found.has_secret_notes = self.notes().secret || self.notes().random;
        let is_identity =
            |path: &Path| ["name", "namespace"].iter().any(|key| Path::of(["metadata", key]).starts_with(path));
        for traced in self.traced_objects() {
            let traced = traced?;
            let (object, origins) = (traced.object.reference(), traced.origins);
            found.has_secret_images |=
                pods::has_image_among(&traced.object, origins.secret.iter().chain(&origins.random));
            let found = if traced.hook.is_some() { found.of_hooks.get_or_insert_default() } else { &mut found };
            found.has_secret_names |= origins.secret.iter().any(is_identity);
            found.is_tentative |= origins.unknown.iter().any(is_identity);
            // A comparison masks a Secret's values itself.
            let is_masked = |path: &&Path| {
                object.is("", "Secret")
                    && matches!(path.first_key(), Some("data" | "stringData"))
                    && path.segments().len() > 1
            };
            found
                .sensitive
                .insert(&object, origins.secret.iter().chain(&origins.random).filter(|path| !is_masked(path)));
            found.random.insert(&object, &origins.random);
            found.unknown.insert(&object, &origins.unknown);
        }
        Ok(found)
    }

    fn origins(&self, has: impl Fn(&Trace) -> bool) -> Origins {
        Origins { secret: has(&self.secret), unknown: has(&self.unknown), random: has(&self.random) }
    }

    fn objects_of(
        &self,
        wanted: impl Fn(usize, &Document) -> bool + Send,
    ) -> impl Iterator<Item = Result<Traced>> + Send {
        let documents = trace::documents(&self.rendered).enumerate();
        documents.filter(move |(index, document)| wanted(*index, document)).flat_map(|(index, document)| {
            match self.parse(index, document) {
                Ok(objects) => objects.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    fn parse(&self, index: usize, document: &Document) -> Result<Vec<Traced>> {
        let json = document.to_json()?;
        let mut places = Vec::new();
        trace::find_objects(&json, Path::root(), &mut places);
        let objects = Object::from_document(&document.source, json)?;
        // Should the two ways of flattening ever disagree, the whole document's origins goes to each object.
        let is_aligned = places.len() == objects.len();
        let hook = index.checked_sub(self.rendered.manifests.documents.len());
        let traced = objects.into_iter().enumerate().map(|(position, object)| {
            let fields = |trace: &Trace| match places.get(position).filter(|_| is_aligned) {
                Some(place) => trace.in_object(index, place, object.value()),
                None if trace.touches(index) => Trace::Everything.in_object(index, &Path::root(), object.value()),
                None => Vec::new(),
            };
            let mut origins = FieldOrigins {
                secret: fields(&self.secret),
                unknown: fields(&self.unknown),
                random: fields(&self.random),
                provisional: fields(&self.provisional),
            };
            origins.secret.extend(secret_data(&object));
            Traced { object, origins, hook }
        });
        Ok(traced.collect())
    }
}

/// The entries of a Secret, which are secret wherever they came from.
pub fn secret_data(object: &Object) -> Vec<Path> {
    let fields =
        ["data", "stringData"].into_iter().filter(|_| object.kind() == "Secret" && object.api_version() == "v1");
    let entries = |field: &'static str| {
        let keys = object.value()[field].as_object().into_iter().flat_map(|data| data.keys());
        keys.map(move |key| Path::of([field, key]))
    };
    fields.flat_map(entries).collect()
}
