//! The generated SDKs, typed values, and installing the product.

mod generated;
mod workbench;
