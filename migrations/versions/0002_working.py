"""Columns added since the release."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column(
        "labels", sa.Column("answered_at", sa.Float(), nullable=False, server_default="0")
    )
