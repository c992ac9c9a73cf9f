"""A text that covers the dashboard until it is closed: a unit's detail, or the help."""

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static


class Sheet(ModalScreen[None]):
    BINDINGS = [("escape,enter,q,question_mark", "dismiss", "Close")]

    def __init__(self, content: RenderableType) -> None:
        super().__init__()
        self.content = content

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="pane") as pane:
            pane.border_subtitle = "Esc closes"
            yield Static(self.content)
