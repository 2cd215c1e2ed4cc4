//! The generated SDKs, typed values, and installing the product.

mod generated;
mod installing;
mod other_languages;
mod public_charts;
mod typed_values;
mod with_engine;
mod workbench;
