//! Helm's textual way of cutting rendered text into documents.

use memchr::memmem;

/// Cuts at every line that starts with `---`, dropping the white space on both sides of the cut and blank pieces.
///
/// The last piece keeps its trailing white space. A second `---` straight after a cut is not a cut, because the first
/// has used up its newline: it stays at the start of the piece, where YAML accepts it.
pub fn split_manifest(text: &str) -> impl Iterator<Item = &str> {
    let is_space = |c: char| matches!(c, ' ' | '\t' | '\n' | '\r' | '\x0c');
    let text = text.trim_start();
    let mut rest = Some(text.strip_prefix("---").map_or(text, |rest| rest.trim_start_matches(is_space)));
    let pieces = std::iter::from_fn(move || {
        let text = rest.take()?;
        let mut dashes = memmem::find_iter(text.as_bytes(), "---");
        let Some(cut) = dashes.find(|&at| text[..at].ends_with(['\n', '\r'])) else { return Some(text) };
        rest = Some(text[cut + "---".len()..].trim_start_matches(is_space));
        Some(text[..cut].trim_end_matches(is_space))
    });
    pieces.map(str::trim_start).filter(|piece| !piece.is_empty())
}
