"""The theme has the colours of a cooling fireball on a dark ground."""

from textual.theme import Theme

EMBER = Theme(
    name="ember",
    primary="#ff9a4d",
    secondary="#6cb6ff",
    accent="#ff9a4d",
    success="#5fc98b",
    warning="#e8c15a",
    error="#f2676b",
    foreground="#dfe2e8",
    background="#14161b",
    surface="#1d2027",
    panel="#272b35",
    variables={
        "text-muted": "#8f96a5",
        "scrollbar": "#4a5060",
        "scrollbar-background": "#14161b",
    },
)
