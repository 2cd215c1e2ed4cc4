//! `semver`, `semverCompare`, and the methods of a version.

use std::cmp::Ordering;

use keelson_gotemplate::{Error, Functions, Marshalled, Method, Object, Result, Str, Type, Value};

use crate::semver::{Range, Version};

const POINTER: &str = "*semver.Version";

pub(super) fn register(functions: &mut Functions) {
    functions
        .add("semver", |text: Str| parse(&text).map(|version| Value::object(Semver { version, type_name: POINTER })));
    functions.add("semverCompare", |range: Str, version: Str| {
        let range = Range::parse(&range.to_str_lossy()).map_err(Error::new)?;
        parse(&version).map(|version| range.matches(&version))
    });
}

fn parse(text: &Str) -> Result<Version> {
    Version::parse(&text.to_str_lossy()).map_err(|error| Error::new(format_args!("{error}: {text:?}")))
}

struct Semver {
    version: Version,
    /// `semver` gives a pointer, and the methods that derive a version give a struct.
    type_name: &'static str,
}

impl Object for Semver {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn methods(&self) -> &'static [Method] {
        METHODS
    }

    fn string(&self) -> Option<Str> {
        Some(self.version.to_string().into())
    }

    fn marshal(&self) -> Marshalled {
        Marshalled::Value(self.version.to_string().into())
    }
}

fn version(value: &Value) -> Result<&Version> {
    value.downcast::<Semver>().map(|semver| &semver.version).ok_or_else(|| Error::new("expected a version"))
}

fn derived(version: Option<Version>) -> Result<Value> {
    let version = version.ok_or_else(|| Error::new("the version number would overflow"))?;
    Ok(Value::object(Semver { version, type_name: "semver.Version" }))
}

fn compare(this: &Value, arguments: &[Value]) -> Result<Ordering> {
    Ok(version(this)?.cmp(version(&arguments[0])?))
}

fn relabel(
    this: &Value,
    arguments: &[Value],
    with: fn(&Version, &str) -> Result<Version, crate::semver::Error>,
) -> Result<Value> {
    let label = arguments[0].as_str().cloned().unwrap_or_default();
    derived(Some(with(version(this)?, &label.to_str_lossy()).map_err(Error::new)?))
}

const fn comparison(name: &'static str, call: fn(&Value, &[Value]) -> Result<Value>) -> Method {
    Method { name, parameters: &[Type::Object(POINTER)], call }
}

const METHODS: &[Method] = &[
    Method::getter("Major", |this, _| Ok(Value::Uint64(version(this)?.major()))),
    Method::getter("Minor", |this, _| Ok(Value::Uint64(version(this)?.minor()))),
    Method::getter("Patch", |this, _| Ok(Value::Uint64(version(this)?.patch()))),
    Method::getter("Prerelease", |this, _| Ok(version(this)?.prerelease().into())),
    Method::getter("Metadata", |this, _| Ok(version(this)?.metadata().into())),
    Method::getter("Original", |this, _| Ok(version(this)?.original().into())),
    Method::getter("String", |this, _| Ok(version(this)?.to_string().into())),
    Method::getter("IncMajor", |this, _| derived(version(this)?.next_major())),
    Method::getter("IncMinor", |this, _| derived(version(this)?.next_minor())),
    Method::getter("IncPatch", |this, _| derived(version(this)?.next_patch())),
    comparison("Compare", |this, other| Ok(Value::Int(compare(this, other)? as i64))),
    comparison("Equal", |this, other| Ok(compare(this, other)?.is_eq().into())),
    comparison("LessThan", |this, other| Ok(compare(this, other)?.is_lt().into())),
    comparison("LessThanEqual", |this, other| Ok(compare(this, other)?.is_le().into())),
    comparison("GreaterThan", |this, other| Ok(compare(this, other)?.is_gt().into())),
    comparison("GreaterThanEqual", |this, other| Ok(compare(this, other)?.is_ge().into())),
    Method {
        name: "SetPrerelease",
        parameters: &[Type::String],
        call: |this, label| relabel(this, label, Version::with_prerelease),
    },
    Method {
        name: "SetMetadata",
        parameters: &[Type::String],
        call: |this, label| relabel(this, label, Version::with_metadata),
    },
];
