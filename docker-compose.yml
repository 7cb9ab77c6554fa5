# outhook with its private PostgreSQL, on this machine's port 8080:
#
#   docker compose up
#
# The first screen shows the generated admin key. The volume holds the database and both generated
# keys. To use your own PostgreSQL instead, set DATABASE_URL, OUTHOOK_ADMIN_KEY and
# OUTHOOK_ENCRYPTION_KEY in your shell or in a `.env` file.
services:
  outhook:
    build: .
    init: true
    restart: unless-stopped
    # Longer than OUTHOOK_SHUTDOWN_GRACE, plus PostgreSQL's last checkpoint.
    stop_grace_period: 60s
    shm_size: 256m
    ports:
      - 127.0.0.1:8080:8080
    environment:
      OUTHOOK_DATA_DIR: /data
      OUTHOOK_PUBLIC_URL: ${OUTHOOK_PUBLIC_URL:-http://127.0.0.1:8080}
      # These are passed on only where they are set.
      DATABASE_URL:
      OUTHOOK_ADMIN_KEY:
      OUTHOOK_ENCRYPTION_KEY:
      OUTHOOK_ALLOW_NETWORKS:
    volumes:
      - data:/data

volumes:
  data:
