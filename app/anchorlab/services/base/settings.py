"""Settings, read from environment variables that begin with ANCHORLAB_."""

import re
from ipaddress import ip_network
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, HttpUrl, SecretStr, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError
from pydantic_settings import BaseSettings, SettingsConfigDict

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class KnowledgeSettings(BaseSettings):
    """Where the medical knowledge is. It belongs to the user, whichever workspace is in use."""

    model_config = SettingsConfigDict(env_prefix="ANCHORLAB_", env_ignore_empty=True, frozen=True)

    knowledge_dir: Path = Field(default_factory=lambda: user_data_path("anchorlab-knowledge", appauthor=False))


class Settings(BaseSettings):
    """An installation's settings, which docs/administration/installing.md describes."""

    model_config = SettingsConfigDict(env_prefix="ANCHORLAB_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("anchorlab", appauthor=False))
    database_url: SecretStr | None = None
    lease_seconds: float = Field(default=20, gt=0)
    cores: int | None = Field(default=None, ge=1)  # that build an index; by default, all
    dask_scheduler: str = ""  # its address, if a Dask cluster builds the indexes
    small_cell_threshold: int = Field(default=11, ge=1, le=100)  # reports for publication withhold smaller counts

    public_url: str = ""  # as a browser writes it, with no slash at the end
    trusted_proxies: str = ""
    idle_minutes: float = Field(default=30, gt=0, le=720)
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr | None = None
    oidc_admit: Literal["approved", "everyone"] = "approved"  # of those whom the provider knows

    @field_validator("public_url")
    @classmethod
    def _plain_url(cls, typed: str) -> str:
        if typed and not re.fullmatch(r"https?://[^/@?#\s]+(/[\w~-][\w.~-]*)*/?", typed, re.ASCII | re.IGNORECASE):
            raise PydanticCustomError("url", "write it as https://host or https://host:port/path")
        return typed and str(HttpUrl(typed)).rstrip("/")

    @field_validator("trusted_proxies")
    @classmethod
    def _networks(cls, typed: str) -> str:
        try:
            return ",".join(str(ip_network(network)) for network in typed.replace(",", " ").split())
        except ValueError:
            raise PydanticCustomError("network", "list addresses or networks, such as 127.0.0.1,10.0.0.0/24") from None

    @field_validator("oidc_issuer")
    @classmethod
    def _encrypted(cls, issuer: str) -> str:
        parts = urlsplit(issuer)
        if issuer and parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in LOOPBACK_NAMES):
            raise PydanticCustomError("url", "give the provider's issuer URL, which begins with https://")
        return issuer

    @field_validator("oidc_client_id")
    @classmethod
    def _given_with_issuer(cls, client_id: str, info: ValidationInfo) -> str:
        if bool(client_id) != bool(info.data.get("oidc_issuer")):
            raise PydanticCustomError("pair", "set both it and ANCHORLAB_OIDC_ISSUER, or neither")
        return client_id
