//! The meaning of a document as a stream: types decided, aliases and merge keys expanded.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use keelson_limits::budget::{COPIES, Charge};
use keelson_limits::footprint;

use crate::parser::{Content, Parser, Syntax};
use crate::scalar::{Tag, resolve};
use crate::{Build, Error, MAX_ALIAS_BYTES, MAX_ALIAS_NODES, MAX_DEPTH, Scalar};

/// The start of a value.
#[derive(Debug, Clone, PartialEq)]
pub enum Node<'a> {
    Scalar(Scalar<'a>),
    /// Read its items with [`Reader::next_item`].
    List,
    /// Read its entries with [`Reader::next_entry`].
    Map,
}

type Entries<'a> = Arc<[(Cow<'a, str>, Kept<'a>)]>;

/// A value that is held, because it has an anchor or is being merged. Aliases within it are shared, not copied.
#[derive(Clone)]
enum Kept<'a> {
    Scalar(Scalar<'a>),
    List(Arc<[Kept<'a>]>, Size),
    Map(Entries<'a>, Size),
}

/// How large a value is once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

impl Kept<'_> {
    fn size(&self) -> Size {
        match self {
            Self::List(_, size) | Self::Map(_, size) => *size,
            Self::Scalar(Scalar::Text(text)) => Size { nodes: 1, bytes: text.len(), depth: 0 },
            Self::Scalar(_) => Size { nodes: 1, bytes: 0, depth: 0 },
        }
    }
}

impl Size {
    const EMPTY_COLLECTION: Self = Self { nodes: 1, bytes: 0, depth: 1 };

    fn add(&mut self, key: &str, child: Size) {
        self.nodes += child.nodes;
        self.bytes += key.len() + child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

/// Where the rest of an open list or map comes from.
enum Source<'a> {
    Text,
    List(Arc<[Kept<'a>]>, Size, usize),
    Map(Entries<'a>, Size, usize),
}

/// Streams the first document of a text, with aliases and merge keys expanded. A key may come twice: the last counts.
///
/// Each list or map that is handed out must be read to its end, skipped or built before its parent is read further.
/// While it lives, the memory budget is charged for working on all that it has handed out.
pub struct Reader<'a> {
    parser: Parser<'a>,
    open: Vec<Source<'a>>,
    /// Entries that merge keys have brought, last first, each with the depth of the map that they go into.
    merged: Vec<(usize, Cow<'a, str>, Kept<'a>)>,
    anchors: HashMap<&'a str, Kept<'a>>,
    expanded: Size,
    charge: Charge,
    /// Whether the caller is known to keep next to nothing of what is read now.
    is_scanning: bool,
}

impl<'a> Reader<'a> {
    /// Starts reading, and gives the root of the document: null when there is none.
    pub fn open(text: &'a str) -> Result<(Self, Node<'a>), Error> {
        Self::begin(Parser::new(text)?, false)
    }

    /// Like [`Reader::open`], but nothing may follow the document.
    pub fn open_whole(text: &'a str) -> Result<(Self, Node<'a>), Error> {
        let mut parser = Parser::new(text)?;
        parser.must_reach_end = true;
        Self::begin(parser, false)
    }

    /// Like [`Reader::open`], for picking a little out of much. Only what the reader holds itself is charged.
    pub fn scan(text: &'a str) -> Result<(Self, Node<'a>), Error> {
        Self::begin(Parser::new(text)?, true)
    }

    fn begin(parser: Parser<'a>, is_scanning: bool) -> Result<(Self, Node<'a>), Error> {
        let mut reader = Self {
            parser,
            open: Vec::new(),
            merged: Vec::new(),
            anchors: HashMap::default(),
            expanded: Size::default(),
            charge: Charge::default(),
            is_scanning,
        };
        let syntax = reader.parser.root()?;
        let root = reader.start_value(syntax)?;
        reader.count(0, &root)?;
        if reader.open.is_empty() {
            reader.parser.finish()?;
        }
        Ok((reader, root))
    }

    /// The memory that all which was read so far takes as a tree. Text that was skipped may be missing from it.
    pub fn footprint(&self) -> usize {
        self.charge.bytes() / COPIES
    }

    /// The next key of the innermost open map and the start of its value, or `None` at its end.
    pub fn next_entry(&mut self) -> Result<Option<(Cow<'a, str>, Node<'a>)>, Error> {
        let entry = self.read_entry()?;
        if let Some((key, value)) = &entry {
            self.count(footprint::KEY + key.len(), value)?;
        }
        Ok(entry)
    }

    /// The start of the next item of the innermost open list, or `None` at its end.
    pub fn next_item(&mut self) -> Result<Option<Node<'a>>, Error> {
        let item = self.read_item()?;
        if let Some(item) = &item {
            self.count(0, item)?;
        }
        Ok(item)
    }

    #[inline]
    fn count(&mut self, key: usize, node: &Node<'a>) -> Result<(), Error> {
        let own = match node {
            _ if self.is_scanning => return Ok(()),
            Node::Map => footprint::MAP,
            Node::List => footprint::LIST,
            Node::Scalar(Scalar::Text(text)) => text.len(),
            Node::Scalar(_) => 0,
        };
        self.reserve(key + footprint::VALUE + own)
    }

    #[inline]
    fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        self.charge.add(COPIES * bytes).map_err(|refusal| self.error(refusal.to_string()))
    }

    #[inline]
    fn read_entry(&mut self) -> Result<Option<(Cow<'a, str>, Node<'a>)>, Error> {
        if let Some(Source::Map(entries, _, next)) = self.open.last_mut() {
            let Some((key, value)) = entries.get(*next).cloned() else { return self.close() };
            *next += 1;
            return Ok(Some((key, self.replay(value)?)));
        }
        loop {
            if let Some((_, key, value)) = self.merged.pop_if(|(depth, ..)| *depth == self.open.len()) {
                return Ok(Some((key, self.replay(value)?)));
            }
            let Some(key) = self.parser.key()? else { return self.close() };
            if is_merge_key(&key) {
                self.merge()?;
                continue;
            }
            let key = self.key_text(key)?;
            let value = self.parser.value()?;
            return Ok(Some((key, self.start_value(value)?)));
        }
    }

    #[inline]
    fn read_item(&mut self) -> Result<Option<Node<'a>>, Error> {
        if let Some(Source::List(items, _, next)) = self.open.last_mut() {
            let Some(item) = items.get(*next).cloned() else { return self.close() };
            *next += 1;
            return self.replay(item).map(Some);
        }
        match self.parser.item()? {
            Some(item) => self.start_value(item).map(Some),
            None => self.close(),
        }
    }

    /// Checks and drops the rest of the value that `node` started.
    pub fn skip(&mut self, node: Node<'a>) -> Result<(), Error> {
        let discarded = std::mem::replace(&mut self.parser.discards_text, true);
        let result = self.skip_rest(&node);
        self.parser.discards_text = discarded;
        result
    }

    /// Builds the value that `node` started.
    pub fn build<T: Build>(&mut self, node: Node<'a>) -> Result<T, Error> {
        match node {
            Node::Scalar(scalar) => Ok(T::scalar(scalar)),
            Node::List => with_stack(|| {
                let mut items = Vec::new();
                while let Some(item) = self.next_item()? {
                    items.push(self.build(item)?);
                }
                Ok(T::list(items))
            }),
            Node::Map => with_stack(|| {
                let mut entries = T::Entries::default();
                while let Some((key, value)) = self.next_entry()? {
                    T::insert(&mut entries, &key, self.build(value)?);
                }
                Ok(T::map(entries))
            }),
        }
    }

    /// An error of the caller's own, placed at the node that was read last.
    pub fn error(&self, problem: String) -> Error {
        self.parser.error(problem)
    }

    fn skip_rest(&mut self, node: &Node<'a>) -> Result<(), Error> {
        match node {
            Node::Scalar(_) => Ok(()),
            Node::List => with_stack(|| {
                while let Some(item) = self.next_item()? {
                    self.skip_rest(&item)?;
                }
                Ok(())
            }),
            Node::Map => with_stack(|| {
                while let Some((_, value)) = self.next_entry()? {
                    self.skip_rest(&value)?;
                }
                Ok(())
            }),
        }
    }

    fn close<T>(&mut self) -> Result<Option<T>, Error> {
        if matches!(self.open.pop(), Some(Source::Text)) && self.open.is_empty() {
            self.parser.finish()?;
        }
        Ok(None)
    }

    #[inline]
    fn key_text(&mut self, key: Syntax<'a>) -> Result<Cow<'a, str>, Error> {
        let problem = match key.content {
            Content::List | Content::Map => "invalid map key: a list or a map (put text that starts with {{ in quotes)",
            _ => match self.start(key)? {
                Node::List | Node::Map => "invalid map key: an alias of a list or a map",
                Node::Scalar(Scalar::Null) => "unsupported map key: it is empty or null",
                Node::Scalar(Scalar::Uint(_)) => "unsupported map key: put so large a number in quotes",
                Node::Scalar(scalar) => return Ok(scalar.into_text()),
            },
        };
        Err(self.parser.error(problem))
    }

    #[inline]
    fn start_value(&mut self, syntax: Syntax<'a>) -> Result<Node<'a>, Error> {
        match self.start(syntax)? {
            Node::Scalar(Scalar::Float(number)) if !number.is_finite() => {
                Err(self.parser.error("unsupported value: JSON has no .inf or .nan; put it in quotes"))
            }
            node => Ok(node),
        }
    }

    #[inline]
    fn start(&mut self, Syntax { properties, content }: Syntax<'a>) -> Result<Node<'a>, Error> {
        let node = match (content, properties.tag) {
            (Content::Plain(text), None) => Node::Scalar(resolve(&text).unwrap_or(Scalar::Text(text))),
            (Content::Text(text), None) => Node::Scalar(Scalar::Text(text)),
            (Content::Plain(text) | Content::Text(text), Some(tag)) => Node::Scalar(
                tag.apply(text).ok_or_else(|| self.parser.error("cannot decode the value as its tag says"))?,
            ),
            (Content::Alias(name), _) => return self.expand(name),
            (Content::List, _) => self.enter(Source::Text, 1).map(|()| Node::List)?,
            (Content::Map, _) => self.enter(Source::Text, 1).map(|()| Node::Map)?,
        };
        match properties.anchor {
            None => Ok(node),
            Some(name) => self.anchor(name, node),
        }
    }

    #[inline]
    fn enter(&mut self, source: Source<'a>, depth: usize) -> Result<(), Error> {
        if self.open.len() + depth > MAX_DEPTH {
            return Err(self.error(format!("exceeded max depth of {MAX_DEPTH} nested lists and maps")));
        }
        self.open.push(source);
        Ok(())
    }

    fn anchor(&mut self, name: &'a str, node: Node<'a>) -> Result<Node<'a>, Error> {
        self.reserve(footprint::VALUE)?;
        self.anchors.remove(name);
        let kept = self.keep(node)?;
        self.anchors.insert(name, kept.clone());
        self.replay(kept)
    }

    fn expand(&mut self, name: &str) -> Result<Node<'a>, Error> {
        let kept = self.anchors.get(name).cloned();
        let kept = kept.ok_or_else(|| self.error(format!("unknown anchor '{name}' referenced")))?;
        self.count_expansion(kept.size())?;
        self.replay(kept)
    }

    fn count_expansion(&mut self, size: Size) -> Result<(), Error> {
        self.expanded.add("", size);
        if self.expanded.nodes > MAX_ALIAS_NODES || self.expanded.bytes > MAX_ALIAS_BYTES {
            let limits = format!("{MAX_ALIAS_NODES} values or {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(self.error(format!("document contains excessive aliasing: it expands to more than {limits}")));
        }
        Ok(())
    }

    fn replay(&mut self, kept: Kept<'a>) -> Result<Node<'a>, Error> {
        match kept {
            Kept::Scalar(scalar) => Ok(Node::Scalar(scalar)),
            Kept::List(items, size) => self.enter(Source::List(items, size, 0), size.depth).map(|()| Node::List),
            Kept::Map(entries, size) => self.enter(Source::Map(entries, size, 0), size.depth).map(|()| Node::Map),
        }
    }

    /// Reads the rest of the value that `node` started into memory.
    fn keep(&mut self, node: Node<'a>) -> Result<Kept<'a>, Error> {
        if let Node::Scalar(scalar) = node {
            return Ok(Kept::Scalar(scalar));
        }
        match self.open.pop_if(|source| !matches!(source, Source::Text)) {
            Some(Source::List(items, size, _)) => return Ok(Kept::List(items, size)),
            Some(Source::Map(entries, size, _)) => return Ok(Kept::Map(entries, size)),
            _ => {}
        }
        let discarded = std::mem::take(&mut self.parser.discards_text);
        let was_scanning = std::mem::take(&mut self.is_scanning);
        let kept = with_stack(|| if node == Node::List { self.keep_list() } else { self.keep_map() });
        (self.parser.discards_text, self.is_scanning) = (discarded, was_scanning);
        kept
    }

    fn keep_list(&mut self) -> Result<Kept<'a>, Error> {
        let (mut items, mut size) = (Vec::new(), Size::EMPTY_COLLECTION);
        while let Some(item) = self.next_item()? {
            let item = self.keep(item)?;
            size.add("", item.size());
            items.push(item);
        }
        Ok(Kept::List(items.into(), size))
    }

    fn keep_map(&mut self) -> Result<Kept<'a>, Error> {
        let (mut entries, mut size) = (Vec::new(), Size::EMPTY_COLLECTION);
        while let Some((key, value)) = self.next_entry()? {
            let value = self.keep(value)?;
            size.add(&key, value.size());
            entries.push((key, value));
        }
        Ok(Kept::Map(entries.into(), size))
    }

    /// Queues the entries of a merge key's value. Of a list of maps the first wins, so its entries come last.
    fn merge(&mut self) -> Result<(), Error> {
        let syntax = self.parser.value()?;
        let is_alias = matches!(syntax.content, Content::Alias(_));
        let node = self.start_value(syntax)?;
        let kept = self.keep(node)?;
        let maps = match &kept {
            Kept::List(items, _) if !is_alias => items,
            other => std::slice::from_ref(other),
        };
        for map in maps {
            let Kept::Map(entries, _) = map else {
                return Err(self.parser.error("map merge requires map or sequence of maps as the value"));
            };
            self.count_expansion(Size { nodes: entries.len(), ..Size::default() })?;
            let depth = self.open.len();
            self.merged.extend(entries.iter().rev().map(|(key, value)| (depth, key.clone(), value.clone())));
        }
        Ok(())
    }
}

#[inline]
fn is_merge_key(key: &Syntax<'_>) -> bool {
    match (&key.content, key.properties.tag) {
        (Content::Plain(text), None) | (Content::Plain(text) | Content::Text(text), Some(Tag::Merge)) => text == "<<",
        _ => false,
    }
}

/// Runs one level of a recursion, on a new stack segment if the caller's is nearly used up.
#[inline]
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 2 << 20, level)
}
