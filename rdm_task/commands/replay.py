"""`rdm-task replay`: a logged trial's dots again, from its seed."""

from pathlib import Path

from rdm_task.common.errors import UserError
from rdm_task.data.record import Record
from rdm_task.data.rows import read_records
from rdm_task.data.sidecar import read_sidecar
from rdm_task.design import Condition
from rdm_task.hardware.station import open_station
from rdm_task.presentation.frame_loop import Stimulus
from rdm_task.rig.settings import Rig
from rdm_task.stimulus.dots import DotPath
from rdm_task.stimulus.film import film, save_movie

MOVIE_PX = 720


def logged_trials(csv_path: Path, trial: int | None) -> tuple[Condition, list[Record]]:
    """A session's design, and one or all of the trials that it showed."""
    condition = read_sidecar(csv_path).condition
    records = read_records(csv_path)
    shown = [row for row in records if not row.boosted and trial in (None, row.trial)]
    if not shown:
        bought = trial is not None and 1 <= trial <= len(records)
        cause = f"trial {trial} was bought" if bought else f"it has {len(records)} trials"
        raise UserError(f"{csv_path} has no such dots to show: {cause}. Choose another --trial.")
    return condition, shown


def dots_of(condition: Condition, record: Record) -> tuple[DotPath, float]:
    """The trial's dots, and for how long they were shown."""
    path = DotPath(condition.dots, record.coherence, record.direction, record.seed)
    return path, record.rt_s or condition.timing.deadline_s or 0


def replay_to_movie(condition: Condition, records: list[Record], file: Path) -> None:
    if file.suffix.lower() != ".mp4" or file.exists() or not file.parent.is_dir():
        raise UserError(f"{file} cannot be written. Name a new .mp4 file in a folder that exists.")
    rate_hz = condition.dots.step_hz
    pictures = (
        picture
        for record in records
        for picture in film(condition, *dots_of(condition, record), rate_hz, MOVIE_PX)
    )
    save_movie(file, pictures, rate_hz, MOVIE_PX)


def replay_on_screen(condition: Condition, records: list[Record], rig: Rig) -> None:
    """Show the trials one after another, until Escape."""
    with open_station(condition, rig) as (frames, _):
        for record in records:
            path, duration_s = dots_of(condition, record)
            with Stimulus(frames, path) as stimulus:
                for flip_s in stimulus:
                    if any(e.kind == "stop" or e.key == "escape" for e in frames.display.events()):
                        return
                    if flip_s - stimulus.onset_s >= duration_s:
                        break
            frames.flip()
            frames.display.sleep(condition.timing.fixation_s)
