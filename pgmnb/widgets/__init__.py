"""The explorer: one widget, and a view for each kind of thing that it can show."""

from pgmnb.widgets.explorer import Explorer, explore
from pgmnb.widgets.separation import explore_independence

__all__ = ["Explorer", "explore", "explore_independence"]
