//! Keelson's SDKs and those of an unrelated schema, under the type checkers and Pulumi's mocks.
//!
//! The programs in `fixtures` hold the scenarios. Each runs with a current and with the oldest Pulumi library.

use std::fs;
use std::process::Command;

use keelson_e2e::{Engine, json, workspace};
use keelson_sandbox::project::copy_sources;
use keelson_sandbox::toolchain::{node_packages, run};
use keelson_sdk_gen::Package;

use crate::workbench::{Workbench, assert_clean, python};

fn bakery() -> Package {
    Package::parse(include_str!("fixtures/bakery.json")).unwrap()
}

fn bench() -> Workbench {
    let bench = Workbench::new();
    copy_sources(&workspace().join("tests/e2e/tests/sdk/fixtures"), bench.home.directory()).unwrap();
    for file in bakery().python().unwrap() {
        bench.write(&file.path, file.text);
    }
    for file in bakery().nodejs().unwrap() {
        bench.write(&format!("node_modules/pulumi-bakery/{}", file.path), file.text);
    }
    bench
}

/// A program that stops half way, with a promise that never settles, also exits with 0.
#[track_caller]
fn assert_passes(program: &mut Command) {
    let output = run(program).unwrap_or_else(|error| panic!("{error:#}"));
    assert!(output.trim_end().ends_with(" passed"), "{program:?} did not finish:\n{output}");
}

#[test]
fn python_passes_mypy_strict_and_pyright() {
    let bench = bench();
    let files = ["pulumi_keelson", "pulumi_bakery", "use_keelson.py", "use_bakery.py"];
    assert_clean(&bench.mypy(&files));
    assert_clean(&bench.pyright(&files));
}

#[test]
fn python_works_under_mocks() {
    let bench = bench();
    for engine in [Engine::Current, Engine::Oldest] {
        for program in ["use_keelson.py", "use_bakery.py"] {
            assert_passes(bench.home.command(python(engine)).arg(program));
        }
    }
}

#[test]
fn typescript_passes_tsc_strict_and_works_under_mocks_from_commonjs_and_es_modules() {
    let bench = bench();
    // The compiler does not look into JavaScript that has declarations beside it.
    for file in ["index.js", "runtime.js"] {
        bench.write(&format!("inside/{file}"), fs::read(bench.path("node_modules/pulumi-keelson").join(file)).unwrap());
    }
    let options = json!({"allowJs": true, "checkJs": true, "outDir": "out"});
    assert_clean(&bench.tsc(options, &["use_keelson.mts", "use_bakery.cts", "inside/index.js"]));

    let oldest = Workbench::new();
    fs::remove_file(oldest.path("node_modules/@pulumi")).unwrap();
    let library = node_packages(&["@pulumi/pulumi@3.125.0"]).unwrap().join("@pulumi");
    std::os::unix::fs::symlink(library, oldest.path("node_modules/@pulumi")).unwrap();
    for directory in ["out", "node_modules/pulumi-bakery"] {
        copy_sources(&bench.path(directory), &oldest.path(directory)).unwrap();
    }
    for bench in [bench, oldest] {
        for program in ["out/use_keelson.mjs", "out/use_bakery.cjs"] {
            assert_passes(bench.node().arg(program));
        }
    }
}

#[test]
fn the_reference_keeps_awkward_text_in_its_cell() {
    let reference = bakery().reference().unwrap();
    assert!(reference.contains("| `loafName` | string | **Required.** Two lines \"\"\" |\n"), "{reference}");
    assert!(reference.contains("| string or list of integer or [Timer](#timer) or [Step](#step) |"), "{reference}");
}
