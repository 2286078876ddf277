//! Reading XML whatever the case of its names, and changing it in place.

use std::borrow::Cow;

use roxmltree::{Document, Node, ParsingOptions};

use super::{Flaw, Parse, Patch, content_start, coordinate, line_end};

/// The text with a declaration that follows blank lines, which XML forbids, made harmless. Every offset stays.
pub fn parsable(text: &str) -> Cow<'_, str> {
    let content = &text[content_start(text)..];
    let is_late = !content.starts_with('<') && content.trim_ascii_start().starts_with("<?xml");
    if is_late { text.replacen("<?xml", "<?old", 1).into() } else { text.into() }
}

pub fn parse(text: &str) -> Parse<Document<'_>> {
    // A bare DOCTYPE is harmless, but entities can multiply a file's size.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|error| {
        use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
        let lines = text.split_inclusive('\n').take(error.pos().row.saturating_sub(1) as usize);
        let cut_short = matches!(error, UnclosedRootNode | UnexpectedEndOfStream);
        Flaw::new(if cut_short { text.trim_end().len() } else { lines.map(str::len).sum() }, format!("XML: {error}"))
    })
}

/// Whether the first element of a document that begins with `head` is called `name`.
pub fn begins_with(head: &str, name: &str) -> bool {
    let tag = head.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!'])).unwrap_or_default();
    let found = tag.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next().unwrap_or_default();
    found.rsplit(':').next().is_some_and(|found| found.eq_ignore_ascii_case(name))
}

/// The document's outer element, which must be called `name`.
pub fn root<'a, 'i>(document: &'a Document<'i>, name: &str) -> Parse<Node<'a, 'i>> {
    let root = document.root_element();
    if is(root, name) { Ok(root) } else { Err(flaw(root, format!("expected <{name}> as the outer element"))) }
}

pub fn is(node: Node, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

pub fn flaw(node: Node, message: impl std::fmt::Display) -> Flaw {
    Flaw::new(node.range().start, message)
}

pub fn children<'a, 'i>(parent: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    parent.children().filter(move |node| is(*node, name))
}

pub fn child<'a, 'i>(parent: Node<'a, 'i>, name: &'static str) -> Option<Node<'a, 'i>> {
    children(parent, name).next()
}

pub fn text(node: Node) -> String {
    let parts = node.children().filter(Node::is_text).filter_map(|part| part.text());
    parts.collect::<String>().trim().to_owned()
}

pub fn child_text(parent: Node, name: &'static str) -> Option<String> {
    child(parent, name).map(text)
}

pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|found| found.name().eq_ignore_ascii_case(name)).map(|found| found.value())
}

pub fn number_attribute(node: Node, name: &str) -> Parse<f64> {
    let value = attribute(node, name).ok_or_else(|| format!("<{}> lacks {name}", node.tag_name().name()));
    value.and_then(super::number).and_then(coordinate).map_err(|message| flaw(node, message))
}

/// Text made safe for an element or an attribute. XML cannot hold control characters at all.
pub fn escaped(text: &str) -> String {
    crate::support::text::escape(text.replace(char::is_control, " "))
}

/// An element that holds only text.
pub fn field(tag: &str, text: impl ToString) -> String {
    format!("<{tag}>{}</{tag}>", escaped(&text.to_string()))
}

/// The lines of an element, with a tab before those inside it.
pub fn element(tag: &str, attributes: &str, inside: Vec<String>) -> Vec<String> {
    let open = format!("<{tag}{}{attributes}>", if attributes.is_empty() { "" } else { " " });
    [open].into_iter().chain(inside.into_iter().map(|line| format!("\t{line}"))).chain([format!("</{tag}>")]).collect()
}

/// Replaces an element's content with `text`.
pub fn set_text(patch: &mut Patch, node: Node, text: &str) {
    match (node.first_child(), end_tag_start(node)) {
        (Some(first), Some(end)) => {
            let source = node.document().input_text();
            // A CDATA section's range may begin inside its brackets.
            let start = source[..first.range().start].rfind('>').map_or(end, |at| at + 1);
            patch.replace(start..end, escaped(text));
        }
        (None, Some(end)) => patch.insert(end, escaped(text)),
        (_, None) => fill_empty_tag(patch, node, tag(node), &escaped(text)),
    }
}

pub fn set_attribute(patch: &mut Patch, node: Node, name: &str, value: &str) {
    match node.attributes().find(|found| found.name().eq_ignore_ascii_case(name)) {
        Some(found) => {
            let source = &node.document().input_text()[found.range()];
            let quote = source.find(['"', '\'']).unwrap_or(0);
            patch.replace(found.range().start + quote + 1..found.range().end - 1, escaped(value));
        }
        None => patch.insert(node.range().start + 1 + tag(node).len(), format!(" {name}=\"{}\"", escaped(value))),
    }
}

/// Removes an attribute, if it is there, with the space before it.
pub fn remove_attribute(patch: &mut Patch, node: Node, name: &str) {
    if let Some(found) = node.attributes().find(|found| found.name().eq_ignore_ascii_case(name)) {
        patch.remove(node.document().input_text()[..found.range().start].trim_ascii_end().len()..found.range().end);
    }
}

/// Gives an element another name.
pub fn rename(patch: &mut Patch, node: Node, name: &str) {
    for start in [Some(node.range().start + 1), end_tag_start(node).map(|end| end + 2)].into_iter().flatten() {
        patch.replace(start..start + tag(node).len(), name);
    }
}

/// Removes an element with the space before it.
pub fn remove(patch: &mut Patch, node: Node) {
    let start = node.document().input_text()[..node.range().start].trim_ascii_end().len();
    patch.remove(start..node.range().end);
}

/// Adds lines at the end of an element. A tab at the start of one stands for a level of the file's own indentation.
pub fn append(patch: &mut Patch, parent: Node, lines: &[String]) {
    append_renamed(patch, parent, tag(parent), lines);
}

/// As [`append`], for an element that the patch may also [`rename`] to `name`.
pub fn append_renamed(patch: &mut Patch, parent: Node, name: &str, lines: &[String]) {
    if lines.is_empty() {
        return;
    }
    let source = parent.document().input_text();
    let end_tag = end_tag_start(parent);
    let outer = end_tag.map_or("", |end| indent_before(source, end));
    let inner = parent.first_element_child().map_or("", |first| indent_before(source, first.range().start));
    let level = inner.strip_prefix(outer).filter(|level| !level.is_empty()).unwrap_or("  ");
    let newline = line_end(source);
    let mut added = String::new();
    for line in lines {
        let content = line.trim_start_matches('\t');
        added.extend([newline, outer, &level.repeat(1 + line.len() - content.len()), content]);
    }
    match end_tag {
        Some(end) => patch.insert(source[..end].trim_ascii_end().len(), added),
        None => fill_empty_tag(patch, parent, name, &(added + newline)),
    }
}

fn indent_before(source: &str, at: usize) -> &str {
    &source[source[..at].trim_end_matches([' ', '\t']).len()..at]
}

/// The element's name as the file spells it.
fn tag<'i>(node: Node<'_, 'i>) -> &'i str {
    let source = &node.document().input_text()[node.range().start + 1..];
    source.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next().unwrap_or_default()
}

fn end_tag_start(node: Node) -> Option<usize> {
    let source = &node.document().input_text()[node.range()];
    source.rfind("</").filter(|_| !source.ends_with("/>")).map(|at| node.range().start + at)
}

fn fill_empty_tag(patch: &mut Patch, node: Node, name: &str, content: &str) {
    let end = node.range().end;
    patch.replace(end - 2..end, format!(">{content}</{name}>"));
}
