"""Settings, read from environment variables that begin with ANCHORLAB_."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ANCHORLAB_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("anchorlab", appauthor=False))
    database_url: SecretStr | None = None
    lease_seconds: float = Field(default=20, gt=0)
