"""Settings, read from SCOREFOLD_* environment variables."""

from pathlib import Path

from pydantic import PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from service.errors import InvalidInputError, Location, check_limit


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SCOREFOLD_", frozen=True)

    data_dir: Path = Path("scorefold-data")

    max_body_bytes: PositiveInt = 64 * 2**20
    max_file_bytes: PositiveInt = 2 * 2**30
    max_classes: PositiveInt = 2_000
    max_features: PositiveInt = 10_000
    max_slices: PositiveInt = 1_000
    max_resamples: PositiveInt = 10_000
    max_folds: PositiveInt = 10_000
    # Products of sizes: a small request can ask for a great deal of memory or time.
    max_cells: PositiveInt = 50_000_000
    max_answer_values: PositiveInt = 10_000_000
    max_work: PositiveInt = 10_000_000_000

    def check(self, setting: str, count: float, what: str, loc: Location = ()) -> None:
        """Refuse the request if `count` is past the named limit."""
        check_limit(count, getattr(self, setting), what, setting, loc)

    def check_rows(self, rows: int, cells_a_row: int) -> None:
        """Refuse rows to score whose working values would not fit in `max_cells`."""
        self.check("max_cells", cells_a_row * rows, f"cells ({cells_a_row} x rows)", ("y_true",))


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        variable = f"SCOREFOLD_{str(first['loc'][0]).upper()}"
        raise InvalidInputError("invalid_setting", f"{variable}: {first['msg']}.") from None
