//! Go's text/template language and fmt.
