#![no_main]

use keelson_chart::{Chart, File};
use keelson_typed_values::ValuesType;

libfuzzer_sys::fuzz_target!(|input: &str| {
    for name in ["values.yaml", "values.schema.json", "templates/a.yaml"] {
        let files = [("Chart.yaml", "{apiVersion: v2, name: typed, version: 1.0.0}"), (name, input)];
        let files = files.map(|(name, text)| File { name: name.to_owned(), data: text.to_owned().into() });
        if let Ok(values) = ValuesType::of(&Chart::from_files(files.into()).unwrap(), None) {
            let _ = (values.typescript(), values.python());
        }
    }
});
