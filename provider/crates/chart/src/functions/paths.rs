//! Paths with forward slashes. The `os` forms are the same on every system, so that a render is too.

use keelson_gotemplate::{Functions, Str};

use super::lists::add_all;

pub(super) fn register(functions: &mut Functions) {
    add_all(functions, ["base", "osBase"], |path: Str| Str::from(base(&path)));
    add_all(functions, ["dir", "osDir"], |path: Str| clean(&path[..name_start(&path)]));
    add_all(functions, ["clean", "osClean"], |path: Str| clean(&path));
    add_all(functions, ["isAbs", "osIsAbs"], |path: Str| path.starts_with(b"/"));
    add_all(functions, ["ext", "osExt"], |path: Str| {
        let dot = memchr::memrchr(b'.', &path).filter(|&dot| dot >= name_start(&path));
        path.slice(dot.unwrap_or(path.len())..path.len())
    });
}

fn name_start(path: &[u8]) -> usize {
    memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)
}

fn base(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').find(|name| !name.is_empty()).unwrap_or(if path.is_empty() { b"." } else { b"/" })
}

fn clean(path: &[u8]) -> Vec<u8> {
    let is_absolute = path.starts_with(b"/");
    let mut names: Vec<&[u8]> = Vec::new();
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." if is_absolute || names.last().is_some_and(|last| last != b"..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    let root: &[u8] = match (is_absolute, names.is_empty()) {
        (true, _) => b"/",
        (false, true) => b".",
        (false, false) => b"",
    };
    [root, &names.join(&b'/')].concat()
}
