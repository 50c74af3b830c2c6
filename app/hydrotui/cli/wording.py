"""Numbers and a study's progress, in words."""

from typing import TYPE_CHECKING

from hydrotui.display import duration

if TYPE_CHECKING:
    from hydrotui_engine.studies import Status


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def progress(status: "Status") -> str:
    events = status.events
    text = f"{events.done} of {count(events.total, 'event')} done, {events.failed} failed"
    if status.events_per_second and status.seconds_left is not None:
        text += f"; {60 * status.events_per_second:.1f} a minute, {duration(status.seconds_left)} left"
    return text
