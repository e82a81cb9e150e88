"""Alembic's entry. `store.schema` hands it a connection that already holds the write lock."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
context.run_migrations()
