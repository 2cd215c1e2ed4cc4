//! Pulumi's provider protocol and property values.
