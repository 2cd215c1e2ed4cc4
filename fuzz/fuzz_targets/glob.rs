#![no_main]

use keelson_chart::{Chart, File, Glob, Offline, RenderOptions, Values, render};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, path) = input.split_once('\n').unwrap_or((input, "files/a.txt"));
    if let Some(glob) = Glob::simple(pattern) {
        glob.matches(path);
    }
    // `.Files.Glob` has a dialect of its own, which only a template can reach.
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: glob, version: 1.0.0}"),
        ("templates/NOTES.txt", r#"{{ .Files.Get "pattern" | .Files.Glob | len }}"#),
        ("pattern", pattern),
        (path, ""),
    ];
    let files = files.map(|(name, text)| File { name: name.to_owned(), data: text.to_owned().into() });
    if let Ok(chart) = Chart::from_files(files.into()) {
        let _ = render(&chart, &Values::new(), &RenderOptions::new("name", "namespace"), &Offline);
    }
});
