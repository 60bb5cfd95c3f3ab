"""The keywords that photoclass may write, indexed once for a whole run."""

from collections.abc import Collection, Mapping

from photoclass_plugin.export.xmp.keywords.lists import fold, fold_path
from photoclass_plugin.records import Keyword, Tag

Key = tuple[str, str | None]
"""What a photo has one tag for: a facet, or one class of a multi-class facet."""


class Vocabulary:
    def __init__(
        self,
        keywords: Mapping[str, Mapping[str, Keyword]],
        multi_class: Collection[str] = (),
        aliases: Mapping[Keyword, tuple[str, str]] | None = None,
    ) -> None:
        """`keywords` is by facet and class. A photo may have several classes of `multi_class`.

        `aliases` are paths that are read as a facet's class, and never written.
        """
        self.exclusive = {f: classes for f, classes in keywords.items() if f not in multi_class}
        self.classes = {fold_path(path): of for path, of in (aliases or {}).items()} | {
            fold_path(keyword): (facet, name)
            for facet, classes in keywords.items()
            for name, keyword in classes.items()
        }
        """The facet and class of each folded path."""
        self.roots = {path[0] for path in self.classes}
        self.telling_words = self.roots | {
            fold(keyword[-1]) for classes in self.exclusive.values() for keyword in classes.values()
        }
        """An entry without any of these folded words can never be taken for an answer."""

    def key(self, tag: Tag) -> Key:
        """A facet that only another catalog knows may be multi-class."""
        return tag.facet, None if tag.facet in self.exclusive else tag.class_name
