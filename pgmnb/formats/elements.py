"""XML for the two formats that use it."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pgmnb.core.errors import FormatError


def parse(text: str) -> Element:
    """The tree, with tags in lower case and out of their namespaces. Nothing is ever fetched."""
    if "<!ENTITY" in text:
        raise FormatError("it declares XML entities, which no network needs and pgmnb does not expand.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise FormatError(f"the XML is broken: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def texts(element: Element, tag: str) -> list[str]:
    return [(found.text or "").strip() for found in element.findall(tag)]


def words(element: Element, tag: str) -> list[str]:
    return " ".join(texts(element, tag)).split()
