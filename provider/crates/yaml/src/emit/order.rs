//! The natural order in which go-yaml writes keys.

use std::cmp::Ordering;

use super::Dialect;

/// Sorts entries by their keys as go-yaml does: `_`, `B`, `a`, `a9`, `a10`.
///
/// That order has cycles (`10`, `1a`, `2`, `10`), on which the standard library's sorts may panic. This is a heapsort.
pub fn sort_by_key<T>(dialect: Dialect, entries: &mut [T], key: impl Fn(&T) -> &str) {
    let is_before = |a: &T, b: &T| compare_keys(dialect, key(a), key(b)).is_lt();
    if entries.is_sorted_by(is_before) {
        return;
    }
    let sift_down = |heap: &mut [T], mut parent: usize| {
        while 2 * parent + 1 < heap.len() {
            let left = 2 * parent + 1;
            let child = left + usize::from(left + 1 < heap.len() && is_before(&heap[left], &heap[left + 1]));
            if !is_before(&heap[parent], &heap[child]) {
                break;
            }
            heap.swap(parent, child);
            parent = child;
        }
    };
    for parent in (0..entries.len() / 2).rev() {
        sift_down(entries, parent);
    }
    for end in (1..entries.len()).rev() {
        entries.swap(0, end);
        sift_down(&mut entries[..end], 0);
    }
}

/// Compares two keys. It is not a total order: sort with [`sort_by_key`].
pub fn compare_keys(dialect: Dialect, a: &str, b: &str) -> Ordering {
    let split = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count());
    let (common, a, b) = (&a[..split], &a[split..], &b[split..]);
    let (Some(x), Some(y)) = (a.chars().next(), b.chars().next()) else { return a.len().cmp(&b.len()) };
    let mut common_digits = common.bytes().rev().take_while(u8::is_ascii_digit).peekable();
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x.cmp(&y),
        (false, false) => {
            // A zero that continues a number is not a leading zero.
            let carry = i64::from((x == '0' || y == '0') && common_digits.any(|digit| digit != b'0'));
            (leading_number(a, carry), x).cmp(&(leading_number(b, carry), y))
        }
        (x_is_letter, y_is_letter) if dialect == Dialect::Pretty && common_digits.peek().is_some() => {
            y_is_letter.cmp(&x_is_letter)
        }
        (x_is_letter, y_is_letter) => x_is_letter.cmp(&y_is_letter),
    }
}

/// The value of the digits at the start of `text`, and their count.
fn leading_number(text: &str, carry: i64) -> (i64, usize) {
    let digits = text.bytes().take_while(u8::is_ascii_digit);
    digits.fold((carry, 0), |(value, count), digit| {
        (value.wrapping_mul(10).wrapping_add((digit - b'0').into()), count + 1)
    })
}
