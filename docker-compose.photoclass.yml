# Put this beside Immich's docker-compose.yml. docs/hosts.md has the steps.
services:
  photoclass:
    image: photoclass
    pull_policy: never
    container_name: photoclass
    # The name that the page's address has, and that it answers to.
    hostname: ${PHOTOCLASS_HOSTNAME:-localhost}
    # This user must own ./photoclass, and be able to read the photos.
    user: ${PHOTOCLASS_USER:-1000:1000}
    volumes:
      - type: bind
        source: ./photoclass
        target: /config
        bind:
          create_host_path: false
      - ${UPLOAD_LOCATION}:/data:ro
      # One line for each external library. Add :ro only where Immich writes all the sidecars: see
      # "Who writes" in docs/hosts.md.
      # - /mnt/photos:/mnt/photos
      - /etc/localtime:/etc/localtime:ro
    ports:
      - "8765:8765"
    # photoclass starts only as many workers as these allow.
    # cpus: 2
    # mem_limit: 2g
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
