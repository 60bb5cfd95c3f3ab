"""Columns added since the release."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column(
        "labels", sa.Column("answered_at", sa.Float(), nullable=False, server_default="0")
    )
    op.alter_column("contents", "sketch", new_column_name="fingerprint")
    op.add_column("contents", sa.Column("pixel_digest", sa.LargeBinary()))
    op.create_index("ix_contents_pixel_digest", "contents", ["pixel_digest"])
    op.add_column(
        "photos", sa.Column("sidecar_orientation", sa.Integer(), nullable=False, server_default="0")
    )
