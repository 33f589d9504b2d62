services:
  scorefold:
    build: .
    ports:
      # Loopback only: anyone who reaches this port can read and delete models.
      - "127.0.0.1:8000:8000"
    volumes:
      - data:/data
    # Reaps worker processes that outlive their parent.
    init: true
    restart: unless-stopped

volumes:
  data:
