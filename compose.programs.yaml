# Add this file if a challenge has its own scoring program. docs/programs.md explains it.
x-sandbox: &sandbox
  # Docker's defaults forbid the namespaces and mounts from which bubblewrap makes its sandbox.
  # Podman ignores the third option when Docker Compose sends it, and needs unmask=ALL in its place.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  pids_limit: 4096

services:
  worker: *sandbox
  quick-worker: *sandbox
  model-worker: *sandbox
